/** A row has one icon, which shows its status. Its verdict is a file decoration at its end. */

import * as vscode from "vscode";
import { VERDICTS } from "../../shared/format";
import type { State } from "../../shared/protocol";

const SCHEME = "runside-verdict";

export function verdictUri(state: State): vscode.Uri {
  return vscode.Uri.from({ scheme: SCHEME, path: `/${state}` });
}

export function registerVerdictBadges(): vscode.Disposable {
  return vscode.window.registerFileDecorationProvider({
    provideFileDecoration: ({ scheme, path }) =>
      scheme === SCHEME ? new vscode.FileDecoration(VERDICTS[path.slice(1) as State].badge) : null,
  });
}
