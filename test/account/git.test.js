import { expect, test } from "vitest";
import { connect } from "../mcp/support.js";
import { planOf, project } from "../support/sandbox.js";
import { built, finished, push, statuses } from "./support.js";

const WRITES = 'echo "$PAWL_STEP" > "$PAWL_STEP.txt"';

test("a task is no longer merged once its target is reset, and merges again only when that is asked", async () => {
  const box = project();
  const before = box.git("rev-parse", "main");
  await box.pawl("run", "feature.md", "--merge");
  await box.pawl("clean");
  box.git("reset", "--quiet", "--hard", before);

  expect((await box.json("status", "feature")).data).toMatchObject({ state: "complete", merged: false });
  expect((await box.json("run", "feature")).data.merged).toBe(false);
  expect((await box.json("merge", "feature")).data.merged).toBe(true);
  expect(built(box, "main")).toEqual(["step-1.txt"]);
});

test("a task that deletes a file is not taken for merged when the target edits that file", async () => {
  const box = project({ files: { "old.md": "old\n" }, coder: "rm old.md" });
  await box.pawl("run", "feature.md");
  box.commit({ "old.md": "edited\n" });

  expect((await box.json("status", "feature")).data).toMatchObject({ state: "complete", merged: false });
});

test.each([
  ["lost its work", () => "main"],
  ["gained a commit", (box) => box.git("commit-tree", "-m", "Mine", "-p", "pawl/feature", "main^{tree}")],
])("a complete task whose branch has %s says so", async (_, commitOf) => {
  const box = await finished();
  box.git("branch", "--force", "pawl/feature", commitOf(box));

  expect((await box.json("status", "feature")).data).toMatchObject({
    standing: "needs-you",
    decisions: [{ kind: "stray" }],
  });
});

test("the words of a merged task ask for the same work again", async () => {
  const box = project({ coder: "echo more >> version.txt" });
  const bump = () => box.json("do", "--quick", "bump the patch version", "--merge");

  await bump();
  expect((await bump()).data.merged).toBe(true);

  expect(box.read("version.txt")).toBe("more\nmore\n");
});

test("a goal that begins like an ended task's leaves that task its name and its branch", async () => {
  const box = project({ coder: 'echo "$PAWL_TASK" >> pages.txt' });
  const start = async (page, ...flags) =>
    (await box.json("do", "--quick", `fix the broken login error message on the ${page} page`, ...flags)).data;
  const merged = await start("home", "--merge");
  const abandoned = await start("admin");
  await box.pawl("abandon", abandoned.name);
  const tip = box.git("rev-parse", abandoned.branch);

  const last = await start("help");

  const { tasks } = (await box.json("status")).data;
  expect(Object.fromEntries(tasks.map(({ name, standing }) => [name, standing]))).toEqual({
    [merged.name]: "merged",
    [`${merged.name}-2`]: "abandoned",
    [`${merged.name}-3`]: "complete",
  });
  expect(box.git("rev-parse", abandoned.branch)).toBe(tip);
  expect((await start("help")).name).toBe(last.name);
});

test("a step that is on the target cannot be undone", async () => {
  const box = await finished();
  box.git("merge", "--quiet", "pawl/feature~2");

  expect((await box.json("undo", "feature", "--step", "1")).issues).toMatchObject([{ code: "CANNOT_UNDO" }]);
  expect((await box.json("undo", "feature", "--step", "2")).code).toBe(0);
  await box.pawl("run", "feature", "--merge");
  expect(built(box, "main")).toEqual(["step-1.txt", "step-3.txt"]);
});

test("a step that was picked onto the target cannot be undone, and one that is picked later is completed again", async () => {
  const box = await finished();
  const [, second, third] = (await box.json("status", "feature")).data.steps;
  const pick = ({ anchor, commit }) =>
    box.commit({ [`${anchor}.txt`]: `${box.git("show", `${commit}:${anchor}.txt`)}\n` });
  pick(second);

  expect((await box.json("undo", "feature", "--step", "2")).issues).toMatchObject([{ code: "CANNOT_UNDO" }]);
  expect(statuses(await box.json("undo", "feature", "--step", "3"))["step-3"]).toBe("skipped");
  pick(third);

  expect(statuses(await box.json("run", "feature", "--merge"))["step-3"]).toBe("completed");
  expect(built(box, "main")).toHaveLength(3);
});

test("a step that deletes an earlier step's file is not taken to be on the target", async () => {
  const box = await finished({ coder: `if [ $PAWL_STEP = revise-1 ]; then rm step-1.txt; else ${WRITES}; fi` });
  await box.pawl("revise", "feature", "Drop the first");
  await box.pawl("run", "feature");
  box.commit({ "other.md": "mine\n" });

  expect(statuses(await box.json("undo", "feature", "--step", "revise-1"))["revise-1"]).toBe("skipped");
});

test("a restore goes back no further than what the target has, and names the revisions that it drops", async () => {
  const box = await finished();
  const [start, first] = (await box.json("checkpoints", "feature")).data.checkpoints;
  box.git("merge", "--quiet", first.commit);
  await box.pawl("revise", "feature", "More");

  expect((await box.json("restore", "feature", String(start.id))).issues).toMatchObject([{ code: "CANNOT_UNDO" }]);
  expect((await box.pawl("restore", "feature", String(first.id))).stdout).toContain("That drops revise-1");
  expect(built(box, "pawl/feature")).toEqual(["step-1.txt"]);
});

test("an undone step is completed again once a person merges its code", async () => {
  const box = await finished();
  const old = box.git("rev-parse", "pawl/feature");
  await box.pawl("undo", "feature", "--step", "3");
  box.git("merge", "--quiet", old);

  expect(statuses(await box.json("status", "feature"))["step-3"]).toBe("completed");
});

test("a restore to before a revert brings the step back, and one to before the step leaves it undone", async () => {
  const box = await finished();
  const { checkpoints } = (await box.json("checkpoints", "feature")).data;
  push(box);
  await box.pawl("undo", "feature", "--step", "2");

  expect(statuses(await box.json("restore", "feature", String(checkpoints.at(-1).id)))["step-2"]).toBe("completed");
  await box.pawl("undo", "feature", "--step", "2");
  expect(statuses(await box.json("restore", "feature", String(checkpoints[0].id)))["step-2"]).toBe("skipped");
  await box.pawl("run", "feature", "--merge");
  expect(built(box, "main")).toEqual(["step-1.txt", "step-3.txt"]);
});

test.each([
  ["brought back", []],
  ["built again", [["run", "feature"]]],
  [
    "built and undone again",
    [
      ["run", "feature"],
      ["undo", "feature", "--step", "2"],
    ],
  ],
])("a restore to a step's first landing completes it, although it was %s since", async (_, commands) => {
  const box = await finished({ coder: 'echo "$PAWL_ATTEMPT" > "$PAWL_STEP.txt"' });
  const point = String((await box.json("checkpoints", "feature")).data.checkpoints.at(-1).id);
  push(box);
  await box.pawl("undo", "feature", "--step", "2");
  await box.pawl("retry", "feature", "--step", "2");
  for (const command of commands) await box.pawl(...command);

  expect(statuses(await box.json("restore", "feature", point))["step-2"]).toBe("completed");
  await box.pawl("run", "feature", "--merge");
  expect(box.git("show", "main:step-2.txt")).toBe("1");
});

const DIFFERS_EACH_TIME = { coder: 'echo made > "$PAWL_STEP-$PAWL_ATTEMPT.txt"' };

async function buildAgain(box, step) {
  await box.pawl("undo", "feature", "--step", step);
  await box.pawl("retry", "feature", "--step", step);
  await box.pawl("run", "feature");
}

function amendLast(box) {
  box.write({ "step-3.txt": "mended\n" });
  box.git("commit", "--quiet", "--all", "--amend", "--no-edit");
}

/** Does something in git on the task's branch, and has Pawl adopt it. */
async function byHand(box, change) {
  box.git("switch", "--quiet", "pawl/feature");
  change();
  box.git("switch", "--quiet", "main");
  await box.pawl("run", "feature");
  await box.pawl("approve", "feature");
  return box.json("run", "feature");
}

test("a step that a restore brings back has the build that is on the branch, and an undo takes that out", async () => {
  const box = await finished(DIFFERS_EACH_TIME);
  const first = (await box.json("status", "feature")).data.steps[1];
  const point = String((await box.json("checkpoints", "feature")).data.checkpoints.at(-1).id);
  push(box);
  await buildAgain(box, "2");
  await box.pawl("undo", "feature", "--step", "2");

  const { steps } = (await box.json("restore", "feature", point)).data;

  expect(steps[1]).toMatchObject({ status: "completed", commit: first.commit, evidence: "checked" });
  await box.pawl("undo", "feature", "--step", "2");
  expect(built(box, "pawl/feature")).toEqual(["step-1-1.txt", "step-3-1.txt"]);
});

test("a step cannot be undone if the target has an earlier build of it", async () => {
  const box = await finished(DIFFERS_EACH_TIME);
  const old = box.git("rev-parse", "pawl/feature");
  await buildAgain(box, "3");
  box.git("merge", "--quiet", old);

  expect((await box.json("undo", "feature", "--step", "3")).issues).toMatchObject([{ code: "CANNOT_UNDO" }]);
});

test("an undone step is completed again once a person merges an earlier build of it", async () => {
  const box = await finished(DIFFERS_EACH_TIME);
  const old = box.git("rev-parse", "pawl/feature");
  await buildAgain(box, "3");
  await box.pawl("undo", "feature", "--step", "3");
  box.git("merge", "--quiet", old);

  expect((await box.json("status", "feature")).data.steps[2]).toMatchObject({ status: "completed", commit: old });
});

test("a step that was built alike twice and then reverted stays undone after the merge", async () => {
  const box = await finished();
  await buildAgain(box, "3");
  push(box);
  await box.pawl("undo", "feature", "--step", "3");
  await box.pawl("run", "feature", "--merge");

  expect(statuses(await box.json("status", "feature"))["step-3"]).toBe("skipped");
});

test("a step whose commit a person amended has the new one, and an undo takes all of it out", async () => {
  const box = await finished();

  const { data } = await byHand(box, () => amendLast(box));

  expect(data.steps[2].commit).toBe(box.git("rev-parse", "pawl/feature"));
  push(box);
  expect((await box.json("undo", "feature", "--step", "3")).code).toBe(0);
  expect(built(box, "pawl/feature")).toEqual(["step-1.txt", "step-2.txt"]);
});

test("a step that a person reverts on the branch is undone, also once that is merged", async () => {
  const box = await finished();

  expect(statuses(await byHand(box, () => box.git("revert", "--no-edit", "HEAD")))["step-3"]).toBe("skipped");
  await box.pawl("merge", "feature");

  const status = await box.json("status", "feature");
  expect({ merged: status.data.merged, third: statuses(status)["step-3"] }).toEqual({ merged: true, third: "skipped" });
});

test("a step that is replayed does not keep its count of the tests", async () => {
  const coder = `echo 'require("node:test")("works", () => {})' > "$PAWL_STEP.test.js"`;
  const box = project({ coder, config: { checks: ["node --test"] } });
  await box.pawl("run", "feature.md");
  await box.pawl("revise", "feature", "More");
  expect((await box.json("run", "feature.md")).data.steps[1].summary).toContain("2 tests");

  const { steps } = (await box.json("undo", "feature", "--step", "1")).data;

  expect(steps[1]).toMatchObject({ status: "completed", summary: expect.not.stringContaining("2 tests") });
});

test("a merge that is refused says how the task stands", async () => {
  const box = await finished();
  await box.pawl("revise", "feature", "More");

  expect((await box.json("merge", "feature")).issues).toMatchObject([
    { code: "NOT_COMPLETE", message: expect.stringContaining("feature is stopped") },
  ]);
});

const revertLast = (box, ...flags) => box.git("revert", "--no-edit", ...flags, "HEAD");

test.each([
  ["reverts their revert", (box) => revertLast(box)],
  ["reverts their revert, and rebases", (box) => [revertLast(box), box.git("rebase", "--quiet", "main")]],
  ["picks its commit again", (box) => box.git("cherry-pick", "HEAD~")],
])("a reverted step is completed again, once, when a person %s", async (_, change) => {
  const box = await finished();
  box.commit({ "other.md": "mine\n" });
  expect(statuses(await byHand(box, () => revertLast(box, "--reference")))["step-3"]).toBe("skipped");

  expect(statuses(await byHand(box, () => change(box)))["step-3"]).toBe("completed");

  await box.pawl("status", "feature");
  const log = (await box.pawl("log", "feature")).stdout;
  await box.pawl("status", "feature");
  expect((await box.pawl("log", "feature")).stdout).toBe(log);
});

test.each([
  [
    "keeps its file",
    (box) => [revertLast(box, "-n"), box.git("checkout", "HEAD", "step-3.txt"), box.git("commit", "--no-edit")],
  ],
  [
    "comes after the target has it",
    (box) => [box.git("branch", "--force", "main", "HEAD~"), box.git("revert", "--no-edit", "HEAD~")],
  ],
])("a step is never undone by a revert that %s", async (_, change) => {
  const box = await finished();

  await byHand(box, () => change(box));

  expect(Object.values(statuses(await box.json("status", "feature")))).toEqual(Array(3).fill("completed"));
  expect((await box.pawl("log", "feature")).stdout).not.toMatch(/step-\d +undone/);
});

test("a step stays completed when a person reverts it and puts most of it back", async () => {
  const box = await finished({ coder: 'seq -f "line %g" 9 > "$PAWL_STEP.txt"' });
  const lines = box.git("show", "pawl/feature:step-3.txt");

  const status = await byHand(box, () => [revertLast(box), box.commit({ "step-3.txt": lines.replace("5", "five") })]);

  expect(statuses(status)["step-3"]).toBe("completed");
});

test("a merge asks about a person's commit, and goes ahead once they have taken it away", async () => {
  const box = await finished();
  const tip = box.git("rev-parse", "pawl/feature");
  box.git("branch", "--force", "pawl/feature", box.git("commit-tree", "-m", "Mine", "-p", tip, "main^{tree}"));
  expect(await box.json("merge", "feature")).toMatchObject({ code: 3, data: { decisions: [{ kind: "stray" }] } });

  box.git("branch", "--force", "pawl/feature", tip);

  expect((await box.json("status", "feature")).data).toMatchObject({ standing: "complete", decisions: [] });
  expect((await box.json("merge", "feature")).data.merged).toBe(true);
});

test.each(["approve", "retry"])("a merge goes on once its question about a commit is settled by %s", async (answer) => {
  const box = await finished({ config: { roles: { "final-reviewer": [], gardener: [] } } });
  const mine = box.git("commit-tree", "-m", "Mine", "-p", "pawl/feature", "pawl/feature^{tree}");
  box.git("branch", "--force", "pawl/feature", mine);
  await box.pawl("merge", "feature");

  await box.pawl(answer, "feature");

  expect((await box.json("merge", "feature")).data.merged).toBe(true);
});

test("steps that share a file are all undone when a person reverts them", async () => {
  const box = await finished({ plan: planOf([], [1], [2]), coder: 'echo "$PAWL_STEP" >> list.txt' });

  const status = await byHand(box, () => box.git("revert", "--no-edit", "HEAD~2..HEAD"));

  expect(Object.values(statuses(status))).toEqual(["completed", "skipped", "skipped"]);
});

test("an undone step that deleted a file stays undone when a person edits that file", async () => {
  const coder = `if [ $PAWL_STEP = step-3 ]; then rm old.md; else ${WRITES}; fi`;
  const box = await finished({ files: { "old.md": "old\n" }, coder });
  await box.pawl("undo", "feature", "--step", "3");

  expect(statuses(await byHand(box, () => box.commit({ "old.md": "edited\n" })))["step-3"]).toBe("skipped");
});

test("a step follows its amended commit although two others were folded into one", async () => {
  const box = await finished();

  const { data } = await byHand(box, () => {
    const last = box.git("rev-parse", "HEAD");
    box.git("reset", "--hard", "HEAD~");
    box.git("reset", "--soft", "HEAD~");
    box.git("commit", "--amend", "--no-edit");
    box.git("cherry-pick", last);
  });

  expect(data.steps[2].commit).toBe(box.git("rev-parse", "pawl/feature"));
});

test("an undo leaves the work of a step that a person folded into the undone one", async () => {
  const box = await finished();
  await byHand(box, () => [box.git("reset", "--soft", "HEAD~"), box.git("commit", "--amend", "--no-edit")]);

  await box.pawl("undo", "feature", "--step", "2");

  expect(built(box, "pawl/feature")).toEqual(["step-1.txt", "step-3.txt"]);
});

test("a restore to before a person's amend brings back a step that was undone since", async () => {
  const box = await finished();
  const point = String((await box.json("checkpoints", "feature")).data.checkpoints.at(-1).id);
  await byHand(box, () => amendLast(box));
  push(box);
  await box.pawl("undo", "feature", "--step", "3");

  expect(statuses(await box.json("restore", "feature", point))["step-3"]).toBe("completed");
});

test("a restore does not take a step's new work for done because its old work is on the branch", async () => {
  const box = await finished({ coder: 'echo "$PAWL_ATTEMPT" > "$PAWL_STEP.txt"' });
  const point = String((await box.json("checkpoints", "feature")).data.checkpoints.at(-1).id);
  box.commit({ "feature.md": planOf([], { title: "Other work", lines: ["- [ ] Limit the rate"] }, []) });
  await box.pawl("run", "feature.md");
  expect(box.git("show", "pawl/feature:step-2.txt")).toBe("2");

  expect(statuses(await box.json("restore", "feature", point))["step-2"]).not.toBe("completed");
});

/** A pushed task in which step-1 cannot be reverted without a coder. */
async function hardToRevert() {
  const box = await finished({ coder: `${WRITES}; [ $PAWL_STEP != revise-1 ] || echo more >> step-1.txt` });
  await box.pawl("revise", "feature", "More");
  await box.pawl("run", "feature");
  push(box);
  return box;
}

test("a step stays completed while its revert has not landed, and if that is skipped", async () => {
  const box = await hardToRevert();

  const undo = await box.json("undo", "feature", "--step", "1");

  expect([undo.code, statuses(undo)["step-1"]]).toEqual([3, "completed"]);
  expect(statuses(await box.json("run", "feature", "--skip", "revert-1", "--merge"))["step-1"]).toBe("completed");
  expect(built(box, "main")).toContain("step-1.txt");
});

test.each([
  ["--skip", planOf([], [], []), ["--skip", "step-3"]],
  ["a mark in the plan", planOf([], [], { title: "Part 3 (deferred)" }), ["--as-read"]],
  ["deleting it from the plan", planOf([], []), []],
])("a landed step is not left out by %s until it is undone", async (_, plan, flags) => {
  const box = await finished();
  box.commit({ "feature.md": plan, "other.md": "" });
  const run = () => box.json("run", "feature.md", "--merge", ...flags);

  expect(await run()).toMatchObject({ code: 1, issues: [{ code: "STEP_LANDED" }] });
  expect(statuses(await box.json("status", "feature"))["step-3"]).toBe("completed");
  expect(built(box, "main")).toEqual([]);

  expect((await box.pawl("undo", "feature", "--step", "step-3")).code).toBe(0);
  expect((await run()).data.merged).toBe(true);
  expect(built(box, "main")).toEqual(["step-1.txt", "step-2.txt"]);
});

test("agents are told of an undo, and a change that brings its code back is held", async () => {
  const coder = `${WRITES}; [ $PAWL_STEP != revise-1 ] || echo step-1 > step-1.txt`;
  const box = await finished({ coder });
  await box.pawl("undo", "feature", "--step", "1");
  await box.pawl("revise", "feature", "Tidy up");

  const { code, data } = await box.json("run", "feature", "--merge");

  expect(box.prompt("coder", "revise-1")).toContain('I undid step-1, "Part 1", which changed step-1.txt');
  expect({ code, decisions: data.decisions }).toMatchObject({
    code: 3,
    decisions: [{ step: "revise-1", kind: "guard" }],
  });
  expect(built(box, "main")).toEqual([]);
});

test.each([
  ["a renamed copy of its file is held", "seq 1 8", [{ step: "revise-1", kind: "guard" }]],
  ["a file that is only like its file lands", "seq 3 10", []],
])("after an undo, %s", async (_, lines, decisions) => {
  const coder = `case $PAWL_STEP in step-3) seq 1 8 > cart.md;; revise-1) ${lines} > basket.md;; *) ${WRITES};; esac`;
  const box = await finished({ coder });
  await box.pawl("undo", "feature", "--step", "3");
  await box.pawl("revise", "feature", "Tidy up");

  expect((await box.json("run", "feature")).data.decisions).toMatchObject(decisions);
});

test("a step that renamed a file is undone by a revert, and the rename is then held", async () => {
  const coder = `case $PAWL_STEP in step-3|revise-1) mv old.md new.md;; *) ${WRITES};; esac`;
  const box = await finished({ files: { "old.md": "a\nb\nc\nd\ne\n" }, coder });
  await byHand(box, () => box.commit({ "mine.md": "mine\n" }));

  expect(statuses(await box.json("undo", "feature", "--step", "3"))["step-3"]).toBe("skipped");
  await box.pawl("revise", "feature", "Tidy up");
  expect((await box.json("run", "feature")).data.decisions).toMatchObject([{ step: "revise-1", kind: "guard" }]);
});

test("a revert that leaves the step's file under its new name is held", async () => {
  const box = await finished({ coder: `case $PAWL_STEP in step-3) seq 1 8 > cart.md;; step-*) ${WRITES};; esac` });
  await byHand(box, () => {
    box.git("mv", "cart.md", "basket.md");
    box.git("commit", "--quiet", "--message", "Rename");
  });
  await box.pawl("undo", "feature", "--step", "3");

  const run = await box.json("run", "feature", "--merge");

  expect({ code: run.code, step: statuses(run)["step-3"] }).toEqual({ code: 3, step: "completed" });
});

test("an agent that asks for a task's next job is told what git has", async () => {
  const box = project();
  const before = box.git("rev-parse", "main");
  await box.pawl("run", "feature.md", "--merge");
  box.git("reset", "--quiet", "--hard", before);
  const { call } = await connect(box);

  expect(await call("next_work", { slug: "feature" })).toMatchObject({ merged: false });
});

test("the agents of a step that is brought back are told of the revisions since", async () => {
  const box = await finished();
  await box.pawl("revise", "feature", "Drop the debug file");
  await box.pawl("run", "feature");
  await box.pawl("undo", "feature", "--step", "3");
  await box.pawl("retry", "feature", "--step", "3");

  await box.pawl("run", "feature");

  for (const role of ["coder", "reviewer"])
    expect(box.prompt(role, "step-3", box.calls(role).findLast(({ step }) => step === "step-3").attempt)).toContain(
      "unless I changed my mind in a later revision: Drop the debug file",
    );
});

test.each([
  ["with no change", "rm debug.txt"],
  ["in conflict", "rm debug.txt; echo tidy > step-3.txt"],
])("a revision that an undo leaves %s is made again after the step that comes back", async (_, revise) => {
  const coder = `case $PAWL_STEP in revise-1) ${revise};; step-3) ${WRITES}; echo on > debug.txt;; *) ${WRITES};; esac`;
  const box = await finished({ coder });
  await box.pawl("revise", "feature", "Drop the debug file");
  await box.pawl("run", "feature");
  await box.pawl("undo", "feature", "--step", "3");
  await box.pawl("retry", "feature", "--step", "3");

  expect((await box.pawl("run", "feature", "--merge")).code).toBe(0);

  expect(
    box
      .calls("coder")
      .slice(-2)
      .map(({ step }) => step),
  ).toEqual(["step-3", "revise-1"]);
  expect(built(box, "main")).toEqual(["step-1.txt", "step-2.txt", "step-3.txt"]);
});

/** Step 3 adds a file, which the first of two revisions removes. Then step 3 is undone. */
async function twiceRevised(second) {
  const revisions = `revise-1) rm debug.txt;; revise-2) ${second};;`;
  const box = await finished({
    coder: `case $PAWL_STEP in ${revisions} step-3) echo on > debug.txt;; *) ${WRITES};; esac`,
  });
  for (const words of ["Drop the debug file", "One more thing"]) await box.pawl("revise", "feature", words);
  await box.pawl("run", "feature");
  await box.pawl("undo", "feature", "--step", "3");
  return box;
}

test("a revision that an undo left empty is not made again if only an unrelated step comes back", async () => {
  const box = await twiceRevised("echo new > other.txt");
  await box.pawl("undo", "feature", "--step", "revise-2");

  await box.pawl("retry", "feature", "--step", "revise-2");

  expect(statuses(await box.json("status", "feature"))["revise-1"]).toBe("completed");
});

test("the coder of a revision that is made again is told of a later one", async () => {
  const box = await twiceRevised("echo new > other.txt");
  await box.pawl("retry", "feature", "--step", "3");

  await box.pawl("run", "feature");

  expect(box.prompt("coder", "revise-1", 2)).toMatch(/in revise-2\. It must still hold.*: One more thing/);
});

/** Step 3 is undone, and the coder of the revision that edited its file has found nothing to change. */
async function withStrandedRevision() {
  const edit = "if [ $(cat step-3.txt) = step-3 ]; then echo 50 > step-3.txt; else rm -f step-3.txt; fi";
  const box = await finished({ coder: `case $PAWL_STEP in revise-1) ${edit};; *) ${WRITES};; esac` });
  await box.pawl("revise", "feature", "Make it 50");
  await box.pawl("run", "feature");
  await box.pawl("undo", "feature", "--step", "3");
  expect((await box.pawl("run", "feature")).code).toBe(3);
  return box;
}

test("a revision that a person skipped is not made again", async () => {
  const box = await withStrandedRevision();
  await box.pawl("run", "feature", "--skip", "revise-1");

  expect(statuses(await box.json("retry", "feature", "--step", "3"))["revise-1"]).toBe("skipped");
});

test("a revision whose coder found nothing to change after an undo is made again when the step comes back", async () => {
  const box = await withStrandedRevision();
  await box.pawl("retry", "feature", "--step", "3");

  expect((await box.pawl("run", "feature", "--merge")).code).toBe(0);

  expect(box.git("show", "main:step-3.txt")).toBe("50");
});

test("revisions that are made again keep their order", async () => {
  const revisions = "revise-1) echo 50 > step-3.txt; echo red > ui.md;; revise-2) echo blue > ui.md;;";
  const box = await finished({ coder: `case $PAWL_STEP in ${revisions} *) ${WRITES};; esac` });
  for (const words of ["Limit 50, and red", "No, blue"]) await box.pawl("revise", "feature", words);
  await box.pawl("run", "feature");
  await box.pawl("undo", "feature", "--step", "3");
  await box.pawl("retry", "feature", "--step", "3");

  expect((await box.pawl("run", "feature", "--merge")).code).toBe(0);

  expect(["step-3.txt", "ui.md"].map((file) => box.git("show", `main:${file}`))).toEqual(["50", "blue"]);
});

test("a revision that is brought back is not held to the earlier one that it overrode", async () => {
  const box = await finished();
  for (const colour of ["blue", "red"]) await box.pawl("revise", "feature", `Make it ${colour}`);
  await box.pawl("run", "feature");
  await box.pawl("undo", "feature", "--step", "revise-2");
  await box.pawl("retry", "feature", "--step", "revise-2");

  await box.pawl("run", "feature");

  const prompt = box.prompt("coder", "revise-2", box.calls("coder").at(-1).attempt);
  expect(prompt).toContain("a person undid it");
  expect(prompt).not.toContain("must still hold");
});

test("an undone step that a person put on the target stays completed when they edit it there, until they remove it", async () => {
  const box = await finished();
  await box.pawl("undo", "feature", "--step", "2");
  box.commit({ "step-2.txt": "step-2\n" });
  expect(statuses(await box.json("status", "feature"))["step-2"]).toBe("completed");

  box.commit({ "step-2.txt": "edited\n" });

  expect(statuses(await box.json("status", "feature"))["step-2"]).toBe("completed");
  box.git("rm", "--quiet", "step-2.txt");
  box.commit({});
  expect(statuses(await box.json("status", "feature"))["step-2"]).toBe("skipped");
});

test.each([true, false])(
  "a merge fails if a squash put a step on the target without its revert (finished: %s)",
  async (isFinished) => {
    const box = await finished();
    push(box);
    await box.pawl("undo", "feature", "--step", "2");
    if (isFinished) await box.pawl("run", "feature");
    box.git("merge", "--quiet", "--squash", "origin/pawl/feature");
    box.commit({});

    const { code, issues } = await box.json("run", "feature", "--merge");

    expect({ code, last: issues.at(-1) }).toMatchObject({
      code: 1,
      last: { message: expect.stringContaining("step-2") },
    });
  },
);

test("a merge succeeds when an approved revision has brought an undone step's code back", async () => {
  const box = await finished({ coder: `${WRITES}; [ $PAWL_STEP != revise-1 ] || echo step-2 > step-2.txt` });
  push(box);
  await box.pawl("undo", "feature", "--step", "2");
  await box.pawl("revise", "feature", "Bring it back");
  expect((await box.pawl("run", "feature")).code).toBe(3);
  await box.pawl("approve", "feature");

  expect((await box.pawl("run", "feature", "--merge")).code).toBe(0);

  expect(built(box, "main")).toContain("step-2.txt");
});

test("a step is undone again when a reset takes it off the target, where it had come by mistake", async () => {
  const box = await finished();
  const [main, old] = ["main", "pawl/feature"].map((name) => box.git("rev-parse", name));
  await box.pawl("undo", "feature", "--step", "2");
  await box.pawl("run", "feature");
  box.git("merge", "--quiet", "--ff-only", old);
  expect(statuses(await box.json("status", "feature"))["step-2"]).toBe("completed");

  box.git("reset", "--quiet", "--hard", main);

  expect(statuses(await box.json("status", "feature"))["step-2"]).toBe("skipped");
  expect(statuses(await box.json("merge", "feature"))["step-2"]).toBe("skipped");
  expect(built(box, "main")).toEqual(["step-1.txt", "step-3.txt"]);
});

test("a change that repeats an undone deletion is held", async () => {
  const coder = `${WRITES}; case $PAWL_STEP in step-3|revise-1) rm old.md "$PAWL_STEP.txt";; esac`;
  const box = await finished({ files: { "old.md": "old\n" }, coder });
  await box.pawl("undo", "feature", "--step", "3");
  await box.pawl("revise", "feature", "Tidy up");

  expect((await box.json("run", "feature")).data.decisions).toMatchObject([{ step: "revise-1", kind: "guard" }]);
});

test.each([
  ["puts nothing back is held", 'echo "could not" > NOTES.md', [{ step: "revert-1", kind: "guard" }]],
  ["puts the lines back elsewhere lands", "echo check > moved.md", []],
])("a revert of a step that removed lines, which %s", async (_, revert, decisions) => {
  const coder = `case $PAWL_STEP in step-3) echo last > list.md;; revert-1) echo edited > list.md; ${revert};; *) ${WRITES};; esac`;
  const box = await finished({ files: { "list.md": "check\nlimit\nlast\n" }, coder });
  await byHand(box, () => box.commit({ "list.md": "edited\n" }));
  await box.pawl("undo", "feature", "--step", "3");

  expect((await box.json("run", "feature")).data.decisions).toMatchObject(decisions);
});

test("a file that an undone step deleted may be renamed", async () => {
  const coder = `case $PAWL_STEP in step-3) rm old.md;; revise-1) mv old.md new.md;; *) ${WRITES};; esac`;
  const box = await finished({ files: { "old.md": "old\n" }, coder });
  await box.pawl("undo", "feature", "--step", "3");
  await box.pawl("revise", "feature", "Rename it");

  expect((await box.json("run", "feature")).data.state).toBe("complete");
});

test("the follow-up of a merged task is told what was undone", async () => {
  const box = await finished();
  await box.pawl("undo", "feature", "--step", "1");
  await box.pawl("run", "feature", "--merge");

  await box.pawl("revise", "feature", "Tidy up");
  await box.pawl("run", "feature-2");

  expect(box.prompt("coder", "revise-1")).toContain('I undid step-1, "Part 1"');
});

test.each([
  ["merged", ["--no-edit"], "skipped", { kind: "not-built", step: "step-2" }],
  ["squashed", ["--squash"], "completed", { kind: "unmerged", step: "revert-1" }],
])("a merge says what became of an undo, if the copy from before it was %s", async (_, flags, status, caveat) => {
  const box = await finished();
  push(box);
  await box.pawl("undo", "feature", "--step", "2");
  await box.pawl("run", "feature");
  box.git("merge", "--quiet", ...flags, "origin/pawl/feature");
  box.commit({ "other.md": "mine\n" });

  expect(statuses(await box.json("merge", "feature"))["step-2"]).toBe(status);
  expect((await box.json("report", "feature")).data.caveats).toContainEqual(expect.objectContaining(caveat));
});

test("an acceptance command that needs an undone step goes to a person, and to no coder", async () => {
  const steps = planOf([], []);
  const box = await finished({ plan: `${steps}\n## Acceptance criteria\n\n- [ ] \`test -f step-1.txt\` passes\n` });
  await box.pawl("undo", "feature", "--step", "1");
  const calls = box.calls().length;

  expect((await box.json("run", "feature", "--merge")).data.decisions[0].message).toContain("you undid step-1");
  box.commit({ "feature.md": steps });

  expect((await box.json("run", "feature")).data.merged).toBe(true);
  expect(box.calls()).toHaveLength(calls);
  expect(built(box, "main")).toEqual(["step-2.txt"]);
});

test("a squashed task stays merged once git has pruned its commits", async () => {
  const box = await finished();
  await box.pawl("merge", "feature", "--squash");
  await box.pawl("clean");
  box.git("reflog", "expire", "--expire=now", "--all");
  box.git("gc", "--quiet", "--prune=now");

  expect(await box.json("status", "feature")).toMatchObject({ code: 0, data: { merged: true } });
  for (const command of ["clean", "report", "run"]) expect((await box.pawl(command, "feature")).code).toBe(0);
  expect((await box.json("revise", "feature", "More")).data.name).toBe("feature-2");
});

test("the words that come with bringing a step back reach its coder", async () => {
  const box = await finished();
  await box.pawl("undo", "feature", "--step", "3");

  await box.pawl("retry", "feature", "--step", "3", "Use tabs this time");
  await box.pawl("run", "feature");

  expect(box.prompt("coder", "step-3", box.calls("coder").at(-1).attempt)).toContain("Use tabs this time");
});

test("words for a step whose revert has not landed are refused, since no coder would read them", async () => {
  const box = await hardToRevert();
  await box.pawl("undo", "feature", "--step", "1");

  const refused = await box.pawl("retry", "feature", "--step", "1", "Use tabs this time");

  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("pawl retry feature --step step-1") });
  expect(statuses(await box.json("status", "feature"))["revert-1"]).not.toBe("skipped");
  expect(statuses(await box.json("retry", "feature", "--step", "1"))["revert-1"]).toBe("skipped");
});
