import { PawlError } from "../errors.ts";
import { type Moved, moveBranch, tipOf, undoHalfMove } from "../git/branches.ts";
import { isAncestor } from "../git/objects.ts";
import type { Repository } from "../git/repository.ts";
import { findJob } from "../store/jobs.ts";
import { withLock } from "../store/lock.ts";
import { nextRequest } from "../store/requests.ts";
import { type Outcome, setOnTask } from "../store/tasks.ts";
import type { Driver } from "./driver.ts";

/**
 * Moves a branch and applies the outcomes that depend on it. The move is stored first, so that after a crash the ref
 * alone tells whether they hold. Null means that it was not tried, because the jobs have been overtaken.
 */
export async function move(
  repository: Repository,
  driver: Driver,
  branch: string,
  from: string,
  to: string,
  outcomes: Outcome[],
): Promise<Moved | null> {
  const { db, taskId, clock } = driver;
  const isCurrent = db.write(() => {
    if (nextRequest(db, taskId) || outcomes.some(({ job }) => job !== null && findJob(db, job)?.status !== "running"))
      return false;
    setOnTask(db, taskId, "move", { branch, from, to, at: clock.now(), outcomes });
    return true;
  });
  if (!isCurrent) return null;
  const result = await moveBranch(repository, branch, from, to);
  conclude(driver, result.moved ? outcomes : []);
  return result;
}

/** Held while the task's branch and its stored tip change: by the runner, or for an agent that drives itself. */
export function withBranchLock<T>({ db, taskId }: Driver, work: () => Promise<T>): Promise<T> {
  return withLock(db, `branch-${taskId}`, work);
}

/**
 * Moves the task's own branch forward, to a commit that was built on `from`. False if declared work got there first.
 * If someone else has moved it, the task hears of that instead.
 */
export function advance(
  repository: Repository,
  driver: Driver,
  from: string,
  to: string,
  outcomes: Outcome[],
): Promise<boolean> {
  return withBranchLock(driver, async () => {
    const { branch, record } = driver.task;
    if (record.tip !== from) return false;
    const result = await move(repository, driver, branch, from, to, outcomes);
    if (!result || result.moved) return result !== null;
    if ("obstacle" in result)
      throw new PawlError("BRANCH_BLOCKED", `${branch} cannot move: ${result.obstacle}. Then run the same command.`);
    await confirmTip(repository, driver);
    return false;
  });
}

/** Whether the branch is where Pawl left it. One that was deleted is made again; one that strayed opens a decision. */
export async function confirmTip(repository: Repository, driver: Driver): Promise<boolean> {
  const { branch, record } = driver.task;
  const at = await tipOf(repository.git, branch);
  if (at === null) await moveBranch(repository, branch, null, record.tip);
  if (at === null || at === record.tip) {
    if (record.stray) driver.toTask({ type: "REOPEN" });
    return true;
  }
  if (at !== record.stray?.commit) driver.toTask({ type: "STRAYED", commit: at });
  return false;
}

/** Settles a move that a crash cut short. It compares commit ids, and never trusts a trailer. */
export async function finishMove(repository: Repository, driver: Driver): Promise<void> {
  const { move: pending } = driver.task;
  if (!pending) return;
  await undoHalfMove(repository, pending);
  const at = await tipOf(repository.git, pending.branch);
  conclude(driver, at !== null && (await isAncestor(repository.git, pending.to, at)) ? pending.outcomes : []);
}

function conclude(driver: Driver, outcomes: Outcome[]): void {
  driver.db.write(() => {
    driver.finish(outcomes);
    setOnTask(driver.db, driver.taskId, "move", null);
  });
}

export function noteRescue(driver: Driver, ref: string, step: string | null, what: string): void {
  driver.log({ type: "rescue", step, message: `${what} is kept on ${ref}`, data: { ref } });
}

/** The lock that makes one queue of all that moves a repository's target branches. */
export const TARGET_LOCK = "target";
