// The user goes on working in their checkout while a task is under way.
import { stringify } from "smol-toml";
import { describe, expect, test } from "vitest";
import { planOf, sandbox } from "../support/sandbox.js";

const WRITE = 'echo "$PAWL_STEP" > "$PAWL_TASK-$PAWL_STEP.txt"';
const ASKS_AT_STEP_2 = `if [ $PAWL_STEP$PAWL_ATTEMPT = step-21 ]; then result '{"questions":["Which?"]}'; else ${WRITE}; fi`;
const COUNTED = 'echo ran >> "$OUT/checks"';
const NO_CLOSING = { "final-reviewer": [], gardener: [] };

describe("on an older branch", () => {
  async function heldTask(older) {
    const box = sandbox({ files: older, config: { roles: NO_CLOSING }, agent: { coder: ASKS_AT_STEP_2 } });
    box.git("branch", "older");
    box.configure({ checks: [COUNTED] });
    box.commit({ "feature.md": planOf([], [1], [2]) });
    expect((await box.pawl("run", "feature.md")).code).toBe(3);
    box.git("switch", "--quiet", "older");
    await box.pawl("answer", "feature", "the first");
    box.write({ checks: "" }, box.out);
    return box;
  }

  test.each([
    ["has fewer steps", { "feature.md": planOf([]) }],
    ["has no plan", {}],
  ])("that %s and no checks, a task keeps its plan and its settings", async (_, older) => {
    const box = await heldTask(older);

    const { code, issues } = await box.json("run", "feature.md", "--merge");

    expect({ code, landed: box.landed("main") }).toEqual({ code: 0, landed: ["step-1", "step-2", "step-3"] });
    expect(box.read("checks", box.out)).toContain("ran");
    expect(issues).toContainEqual(expect.objectContaining({ message: expect.stringContaining("switch to main") }));
    expect(box.git("status", "--porcelain")).toBe("");
  });

  test("an agent that drives itself sees no edit to the plan", async () => {
    const box = await heldTask({ "feature.md": planOf([]) });

    expect((await box.json("state", "init", "feature")).data).toMatchObject({ total_steps: 3, changes: [] });
  });
});

test("on a new branch, uncommitted edits to the same plan and settings are taken in", async () => {
  const box = sandbox({ files: { "feature.md": planOf([], [1]) }, agent: { coder: ASKS_AT_STEP_2 } });
  await box.pawl("run", "feature.md");
  box.git("switch", "--quiet", "--create", "other");
  box.commit({ "other.txt": "" });
  box.write({ "feature.md": planOf([], [1], [2]), "pawl.toml": stringify({ ...box.config, checks: [COUNTED] }) });
  await box.pawl("answer", "feature", "the first");

  expect((await box.json("run", "feature")).data.steps).toMatchObject([{}, { proven: true }, { proven: true }]);
});

describe("run --all works through the roadmap of its target", () => {
  function project(coder) {
    const box = sandbox();
    box.git("branch", "older");
    box.configure({ agents: { a: box.agent({ coder }) }, checks: ["true"], roles: NO_CLOSING });
    const documents = ["a", "b"].flatMap((slug) => [
      [`todos/${slug}/requirements.md`, "# Needs\n"],
      [`todos/${slug}/implementation-plan.md`, slug === "a" ? planOf([], [1]) : planOf([])],
    ]);
    box.commit({ "todos/roadmap.md": "- [.] a\n- [.] b (after: a)\n", ...Object.fromEntries(documents) });
    return box;
  }
  const endOf = (box) => ({
    roadmap: box.git("show", "main:todos/roadmap.md"),
    ticked: box.git("show", "main:todos/b/implementation-plan.md").includes("[x]"),
    checkout: box.git("status", "--porcelain", "--branch"),
  });
  const DONE = { roadmap: "- [x] a\n- [x] b (after: a)", ticked: true, checkout: "## older" };

  test("when it is carried on from a branch that has none", async () => {
    const box = project(ASKS_AT_STEP_2);
    expect((await box.pawl("run", "--all")).code).toBe(3);
    box.git("switch", "--quiet", "older");
    await box.pawl("answer", "a", "the first");

    expect({ code: (await box.pawl("run", "--all")).code, ...endOf(box) }).toEqual({ code: 0, ...DONE });
  });

  test("when the user switches to such a branch during the run", async () => {
    const box = project(`git -C "$OUT/../repo" switch --quiet older; ${WRITE}`);

    expect({ code: (await box.pawl("run", "--all")).code, ...endOf(box) }).toEqual({ code: 0, ...DONE });
  });
});

describe("a branch that the user takes in by hand is merged", () => {
  test.each([
    ["a squash", (box) => box.git("merge", "--squash", "pawl/feature") && box.commit({}, "Add the feature")],
    ["a rebase", (box) => box.git("cherry-pick", "main..pawl/feature")],
  ])("by %s, although one of its files has gone since", async (_, takeIn) => {
    const box = sandbox({
      files: { "feature.md": planOf([], [1]) },
      agent: { coder: 'echo "$PAWL_STEP" > "$PAWL_STEP.txt"' },
    });
    await box.pawl("run", "feature.md");
    box.commit({ "mine.txt": "" });
    takeIn(box);
    box.git("rm", "--quiet", "step-1.txt");
    const tip = box.commit({}, "Remove a file");

    expect((await box.json("status", "feature")).data.merged).toBe(true);
    await box.pawl("merge", "feature");
    expect(box.git("rev-parse", "main")).toBe(tip);

    box.agent({ coder: 'echo again > "$PAWL_STEP.txt"' });
    box.commit({ "feature.md": planOf([], [1]).replaceAll("Build", "Build again") });
    await box.pawl("run", "feature.md", "--merge");
    expect(box.read("step-2.txt")).toBe("again\n");
  });

  test("but not by a commit that only touches the same files", async () => {
    const box = sandbox({ files: { "feature.md": planOf([]) }, agent: {} });
    await box.pawl("run", "feature.md");
    box.commit({ "step-1.txt": "mine\n" });

    expect((await box.json("status", "feature")).data.merged).toBe(false);
  });
});

test("a box that the user adds to a step during the run is not ticked, then or later", async () => {
  const grown = planOf({ lines: ["- [ ] Also log it"] });
  const coder = `${WRITE}; cp "$OUT/grown.md" "$OUT/../repo/feature.md"; git -C "$OUT/../repo" commit --quiet --all -m More`;
  const box = sandbox({ files: { "feature.md": planOf([]) }, agent: { coder } });
  box.write({ "grown.md": grown }, box.out);
  await box.pawl("run", "feature.md");

  const { stderr } = await box.pawl("run", "feature.md", "--merge");

  expect(box.read("feature.md")).toBe(grown.replace("[ ] Build", "[x] Build"));
  expect((await box.pawl("log", "feature")).stdout + stderr).toContain(
    "new items are neither built nor ticked: step-1",
  );
});

test("a commit that the user takes off the target while the merge waits does not come back unasked", async () => {
  const box = sandbox({ files: { "feature.md": planOf([]) }, agent: {} });
  await box.pawl("run", "feature.md");
  box.commit({ "regret.txt": "" }, "A regret");
  box.write({ "step-1.txt": "in the way" });
  expect((await box.pawl("merge", "feature")).code).toBe(3);
  box.git("reset", "--quiet", "--hard", "HEAD~");
  box.git("clean", "--quiet", "--force");

  const { code, data } = await box.json("merge", "feature");

  expect({ code, decisions: data.decisions }).toMatchObject({
    code: 3,
    decisions: [{ message: expect.stringContaining("A regret") }],
  });
  expect(box.files("main")).not.toContain("regret.txt");
});

test("plans of one name in two folders are two tasks, and --name gives a third", async () => {
  const files = Object.fromEntries(["a", "b", "c"].map((folder) => [`packages/${folder}/TODO.md`, planOf([])]));
  const box = sandbox({ files, config: { roles: NO_CLOSING }, agent: { coder: WRITE } });

  await box.pawl("run", "packages/a/TODO.md");
  await box.pawl("run", "packages/b/TODO.md");
  await box.pawl("run", "packages/c/TODO.md", "--name", "third");

  expect((await box.json("status")).data.tasks).toMatchObject(
    ["TODO", "b-TODO", "third"].map((name) => ({ name, state: "complete" })),
  );
  expect((await box.json("status", "packages/b/TODO.md")).data.name).toBe("b-TODO");
});

test("a restore that is refused leaves a live run, and its coder, going", async () => {
  const coder = `[ $PAWL_STEP = step-1 ] || { touch "$OUT/begun"; until [ -e "$OUT/go" ]; do sleep 0.1; done; }; ${WRITE}`;
  const box = sandbox({ files: { "feature.md": planOf([], [1]) }, agent: { coder } });
  const run = box.start(["run", "feature.md"]);
  await box.signal("begun");
  box.git("switch", "--quiet", "pawl/feature");

  const { issues } = await box.json("restore", "feature", "1");
  box.git("switch", "--quiet", "main");
  box.write({ go: "" }, box.out);

  expect(issues).toMatchObject([{ code: "BRANCH_BLOCKED" }]);
  expect({ code: (await run.done).code, coders: box.calls("coder").length }).toEqual({ code: 0, coders: 2 });
});

test("eight hours of sleep spend no limit", async () => {
  const coder = `${WRITE}; [ $PAWL_ATTEMPT = 2 ] && touch fixed; touch "$OUT/asleep"; sleep 1`;
  const box = sandbox({
    files: { "feature.md": planOf({ lines: ["**Checkpoint:**", "- [ ] `test -e fixed` passes"] }) },
    agent: { coder },
  });
  const sleeping = `const { now } = Date;
    Date.now = () => now() + (require("node:fs").existsSync(process.env.OUT + "/asleep") ? 8 * 3_600_000 : 0);`;
  box.write({ "sleep.cjs": sleeping }, box.out);

  const { data } = await box.start(["run", "feature.md", "--json"], { node: ["-r", `${box.out}/sleep.cjs`] }).done;

  expect(data).toMatchObject({ state: "complete", steps: [{ attempts: 2 }] });
});
