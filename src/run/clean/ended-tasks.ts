import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import type { Driver } from "../../engine/driver.ts";
import { asRunner } from "../../engine/runner-lock.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { diff, fileAt, mergeTrees, treeOf } from "../../git/objects.ts";
import { listRefs, refFolder } from "../../git/refs.ts";
import { readHabits } from "../../git/repository.ts";
import { taskWorktree } from "../../git/task-worktrees.ts";
import { removeFolder } from "../../git/worktree-folders.ts";
import { wordingOf } from "../../hosts/documents.ts";
import { hasEnded } from "../../machines/states.ts";
import { eventsOfType } from "../../store/events.ts";
import { isRunning } from "../../store/lock.ts";
import { listSteps } from "../../store/steps.ts";
import { isOver } from "../../store/tasks.ts";
import { slotRegistry } from "../../store/worktrees.ts";
import { pathWithin } from "../../system/files.ts";
import { reconcile } from "../reconcile.ts";
import { openPool, unlandedRefs } from "../worktrees.ts";
import { Cleaner, UNLANDED } from "./cleaner.ts";

export interface CleanFlags {
  dryRun?: boolean;
  /** Also remove work that never landed. */
  all?: boolean;
}

/** Removes what one ended task, or each, has left: its worktrees, its branch once that is merged, and its refs. */
export async function cleanTasks(workspace: Workspace, task: string | undefined, { dryRun = false, all }: CleanFlags) {
  const cleaner = new Cleaner(workspace, dryRun, all ? "remove" : "keep");
  for (const ref of task === undefined ? workspace.tasks().map(({ id }) => id) : [task]) {
    const driver = workspace.driverFor(ref);
    await reconcile(workspace, driver);
    const { name, branch, state } = driver.task;
    if (hasEnded(state) && !isRunning(driver.db, driver.taskId))
      await asRunner(workspace, driver, () => cleanTask(cleaner, driver));
    else if (task !== undefined) cleaner.goes({ task: name, kind: "branch", name: branch }, "its task has not ended");
  }
  const { removed, kept, bytes } = cleaner;
  return { removed, kept, bytes, hasUnlanded: kept.some(({ reason }) => reason === UNLANDED) };
}

async function cleanTask(cleaner: Cleaner, driver: Driver): Promise<void> {
  const { workspace } = cleaner;
  const { name: task, branch, target, plan } = driver.task;
  const isDone = isOver(driver.task);
  // Worktrees go first, since what is left in one is put on a ref.
  await cleanWorktrees(cleaner, driver);
  await cleaner.branch({ task, branch, target, planPath: plan.path }, isDone ? null : "it is not merged");
  const hasLanded = landedTest(workspace, driver);
  for (const name of await unlandedRefs(workspace, driver))
    cleaner.goes({ task, kind: "ref", name }, (await hasLanded(name)) ? null : UNLANDED);
  // These only copy what the forge has.
  const copies = isDone ? await listRefs(workspace.repository.git, refFolder("forge", task)) : [];
  for (const name of copies) cleaner.goes({ task, kind: "ref", name });
  const cleaned = await cleaner.deleteRefs();
  if (cleaned.length > 0)
    driver.log({ type: "note", message: `cleaned: removed ${cleaned.length} of its refs`, data: { cleaned } });
}

async function cleanWorktrees(cleaner: Cleaner, driver: Driver): Promise<void> {
  const { workspace } = cleaner;
  const { repository } = workspace;
  const task = driver.task.name;
  const pooled = slotRegistry(driver.db, driver.taskId, repository.poolFolder).list();
  if (pooled.filter(({ path }) => cleaner.goes({ task, kind: "worktree", name: path })).length > 0)
    await openPool(workspace, driver, { habits: await readHabits(repository), setup: [], copies: [] }).drain();
  const own = taskWorktree(repository, task);
  if (own) await cleaner.worktree(own, isOver(driver.task) ? null : "its task is not merged");
  for (const name of setAsideFolders(workspace, driver))
    if (cleaner.goes({ task, kind: "folder", name }, UNLANDED)) await removeFolder(name);
}

/**
 * Whether a ref holds nothing but what landed. That must be so of each commit in its history that the tip lacks: it is
 * a step's last work, or merging it into the tip changes nothing but the plan's ticks.
 */
function landedTest({ repository: { git } }: Workspace, { db, taskId, task }: Driver) {
  // The old commit of a replayed step also holds the work that was undone.
  const trees = new Set(
    listSteps(db, taskId, "completed").map(({ record }) => !record.isReplayed && record.work?.tree),
  );
  // An abandoned task's branch may go too, so there only what the target has counts.
  const tip = task.state === "abandoned" ? `refs/heads/${task.target}` : task.record.tip;
  const rewordsPlan = async (commit: string): Promise<boolean> => {
    const fork = (await git.ask(["merge-base", tip, commit])) ?? tip;
    const [own, ...landed] = await Promise.all([commit, tip, fork].map((each) => fileAt(git, each, task.plan.path)));
    return Boolean(own && !landed.some((plan) => plan && wordingOf(plan) === wordingOf(own)));
  };
  const hasLanded = async (commit: string): Promise<boolean> => {
    if (task.state !== "abandoned" && trees.has(await treeOf(git, commit))) return true;
    if (await rewordsPlan(commit)) return false;
    const merged = await mergeTrees(git, tip, commit).catch(() => null);
    const isClean = merged?.conflicts.every((path) => path === task.plan.path);
    return Boolean(merged && isClean && !(await diff(git, tip, merged.tree, [task.plan.path], ["--name-only"])));
  };
  return async (ref: string): Promise<boolean> => {
    const commits = await git.ask(["rev-list", ref, "--not", tip, "--"]);
    if (commits === null) return false;
    for (const commit of commits.split("\n").filter(Boolean)) if (!(await hasLanded(commit))) return false;
    return true;
  };
}

/** The worktrees that git could not rescue, and that were kept as plain folders. */
function setAsideFolders({ repository }: Workspace, { db, taskId }: Driver): string[] {
  const named = new Set(eventsOfType(db, taskId, "rescue").map(({ data }) => data.ref));
  return [...named].filter(
    (path) => isAbsolute(path) && pathWithin(`${repository.poolFolder}.kept`, path) && existsSync(path),
  );
}
