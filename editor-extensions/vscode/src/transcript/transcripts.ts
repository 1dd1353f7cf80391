import * as vscode from "vscode";
import type { Place } from "../../shared/messages";
import type { Server } from "../server/server";
import type { Pages } from "../ui/pages";
import { TranscriptPanel } from "./panel";

const VIEW_TYPE = "runside.transcript";

export interface OpenOptions {
  place?: Place;
  /** Leave the keyboard where it is, as when walking down the tree. */
  glance?: boolean;
  /** Keep the current editor in sight. */
  beside?: boolean;
  /** Give the run a tab that no other run will take over. */
  ownTab?: boolean;
}

/** The open transcript tabs. Runs share one, as previewed files do, unless asked not to. */
export class Transcripts implements vscode.Disposable {
  private readonly activations = new vscode.EventEmitter<string>();
  readonly onDidActivate = this.activations.event;

  private readonly panels = new Set<TranscriptPanel>();
  private shared: TranscriptPanel | undefined;
  private readonly serializer = vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
    deserializeWebviewPanel: async (tab, state?: { run: string }) => {
      if (state) this.adopt(tab, state.run);
      else tab.dispose();
    },
  });

  constructor(
    private readonly server: Server,
    private readonly pages: Pages,
  ) {}

  get active(): TranscriptPanel | undefined {
    return [...this.panels].find((panel) => panel.tab.active);
  }

  open(key: string, { place, glance, beside, ownTab }: OpenOptions = {}): void {
    const viewColumn = beside ? vscode.ViewColumn.Beside : undefined;
    let panel = [...this.panels].find((open) => open.key === key);
    if (!ownTab) panel ??= this.shared;
    if (panel) {
      panel.tab.reveal(panel.tab.visible ? undefined : viewColumn, glance);
    } else {
      const tab = vscode.window.createWebviewPanel(
        VIEW_TYPE,
        "Transcript",
        { viewColumn: viewColumn ?? vscode.ViewColumn.Active, preserveFocus: glance },
        { retainContextWhenHidden: true },
      );
      panel = this.adopt(tab, key);
      if (!ownTab) this.shared = panel;
    }
    if (ownTab && panel === this.shared) this.shared = undefined;
    panel.show(key, place);
    this.activations.fire(key);
  }

  dispose(): void {
    this.serializer.dispose();
  }

  private adopt(tab: vscode.WebviewPanel, key: string): TranscriptPanel {
    const panel = new TranscriptPanel(tab, key, this.server, this.pages);
    this.panels.add(panel);
    tab.onDidChangeViewState(() => tab.active && this.activations.fire(panel.key));
    tab.onDidDispose(() => {
      this.panels.delete(panel);
      if (panel === this.shared) this.shared = undefined;
    });
    return panel;
  }
}
