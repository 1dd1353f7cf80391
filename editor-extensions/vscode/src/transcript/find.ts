import type * as vscode from "vscode";
import { within } from "../../shared/format";
import { MATCH_LIMIT } from "../../shared/messages";
import type { Entry, Run } from "../../shared/protocol";
import { literally, visible, WHOLE } from "../../shared/text";
import type { Server } from "../server/server";

const PAGE = 500;

/** Look through a whole transcript, and yield each page's matches as the indexes of entries. */
export async function* findIn(
  server: Server,
  key: string,
  query: string,
  token: vscode.CancellationToken,
): AsyncGenerator<number[]> {
  const pattern = literally(query);
  let offset = 0;
  let room = MATCH_LIMIT;
  while (room > 0) {
    const params = { run: key, offset, limit: PAGE, maxChars: WHOLE };
    const { run, entries } = await server.request("openTranscript", params, token);
    if (token.isCancellationRequested || entries.length === 0) return;
    const matches = entries.flatMap((entry) =>
      (shownText(entry, run).match(pattern) ?? []).map(() => entry.index),
    );
    yield matches.slice(0, room);
    room -= matches.length;
    offset += entries.length;
  }
}

/** The text that the page shows of an entry once it is unfolded. */
function shownText({ text, tool }: Entry, run: Run): string {
  if (!tool) return visible(text);
  const edits = tool.edits.flatMap(({ path, diff }) => [within(run.cwd, path), diff]);
  const call = tool.edits.some(({ diff }) => diff) ? edits : [tool.input];
  return visible([tool.name, ...call, tool.output ?? ""].join("\n"));
}
