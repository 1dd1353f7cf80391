import { pickSearchHit } from "../pickers/search";
import type { Context } from "./context";

export async function search({ server, runs, transcripts }: Context): Promise<void> {
  const hit = await pickSearchHit(server, runs.options.scope);
  if (!hit) return;
  const mark = hit.matches[0] && hit.snippet.slice(...hit.matches[0]);
  transcripts.open(hit.run.key, { place: { entry: hit.entry, mark } });
}
