import { type Found, MATCH_LIMIT } from "../../shared/messages";
import { send } from "../common/host";

const TYPING_PAUSE_MS = 200;

/** The `nth` time that an entry holds the query. */
export interface Match {
  entry: number;
  nth: number;
}

interface Owner {
  /** The index of the entry being read. */
  position: number;
  draw(): void;
  showMatch(match: Match): void;
}

/** The state of find. The extension does the looking, as the page holds few of the entries. */
export class Finder {
  open = false;
  query = "";
  private matches: number[] = [];
  private current: number | undefined;
  private done = true;
  private stale = false;
  private asked: string | undefined;
  private timer: number | undefined;

  constructor(private readonly owner: Owner) {}

  get match(): Match | undefined {
    if (this.current === undefined) return undefined;
    const entry = this.matches[this.current] ?? 0;
    return { entry, nth: this.current - this.matches.indexOf(entry) };
  }

  get summary(): string {
    const count = this.matches.length;
    if (count === 0) return this.done ? this.query && "No results" : "Searching…";
    const place = this.current === undefined ? "?" : (this.current + 1).toLocaleString();
    return `${place} of ${count.toLocaleString()}${this.done && count < MATCH_LIMIT ? "" : "+"}`;
  }

  type(query: string): void {
    this.stop();
    this.query = query;
    this.matches = [];
    this.current = undefined;
    this.done = !query;
    this.stale = false;
    this.timer = setTimeout(() => {
      this.asked = query;
      send({ type: "find", query });
    }, TYPING_PAUSE_MS);
    this.owner.draw();
  }

  add({ query, entries, done }: Found): void {
    if (query !== this.asked) return;
    this.matches = this.matches.concat(entries);
    this.done = done;
    if (this.current === undefined) {
      const ahead = this.matches.findIndex((entry) => entry >= this.owner.position);
      if (ahead >= 0 || done) this.select(Math.max(ahead, 0));
    }
    this.owner.draw();
  }

  /** The run changed, so the next step past the last match looks again. */
  expire(): void {
    this.stale = true;
  }

  step(by: 1 | -1): void {
    const exhausted = (this.current ?? -1) + by >= this.matches.length;
    if (exhausted && this.stale) this.type(this.query);
    this.select(((this.current ?? -by) + by + this.matches.length) % this.matches.length);
  }

  close(): void {
    this.open = false;
    this.type("");
  }

  stop(): void {
    clearTimeout(this.timer);
    this.asked = undefined;
  }

  private select(number: number): void {
    if (this.matches.length === 0) return;
    this.current = number;
    if (this.match) this.owner.showMatch(this.match);
  }
}
