import assert from "node:assert/strict";
import { test } from "node:test";
import type { ListParams, Run, RunPage } from "../shared/protocol";
import { Listing } from "../src/tree/listing";
import { type Node, TreeModel } from "../src/tree/model";
import { DEFAULT_OPTIONS } from "../src/tree/options";
import { doing, minutesAgo, run } from "./support/runs";

/** A tree on a server that lists `groups`, and whose runs' children are in `children`. */
class Tree {
  children: Record<string, Run[]> = {};
  readonly model = new TreeModel();
  readonly listing = new Listing(
    async (params) => this.list(params),
    (id) => this.model.isExpanded(id),
  );

  constructor(public groups: Record<string, Run[]>) {}

  /** Return the labels of the rows that must be redrawn. */
  async reload(): Promise<string[] | "all"> {
    const { all, nodes } = this.model.update((await this.listing.load(DEFAULT_OPTIONS)).listed);
    return all ? "all" : nodes.map(({ row }) => row.label);
  }

  async expand(label: string): Promise<void> {
    const node = this.node(label);
    node.expanded = true;
    this.model.fill(node, (await node.loadChildren?.()) ?? []);
  }

  node(label: string): Node {
    const below = (nodes: Node[] = []): Node[] => nodes.flatMap((n) => [n, ...below(n.children)]);
    return below(this.model.roots).find(({ row }) => row.label === label) ?? assert.fail(label);
  }

  labelsUnder(label: string): string[] | undefined {
    return this.node(label).children?.map(({ row }) => row.label);
  }

  private list({ parent, group, offset = 0, limit = 100 }: ListParams): RunPage {
    const entries = Object.entries(this.groups);
    const grouped = entries.flatMap(([id, runs]) => runs.map((one) => ({ ...one, group: id })));
    const runs = parent
      ? (this.children[parent] ?? [])
      : grouped.filter((one) => !group || one.group === group);
    const groups = entries.map(([id, { length }]) => ({ id, label: id, count: length }));
    return {
      runs: runs.slice(offset, offset + limit),
      total: runs.length,
      indexing: false,
      groups,
    };
  }
}

async function drawn(groups: Record<string, Run[]>): Promise<Tree> {
  const tree = new Tree(groups);
  assert.equal(await tree.reload(), "all");
  return tree;
}

test("a run that grows is not redrawn, and its node has the newest facts", async () => {
  const tree = await drawn({ open: [run("a", doing("busy"))] });
  tree.groups.open = [run("a", { ...doing("busy"), updatedAt: minutesAgo(0), lastMessage: "Hi" })];
  assert.deepEqual(await tree.reload(), []);
  assert.equal(tree.node("a").run?.lastMessage, "Hi");
});

test("a change redraws its row, and a new run its group", async () => {
  const tree = await drawn({ new: [run("a"), run("b")], old: [run("c")] });
  tree.groups.new = [run("a"), run("b", { kept: true })];
  assert.deepEqual(await tree.reload(), ["b"]);
  tree.groups.old = [run("c"), run("d")];
  assert.deepEqual(await tree.reload(), ["old"]);
});

test("a run that starts waiting goes first, and no heading comes or goes", async () => {
  const tree = await drawn({ open: [run("a", doing("busy")), run("b", doing("busy"))] });
  tree.groups = { waiting: [run("b", doing("waiting"))], open: [run("a", doing("busy"))] };
  assert.deepEqual(await tree.reload(), ["b", "Active"]);
  assert.deepEqual(tree.labelsUnder("Active"), ["b", "a"]);
});

test("a run that changes its group is the same node, still expanded", async () => {
  const parent = run("a", { children: 1 });
  const tree = await drawn({ new: [run("b")], old: [parent, run("c")] });
  tree.children.a = [run("helper")];
  await tree.expand("a");
  const node = tree.node("a");

  tree.groups = { new: [parent, run("b")], old: [run("c")] };
  const { moved } = tree.model.update((await tree.listing.load(DEFAULT_OPTIONS)).listed);
  assert.deepEqual(moved, [node]);
  assert.ok(node.expanded);
  assert.deepEqual(tree.labelsUnder("a"), ["helper"]);
});

test("the children of a folded run are dropped, so that none comes back stale", async () => {
  const tree = await drawn({ all: [run("a", { children: 1 })] });
  tree.children.a = [run("helper")];
  await tree.expand("a");
  tree.node("a").expanded = false;
  assert.deepEqual(await tree.reload(), ["a"]);
  assert.equal(tree.labelsUnder("a"), undefined);
  assert.deepEqual(await tree.reload(), []);
});

test("a session can be listed both on its own and under its run", async () => {
  const session = run("s", { kind: "session" });
  const tree = await drawn({ waiting: [session], open: [run("a", { children: 1 })] });
  tree.children.a = [session];
  await tree.expand("a");
  assert.deepEqual(await tree.reload(), []);
  assert.deepEqual([tree.labelsUnder("Active"), tree.labelsUnder("a")], [["s", "a"], ["s"]]);
});

test("every group has its whole count, and loads on its own", async () => {
  const many = Array.from({ length: 1250 }, (_, number) => run(`run ${number}`));
  const tree = await drawn({ big: many, late: [run("z")] });
  assert.equal(tree.node("big").row.description, (1250).toLocaleString());
  assert.equal(tree.node("late").expanded, false);
  await tree.expand("late");

  for (let clicks = 0; clicks < 11; clicks++) tree.listing.lengthen(tree.node("big").id);
  assert.deepEqual(await tree.reload(), ["Show more", "big"]);
  assert.deepEqual(tree.labelsUnder("big")?.slice(-2), ["run 1199", "Show more"]);
  assert.equal(tree.node("Show more").row.description, "50 left");
  assert.deepEqual(tree.labelsUnder("late"), ["z"]);
});

test("a group keeps its rows when new runs push it off the first page", async () => {
  const many = Array.from({ length: 98 }, (_, number) => run(`run ${number}`));
  const tree = await drawn({ new: many, old: [run("y"), run("z")] });
  for (const name of ["a", "b", "c"]) {
    many.unshift(run(name));
    assert.ok(!(await tree.reload()).includes("old"));
    assert.deepEqual(tree.labelsUnder("old"), ["y", "z"]);
  }
});

test("a lengthened list is short again once it has been folded", async () => {
  const tree = await drawn({ big: Array.from({ length: 150 }, (_, at) => run(`run ${at}`)) });
  tree.listing.lengthen(tree.node("big").id);
  await tree.reload();
  assert.equal(tree.labelsUnder("big")?.at(-1), "run 149");
  tree.node("big").expanded = false;
  await tree.reload();
  assert.equal(tree.labelsUnder("big")?.at(-1), "Show more");
});

test("a run that two answers both hold is listed once", async () => {
  const tree = await drawn({ new: [run("a")], old: [run("a"), run("b")] });
  assert.deepEqual([tree.labelsUnder("new"), tree.labelsUnder("old")], [["a"], ["b"]]);
});
