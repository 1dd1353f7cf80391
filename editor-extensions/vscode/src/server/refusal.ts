import { ResponseError } from "vscode-languageclient/node";
import { messageOf } from "../../shared/text";

/** Say why a run that is on show cannot be loaded. The server's `not-found` is for typed IDs. */
export function whyNotLoaded(error: unknown): string {
  const gone = error instanceof ResponseError && error.data?.reason === "not-found";
  return gone ? "This run is no longer there." : messageOf(error);
}
