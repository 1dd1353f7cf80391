import { titleOf } from "../../shared/format";
import type { Run } from "../../shared/protocol";
import { busy, confirm, inform } from "../ui/notify";
import type { Context } from "./context";

export async function keep({ server }: Context, run: Run): Promise<void> {
  const { key, bytes } = await busy("Keeping a copy", server.request("keepRun", { run: run.key }));
  server.announce([key, run.key]);
  inform(`Kept “${titleOf(run, 60)}” (${Math.ceil(bytes / 1000).toLocaleString()} kB).`);
}

export async function forget({ server }: Context, run: Run): Promise<void> {
  const { runs } = await server.request("listKept", {});
  const ours = [run.key, run.link?.key];
  if (runs.some(({ key, originalGone }) => originalGone && ours.includes(key))) {
    const question = `Delete the only copy of “${titleOf(run, 60)}”?`;
    const reason = "Its agent has deleted the original, so this cannot be undone.";
    if (!(await confirm(question, [reason], "Delete"))) return;
  }
  const { key } = await server.request("forgetRun", { run: run.key });
  server.announce([key, run.key]);
  inform(`Forgot the kept copy of “${titleOf(run, 60)}”.`);
}
