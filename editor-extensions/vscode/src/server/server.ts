import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  ErrorCodes,
  ResponseError,
} from "vscode-languageclient/node";
import type { Attention, Requests } from "../../shared/protocol";
import { messageOf } from "../../shared/text";
import { affectsOverrides, serverOverrides, serverPath } from "../settings";
import type { ManagedServer } from "../setup/managed";
import { warn } from "../ui/notify";
import { Connection, NotSent } from "./connection";
import { locateServer } from "./locate";
import { showOutage } from "./notice";
import { Outage } from "./outage";

const CRASH_LIMIT = 5;
const CRASH_WINDOW_MS = 60_000;

/** The keys of runs that changed, or undefined when any may have. */
export type Change = string[] | undefined;

/** Starts, restarts and stops the server. Every request to it goes through here. */
export class Server {
  private readonly changes = new vscode.EventEmitter<Change>();
  readonly onDidChange = this.changes.event;
  private readonly attention = new vscode.EventEmitter<Attention>();
  readonly onAttention = this.attention.event;
  /** The program that was started last, if one was found. */
  program: string | undefined;

  private readonly listeners = vscode.Disposable.from(
    vscode.workspace.onDidChangeConfiguration(this.reconfigure, this),
    // While a window starts, VS Code has yet to find its shell.
    vscode.env.onDidChangeShell((runsideShell) => this.configure({ runsideShell })),
    // The user may have installed a server meanwhile, or set it up in another window.
    vscode.window.onDidChangeWindowState(
      ({ focused }) => focused && this.isMissing && this.findProgram() && this.connect(),
    ),
  );
  private connection: Connection | undefined;
  private state: "starting" | "up" | Outage = "starting";
  private pathSetting: string | undefined;
  private crashes: number[] = [];
  private setup: "untried" | "running" | "tried" = "untried";

  constructor(
    private readonly log: vscode.LogOutputChannel,
    private readonly variables: Record<string, string>,
    private readonly managed: ManagedServer,
  ) {
    this.connect();
  }

  get isMissing(): boolean {
    return this.state instanceof Outage && this.state.kind === "missing";
  }

  /** Wait for the server to start, then ask. Rejects with an `Outage` when there is none. */
  async request<Name extends keyof Requests>(
    name: Name,
    params: Requests[Name][0],
    token?: vscode.CancellationToken,
  ): Promise<Requests[Name][1]> {
    if (this.state instanceof Outage || !this.connection) throw this.state;
    const method = `runside/${name}`;
    const answer = this.connection.use<Requests[Name][1]>((client) =>
      token ? client.sendRequest(method, params, token) : client.sendRequest(method, params),
    );
    return answer.catch((error) => {
      if (error instanceof NotSent) return this.request(name, params, token);
      const isUnknown = error instanceof ResponseError && error.code === ErrorCodes.MethodNotFound;
      throw isUnknown ? new Error("This needs a newer runside server. Update it.") : error;
    });
  }

  restart(): void {
    this.crashes = [];
    this.connect();
  }

  /** Set up, update or repair the extension's own server, and start it. */
  async setUp(): Promise<void> {
    if (this.setup === "running") return;
    this.setup = "running";
    this.enter(new Outage("settingUp", "The runside server is being set up."));
    const failure = await this.managed.install().catch((error) => {
      return error instanceof Outage ? error : new Outage("setupFailed", messageOf(error));
    });
    this.setup = "tried";
    if (failure && !this.findProgram()) return this.enter(failure);
    if (failure)
      warn(`runside goes on with the server that it had. ${failure.message}`, {
        "Try Again": () => this.setUp(),
      });
    this.restart();
  }

  /** Tell the views to reload these runs, or all runs. */
  announce(keys?: string[]): void {
    this.changes.fire(keys);
  }

  async dispose(): Promise<void> {
    this.listeners.dispose();
    await this.connection?.stop();
  }

  private connect(): void {
    void this.connection?.stop();
    this.connection = undefined;
    this.pathSetting = serverPath();
    const command = this.findProgram();
    const isManaged = !!command && this.managed.owns(command);
    this.program = command;
    this.managed.setInUse(isManaged);
    if (this.setup === "running" && (isManaged || !command)) return;
    if (!command) {
      this.enter(Outage.missing(this.pathSetting));
      return;
    }
    // Only an earlier version is there. The user agreed to that, so the update does not ask.
    if (command === this.managed.command && !this.pathSetting && this.setup === "untried") {
      void this.setUp();
      return;
    }
    this.log.info(`Starting ${command}`);
    this.connection = new Connection(command, this.variables, this.log, {
      onUp: () => this.enter("up"),
      onOutage: (outage) => this.enter(outage),
      onCrash: () => this.restartAfterCrash(),
    });
    const { client } = this.connection;
    client.onNotification("runside/runsChanged", ({ keys }) => this.announce(keys));
    client.onNotification("runside/attention", (event: Attention) => this.attention.fire(event));
    this.enter("starting");
  }

  /** The user's own server wins. Then comes this version's, and then an earlier version's. */
  private findProgram(): string | undefined {
    const { managed, pathSetting } = this;
    const own = locateServer(pathSetting, (program) => managed.owns(program));
    if (own || pathSetting || !managed.wasSetUp) return own;
    // A server whose Python is gone is set up again like an earlier version, but only once.
    const isWorthTrying = this.setup === "untried" || managed.hasWorkingVersion;
    return managed.program ?? (isWorthTrying ? managed.command : undefined);
  }

  private enter(state: Server["state"]): void {
    if (state === this.state) return;
    this.state = state;
    const outage = state instanceof Outage ? state : undefined;
    void vscode.commands.executeCommand("setContext", "runside.outage", outage?.kind);
    // These are no faults. The welcome view tells of them, and a toast would repeat it.
    const fault = outage?.kind === "missing" || outage?.kind === "settingUp" ? undefined : outage;
    showOutage(fault);
    if (fault) this.log.error(fault.message);
    if (outage) {
      this.connection?.refusePending(outage);
      if (outage.kind !== "silent") void this.connection?.stop();
    }
    this.announce();
  }

  private restartAfterCrash(): void {
    const now = Date.now();
    this.crashes = [...this.crashes.filter((time) => now - time < CRASH_WINDOW_MS), now];
    if (this.crashes.length < CRASH_LIMIT) this.connect();
    else this.enter(new Outage("failed", "The runside server keeps stopping."));
  }

  private async reconfigure(change: vscode.ConfigurationChangeEvent): Promise<void> {
    // Not `affectsConfiguration`, which is also true for a repository's value, and that is ignored.
    if (serverPath() !== this.pathSetting) return this.restart();
    if (affectsOverrides(change)) await this.configure({ runside: serverOverrides() });
  }

  private async configure(settings: object): Promise<void> {
    await this.connection
      ?.use((client) =>
        client.sendNotification(DidChangeConfigurationNotification.type, { settings }),
      )
      // A server that is started later gets the settings as they are then.
      .catch(() => undefined);
    this.announce();
  }
}
