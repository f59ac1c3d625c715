import { existsSync, lstatSync, readdirSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Driver } from "../engine/driver.ts";
import { asRunner } from "../engine/runner-lock.ts";
import type { Workspace } from "../engine/workspace.ts";
import { checkoutOf, tipOf } from "../git/branches.ts";
import { isMergedInto } from "../git/merged.ts";
import { diff, fileAt, mergeTrees, treeOf } from "../git/objects.ts";
import { bytesHeldOnlyBy, deleteRefs, listRefs, refFolder } from "../git/refs.ts";
import { readHabits } from "../git/repository.ts";
import { taskWorktree } from "../git/task-worktrees.ts";
import { removeFolder } from "../git/worktree-folders.ts";
import { wordingOf } from "../hosts/documents.ts";
import { hasEnded } from "../machines/states.ts";
import { eventsOfType } from "../store/events.ts";
import { isRunning } from "../store/lock.ts";
import { listSteps } from "../store/steps.ts";
import { isOver } from "../store/tasks.ts";
import { slotRegistry } from "../store/worktrees.ts";
import { pathWithin } from "../system/files.ts";
import { reconcile } from "./reconcile.ts";
import { removeWorktree } from "./self-driven/worktree-removal.ts";
import { openPool, unlandedRefs } from "./worktrees.ts";

export interface CleanFlags {
  dryRun?: boolean;
  /** Also remove work that never landed. */
  all?: boolean;
}

/** `name` is a path, a branch or a ref. */
interface Leftover {
  task: string;
  kind: "worktree" | "folder" | "branch" | "ref";
  name: string;
}

interface Cleaned {
  removed: Leftover[];
  kept: (Leftover & { reason: string })[];
  bytes: number;
}

const UNLANDED = "it holds work that never landed";

/** Removes what one ended task, or each, has left: its worktrees, its branch once that is merged, and its refs. */
export async function cleanTasks(workspace: Workspace, task: string | undefined, flags: CleanFlags) {
  const data: Cleaned = { removed: [], kept: [], bytes: 0 };
  for (const ref of task === undefined ? workspace.tasks().map(({ id }) => id) : [task]) {
    const driver = workspace.driverFor(ref);
    await reconcile(workspace, driver);
    if (hasEnded(driver.task.state) && !isRunning(driver.db, driver.taskId))
      await asRunner(workspace, driver, () => cleanTask(workspace, driver, flags, data));
    else if (task !== undefined) {
      const { name, branch } = driver.task;
      data.kept.push({ task: name, kind: "branch", name: branch, reason: "its task has not ended" });
    }
  }
  return { ...data, hasUnlanded: data.kept.some(({ reason }) => reason === UNLANDED) };
}

async function cleanTask(workspace: Workspace, driver: Driver, { dryRun, all }: CleanFlags, data: Cleaned) {
  const { repository } = workspace;
  const { db, taskId, task } = driver;
  /** Notes what becomes of a thing, and gives whether it goes. */
  const goes = (kind: Leftover["kind"], name: string, objection: string | null): boolean => {
    const reason = all && objection === UNLANDED ? null : objection;
    if (reason) data.kept.push({ task: task.name, kind, name, reason });
    else data.removed.push({ task: task.name, kind, name });
    if (!reason && isAbsolute(name)) data.bytes += bytesUnder(name);
    return !reason;
  };

  // Worktrees go first, since what is left in one is put on a ref.
  const pooled = slotRegistry(db, taskId, repository.poolFolder).list();
  for (const { path } of pooled) goes("worktree", path, null);
  if (pooled.length > 0 && !dryRun)
    await openPool(workspace, driver, { habits: await readHabits(repository), setup: [], copies: [] }).drain();
  const own = taskWorktree(repository, task.name);
  if (own && goes("worktree", own.path, isOver(task) ? null : "its task is not merged") && !dryRun)
    await removeWorktree(workspace, own, true);
  for (const folder of setAsideFolders(workspace, driver))
    if (goes("folder", folder, UNLANDED) && !dryRun) await removeFolder(folder);

  const refs: string[] = [];
  const at = await tipOf(repository.git, task.branch);
  if (at && goes("branch", task.branch, await objectionToBranch(workspace, driver, at, own?.path)))
    refs.push(`refs/heads/${task.branch}`);
  const hasLanded = landedTest(workspace, driver);
  for (const ref of await unlandedRefs(workspace, driver))
    if (goes("ref", ref, (await hasLanded(ref)) ? null : UNLANDED)) refs.push(ref);
  // These only copy what the forge has.
  for (const ref of isOver(task) ? await listRefs(repository.git, refFolder("forge", task.name)) : [])
    if (goes("ref", ref, null)) refs.push(ref);
  data.bytes += await bytesHeldOnlyBy(repository.git, refs);
  if (dryRun || refs.length === 0) return;
  await deleteRefs(repository.git, refs);
  driver.log({ type: "note", message: `cleaned: removed ${refs.length} of its refs`, data: { cleaned: refs } });
}

async function objectionToBranch({ repository }: Workspace, { task }: Driver, at: string, ownWorktree?: string) {
  if (!isOver(task)) return "it is not merged";
  const checkout = await checkoutOf(repository, task.branch);
  if (checkout && checkout !== ownWorktree) return `it is checked out in ${checkout}`;
  const target = await tipOf(repository.git, task.target);
  return target && (await isMergedInto(repository.git, at, target, task.plan.path)) ? null : UNLANDED;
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

function bytesUnder(path: string): number {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  const names = stats?.isDirectory() ? readdirSync(path) : [];
  return names.reduce((sum, name) => sum + bytesUnder(join(path, name)), (stats?.blocks ?? 0) * 512);
}
