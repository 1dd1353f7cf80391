import * as vscode from "vscode";
import { titleOf } from "../../shared/format";
import type { FromTranscript, Place, ToTranscript } from "../../shared/messages";
import type { PageParams, Run } from "../../shared/protocol";
import { whyNotLoaded } from "../server/refusal";
import type { Change, Server } from "../server/server";
import { withoutIcons } from "../ui/inert";
import { report } from "../ui/notify";
import type { Pages } from "../ui/pages";
import { findIn } from "./find";

const TITLE_LENGTH = 40;

/** One transcript tab. Its page decides what to load; this fetches it. */
export class TranscriptPanel {
  private place: Place | undefined;
  private run: Run | undefined;
  private finding: vscode.CancellationTokenSource | undefined;
  private closed = false;

  constructor(
    readonly tab: vscode.WebviewPanel,
    public key: string,
    private readonly server: Server,
    private readonly pages: Pages,
  ) {
    tab.iconPath = pages.icon;
    pages.load(tab.webview, "transcript");
    tab.webview.onDidReceiveMessage(this.receive, this);
    const changes = server.onDidChange(this.noteChange, this);
    tab.onDidDispose(() => {
      this.closed = true;
      this.finding?.cancel();
      changes.dispose();
    });
  }

  show(key: string, place?: Place): void {
    if (key !== this.key) this.finding?.cancel();
    this.key = key;
    this.place = place;
    this.post({ type: "show", run: key, place });
  }

  post(message: ToTranscript): void {
    if (!this.closed) void this.tab.webview.postMessage(message);
  }

  private receive(message: FromTranscript): void {
    if (message.type === "ready") this.show(this.key, this.place);
    else if (message.type === "page") void this.sendPage(message.id, message.run, message.params);
    else if (message.type === "find") void this.find(message.query);
    else this.pages.act(message);
  }

  private noteChange(keys: Change): void {
    const ours = (key: string) => key === this.key || key === this.run?.link?.key;
    if (!keys || keys.some(ours)) this.post({ type: "changed" });
  }

  private async sendPage(id: number, run: string, params: PageParams): Promise<void> {
    try {
      const page = await this.server.request("openTranscript", { run, ...params });
      if (run === this.key && !this.closed) {
        this.run = page.run;
        this.tab.title = withoutIcons(titleOf(page.run, TITLE_LENGTH));
      }
      this.post({ type: "page", id, page });
    } catch (error) {
      this.post({ type: "refused", id, message: whyNotLoaded(error) });
    }
  }

  private async find(query: string): Promise<void> {
    this.finding?.cancel();
    if (!query) return;
    this.finding = new vscode.CancellationTokenSource();
    const { token } = this.finding;
    try {
      for await (const entries of findIn(this.server, this.key, query, token)) {
        this.post({ type: "found", query, entries, done: false });
      }
    } catch (error) {
      if (!token.isCancellationRequested) report(error);
    }
    if (!token.isCancellationRequested)
      this.post({ type: "found", query, entries: [], done: true });
  }
}
