import type { ChildProcess } from "node:child_process";
import * as vscode from "vscode";
import { CloseAction, ErrorAction, LanguageClient } from "vscode-languageclient/node";
import { serverOverrides } from "../settings";

export const TRANSCRIPT_SCHEME = "runside";

/** The commands that a link in a hover may run. */
export const HOVER_TRUST = {
  enabledCommands: ["runside.open", "runside.resume", "runside.handoff"],
};

const LANGUAGES = ["log", "plaintext", "json", "jsonc", "jsonl"];

/** The library's own toasts, such as "write EPIPE", say less than an `Outage` does. */
class QuietClient extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

export function createClient(process: ChildProcess, log: vscode.LogOutputChannel): LanguageClient {
  return new QuietClient("runside", "runside", async () => process, {
    documentSelector: ["file", "untitled"].flatMap((scheme) =>
      LANGUAGES.map((language) => ({ scheme, language })),
    ),
    textSynchronization: { delayOpenNotifications: true },
    outputChannel: log,
    markdown: { isTrusted: HOVER_TRUST },
    initializationOptions: {
      settings: serverOverrides(),
      shim: true,
      shell: vscode.env.shell || undefined,
      transcriptScheme: TRANSCRIPT_SCHEME,
      commandLinks: true,
    },
    // `Connection` reports failures and restarts, so the client's own handling is turned off.
    initializationFailedHandler: () => false,
    errorHandler: {
      error: () => ({ action: ErrorAction.Continue, handled: true }),
      closed: () => ({ action: CloseAction.DoNotRestart, handled: true }),
    },
  });
}
