/** Marking a text wherever it shows, without touching the DOM. */

import { literally } from "../../shared/text";
import type { Match } from "./finder";
import { articleOf, articles } from "./viewport";

const MARKS_PER_ENTRY = 2000;

/** Return the range of the current match. */
export function mark(text: string, current: Match | undefined): Range | undefined {
  const ranges = new Map(
    articles().map((article) => [article, text ? rangesIn(article, text) : []]),
  );
  const article = current && articleOf(current.entry);
  const candidates = (article && ranges.get(article)) ?? [];
  // Matches are counted in the Markdown source, which can hold more of them than it shows.
  const range = candidates[current?.nth ?? 0] ?? candidates.at(-1);
  const all = new Highlight();
  for (const found of [...ranges.values()].flat()) if (found !== range) all.add(found);
  CSS.highlights.set("match", all);
  CSS.highlights.set("current", range ? new Highlight(range) : new Highlight());
  return range;
}

function rangesIn(article: Element, text: string): Range[] {
  const blocks = [...article.querySelectorAll(".text")];
  return blocks.flatMap((block) => rangesInBlock(block, literally(text)));
}

/** A match may span several text nodes, as it does in highlighted code. */
function rangesInBlock(block: Element, pattern: RegExp): Range[] {
  const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
  let node = walker.nextNode() as Text;
  let passed = 0;
  const point = (offset: number): [Text, number] => {
    while (offset > passed + node.length) {
      passed += node.length;
      node = walker.nextNode() as Text;
    }
    return [node, offset - passed];
  };
  const matches = [...(block.textContent ?? "").matchAll(pattern)].slice(0, MARKS_PER_ENTRY);
  return matches.map((match) => {
    const range = new Range();
    range.setStart(...point(match.index));
    range.setEnd(...point(match.index + match[0].length));
    return range;
  });
}
