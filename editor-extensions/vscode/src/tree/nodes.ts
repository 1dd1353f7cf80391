import { agentOf, day } from "../../shared/format";
import type { Run } from "../../shared/protocol";
import type { Grouping } from "./options";

export type Node = GroupNode | RunNode | MoreNode;

export interface GroupNode {
  type: "group";
  label: string;
  runs: Run[];
}

export interface RunNode {
  type: "run";
  /** Also makes the node an argument for commands on a run. */
  key: string;
  run: Run;
}

/** Stands for the runs of a list that are not loaded yet. */
export interface MoreNode {
  type: "more";
  parent: string | undefined;
  remaining: number;
}

const GROUP_LABELS: Record<Grouping, (run: Run) => string> = {
  day: (run) => (run.updatedAt ? day(run.updatedAt) : "No date"),
  branch: (run) => run.branch ?? "No branch",
  agent: agentOf,
};

export function runNode(run: Run): RunNode {
  return { type: "run", key: run.key, run };
}

/** Groups come in the order of their first runs. */
export function groupNodes(runs: Run[], grouping: Grouping): GroupNode[] {
  const groups = new Map<string, GroupNode>();
  for (const run of runs) {
    const label = GROUP_LABELS[grouping](run);
    const group = groups.get(label) ?? { type: "group", label, runs: [] };
    group.runs.push(run);
    groups.set(label, group);
  }
  return [...groups.values()];
}
