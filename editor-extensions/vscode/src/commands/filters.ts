import * as vscode from "vscode";
import { STATES, STATUSES } from "../../shared/protocol";
import type { Grouping } from "../tree/options";
import type { Context } from "./context";

type Facet = "resume" | "status" | "sources";

const GROUPINGS: { label: string; grouping: Grouping }[] = [
  { label: "Day", grouping: "day" },
  { label: "Branch", grouping: "branch" },
  { label: "Agent", grouping: "agent" },
];

export async function chooseGrouping({ runs }: Context): Promise<void> {
  const chosen = await vscode.window.showQuickPick(GROUPINGS, { title: "Group Runs By" });
  if (chosen) runs.change({ grouping: chosen.grouping });
}

export async function chooseFilters({ server, runs }: Context): Promise<void> {
  const { filter } = runs.options;
  const { sources } = await server.request("status", {});
  const inUse = sources.filter((source) => source.runs > 0).map(({ name }) => name);
  const section = (label: string, facet: Facet, values: readonly string[]) => {
    const picked: string[] = filter[facet] ?? [];
    return [
      { label, facet, kind: vscode.QuickPickItemKind.Separator },
      ...values.map((value) => ({ label: value, facet, picked: picked.includes(value) })),
    ];
  };
  const chosen = await vscode.window.showQuickPick(
    [
      ...section("Verdict", "resume", STATES),
      ...section("Status", "status", STATUSES),
      ...section("Source", "sources", inUse),
    ],
    { title: "Filter Runs", canPickMany: true },
  );
  if (!chosen) return;
  const among = <T extends string>(facet: Facet, values: readonly T[]) =>
    values.filter((value) => chosen.some((item) => item.facet === facet && item.label === value));
  runs.change({
    filter: {
      query: filter.query,
      resume: among("resume", STATES),
      status: among("status", STATUSES),
      sources: among("sources", inUse),
    },
  });
}

export async function filterByText({ runs }: Context): Promise<void> {
  const { filter } = runs.options;
  const typed = await vscode.window.showInputBox({
    title: "Filter Runs",
    placeHolder: "Part of a title, ID or branch",
    value: filter.query,
  });
  if (typed !== undefined) runs.change({ filter: { ...filter, query: typed.trim() || undefined } });
}
