import assert from "node:assert/strict";
import { test } from "node:test";
import type { Run } from "../shared/protocol";
import { lastList, saveList } from "../src/tree/last-list";
import { Listing } from "../src/tree/listing";
import { DEFAULT_OPTIONS } from "../src/tree/options";
import { doing, run } from "./support/runs";

class Storage {
  writes: string[] = [];
  get = () => JSON.parse(this.writes.at(-1) ?? "null");
  update = (_: string, value: unknown) => this.writes.push(JSON.stringify(value));

  async save(one: Run) {
    const groups = [{ id: "waiting", label: "Waiting", count: 1 }];
    const page = { runs: [{ ...one, group: "waiting" }], total: 1, indexing: false, groups };
    const listing = new Listing(
      async () => page,
      () => false,
    );
    const { listed } = await listing.load(DEFAULT_OPTIONS);
    saveList(this, DEFAULT_OPTIONS, listed);
    return listed;
  }
}

test("the last list names its runs, and promises nothing about them", async () => {
  const storage = new Storage();
  const resume = { state: "ready", label: "ready", canResume: true } as Run["resume"];
  const facts = { resume, landed: "yes", lastMessage: "Private words" } as Partial<Run>;
  const [fresh] = await storage.save(run("Cart", { ...doing("waiting"), ...facts }));

  const [section] = lastList(storage, DEFAULT_OPTIONS);
  const [stale] = section?.children ?? [];
  assert.deepEqual([section?.id, stale?.id], [fresh?.id, fresh?.children?.[0]?.id]);
  assert.deepEqual([stale?.row.label, stale?.row.description], ["Cart", "codex · main"]);
  assert.deepEqual([stale?.row.verdict, stale?.row.tags], [undefined, undefined]);
  assert.doesNotMatch(storage.writes.join(), /ready|waiting|landed|Private/);
});

test("it is written only when it changes, and shown only for the same options", async () => {
  const storage = new Storage();
  await storage.save(run("Cart", doing("waiting")));
  await storage.save(run("Cart", doing("busy")));
  assert.equal(storage.writes.length, 1);
  assert.deepEqual(lastList(storage, { ...DEFAULT_OPTIONS, scope: "all" }), []);
});

test("a section past the first page comes back folded", () => {
  const storage = new Storage();
  const row = { label: "", description: "" };
  const section = (id: string, count: number) => {
    const children = [{ id: `run of ${id}`, row, run: run(id) }];
    return { id, row, group: { id, label: id, count }, children };
  };
  saveList(storage, DEFAULT_OPTIONS, [section("a", 99), section("b", 1), section("c", 1)]);
  const sizes = lastList(storage, DEFAULT_OPTIONS).map(({ children }) => children?.length);
  assert.deepEqual(sizes, [1, 1, undefined]);
});
