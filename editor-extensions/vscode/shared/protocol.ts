/** The parts of docs/protocol.md that this extension uses. */

export const PROTOCOL_VERSION = 1;

/** Each request, without its `runside/` prefix: its parameters and its result. */
export interface Requests {
  listRuns: [ListParams, RunPage];
  getRun: [{ run: string }, Run];
  openTranscript: [{ run: string } & PageParams, TranscriptPage];
  findRuns: [{ text: string }, { matches: Mention[] }];
  checkResume: [{ run: string }, Verdict];
  prepareResume: [{ run: string; fork?: boolean; accept?: string }, Prepared];
  search: [{ query: string; scope: Scope; deep: boolean }, SearchPage];
  exportRun: [ExportParams, { text?: string; suggestedName?: string; path?: string }];
  runsForFile: [{ uri: string; line?: number; text?: string }, { hits: FileHit[] }];
  keepRun: [{ run: string }, KeptRun];
  forgetRun: [{ run: string }, KeptRun];
  listKept: [object, { runs: KeptRun[] }];
  status: [object, { sources: { name: string; runs: number }[] }];
  sync: [object, unknown];
  diagnose: [object, { text: string }];
}

export const STATUSES = [
  "running",
  "done",
  "failed",
  "cancelled",
  "interrupted",
  "paused",
  "unknown",
] as const;
export const STATES = ["ready", "restorable", "working", "owned", "blocked"] as const;

export type Status = (typeof STATUSES)[number];
export type State = (typeof STATES)[number];
export type Scope = "workspace" | "all";
export type Category = "shell" | "read" | "edit" | "search" | "helper" | "other";
export type ExportFormat = "markdown" | "html" | "json" | "native";

export interface Filter {
  sources?: string[];
  status?: Status[];
  resume?: State[];
  query?: string;
}

export interface ListParams extends Filter {
  scope: Scope;
  parent?: string;
  offset?: number;
  limit?: number;
}

export interface RunPage {
  runs: Run[];
  total: number;
  indexing: boolean;
}

export interface Run {
  key: string;
  source: string;
  id: string;
  kind: "run" | "session" | "helper";
  parent: string | null;
  children: number;
  link: { source: string; id: string; key: string | null } | null;
  owner: string | null;
  title: string | null;
  status: Status;
  cwd: string | null;
  repo: string | null;
  branch: string | null;
  agent: string | null;
  model: string | null;
  startedAt: string | null;
  updatedAt: string | null;
  lastMessage: string | null;
  tokens: { input: number; output: number; cacheRead: number; cacheWrite: number } | null;
  costUsd: number | null;
  path: string;
  details: Record<string, string>;
  resume: Pick<Verdict, "state" | "reason" | "message"> | null;
  kept: boolean;
  files?: string[] | null;
  commits?: { sha: string; branch: string | null; subject: string; entry: number }[] | null;
}

export interface PageParams {
  offset: number;
  limit: number;
  maxChars?: number;
}

export interface TranscriptPage {
  run: Run;
  entries: Entry[];
  total: number;
  revision: number;
  problems: { path: string; line: number | null; message: string }[];
}

export interface Entry {
  index: number;
  time: string | null;
  kind: "prompt" | "reply" | "thinking" | "tool" | "notice";
  text: string;
  clipped: boolean;
  tool: Tool | null;
  child: string | null;
}

export interface Tool {
  name: string;
  category: Category;
  input: string;
  output: string | null;
  failed: boolean;
  edits: Edit[];
  durationMs: number | null;
  details: Record<string, string> | null;
}

export interface Edit {
  path: string;
  diff: string;
}

export interface Mention {
  text: string;
  run: Run;
  card: string;
}

export interface Warning {
  code: string;
  message: string;
  confirm: boolean;
}

export interface Offer {
  id: string;
  message: string;
}

export interface Verdict {
  state: State;
  reason: string | null;
  message: string;
  checks: { name: string; ok: boolean; detail: string }[];
  warnings: Warning[];
  offers: Offer[];
  canFork: boolean;
}

export interface Prepared {
  command: [program: string, ...args: string[]];
  cwd: string;
  env: Record<string, string>;
  restored: boolean;
  warnings: Warning[];
}

export interface SearchPage {
  hits: SearchHit[];
  indexing: boolean;
}

export interface SearchHit {
  run: Run;
  entry: number;
  kind: string;
  time: string | null;
  snippet: string;
  matches: [start: number, end: number][];
}

export interface ExportParams {
  run: string;
  format: ExportFormat;
  redact: boolean;
  destination?: string;
  overwrite?: boolean;
}

export interface FileHit {
  run: Run;
  entry: number;
  prompt: string | null;
  time: string | null;
  evidence: string;
  diff: string;
}

export interface KeptRun {
  key: string;
  bytes: number;
  originalGone: boolean;
}
