import * as vscode from "vscode";
import type { ListParams, RunPage } from "../../shared/protocol";
import type { Server } from "../server/server";
import { treeItem } from "./items";
import { groupNodes, type Node, runNode } from "./nodes";
import type { ViewOptions } from "./options";

const PAGE = 100;
const REQUEST_LIMIT = 1000;

export class RunsProvider implements vscode.TreeDataProvider<Node> {
  private readonly changes = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changes.event;

  /** How many runs each list shows, by its parent's key. */
  private readonly lengths = new Map<string | undefined, number>();
  private roots: Node[] = [];

  constructor(
    private readonly server: Server,
    public options: ViewOptions,
  ) {}

  /** Ask for the top level again and draw it. The tree is left empty if that fails. */
  async reload(): Promise<RunPage> {
    const { scope, filter, grouping } = this.options;
    try {
      const page = await this.list({ scope, ...filter });
      this.roots = [...groupNodes(page.runs, grouping), ...rest(page)];
      return page;
    } catch (error) {
      this.roots = [];
      throw error;
    } finally {
      this.changes.fire(undefined);
    }
  }

  lengthen(parent: string | undefined): void {
    this.lengths.set(parent, this.length(parent) + PAGE);
  }

  async getChildren(node?: Node): Promise<Node[]> {
    if (!node) return this.roots;
    if (node.type !== "run") return node.type === "group" ? node.runs.map(runNode) : [];
    // A run can vanish, and the server die, between two draws. The next reload shows either.
    const page = await this.list({ scope: "all", parent: node.key }).catch(() => undefined);
    return page ? [...page.runs.map(runNode), ...rest(page, node.key)] : [];
  }

  getTreeItem(node: Node): vscode.TreeItem {
    return treeItem(node, this.options.grouping);
  }

  private length(parent: string | undefined): number {
    return this.lengths.get(parent) ?? PAGE;
  }

  private async list(params: ListParams): Promise<RunPage> {
    const length = this.length(params.parent);
    const ask = (offset: number) => {
      const limit = Math.min(REQUEST_LIMIT, length - offset);
      return this.server.request("listRuns", { ...params, offset, limit });
    };
    const page = await ask(0);
    for (let offset = REQUEST_LIMIT; offset < length; offset += REQUEST_LIMIT) {
      // A run that moved between two requests must not appear twice.
      const seen = new Set(page.runs.map((run) => run.key));
      page.runs.push(...(await ask(offset)).runs.filter((run) => !seen.has(run.key)));
    }
    return page;
  }
}

function rest({ runs, total }: RunPage, parent?: string): Node[] {
  return total > runs.length ? [{ type: "more", parent, remaining: total - runs.length }] : [];
}
