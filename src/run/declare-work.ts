import { existsSync, realpathSync } from "node:fs";
import { resolve as resolvePath } from "node:path";
import { finishMove, noteRescue, withBranchLock } from "../engine/branch.ts";
import type { Driver } from "../engine/driver.ts";
import { mergeTips } from "../engine/merge-tips.ts";
import { completedTicks } from "../engine/plan-ticks.ts";
import type { Workspace } from "../engine/workspace.ts";
import { PawlError } from "../errors.ts";
import { moveBranch, tipOf } from "../git/branches.ts";
import { Git } from "../git/git.ts";
import { findRepository } from "../git/locate.ts";
import { isAncestor, resolve } from "../git/objects.ts";
import { rescueRef, setRef } from "../git/refs.ts";
import type { Repository } from "../git/repository.ts";
import type { Tick } from "../plan/read.ts";
import { short, some } from "../text/phrases.ts";

export interface Declaring<T> {
  /** Commits that the task's branch is to hold. */
  commits: string[];
  /** The steps that they complete, where the store does not show that yet. */
  steps?: Tick[];
  /** Throws if the caller may no longer write. It runs before the branch moves. */
  check?(): void;
  /** Runs in the transaction that stores the new tip. */
  conclude(): T;
}

/** Gets an outside agent's commits onto the task's branch, and tells the task that its tip is now unchecked. */
export function declareWork<T>(repository: Repository, driver: Driver, declaring: Declaring<T>): Promise<T> {
  return withBranchLock(driver, async () => {
    // A live runner holds this lock while it moves the branch, so this move is a dead one's.
    if (driver.task.move?.branch === driver.task.branch) await finishMove(repository, driver);
    declaring.check?.();
    const { record, state } = driver.task;
    let { tip } = record;
    if (!record.merged && state !== "abandoned" && declaring.commits.length > 0) {
      tip = await currentTip(repository, driver);
      for (const commit of declaring.commits) tip = await takeOnto(repository, driver, tip, commit, declaring.steps);
    }
    return driver.together(() => {
      const result = declaring.conclude();
      if (tip === record.tip) return result;
      driver.toTask({ type: "DECLARED", tip });
      driver.addRestorePoint(`declared work up to ${short(tip)}`);
      return result;
    });
  });
}

/** An agent may amend or rebase declared work, whose old tip is then rescued. What Pawl has checked must stay. */
async function currentTip(repository: Repository, driver: Driver): Promise<string> {
  const { git } = repository;
  const { name, branch, record } = driver.task;
  const at = await tipOf(git, branch);
  if (at === null) await moveBranch(repository, branch, null, record.tip);
  if (at === null || (await isAncestor(git, record.tip, at))) return at ?? record.tip;
  if (!(await isAncestor(git, record.checkedTip, at))) {
    const fix = `Bring it back with \`git merge ${short(record.tip)}\`, then run the same command.`;
    throw new PawlError("BRANCH_BLOCKED", `${branch} no longer holds work that had landed on it. ${fix}`);
  }
  const ref = await setRef(git, rescueRef(name, record.tip), record.tip);
  noteRescue(driver, ref, null, "the branch as it was before its history was rewritten");
  return at;
}

/** Gives the branch's new tip. A commit that was made beside the branch, in another worktree, is merged in. */
async function takeOnto(
  repository: Repository,
  driver: Driver,
  tip: string,
  commit: string,
  steps: Tick[] = [],
): Promise<string> {
  const { git } = repository;
  const { branch } = driver.task;
  if (await isAncestor(git, commit, tip)) return tip;
  const next = (await isAncestor(git, tip, commit))
    ? commit
    : await mergeCommit(repository, driver, tip, commit, steps);
  const result = await moveBranch(repository, branch, tip, next);
  if (result.moved) return next;
  const why = "obstacle" in result ? result.obstacle : "someone else has just moved it";
  throw new PawlError("BRANCH_BLOCKED", `${branch} cannot take ${short(commit)}: ${why}. Then run the same command.`);
}

async function mergeCommit(
  repository: Repository,
  driver: Driver,
  tip: string,
  commit: string,
  steps: Tick[],
): Promise<string> {
  const { name, branch, plan } = driver.task;
  const merge = await mergeTips(repository, {
    parents: [tip, commit],
    title: `Merge ${short(commit)} into ${branch}`,
    task: name,
    plan: { path: plan.path, ticks: [...completedTicks(driver), ...steps] },
  });
  if ("commit" in merge) return merge.commit;
  const fix = `Run \`git merge ${branch}\` where it was made, resolve that, then run the same command.`;
  throw new PawlError(
    "CONFLICT",
    `Commit ${short(commit)} conflicts with ${branch} in ${some(merge.conflicts)}. ${fix}`,
  );
}

/** The real path of the checkout of this repository whose top is `folder`, or null if it is none. */
export function checkoutAt({ cwd, repository }: Workspace, folder: string): string | null {
  const path = resolvePath(cwd, folder);
  const found = existsSync(`${path}/.git`) ? findRepository(path) : null;
  return found?.commonDir === repository.commonDir && found.root === realpathSync(path) ? found.root : null;
}

/** The commits that are checked out by those of the owners that are checkouts. */
export async function headsOf(workspace: Workspace, owners: string[]): Promise<string[]> {
  const checkouts = [...new Set(owners)].flatMap((owner) => checkoutAt(workspace, owner) ?? []);
  const { env } = workspace.repository.git;
  const heads = await Promise.all(checkouts.map((path) => resolve(new Git(path, env), "HEAD")));
  return heads.flatMap((head) => head ?? []);
}
