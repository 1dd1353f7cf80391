const FILE =
  /^(?<path>(?:[A-Za-z]:[\\/])?[^:#*?"<>|\n]+\.[A-Za-z]\w*)(?:(?::|#L)(?<line>\d+)[-:\dLC]*)?$/;
const LONGEST = 1000;

/** Read `src/cart.py`, `src/cart.py:12` or `src/cart.py#L12`. The line given back counts from 0. */
export function parseFileReference(text: string): { path: string; line?: number } | undefined {
  // Two slashes would name another host.
  if (text.length > LONGEST || /^[\\/]{2}/.test(text)) return;
  const { path, line } = FILE.exec(text)?.groups ?? {};
  return path ? { path, line: line ? Math.max(0, Number(line) - 1) : undefined } : undefined;
}
