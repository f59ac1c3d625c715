import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isAlive, planOf, sandbox } from "./support/sandbox.js";

const DIAMOND = planOf([], [1], [1], [2, 3]);
const NOT_BROKEN = "test ! -e broken || { echo 'expected 4, got 5'; exit 1; }";

test("a diamond of steps lands in dependency order and merges, leaving the user's edits alone", async () => {
  const box = sandbox({
    files: { "feature.md": DIAMOND, "notes.txt": "one\n", "staged.txt": "one\n" },
    config: { checks: [NOT_BROKEN] },
    agent: {},
  });
  box.write({ "notes.txt": "edited\n", "staged.txt": "staged\n", "new.txt": "untracked\n" });
  box.git("add", "staged.txt");
  const before = box.git("status", "--porcelain");

  const run = await box.json("run", "feature.md", "--merge");

  expect(run, run.stderr).toMatchObject({ code: 0, schema_version: "1", command: "run", status: "ok" });
  expect(run.data).toMatchObject({
    name: "feature",
    state: "complete",
    branch: "pawl/feature",
    merged: true,
    decisions: [],
  });
  expect(run.data.steps).toMatchObject(Array(4).fill({ status: "completed", proven: true, attempts: 1 }));
  const order = box.landed("main");
  expect(order[0]).toBe("step-1");
  expect(order.slice(1, 3).sort()).toEqual(["step-2", "step-3"]);
  expect(order[3]).toBe("step-4");
  expect(run.data.steps.map(({ commit }) => commit).sort()).toEqual(
    box.git("rev-list", "main~4..main").split("\n").sort(),
  );
  expect(box.read("feature.md")).toBe(DIAMOND.replaceAll("[ ]", "[x]"));
  expect(box.git("status", "--porcelain")).toBe(before);
  expect(box.read("notes.txt")).toBe("edited\n");
  expect(box.git("worktree", "list").split("\n")).toHaveLength(1);
  expect(box.refs("refs/pawl")).toEqual([]);
  expect(
    box
      .calls()
      .slice(-2)
      .map(({ role }) => role),
  ).toEqual(["final-reviewer", "gardener"]);
});

test("free steps are built at the same time, in different worktrees", async () => {
  const coder =
    'pwd > "$OUT/$PAWL_STEP"; until [ -s "$OUT/step-1" ] && [ -s "$OUT/step-2" ]; do sleep 0.05; done; touch "$PAWL_STEP.txt"';
  const box = sandbox({ files: { "feature.md": planOf([], []) }, config: { checks: ["true"] }, agent: { coder } });

  expect((await box.pawl("run", "feature.md")).code).toBe(0);

  const folders = [await box.signal("step-1"), await box.signal("step-2")];
  expect(folders[0]).not.toBe(folders[1]);
  expect(folders.some((folder) => folder.startsWith(box.root))).toBe(false);
});

test.each([
  ["breaks a test", 'touch broken; result \'{"summary":"All tests pass."}\'', /check failed/],
  ["changes nothing", "true", /changed nothing/],
  ["fails", "touch half-done; exit 7", /exited with code 7/],
])("an agent that %s lands nothing and ends in exit 3", async (_, coder, cause) => {
  const box = sandbox({
    files: { "feature.md": planOf([]) },
    config: { checks: [NOT_BROKEN], limits: { attempts: 2 } },
    agent: { coder },
  });

  const run = await box.json("run", "feature.md", "--merge");

  expect(run).toMatchObject({ code: 3, status: "ok", data: { state: "executing", merged: false } });
  expect(run.data.steps).toMatchObject([{ status: "waiting", proven: false, attempts: 2, commit: null }]);
  expect(run.data.decisions).toMatchObject([{ step: "step-1", message: expect.stringMatching(cause) }]);
  expect(box.git("rev-list", "--count", "pawl/feature", "main")).toBe("1");
  expect((await box.pawl("status", "feature")).stdout).toContain("pawl retry feature --step step-1");
  expect(await box.json("approve", "feature")).toMatchObject({ code: 1, issues: [{ code: "NOT_AN_OPTION" }] });
});

test("a wrong command in a committed plan is corrected midway, and the edit merges with every tick", async () => {
  const planWith = (file) =>
    planOf([], { after: [1], lines: ["**Checkpoint:**", `- [ ] \`test -f ${file}\` succeeds`] });
  const config = { checks: ["true"], limits: { attempts: 1 } };
  const box = sandbox({ files: { "feature.md": planWith("typo.txt") }, config, agent: {} });
  const run = () => box.pawl("run", "feature.md", "--merge");
  expect(await run()).toMatchObject({ code: 3, stdout: expect.stringContaining("correct it in the plan") });

  box.write({ "feature.md": planWith("step-2.txt") });
  expect(await run()).toMatchObject({ code: 3, stdout: expect.stringContaining("Commit feature.md") });
  box.commit({});

  expect((await run()).code).toBe(0);
  expect(box.read("feature.md")).toEqual(planWith("step-2.txt").replaceAll("[ ]", "[x]"));
  // The attempt that failed never landed, so its ref stays.
  expect(box.refs("refs/pawl")).toEqual([expect.stringContaining("work/feature/step-2-")]);
});

test("a repair sees the failing output, and carries on from the first attempt's work", async () => {
  const coder = 'if [ "$PAWL_ATTEMPT" = 1 ]; then touch broken kept; else rm broken; fi';
  const box = sandbox({
    files: { "feature.md": planOf([]) },
    config: { checks: [NOT_BROKEN.replace("got 5", "got '$((2 + 3))'")] },
    agent: { coder },
  });

  const run = await box.json("run", "feature.md", "--merge");

  expect(run.data.steps).toMatchObject([{ status: "completed", attempts: 2 }]);
  expect(box.prompt("coder", "step-1", 1)).not.toContain("expected 4, got 5");
  expect(box.prompt("coder", "step-1", 2)).toContain("expected 4, got 5");
  expect(box.files("main")).toEqual(["feature.md", "kept", "pawl.toml"]);
  expect(box.landed("main")).toEqual(["step-1"]);
});

test("a reviewer's findings go back to the coder, and the new change is reviewed again", async () => {
  const reviewer = `if grep -q second "$PAWL_STEP.txt"; then result '{"verdict":"approve"}'; else result '{"verdict":"revise","findings":["Name it well"]}'; fi`;
  const coder = 'if [ "$PAWL_ATTEMPT" = 1 ]; then echo first; else echo second; fi > "$PAWL_STEP.txt"';
  const plan = planOf({
    lines: ["**Checkpoint:**", "- [ ] `test -e step-1.txt` succeeds", "- [ ] The name reads well"],
  });
  const box = sandbox({ files: { "feature.md": plan }, config: { checks: ["true"] }, agent: { coder, reviewer } });

  const run = await box.pawl("run", "feature.md");

  expect(box.prompt("coder", "step-1", 2)).toContain("Name it well");
  expect(box.prompt("reviewer", "step-1", 2)).toMatch(
    /The name reads well[\s\S]*`test -e step-1.txt` passed[\s\S]*\+second/,
  );
  expect(run.stdout).toMatch(/Only judged +step-1: The name reads well.*Criteria +1 proven, 1 judged/s);
  expect(run.stdout).toContain("pawl merge feature");
  expect(box.landed("main")).toEqual([]);

  expect((await box.json("merge", "feature")).data.merged).toBe(true);
  expect(box.read("step-1.txt")).toBe("second\n");
});

test("after SIGKILL mid-step, the same command finishes with one commit a step", async () => {
  const coder = `if [ "$PAWL_STEP" = step-2 ] && [ ! -e "$OUT/pid" ]; then echo half > half.txt; echo $$ > "$OUT/p"; mv "$OUT/p" "$OUT/pid"; sleep 600; fi; touch "$PAWL_STEP.txt"`;
  const box = sandbox({
    files: { "feature.md": planOf([], [1], [2]) },
    config: { checks: ["true"] },
    agent: { coder },
  });
  const first = box.start(["run", "feature.md", "--merge"]);
  const orphan = await box.signal("pid");
  first.child.kill("SIGKILL");
  await first.done;

  const run = await box.json("run", "feature.md", "--merge");

  expect(run.data.steps.map(({ attempts }) => attempts)).toEqual([1, 1, 1]);
  expect(box.landed("main")).toEqual(["step-1", "step-2", "step-3"]);
  expect(box.calls("coder").map(({ step }) => step)).toEqual(["step-1", "step-2", "step-2", "step-3"]);
  expect(isAlive(orphan)).toBe(false);
  const [rescued] = box.refs("refs/pawl/rescue");
  expect(box.git("show", `${rescued}:half.txt`)).toBe("half");
  expect(run.stderr).toContain(rescued);
  expect(box.files("main")).not.toContain("half.txt");
});

test("a second run of a finished task calls no agent and changes nothing", async () => {
  const box = sandbox({ files: { "feature.md": planOf([], [1]) }, config: { checks: ["true"] }, agent: {} });
  await box.pawl("run", "feature.md", "--merge");
  const [calls, tip] = [box.calls(), box.git("rev-parse", "main")];

  for (const subject of ["feature.md", "feature"]) {
    expect(await box.json("run", subject, "--merge")).toMatchObject({
      code: 0,
      data: { state: "complete", merged: true },
    });
  }
  expect(box.calls()).toEqual(calls);
  expect(box.git("rev-parse", "main")).toEqual(tip);
});

test("a dry run lists every command, and changes and spends nothing", async () => {
  const plan = planOf({ lines: ["**Checkpoint:**", "- [ ] `grep -q hello greeting.txt` succeeds"] });
  const box = sandbox({
    files: { "feature.md": plan },
    config: { checks: ["touch $OUT/ran"], setup: ["touch $OUT/ran"] },
    agent: {},
  });

  const run = await box.pawl("run", "feature.md", "--dry-run");

  expect(run.code).toBe(0);
  expect(run.stdout).toContain("$ grep -q hello greeting.txt");
  expect(box.calls()).toEqual([]);
  expect(box.read("ran", box.out)).toBeNull();
  expect(box.refs("refs/heads/pawl")).toEqual([]);
  expect(existsSync(join(box.root, ".git/pawl"))).toBe(false);
});

test("a step that only verifies calls a coder only if its checks fail", async () => {
  const verify = (file) => ({
    after: [1],
    lines: ["**Commit:** `N/A (verification only)`", "**Checkpoint:**", `- [ ] \`test -e ${file}\` succeeds`],
  });
  const box = sandbox({
    files: { "feature.md": planOf([], verify("step-1.txt"), verify("step-3.txt")) },
    config: { checks: ["true"] },
    agent: {},
  });

  const run = await box.json("run", "feature.md", "--merge");

  expect(run.data.steps).toMatchObject([
    { proven: true, attempts: 1 },
    { proven: true, attempts: 0 },
    { proven: true, attempts: 1 },
  ]);
  expect(box.calls("coder").map(({ step }) => step)).toEqual(["step-1", "step-3"]);
  expect(box.read("feature.md")).not.toContain("[ ]");
});

test("a plan that is not committed reaches the worktrees, and is ticked in place", async () => {
  const box = sandbox({ config: { checks: ["true"] }, agent: { coder: 'grep -c Step feature.md > "$PAWL_STEP.txt"' } });
  box.write({ "feature.md": planOf([], [1]) });

  expect((await box.pawl("run", "feature.md", "--merge")).code).toBe(0);

  expect(box.read("step-2.txt")).toBe("2\n");
  expect(box.read("feature.md")).toBe(planOf([], [1]).replaceAll("[ ]", "[x]"));
  expect(box.git("status", "--porcelain")).toBe("?? feature.md");
});
