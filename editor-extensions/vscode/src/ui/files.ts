import { existsSync, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import * as vscode from "vscode";
import { within } from "../../shared/format";
import type { Run } from "../../shared/protocol";

/** Open a file that a run names: in its folder, or in its repository once that folder is gone. */
export async function openFile(run: Run, path: string, line = 0): Promise<void> {
  const relative = within(run.cwd, path);
  const folders = [run.cwd, run.repo].filter((folder) => folder !== null);
  const places = isAbsolute(relative) ? [relative] : folders.map((at) => join(at, relative));
  const found = places.find((place) => existsSync(place));
  if (!found) throw new Error(`There is no file at ${places[0] ?? path}.`);

  const uri = vscode.Uri.file(found);
  if (statSync(found).isFile()) {
    const selection = new vscode.Range(line, 0, line, 0);
    await vscode.commands.executeCommand("vscode.open", uri, { selection });
  } else {
    await vscode.commands.executeCommand("revealInExplorer", uri);
  }
}
