/** Making stored text fit to be shown and searched. */

/** As `maxChars`, the most that "Show all" shows and that find looks through, for each field. */
export const WHOLE = 2_000_000;

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
const COLOUR_CODES = /\x1b\[[\d;]*m/g;
const CONTROLS = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Drop colour codes, and draw the other control characters instead of obeying them. */
export function visible(text: string): string {
  return text
    .replace(COLOUR_CODES, "")
    .replace(/\r\n?/g, "\n")
    .replace(CONTROLS, (control) =>
      control < " " ? String.fromCharCode(0x2400 + control.charCodeAt(0)) : "\ufffd",
    );
}

export function oneLine(text: string, limit = 200): string {
  const line = visible(text).replace(/\s+/g, " ").trim();
  return line.length > limit ? `${line.slice(0, limit - 1).replace(/\p{Cs}$/u, "")}…` : line;
}

/** Match a text literally, in any case. */
export function literally(text: string): RegExp {
  return new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "giu");
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
