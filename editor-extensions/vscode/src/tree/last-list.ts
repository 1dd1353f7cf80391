/**
 * The list as it was last shown, which stands in while the server starts.
 *
 * It holds only what names a run: its title, as the server masked it, its agent and its branch. A
 * verdict, a status or a landing may have changed since, so none is stored, and no menu is offered.
 */

import { isDeepStrictEqual } from "node:util";
import { agentOf, dotted, titleOf } from "../../shared/format";
import type { Group, Run } from "../../shared/protocol";
import { oneLine } from "../../shared/text";
import { headingOf, PAGE } from "./listing";
import type { Listed } from "./model";
import type { ViewOptions } from "./options";
import { groupRow } from "./rows";

const KEY = "lastList.v1";
const UNKNOWN = { name: "circle-large-outline", colour: "disabledForeground" };

interface Saved {
  options: ViewOptions;
  sections: { id: string; group: Group; runs?: SavedRun[] }[];
}

interface SavedRun {
  key: string;
  title: string;
  description: string;
  hasChildren: boolean;
}

/** The part of `vscode.Memento` that is needed. */
interface Storage {
  get<T>(key: string): T | undefined;
  update(key: string, value: unknown): unknown;
}

export function saveList(storage: Storage, options: ViewOptions, listed: Listed[]): void {
  let runsAbove = 0;
  const sections = listed.flatMap(({ id, group, children }) => {
    if (!group) return [];
    // A section that is saved with its runs starts unfolded, and those would add up day by day.
    const rows = runsAbove < PAGE ? children?.slice(0, PAGE) : undefined;
    runsAbove += group.count;
    return { id, group, runs: rows?.flatMap(({ run }) => (run ? saved(run) : [])) };
  });
  // As it will be read back, so that a list that has not changed is not written again.
  const list: Saved = JSON.parse(JSON.stringify({ options, sections }));
  if (!isDeepStrictEqual(list, storage.get(KEY))) storage.update(KEY, list);
}

/** The rows have the IDs that fresh ones will have, so the selection outlasts the change. */
export function lastList(storage: Storage, options: ViewOptions): Listed[] {
  const list = storage.get<Saved>(KEY);
  if (!list || JSON.stringify(list.options) !== JSON.stringify(options)) return [];
  return list.sections.map(({ id, group, runs }) => ({
    id,
    // What was "Today" may be "Yesterday" by now.
    row: groupRow(headingOf(group), group.count),
    children: runs?.map(({ key, title, description, hasChildren }) => {
      const spoken = `${title}, ${description}, not yet updated`;
      const row = { label: title, description, icon: UNKNOWN, spoken, hasChildren };
      return { id: key, key, row };
    }),
  }));
}

function saved(run: Run): SavedRun {
  const description = oneLine(dotted(agentOf(run), run.branch));
  return { key: run.key, title: titleOf(run), description, hasChildren: run.children > 0 };
}
