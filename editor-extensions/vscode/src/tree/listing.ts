/** Asks the server for the rows of the tree: the first page, and whatever the user has opened. */

import { day } from "../../shared/format";
import type { Group, Grouping, ListParams, Run, RunPage } from "../../shared/protocol";
import { oneLine } from "../../shared/text";
import type { Listed } from "./model";
import { listParams, type ViewOptions } from "./options";
import { groupRow, moreRow, runRows } from "./rows";

export const PAGE = 100;
const REQUEST_LIMIT = 1000;

/**
 * The server's groups of runs that something has open. They share one heading, because a run passes
 * between them at every permission prompt, and a heading that comes or goes redraws the whole tree.
 */
const ACTIVE = ["waiting", "open"];

/** A heading, and the server's groups under it. */
interface Section extends Group {
  groups: string[];
}

export class Listing {
  /** The lists that the user has lengthened, by the ID of the row above each, until it folds. */
  private readonly lengths = new Map<string, number>();

  constructor(
    private readonly listRuns: (params: ListParams) => Promise<RunPage>,
    private readonly isExpanded: (id: string) => boolean,
  ) {}

  lengthen(id: string): void {
    this.lengths.set(id, this.length(id) + PAGE);
  }

  async load(options: ViewOptions): Promise<{ listed: Listed[]; indexing: boolean }> {
    for (const id of this.lengths.keys()) if (!this.isExpanded(id)) this.lengths.delete(id);
    const params = listParams(options);
    const page = await this.listRuns({ ...params, limit: PAGE });
    const sections = sectionsOf(page.groups ?? []);
    const listed = sections.map((section) => this.section(section, page.runs, params));
    return { listed: await Promise.all(listed), indexing: page.indexing };
  }

  private async section(section: Section, page: Run[], params: ListParams): Promise<Listed> {
    const { label, count, groups } = section;
    const onPage = groups.flatMap((group) => page.filter((run) => run.group === group));
    // VS Code remembers by ID what is folded. A section past the first page starts folded, and one
    // that a new filter brings into sight must not stay so.
    const id = JSON.stringify([section.id, params]);
    const impliedBy = section.id.startsWith(`${params.groupBy}:`) ? params.groupBy : undefined;
    const rows = (runs: Run[]) => this.rows(runs, count, id, "", impliedBy);
    const loadChildren = async () => {
      const lists = groups.map((group) => this.list({ ...params, group }, this.length(id)));
      return rows((await Promise.all(lists)).flatMap(({ runs }) => runs));
    };

    const group = { id: section.id, label, count };
    const listed = { id, group, row: groupRow(label, count), loadChildren };
    if (onPage.length >= Math.min(count, this.length(id)))
      return { ...listed, children: await rows(onPage) };
    // The first page ends elsewhere with each new run, so it must not decide where a section ends.
    const isOpen = onPage.length > 0 || this.isExpanded(id);
    return { ...listed, children: isOpen ? await loadChildren() : undefined };
  }

  /** A waiting or filtered session is listed on its own too, so a child's ID has a prefix. */
  private async rows(
    runs: Run[],
    total: number,
    parent: string,
    prefix: string,
    impliedBy?: Grouping,
  ): Promise<Listed[]> {
    const rows = runRows(runs, impliedBy, Date.now());
    const listed = await Promise.all(
      rows.map(([run, row]) =>
        this.withChildren({ id: prefix + run.key, key: run.key, row, run }, run),
      ),
    );
    if (total <= runs.length) return listed;
    return [...listed, { id: `${parent}/more`, row: moreRow(total - runs.length), moreOf: parent }];
  }

  private async withChildren(listed: Listed, run: Run): Promise<Listed> {
    const { id } = listed;
    const loadChildren = async () => {
      const params = { scope: "all", parent: run.key } as const;
      // The run may have gone since it was listed, which the next list will show.
      const page = await this.list(params, this.length(id)).catch(() => undefined);
      return page ? this.rows(page.runs, page.total, id, `${id}/`) : [];
    };
    const isOpen = run.children > 0 && this.isExpanded(id);
    return { ...listed, loadChildren, children: isOpen ? await loadChildren() : undefined };
  }

  private length(id: string): number {
    return this.lengths.get(id) ?? PAGE;
  }

  private async list(params: ListParams, length: number): Promise<RunPage> {
    const ask = (offset: number) =>
      this.listRuns({ ...params, offset, limit: Math.min(REQUEST_LIMIT, length - offset) });
    const page = await ask(0);
    for (let offset = REQUEST_LIMIT; offset < Math.min(length, page.total); offset += REQUEST_LIMIT)
      page.runs.push(...(await ask(offset)).runs);
    return page;
  }
}

function sectionsOf(groups: Group[]): Section[] {
  const count = groups.reduce((sum, { id, count }) => sum + (ACTIVE.includes(id) ? count : 0), 0);
  const others = groups
    .filter(({ id }) => !ACTIVE.includes(id))
    .map((group) => ({ ...group, label: headingOf(group), groups: [group.id] }));
  return count ? [{ id: "active", label: "Active", count, groups: ACTIVE }, ...others] : others;
}

/** Days are written in the editor's own locale. */
export function headingOf({ id, label }: Group): string {
  const date = /^day:(\d{4}-\d\d-\d\d)$/.exec(id)?.[1];
  return date ? day(`${date}T00:00`) : oneLine(label);
}
