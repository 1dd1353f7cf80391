import { existsSync } from "node:fs";
import * as vscode from "vscode";
import { titleOf } from "../../shared/format";
import type { Offer, Prepared, Run, Verdict } from "../../shared/protocol";
import type { Server } from "../server/server";
import { withoutIcons } from "../ui/inert";
import { busy, confirm, inform, warn } from "../ui/notify";
import type { Context, Target } from "./context";

type Purpose = "Resume" | "Fork" | "Open";

/** By key, the runs on their way to a terminal, and the terminals of those that got there. */
const starting = new Set<string>();
const terminals = new Map<string, vscode.Terminal>();

export async function resume(
  { server }: Context,
  run: Run,
  target: Partial<Target>,
): Promise<void> {
  // Some agents take no lock, so the verdict alone would let a second click start a second one.
  const open = terminals.get(run.key);
  if (open && vscode.window.terminals.includes(open)) return open.show();
  if (starting.has(run.key)) return;
  starting.add(run.key);
  try {
    const prepared = await prepare(server, run, "Resume", target.offer);
    if (prepared) terminals.set(run.key, launch(run, prepared));
  } finally {
    starting.delete(run.key);
  }
}

export async function fork({ server }: Context, run: Run): Promise<void> {
  const prepared = await prepare(server, run, "Fork");
  if (prepared) launch(run, prepared);
}

export async function openWorktree({ server }: Context, run: Run): Promise<void> {
  if (!run.cwd) return inform("This run records no folder.");
  const folder = existsSync(run.cwd) ? run.cwd : (await prepare(server, run, "Open"))?.cwd;
  if (!folder) return;
  const options = { forceNewWindow: true };
  await vscode.commands.executeCommand("vscode.openFolder", vscode.Uri.file(folder), options);
}

/** Check, get the person's consent where it is needed, and restore. Undefined means no. */
async function prepare(
  server: Server,
  run: Run,
  purpose: Purpose,
  offerId?: string,
): Promise<Prepared | undefined> {
  if (!vscode.workspace.isTrusted) return refuseUntrusted();
  const verdict = await busy("Checking", server.request("checkResume", { run: run.key }));
  const fork = purpose === "Fork";
  const possible = ["ready", "restorable"].includes(verdict.state) || (fork && verdict.canFork);
  if (!possible && verdict.offers.length === 0) return refuse(run, verdict);
  const offer = possible ? undefined : await chooseOffer(verdict, offerId);
  if (!possible && !offer) return;

  const question = `${purpose} “${titleOf(run, 60)}”?`;
  const restores = verdict.state === "restorable";
  const asks = restores || !!offer || verdict.warnings.some((warning) => warning.confirm);
  const told = asks ? verdict.warnings.map(({ message }) => message) : [];
  const facts = [verdict.message, ...(offer ? [offer.message] : []), ...told];
  if (asks && !(await confirm(question, facts, restores ? `Restore and ${purpose}` : purpose)))
    return;

  const params = { run: run.key, fork, accept: offer?.id };
  const prepared = await busy("Preparing", server.request("prepareResume", params));
  server.announce([run.key]);
  if (purpose === "Open") return prepared;

  // An accepted offer, or a change since the check, can bring warnings of its own.
  const untold = prepared.warnings.filter(({ message }) => !told.includes(message));
  const messages = untold.map(({ message }) => message);
  if (untold.some((warning) => warning.confirm)) {
    return (await confirm(question, messages, purpose)) ? prepared : undefined;
  }
  if (messages.length) warn(messages.join(" "));
  return prepared;
}

async function chooseOffer({ message, offers }: Verdict, id?: string): Promise<Offer | undefined> {
  const chosen = offers.find((offer) => offer.id === id);
  if (chosen) return chosen;
  const items = offers.map((offer) => ({ label: withoutIcons(offer.message), offer }));
  const options = { title: withoutIcons(message), placeHolder: "Choose a way to carry on" };
  return (await vscode.window.showQuickPick(items, options))?.offer;
}

function refuse({ key }: Run, { message, canFork }: Verdict): undefined {
  const execute = (command: string) => () => vscode.commands.executeCommand(command, key);
  warn(message, {
    ...(canFork && { Fork: execute("runside.fork") }),
    "Show Checks": execute("runside.check"),
  });
}

function refuseUntrusted(): undefined {
  warn("Restoring a worktree or starting an agent needs a trusted workspace.", {
    "Manage Trust": () => vscode.commands.executeCommand("workbench.trust.manage"),
  });
}

/** The agent is the terminal's own process, so no shell ever reads its arguments. */
function launch(run: Run, { command: [program, ...args], cwd, env }: Prepared): vscode.Terminal {
  const terminal = vscode.window.createTerminal({
    name: withoutIcons(titleOf(run, 40)),
    iconPath: new vscode.ThemeIcon("play"),
    shellPath: program,
    shellArgs: args,
    cwd: vscode.Uri.file(cwd),
    env,
    // Otherwise VS Code would start the agent again, unchecked, with the next window.
    isTransient: true,
  });
  terminal.show();
  return terminal;
}
