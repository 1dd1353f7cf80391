import * as vscode from "vscode";
import { dotted } from "../../shared/format";
import type { Scope } from "../../shared/protocol";
import { messageOf } from "../../shared/text";
import { Outage } from "../server/outage";
import type { Change, Server } from "../server/server";
import { coalesce } from "../ui/coalesce";
import { withoutLinks } from "../ui/inert";
import { registerVerdictBadges } from "./badges";
import { lastList, saveList } from "./last-list";
import { Listing } from "./listing";
import { isWithin, type Listed, type Node } from "./model";
import { DEFAULT_OPTIONS, describeFilter, type ViewOptions } from "./options";
import { placesMessage } from "./places";
import { RunsProvider } from "./provider";

const STORAGE_KEY = "viewOptions";
const INDEXING_POLL_MS = 1000;
/** Waits get longer and "Today" becomes "Yesterday" though no run changes. */
const CLOCK_POLL_MS = 30_000;
/** When more runs than this change at once, as in indexing, listing is cheaper than asking. */
const MOST_KEYS_ASKED = 100;

/** The Runs view: the tree, and the badge, caption and welcome text around it. */
export class RunsView implements vscode.Disposable {
  options: ViewOptions;
  private readonly selections = new vscode.EventEmitter<string>();
  readonly onDidSelect = this.selections.event;
  private readonly scopeChanges = new vscode.EventEmitter<void>();
  /** Fires when a run in the view's scope, or the scope itself, may have changed. */
  readonly onDidChangeInScope = this.scopeChanges.event;
  private readonly refresh = coalesce(() => this.reload(), 250);

  private readonly provider = new RunsProvider();
  private readonly view = vscode.window.createTreeView("runside.runs", {
    treeDataProvider: this.provider,
  });
  private readonly listing = new Listing(
    (params) => this.server.request("listRuns", params),
    (id) => this.provider.model.isExpanded(id),
  );
  private readonly subscriptions: vscode.Disposable;
  private selected: Node | undefined;
  /** The rows are those of the last session, and the server has not yet replaced them. */
  private isStale: boolean;
  private hasHadRuns = false;
  private poll: NodeJS.Timeout | undefined;

  constructor(
    private readonly server: Server,
    private readonly storage: vscode.Memento,
  ) {
    this.options = storage.get(STORAGE_KEY, DEFAULT_OPTIONS);
    const last = lastList(storage, this.options);
    this.isStale = last.length > 0;
    this.provider.show(last);
    this.subscriptions = vscode.Disposable.from(
      this.view,
      this.provider,
      registerVerdictBadges(),
      server.onDidChange(this.noteChange, this),
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.scopeChanges.fire()),
      this.onDidChangeInScope(this.refresh),
      this.view.onDidChangeVisibility(this.refresh),
      this.view.onDidExpandElement(({ element }) => Object.assign(element, { expanded: true })),
      this.view.onDidCollapseElement(({ element }) => Object.assign(element, { expanded: false })),
      this.view.onDidChangeSelection(({ selection: [node] }) => {
        if (this.provider.isBlank) return; // The selection comes back with the rows.
        this.selected = node;
        if (node?.key) this.selections.fire(node.key);
      }),
    );
    this.change({});
  }

  set badge(badge: vscode.ViewBadge | undefined) {
    this.view.badge = badge;
  }

  change(changes: Partial<ViewOptions>): void {
    const options = { ...this.options, ...changes };
    this.options = options;
    this.describe();
    void this.storage.update(STORAGE_KEY, options);
    setContext("scope", options.scope);
    setContext("filtered", describeFilter(options.filter) !== "");
    this.scopeChanges.fire();
  }

  showMore(id: string): void {
    this.listing.lengthen(id);
    this.refresh();
  }

  dispose(): void {
    clearTimeout(this.poll);
    this.subscriptions.dispose();
  }

  private async noteChange(keys: Change): Promise<void> {
    if (!keys || this.provider.model.showsAny(keys) || (await this.mayBeInScope(keys)))
      this.scopeChanges.fire();
  }

  private async mayBeInScope(keys: string[]): Promise<boolean> {
    if (this.options.scope === "all" || keys.length > MOST_KEYS_ASKED) return true;
    const count = async (scope: Scope) => {
      const params = { keys, scope, flat: true, hidden: "include", limit: 0 } as const;
      return (await this.server.request("listRuns", params)).total;
    };
    try {
      // A run that has gone is in no scope, but may have been in a count.
      return (await count("workspace")) > 0 || (await count("all")) < keys.length;
    } catch {
      return true;
    }
  }

  private async reload(): Promise<void> {
    clearTimeout(this.poll);
    if (!this.view.visible) return;
    try {
      const { options } = this;
      const { listed, indexing } = await this.listing.load(options);
      this.hasHadRuns ||= listed.length > 0;
      const message = indexing || this.hasHadRuns ? undefined : await this.places();
      // A server that has yet to find any run knows less than the last list does.
      if (!this.isStale || !indexing || listed.length > 0) this.show(listed, message);
      if (!indexing) saveList(this.storage, options, listed);
      setContext("listed", !indexing);
      // The end of indexing changes no run, so nothing announces it.
      this.poll = setTimeout(this.refresh, indexing ? INDEXING_POLL_MS : CLOCK_POLL_MS);
    } catch (error) {
      this.show(undefined, error instanceof Outage ? undefined : withoutLinks(messageOf(error)));
    }
  }

  /** The welcome views in package.json cannot name folders. A message takes their place. */
  private async places(): Promise<string | undefined> {
    if (describeFilter(this.options.filter)) return;
    return placesMessage(await this.server.request("status", {}));
  }

  /** A message above the rows would move them when it went, so the caption says they are stale. */
  private describe(): void {
    const { scope, filter } = this.options;
    this.view.description = dotted(
      this.isStale && "Updating…",
      scope === "all" && "All workspaces",
      describeFilter(filter),
    );
  }

  /** `listed` is undefined while the server cannot give a list. */
  private show(listed: Listed[] | undefined, message: string | undefined): void {
    const { selected, view } = this;
    // The message goes first, or the rows would be drawn below it and then move.
    if (message !== view.message) view.message = message;
    if (!listed) this.provider.blank();
    const moved = listed ? this.provider.show(listed) : [];
    if (this.isStale) {
      this.isStale = false;
      this.describe();
    }
    // Revealing a row would also open the view, which the user may have closed meanwhile.
    if (selected && view.visible && isWithin(selected, moved))
      view.reveal(selected, { select: true, focus: false }).then(undefined, () => {});
  }
}

function setContext(name: string, value: unknown): void {
  void vscode.commands.executeCommand("setContext", `runside.${name}`, value);
}
