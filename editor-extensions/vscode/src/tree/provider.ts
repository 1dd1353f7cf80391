import * as vscode from "vscode";
import { RowClicks } from "./clicks";
import { tooltip, treeItem } from "./items";
import { type Listed, type Node, TreeModel } from "./model";

/** Answers VS Code from the model, so that a redraw never waits for the server. */
export class RunsProvider implements vscode.TreeDataProvider<Node>, vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<Node[] | undefined>();
  readonly onDidChangeTreeData = this.changes.event;
  readonly model = new TreeModel();
  private readonly clicks = new RowClicks();
  isBlank = false;

  /** Redraw what differs from the last list, and return the nodes that VS Code takes for new. */
  show(listed: Listed[]): Node[] {
    const { all, nodes, moved } = this.model.update(listed);
    const wasBlank = this.isBlank;
    this.isBlank = false;
    if (all || wasBlank) this.changes.fire(undefined);
    else if (nodes.length > 0) this.changes.fire(nodes);
    return wasBlank ? this.model.roots : moved;
  }

  /** Show no rows until the next list. The model stays, so they come back folded as they were. */
  blank(): void {
    this.isBlank = true;
    this.changes.fire(undefined);
  }

  async getChildren(node?: Node): Promise<Node[]> {
    if (!node) return this.isBlank ? [] : this.model.roots;
    if (node.children) return node.children;
    node.expanded = true;
    // If the server has died, the view says so. VS Code would add a toast for each row.
    const listed = await node.loadChildren?.().catch(() => undefined);
    return this.model.fill(node, listed ?? []);
  }

  getParent(node: Node): Node | undefined {
    return node.parent;
  }

  getTreeItem(node: Node): vscode.TreeItem {
    const { id, key, moreOf } = node;
    const item = treeItem(node);
    const running = (command: string, argument: unknown) =>
      this.clicks.commandFor(id, () => vscode.commands.executeCommand(command, argument));
    if (key) item.command = running("runside.open", { key, preserveFocus: true });
    if (moreOf) item.command = running("runside.showMore", moreOf);
    return item;
  }

  resolveTreeItem(item: vscode.TreeItem, { run }: Node): vscode.TreeItem {
    item.tooltip = run && tooltip(run);
    return item;
  }

  dispose(): void {
    this.clicks.dispose();
  }
}
