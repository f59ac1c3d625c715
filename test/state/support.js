import { expect } from "vitest";
import { planOf, sandbox } from "../support/sandbox.js";

/** A repository with `feature.md` committed. By default its plan is a chain of two steps. */
export function withPlan(plan = planOf([], [1]), { files, ...options } = {}) {
  return sandbox({ files: { "feature.md": plan, ...files }, ...options });
}

/** Runs `pawl state <verb> feature.md …`. */
export function state(box, verb, ...args) {
  return box.json("state", verb, "feature.md", ...args);
}

/** The data of a command that must succeed. */
export async function ok(running) {
  const result = await running;
  expect(result, result.stdout + result.stderr).toMatchObject({ code: 0, status: "ok" });
  return result.data;
}

/** The exit code and the first issue's code. */
export async function refusal(running) {
  const { code, issues } = await running;
  return { exit: code, issue: issues[0]?.code };
}

export async function shown(box, plan = "feature.md") {
  return (await ok(box.json("state", "show", plan))).plan;
}

export function statuses({ steps }) {
  return Object.fromEntries(steps.map(({ anchor, status }) => [anchor, status]));
}

export function anchors(steps) {
  return steps.map(({ anchor }) => anchor);
}

/** Claims the next step, writes its files and closes its checklist. Gives its anchor. */
export async function build(box, worktree, files, ...claimFlags) {
  const { anchor } = await ok(state(box, "claim", "--worktree", worktree, ...claimFlags));
  box.write(files, worktree);
  await ok(state(box, "update", anchor, "--worktree", worktree, "--all", "completed"));
  return anchor;
}

export function commitArgs(worktree, step, ...more) {
  return ["commit", "--worktree", worktree, "--plan", "feature.md", "--step", step, "--json", ...more];
}

export async function setUp(box, plan = "feature.md") {
  return (await ok(box.json("worktree", "setup", plan))).worktree_path;
}
