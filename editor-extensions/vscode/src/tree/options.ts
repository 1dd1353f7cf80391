import { dotted } from "../../shared/format";
import type { Filter, Scope } from "../../shared/protocol";

export type Grouping = "day" | "branch" | "agent";

/** What the tree shows. It is remembered for each workspace. */
export interface ViewOptions {
  scope: Scope;
  grouping: Grouping;
  filter: Filter;
}

export const DEFAULT_OPTIONS: ViewOptions = { scope: "workspace", grouping: "day", filter: {} };

/** Empty when nothing is filtered. */
export function describeFilter({ query, sources = [], status = [], resume = [] }: Filter): string {
  return dotted(query && `“${query}”`, ...sources, ...status, ...resume);
}
