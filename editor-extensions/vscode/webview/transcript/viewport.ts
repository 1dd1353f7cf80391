/** Where the entries are on screen. */

import { root } from "../common/host";

/** How near an edge of the loaded entries, in pixels, the next page is asked for. */
const REACH = 800;
const MARGIN = 12;

export function articleOf(index: number): HTMLElement | null {
  return root.querySelector(`article[data-index="${index}"]`);
}

export function articles(): HTMLElement[] {
  return [...root.querySelectorAll("article")];
}

export function firstVisible(): HTMLElement | undefined {
  const edge = scroller().getBoundingClientRect().top + MARGIN;
  return articles().find((article) => article.getBoundingClientRect().bottom > edge);
}

export function nearTop(): boolean {
  return scroller().clientHeight > 0 && scroller().scrollTop < REACH;
}

export function nearBottom(reach = REACH): boolean {
  const { scrollHeight, scrollTop, clientHeight } = scroller();
  return clientHeight > 0 && scrollHeight - scrollTop - clientHeight < reach;
}

export function atBottom(): boolean {
  return nearBottom(MARGIN);
}

export function scrollToBottom(): void {
  scroller().scrollTop = scroller().scrollHeight;
}

/** Put something at the top of the view, or a fraction of its height further down. */
export function scrollTo(target: Element | Range | null, fraction = 0): void {
  if (!target) return;
  const view = scroller().getBoundingClientRect();
  const { top } = target.getBoundingClientRect();
  scroller().scrollTop += top - view.top - view.height * fraction - MARGIN;
}

/** Change the page while what is being read stays put. Browsers do not, at the very top. */
export function holdingStill(change: () => void): void {
  const anchor = firstVisible();
  const before = anchor?.getBoundingClientRect().top ?? 0;
  change();
  const drift = anchor?.isConnected ? anchor.getBoundingClientRect().top - before : 0;
  if (drift) scroller().scrollTop += drift;
}

export function scroller(): HTMLElement {
  return root.querySelector("main") ?? root;
}
