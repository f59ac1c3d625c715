import { existsSync } from "node:fs";
import { join } from "node:path";
import { noteRescue } from "../../engine/branch.ts";
import { invariant, PawlError } from "../../errors.ts";
import { checkoutOf, moveBranch, tipOf } from "../../git/branches.ts";
import {
  labelWorktree,
  listTaskWorktrees,
  newWorktreePath,
  type TaskWorktree,
  taskWorktree,
} from "../../git/task-worktrees.ts";
import { Worktree } from "../../git/worktree.ts";
import { followRename, removeWorktreeFolder } from "../../git/worktree-folders.ts";
import { commandSettings, runSetup } from "../../hosts/commands.ts";
import { Pool } from "../../hosts/pool.ts";
import { copyInto } from "../../hosts/setup.ts";
import { readPlan } from "../../plan/read.ts";
import { heldSteps } from "../../store/claims.ts";
import { withLock } from "../../store/lock.ts";
import { planTextOf } from "../../store/tasks.ts";
import type { Slot } from "../../store/worktrees.ts";
import { shellWord } from "../../text/phrases.ts";
import { uncommittedCopies } from "../plan-source.ts";
import { preflight, termsFor } from "../preflight.ts";
import { watcherFor } from "../worktrees.ts";
import type { OpenTask } from "./open.ts";
import { recoverCommits } from "./reconcile.ts";

export interface SetUp {
  path: string;
  reused: boolean;
  warnings: string[];
}

/** Held while a task's worktree is made or removed. */
export function worktreeLock(task: string): string {
  return `worktree-${task}`;
}

/** The worktree in which an agent builds the task, on the task's branch. One that exists is left as its agent left it. */
export async function setUpWorktree(open: OpenTask, signal: AbortSignal): Promise<SetUp> {
  const { workspace, driver } = open;
  const { db, taskId } = driver;
  const { name, record, target } = driver.task;
  if (record.merged)
    throw new PawlError("E050", `${name} is merged into ${target} already, so nothing is left to build.`);
  const find = async () => {
    followRename(workspace.repository, Worktree.isFinished);
    const existing = taskWorktree(workspace.repository, name);
    if (!existing) return create(open, signal);
    copyPlan(open, existing);
    return { path: existing.path, reused: true, warnings: [] };
  };
  const setUp = await withLock(db, worktreeLock(name), find, signal);
  await recoverCommits(open, heldSteps(db, taskId));
  return setUp;
}

/** Brings the worktree's copy of an uncommitted plan up to date. The plan may have been committed when it was made. */
function copyPlan({ workspace, driver }: OpenTask, { path, ...label }: TaskWorktree): void {
  const { plan } = driver.task;
  const worktree = plan.ticks === "in-place" && Worktree.open(workspace.repository, path);
  if (!worktree) return;
  labelWorktree(worktree.gitDir, { ...label, uncommittable: [...new Set([...label.uncommittable, plan.path])] });
  copyInto(worktree, [{ from: plan.file, to: plan.path }]);
}

/** It is furnished as a pooled worktree is, with the copies and the setup, and only then put on the branch. */
async function create(open: OpenTask, signal: AbortSignal): Promise<SetUp> {
  const { workspace, driver } = open;
  const { repository } = workspace;
  const { name, branch, target } = driver.task;
  const {
    config,
    habits,
    copies: configured,
  } = await preflight(workspace, { agentless: true, task: driver.task, amendment: { reset: true } });
  const tip = await freeBranch(open);
  const documents = await uncommittedCopies(repository, driver.task, readPlan(planTextOf(driver.db, driver.taskId)));
  const slot: Slot = { number: 0, path: newWorktreePath(repository, name), setup: null };
  const pool = new Pool({
    repository,
    habits,
    ...watcherFor(driver),
    setup: config.setup,
    copies: [...configured, ...documents],
    registry: { list: () => [], add: () => slot, save: () => {}, remove: () => {} },
    onRescue: (ref) => noteRescue(driver, ref, null, "what was left in a half-made worktree"),
  });
  return pool.lend(tip, { user: name, disposable: false }, async (lent) => {
    const owner = { tag: `${workspace.tag}/job/setup`, record() {} };
    const site = {
      ...(await commandSettings(workspace, config, termsFor(config, driver.task))),
      worktree: lent.worktree,
      owner,
      signal,
    };
    const failure = await lent.setUp((command) => runSetup(site, command));
    copyInto(lent.worktree, documents);
    await lent.worktree.git.text(["switch", "--quiet", branch]);
    const uncommittable = [...lent.copied, ...(lent.slot.setup?.left ?? [])].filter((path) =>
      existsSync(join(slot.path, path)),
    );
    labelWorktree(lent.worktree.gitDir, { task: name, branch, target, uncommittable });
    driver.log({ type: "note", message: `set up the worktree ${slot.path}` });
    const warnings = failure === null ? [] : [`The setup failed, so run it in the worktree yourself.\n${failure}`];
    return { path: slot.path, reused: false, warnings };
  });
}

/** Makes sure that the task's branch exists and is checked out nowhere. Gives its tip. */
async function freeBranch({ workspace: { repository }, driver }: OpenTask): Promise<string> {
  const { name, branch, record } = driver.task;
  const deleted = listTaskWorktrees(repository).filter(({ task, path }) => task === name && !existsSync(path));
  for (const { path } of deleted) await removeWorktreeFolder(repository, path);
  const checkout = await checkoutOf(repository, branch);
  if (checkout && checkout !== newWorktreePath(repository, name)) {
    const fix = `Switch to another branch there, then run \`pawl worktree setup ${shellWord(name)}\` again.`;
    throw new PawlError("BRANCH_BLOCKED", `${branch} is checked out in ${checkout}. ${fix}`);
  }
  if (!(await tipOf(repository.git, branch))) await moveBranch(repository, branch, null, record.tip);
  const tip = await tipOf(repository.git, branch);
  invariant(tip, "the task's branch exists");
  return tip;
}
