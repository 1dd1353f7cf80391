import * as vscode from "vscode";
import type { Context } from "./context";

let channel: vscode.OutputChannel | undefined;

export async function showDiagnostics({ server }: Context): Promise<void> {
  const { text } = await server.request("diagnose", {});
  channel ??= vscode.window.createOutputChannel("runside diagnostics");
  channel.replace(text);
  channel.show();
}
