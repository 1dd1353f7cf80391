import { render } from "preact";
import type { Place } from "../../shared/messages";
import { messageOf } from "../../shared/text";
import { root } from "../common/host";
import { Finder, type Match } from "./finder";
import { mark } from "./marks";
import { Pager } from "./pager";
import * as viewport from "./viewport";
import { Page } from "./views/page";

/** One run being read: what is loaded, unfolded and marked, and the moves through it. */
export class Reader {
  readonly pager: Pager;
  readonly finder = new Finder(this);
  /** What the person folded or unfolded. It outlasts paging. */
  readonly unfolded = new Map<number, boolean>();
  /** The entry that the person was sent to. */
  place: Place | undefined;
  position = 0;
  error: string | undefined;

  private queue = Promise.resolve();
  private readonly queued = new Map<string, () => Promise<void>>();
  private closed = false;

  constructor(
    readonly key: string,
    place: Place | undefined,
  ) {
    this.pager = new Pager(key);
    render(null, root);
    this.draw();
    if (place) this.visit(place);
    else this.enqueue("move", () => this.begin());
  }

  visit(place: Place): void {
    this.place = place;
    this.showMatch({ entry: place.entry, nth: 0 });
  }

  showMatch(match: Match): void {
    this.enqueue("move", async () => {
      await this.pager.include(match.entry);
      await this.pager.showAll(match.entry);
      this.unfolded.set(match.entry, true);
      viewport.scrollTo(this.draw() ?? viewport.articleOf(match.entry), 0.25);
    });
  }

  goTo(index: number): void {
    this.enqueue("move", () => this.move(index));
  }

  fold(index: number, unfolded: boolean): void {
    this.unfolded.set(index, unfolded);
    this.draw();
  }

  showAll(index: number): void {
    this.enqueue(`show ${index}`, () => this.pager.showAll(index));
  }

  startFind(): void {
    this.finder.open = true;
    this.draw();
    const input = root.querySelector<HTMLInputElement>(".find input");
    input?.focus();
    input?.select();
  }

  /** Take in a change to the run. Someone who is at its end stays there. */
  refresh(): void {
    this.finder.expire();
    this.enqueue("refresh", async () => {
      if (!this.pager.page) return this.begin();
      const { end, total } = this.pager;
      await (end < total ? this.pager.update() : this.pager.later());
      if (end === total && viewport.atBottom()) await this.move(this.pager.total - 1);
    });
  }

  /** Load more when an edge of the loaded entries comes near. */
  scrolled(): void {
    const { pager } = this;
    const position = Number(viewport.firstVisible()?.dataset.index ?? 0);
    if (position !== this.position) {
      this.position = position;
      this.draw();
    }
    const nextPage = () => {
      if (pager.end < pager.total && viewport.nearBottom()) return () => pager.later();
      if (pager.start > 0 && viewport.nearTop()) return () => pager.earlier();
    };
    if (!this.error && nextPage()) this.enqueue("page", async () => nextPage()?.());
  }

  /** Return the range of the current match, if one is marked. */
  draw(): Range | undefined {
    if (this.closed) return;
    viewport.holdingStill(() => render(<Page reader={this} />, root));
    const { finder, place } = this;
    if (finder.query) return mark(finder.query, finder.match);
    return mark(place?.mark ?? "", place && { entry: place.entry, nth: 0 });
  }

  close(): void {
    this.closed = true;
    this.finder.stop();
  }

  private async begin(): Promise<void> {
    await this.pager.include(0);
    if (this.pager.page?.run.status === "running") await this.move(this.pager.total - 1);
  }

  private async move(index: number): Promise<void> {
    await this.pager.include(index);
    this.draw();
    if (index >= this.pager.total - 1) viewport.scrollToBottom();
    else viewport.scrollTo(viewport.articleOf(index));
  }

  /** Loads take turns. One that is still waiting gives way to a newer one of the same name. */
  private enqueue(name: string, load: () => Promise<void>): void {
    this.queued.set(name, load);
    this.queue = this.queue.then(async () => {
      const newest = this.queued.get(name);
      if (!this.queued.delete(name) || this.closed) return;
      try {
        await newest?.();
        this.error = undefined;
      } catch (error) {
        this.error = messageOf(error);
      }
      this.draw();
      this.scrolled();
    });
  }
}
