import { useMemo } from "preact/hooks";
import { visible } from "../../../shared/text";

const LINE_CLASSES: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };

export function Diff({ diff }: { diff: string }) {
  return useMemo(() => {
    // A bare `@@` names no line, so at the top it says nothing.
    const lines = visible(diff).replace(/^@@\n/, "").split("\n");
    return (
      <pre class="text diff">
        {lines.map((line, at) => (
          <span key={at} class={LINE_CLASSES[line.charAt(0)]}>{`${line}\n`}</span>
        ))}
      </pre>
    );
  }, [diff]);
}

export function tally(lines: string[]): { added: number; removed: number } {
  const count = (sign: string) => lines.filter((line) => line.startsWith(sign)).length;
  return { added: count("+"), removed: count("-") };
}

/** Where the first hunk begins in the new file, from 0, if the diff says. */
export function firstLine(diff: string): number | undefined {
  const start = /^@@ -[\d,]+ \+(\d+)/.exec(diff)?.[1];
  return start ? Math.max(0, Number(start) - 1) : undefined;
}
