/** VS Code reads markup in several strings that look plain. These keep stored text as text. */

import { oneLine, visible } from "../../shared/text";

const BREAK = "\u200b";

/** For notifications and view messages, where `[a](command:b)` would be a link. */
export function withoutLinks(text: string): string {
  return visible(text).replaceAll("](", `]${BREAK}(`);
}

/** For pickers and tabs, where `$(name)` would be an icon. */
export function withoutIcons(text: string): string {
  return oneLine(text).replaceAll("$(", `$${BREAK}(`);
}

/** For hovers. `MarkdownString.appendText` would leave bare addresses as links. */
export function withoutMarkdown(text: string, limit?: number): string {
  return oneLine(text, limit).replace(/[!-/:-@[-`{-~]/g, "\\$&");
}
