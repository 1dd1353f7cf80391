import type { ToTranscript } from "../../shared/messages";
import type { PageParams, TranscriptPage } from "../../shared/protocol";
import { send } from "../common/host";

type Answer = Extract<ToTranscript, { id: number }>;

const waiting = new Map<number, (answer: Answer) => void>();
let lastId = 0;

export async function fetchPage(run: string, params: PageParams): Promise<TranscriptPage> {
  const id = ++lastId;
  send({ type: "page", id, run, params });
  const answer = await new Promise<Answer>((resolve) => waiting.set(id, resolve));
  if (answer.type === "refused") throw new Error(answer.message);
  return answer.page;
}

export function settle(answer: Answer): void {
  waiting.get(answer.id)?.(answer);
  waiting.delete(answer.id);
}
