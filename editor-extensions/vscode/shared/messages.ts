/** What the extension and its two pages say to each other. */

import type { PageParams, Run, TranscriptPage, Verdict } from "./protocol";

/** The only commands that a page may ask for. Each takes a run's key. */
export const PAGE_COMMANDS = [
  "openInNewTab",
  "check",
  "resume",
  "fork",
  "openWorktree",
  "keep",
  "forget",
  "export",
  "copyId",
] as const;
export type PageCommand = (typeof PAGE_COMMANDS)[number];

/** An entry to scroll to, with words to mark and a note to show beside it. */
export interface Place {
  entry: number;
  mark?: string;
  note?: string;
}

export type Action =
  | { type: "command"; command: PageCommand; run: string; offer?: string }
  | { type: "openEntry"; run: string; entry: number }
  | { type: "openFile"; run: string; path: string; line?: number };

export type FromDetails = Action | { type: "ready" };

export type ToDetails =
  { type: "run"; run: Run; verdict: Verdict } | { type: "nothing"; message: string };

export type FromTranscript =
  | Action
  | { type: "ready" }
  | { type: "page"; id: number; run: string; params: PageParams }
  | { type: "find"; query: string };

export type ToTranscript =
  | { type: "show"; run: string; place?: Place }
  | { type: "changed" }
  | { type: "page"; id: number; page: TranscriptPage }
  | { type: "refused"; id: number; message: string }
  | { type: "startFind" }
  | Found;

/** Find stops looking after this many matches. */
export const MATCH_LIMIT = 50_000;

/** More matches of a query: an entry's index, once for each time that it holds the query. */
export interface Found {
  type: "found";
  query: string;
  entries: number[];
  done: boolean;
}
