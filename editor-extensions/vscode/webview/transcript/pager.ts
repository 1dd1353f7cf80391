import type { Entry, TranscriptPage } from "../../shared/protocol";
import { WHOLE } from "../../shared/text";
import { fetchPage } from "./fetch";

export const PAGE = 100;
const CAPACITY = 3 * PAGE;

/** A sliding window of a transcript's entries. Its calls must not overlap. */
export class Pager {
  page: TranscriptPage | undefined;
  /** The entries for which "Show all" was chosen. */
  readonly whole = new Set<number>();

  constructor(private readonly key: string) {}

  get entries(): Entry[] {
    return this.page?.entries ?? [];
  }

  get start(): number {
    return this.entries[0]?.index ?? 0;
  }

  get end(): number {
    return this.start + this.entries.length;
  }

  get total(): number {
    return this.page?.total ?? 0;
  }

  async include(index: number): Promise<void> {
    if (index >= this.start && index < this.end) return;
    await this.load(Math.max(0, index - PAGE), 2 * PAGE);
  }

  async earlier(): Promise<void> {
    const offset = Math.max(0, this.start - PAGE);
    const page = await this.fetch(offset, this.start - offset);
    await this.join(page, [...page.entries, ...this.entries].slice(0, CAPACITY));
  }

  async later(): Promise<void> {
    const page = await this.fetch(this.end, PAGE);
    await this.join(page, [...this.entries, ...page.entries].slice(-CAPACITY));
  }

  /** Catch up with a run that changed, without moving the window. */
  async update(): Promise<void> {
    await this.join(await this.fetch(this.end, 1), this.entries);
  }

  async showAll(index: number): Promise<void> {
    const entry = this.entries[index - this.start];
    if (!entry || this.whole.has(index)) return;
    this.whole.add(index);
    this.entries[index - this.start] = await this.unclipped(entry);
  }

  /** Under a new `revision` the entries in hand may be wrong, so their range is loaded again. */
  private async join(page: TranscriptPage, entries: Entry[]): Promise<void> {
    if (page.revision === this.page?.revision) this.page = { ...page, entries };
    else await this.load(entries[0]?.index ?? 0, Math.max(entries.length, PAGE));
  }

  private async load(offset: number, limit: number): Promise<void> {
    const page = await this.fetch(offset, limit);
    // A rewind can leave the range beyond the end.
    this.page = page.entries.length || !page.total ? page : await this.fetch(-PAGE, PAGE);
  }

  private async fetch(offset: number, limit: number): Promise<TranscriptPage> {
    const page = await fetchPage(this.key, { offset, limit });
    return { ...page, entries: await Promise.all(page.entries.map(this.unclipped, this)) };
  }

  private async unclipped(entry: Entry): Promise<Entry> {
    if (!entry.clipped || !this.whole.has(entry.index)) return entry;
    const page = await fetchPage(this.key, { offset: entry.index, limit: 1, maxChars: WHOLE });
    return page.entries[0] ?? entry;
  }
}
