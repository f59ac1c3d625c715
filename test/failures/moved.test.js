import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { planOf, project } from "../support/sandbox.js";

const PLAN = planOf([], [1]);
const ASKS = `touch "$PAWL_STEP.txt"; [ "$PAWL_STEP$PAWL_ATTEMPT" != step-21 ] || result '{"questions":["Which?"]}'`;

/** Each starts the task `half` from a plan that git does not track. */
const STARTS = {
  "the user's plan": (box) => {
    box.write({ "half.md": PLAN });
    return box.json("run", "half.md");
  },
  "a drafted plan": (box) => box.json("do", "Add two files", "--name", "half", "--yes"),
};

async function halfDone(start) {
  const box = project();
  box.agent({ coder: ASKS, planner: `result '${JSON.stringify({ plan: PLAN })}'` });
  expect((await start(box)).code).toBe(3);
  return box;
}

/** Carries on in a copy. Gives a function that reads every file of the original and of the worktrees that it has. */
function copy(box) {
  const folders = box.git("worktree", "list", "--porcelain").match(/(?<=^worktree ).+/gm);
  execFileSync("cp", ["-a", box.root, `${box.root}-copy`]);
  box.root += "-copy";
  return () =>
    folders
      .flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }))
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => [parentPath, name, readFileSync(join(parentPath, name), "latin1")]);
}

async function finish(box) {
  await box.pawl("answer", "half", "This");
  const { data, stderr } = await box.json("run", "half", "--merge");
  expect(data.merged, stderr).toBe(true);
  expect(data.plan.startsWith(`${box.root}/`)).toBe(true);
  expect(readFileSync(data.plan, "utf8").match(/\[x\]/g)).toHaveLength(2);
}

test.each(Object.keys(STARTS))("a copy of the repository finishes %s, and leaves the original alone", async (kind) => {
  const box = await halfDone(STARTS[kind]);
  const original = copy(box);
  const before = original();

  await finish(box);
  await box.pawl("clean", "--all");

  expect(original()).toEqual(before);
});

test.each(Object.keys(STARTS))("a renamed repository finishes %s, and ticks it", async (kind) => {
  const box = await halfDone(STARTS[kind]);
  renameSync(box.root, `${box.root}-renamed`);
  box.root += "-renamed";

  await finish(box);
});

test("a copy does not merge into the worktree in which the original has the target checked out", async () => {
  const box = await halfDone(STARTS["the user's plan"]);
  box.git("switch", "--quiet", "--create", "other");
  box.git("worktree", "add", "--quiet", join(box.top, "linked"), "main");
  const original = copy(box);
  const before = original();

  await finish(box);

  expect(box.landed("main")).toEqual(["step-1", "step-2"]);
  expect(original()).toEqual(before);
});

test("an agent that drives itself gets a worktree of its own in a copy", async () => {
  const box = project();
  const first = (await box.json("worktree", "setup", "feature.md")).data.worktree_path;
  await box.pawl("state", "claim", "feature.md", "--worktree", first);
  const original = copy(box);
  box.git("-C", first, "commit", "--quiet", "--allow-empty", "--message", "Only in the original");
  const before = original();

  const { code, data, stdout } = await box.json("worktree", "setup", "feature.md");
  expect(code, stdout).toBe(0);
  expect(data.worktree_path).not.toBe(first);
  await box.pawl("abandon", "feature");
  await box.pawl("clean", "--all");

  expect(original()).toEqual(before);
});
