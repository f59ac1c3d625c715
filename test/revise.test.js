import { join } from "node:path";
import { expect, test } from "vitest";
import { planOf, project } from "./support/sandbox.js";
import { heldUntil, release } from "./views/scenario.js";

const WRITES = 'echo "$PAWL_STEP" > "$PAWL_STEP.txt"';
const statuses = ({ data }) => Object.fromEntries(data.steps.map(({ anchor, status }) => [anchor, status]));
const built = (box, revision = "pawl/feature") => box.files(revision).filter((file) => file.endsWith(".txt"));
const coded = (box) => box.calls("coder").map(({ step }) => step);

/** Step 2 depends on step 1. Steps 3 and 4 land after them, and depend on neither. */
async function finished({ config, ...options } = {}) {
  const box = project({ plan: planOf([], [1], [], [3]), ...options, config: { jobs: 1, ...config } });
  expect((await box.pawl("run", "feature.md")).code).toBe(0);
  return box;
}

test("a complete task takes a revision, which may remove a test and counts against no limit", async () => {
  const box = project({
    files: { "old.test.js": 'test("old", () => { expect(1).toBe(1); });\n' },
    config: { limits: { attempts: 1, revisions: 1 } },
    coder: `${WRITES}; [ "$PAWL_STEP" != revise-2 ] || rm old.test.js`,
  });
  await box.pawl("run", "feature.md");
  for (const refused of [
    ["tell", "feature", "x"],
    ["retry", "feature"],
    ["answer", "feature", "x"],
  ])
    expect((await box.pawl(...refused)).stderr).toContain("pawl revise feature");
  expect((await box.pawl("revise", "feature", " ")).code).toBe(2);

  expect((await box.pawl("revise", "feature", "Greet in French")).stdout).toContain("pawl run feature");
  await box.pawl("revise", "feature", "Delete `old.test.js`");
  const run = await box.json("run", "feature");

  expect(run).toMatchObject({ code: 0, data: { state: "complete" } });
  expect(coded(box)).toEqual(["step-1", "revise-1", "revise-2"]);
  expect(box.prompt("coder", "revise-1")).toContain("Greet in French");
  expect(box.files("pawl/feature")).not.toContain("old.test.js");
});

test("a revision of a running task comes after the plan's steps, and one of a merged task is a follow-up", async () => {
  const box = project({ plan: planOf([], [1]), coder: `touch "$OUT/began"; ${heldUntil("go")}; ${WRITES}` });
  const run = box.start(["run", "feature.md", "--merge"]);
  await box.signal("began");
  await box.pawl("revise", "feature", "Rename it");
  release(box, "go");
  expect((await run.done).code).toBe(0);
  expect(box.landed("main")).toEqual(["step-1", "step-2", "revise-1"]);
  expect((await box.json("diff", "feature")).data.files).toEqual(["revise-1.txt", "step-1.txt", "step-2.txt"]);

  const first = await box.json("revise", "feature", "Add a flag\n\n## Step 7: not a step");
  const second = await box.json("revise", "feature", "And another");
  expect(first.data).toMatchObject({ name: "feature-2", target: "main" });
  expect(statuses(second)).toEqual({ "revise-1": "pending", "revise-2": "pending" });
  await box.pawl("run", "feature-2");
  expect(box.prompt("coder", "revise-1")).toMatch(/Part 2 \(step-2\.txt\).*Add a flag.*not a step/s);
});

test("undo takes out a step and its dependants, replays the rest with no agent, and retry brings them back", async () => {
  const box = await finished();
  const calls = box.calls().length;

  const undo = await box.json("undo", "feature", "--step", "1");

  expect(undo.data).toMatchObject({ state: "complete", undone: ["step-1", "step-2"], reverted: false });
  expect(statuses(undo)).toEqual({
    "step-1": "skipped",
    "step-2": "skipped",
    "step-3": "completed",
    "step-4": "completed",
  });
  expect(box.calls()).toHaveLength(calls);
  expect(box.landed("pawl/feature")).toEqual(["step-3", "step-4"]);
  expect(built(box)).toEqual(["step-3.txt", "step-4.txt"]);
  expect(box.git("show", "pawl/feature:feature.md").match(/\[.\]/g)).toEqual(["[ ]", "[ ]", "[x]", "[x]"]);
  expect(built(box, undo.data.refs[0])).toHaveLength(4);
  expect((await box.pawl("undo", "feature", "--step", "1")).stderr).toContain("pawl retry feature --step step-1");

  await box.pawl("retry", "feature", "--step", "step-1");
  expect((await box.pawl("run", "feature")).code).toBe(0);
  expect(built(box)).toHaveLength(4);
  expect(box.prompt("coder", "step-1", 2)).toMatch(/a person undid it.*\+step-1/s);
});

test("a step that fails without the undone one goes to a coder, and its dependants wait for it", async () => {
  const box = project({
    plan: planOf([], [1], [], [3]),
    config: { checks: ["test ! -f step-3.txt || test -f step-1.txt || test -f mended"] },
    coder: `${WRITES}; [ "$PAWL_ATTEMPT" = 1 ] || touch mended`,
  });
  await box.pawl("run", "feature.md", "--skip", "step-3", "--skip", "step-4");
  for (const step of ["step-3", "step-4"]) await box.pawl("retry", "feature", "--step", step);
  await box.pawl("run", "feature");

  const undo = await box.json("undo", "feature", "--step", "step-1");
  expect(statuses(undo)).toMatchObject({ "step-3": "in_progress", "step-4": "in_progress" });
  expect(built(box)).toEqual([]);

  expect((await box.pawl("run", "feature")).code).toBe(0);
  expect(coded(box).slice(4)).toEqual(["step-3"]);
  expect(box.landed("pawl/feature")).toEqual(["step-3", "step-4"]);
  expect(built(box)).toEqual(["step-3.txt", "step-4.txt"]);
});

test("undo during a run keeps the undone work out of a step that was built on it, and a conflict goes to a coder", async () => {
  const box = project({
    plan: planOf([], [], []),
    config: { limits: { attempts: 2 } },
  });
  box.agent({
    coder: `${WRITES}; [ $PAWL_STEP = step-3 ] || echo "$PAWL_STEP" > shared.txt`,
    reviewer: `[ $PAWL_STEP != step-3 ] || { touch "$OUT/reviewing"; ${heldUntil("verdict")}; }; result '{"verdict":"approve"}'`,
  });
  await box.pawl("run", "feature.md", "--skip", "step-2", "--skip", "step-3");
  await box.pawl("retry", "feature", "--step", "step-2");
  await box.pawl("run", "feature");
  await box.pawl("retry", "feature", "--step", "step-3");
  const run = box.start(["run", "feature"]);
  await box.signal("reviewing");

  expect((await box.json("undo", "feature", "--step", "step-1")).data.replayed).toEqual(["step-2"]);
  release(box, "verdict");

  expect((await run.done).code).toBe(0);
  expect(coded(box)).toEqual(["step-1", "step-2", "step-3", "step-2"]);
  expect(box.prompt("coder", "step-2", 2)).toContain("shared.txt");
  expect(built(box)).toEqual(["shared.txt", "step-2.txt", "step-3.txt"]);
});

test("a branch that was pushed gets reverts, and keeps its history", async () => {
  const box = await finished();
  const pushed = box.git("rev-parse", "pawl/feature");
  box.git("init", "--quiet", "--bare", join(box.top, "remote"));
  box.git("remote", "add", "origin", join(box.top, "remote"));
  box.git("push", "--quiet", "origin", "pawl/feature");

  const undo = await box.json("undo", "feature", "--step", "step-1");

  expect(undo.data).toMatchObject({ state: "complete", reverted: true });
  expect(box.git("log", "--format=%s", `${pushed}..pawl/feature`).split("\n")).toEqual(["Undo Part 1", "Undo Part 2"]);
  expect(box.git("merge-base", pushed, "pawl/feature")).toBe(pushed);
  expect(built(box)).toEqual(["step-3.txt", "step-4.txt"]);
  expect(box.git("show", "pawl/feature:feature.md").match(/\[.\]/g)).toEqual(["[ ]", "[ ]", "[x]", "[x]"]);
  expect(coded(box)).toHaveLength(4);
});

test("diff leaves out the ticks, and clean keeps work that never landed until it is told otherwise", async () => {
  const box = await finished({ plan: planOf([], []) });
  expect((await box.pawl("diff", "feature", "--step", "2")).stdout).toMatch(/^diff --git a\/step-2.txt.*\+step-2\n$/s);
  expect((await box.json("diff", "feature")).data.files).toEqual(["step-1.txt", "step-2.txt"]);
  const [undone] = (await box.json("undo", "feature", "--step", "step-1")).data.refs;
  const names = (items) => items.map(({ name }) => name);
  expect(names((await box.json("clean", "--all", "--dry-run")).data.kept)).toEqual(["pawl/feature"]);
  await box.pawl("merge", "feature");
  box.git("update-ref", "refs/pawl/rescue/feature/same", "main");

  const { data } = await box.json("clean");
  expect(names(data.removed)).toEqual(expect.arrayContaining(["pawl/feature", "refs/pawl/rescue/feature/same"]));
  expect(box.refs("refs/pawl")).toEqual([undone]);
  expect(box.refs("refs/heads")).toEqual(["refs/heads/main"]);

  expect((await box.json("clean", "--all")).data.bytes).toBeGreaterThan(0);
  expect(box.refs("refs/pawl")).toEqual([]);
  expect((await box.pawl("status", "feature")).stdout).not.toContain(undone);
});

test("clean keeps a ref whose files all landed, if work that did not is in its history", async () => {
  const aside = "echo idea > idea; git add idea; git commit -qm Idea; git reset -q --hard HEAD~";
  const box = project({ coder: `${aside}; touch work` });
  await box.pawl("run", "feature.md", "--merge");

  const { data } = await box.json("clean");

  expect(data.kept).toMatchObject([{ kind: "ref", reason: "it holds work that never landed" }]);
  expect(box.git("log", "--format=%s", data.kept[0].name)).toContain("Idea");
});

test("a step comes back with those that went with it, which are named, and not with one that was undone itself", async () => {
  const box = await finished({ plan: planOf([], [1], [1], [3]) });
  for (const step of ["3", "1"]) await box.pawl("undo", "feature", "--step", step);

  expect((await box.pawl("retry", "feature", "--step", "1")).stdout).toContain("after all: step-1, step-2.");

  await box.pawl("run", "feature");
  expect(built(box)).toEqual(["step-1.txt", "step-2.txt"]);
});
