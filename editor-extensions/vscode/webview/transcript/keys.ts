import type { Reader } from "./reader";
import { firstVisible, scroller } from "./viewport";

type Keys = Record<string, (reader: Reader, event: KeyboardEvent) => void>;

const ANYWHERE: Keys = {
  F3: ({ finder }, { shiftKey }) => finder.step(shiftKey ? -1 : 1),
  Escape: ({ finder }) => {
    finder.close();
    firstVisible()?.focus({ preventScroll: true });
  },
};

const OUTSIDE_INPUTS: Keys = {
  ...ANYWHERE,
  "/": (reader) => reader.startFind(),
  Home: (reader) => reader.goTo(0),
  End: (reader) => reader.goTo(reader.pager.total - 1),
  j: () => focusNeighbour("nextElementSibling"),
  k: () => focusNeighbour("previousElementSibling"),
};

export function handleKey(reader: Reader, event: KeyboardEvent): void {
  // With the focus nowhere, as after its entry was paged out, arrow keys would scroll nothing.
  if (document.activeElement === document.body) scroller().focus();
  const action = (event.target instanceof HTMLInputElement ? ANYWHERE : OUTSIDE_INPUTS)[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action(reader, event);
}

/** An entry that folds takes the focus on its button, so that Enter unfolds it. */
function focusNeighbour(direction: "nextElementSibling" | "previousElementSibling"): void {
  const current = document.activeElement?.closest("article");
  const article = current ? current[direction] : firstVisible();
  const target = article?.querySelector(".toggle") ?? article;
  if (target instanceof HTMLElement) target.focus();
}
