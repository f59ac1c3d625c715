import type { Driver } from "../engine/driver.ts";
import { GitHistory } from "../engine/history.ts";
import { reconcileSteps } from "../engine/reconcile-steps.ts";
import type { Workspace } from "../engine/workspace.ts";
import { moveBranch, tipOf } from "../git/branches.ts";
import { hasCommit } from "../git/objects.ts";
import { isOneOf, isPlanning } from "../machines/states.ts";
import type { TaskEvent } from "../machines/task-context.ts";
import { hasOpenSteps } from "../store/steps.ts";

/** For each workspace, the pairs of a task's tip and a target's that it has found to be merged. */
const confirmed = new WeakMap<Workspace, Set<string>>();

/** Brings the store in line with what people have done in git, and to a drafted plan. Call it before showing a task. */
export async function reconcile(workspace: Workspace, driver: Driver): Promise<void> {
  const history = new GitHistory(workspace.repository, driver);
  const { state, record, plan } = driver.task;
  if (record.merged) await noticeReset(workspace, driver, history);
  else if (isFinished(driver)) await noticeMerge(workspace, driver, history);
  await reconcileSteps(driver, history);
  if (!plan.criteria && !isPlanning(state)) (await import("./draft.ts")).storeCriteria(driver);
  if (state === "approving.waiting") (await import("./draft.ts")).noticeEdit(workspace, driver);
}

/** Whether all its work is built and reviewed, whatever a person has done to its branch since. */
export function isSettled({ db, taskId, task: { record } }: Driver): boolean {
  return record.settledTip === record.tip && !hasOpenSteps(db, taskId);
}

function isFinished(driver: Driver): boolean {
  const { state, record, base } = driver.task;
  const hadFinished = state === "executing.strayed" && isSettled(driver);
  return record.tip !== base && (hadFinished || isOneOf(state, "complete", "finalizing.waiting", "following.waiting"));
}

/** Finished work that a person merged, squashed or rebased into the target is merged. They may also have moved its branch. */
async function noticeMerge({ repository: { git } }: Workspace, driver: Driver, history: GitHistory): Promise<void> {
  const { state, branch, record } = driver.task;
  const tell = (event: TaskEvent) =>
    driver.db.write(() => driver.task.state === state && driver.task.record.tip === record.tip && driver.toTask(event));
  if (await history.isOnTarget(record.tip)) return void tell({ type: "DELIVERED", merged: true, pullRequest: null });
  const at = isOneOf(state, "complete", "executing.strayed") && (await tipOf(git, branch));
  if (at && at !== (record.stray?.commit ?? record.tip))
    tell(
      at === record.tip
        ? { type: "RETURNED" }
        : { type: "STRAYED", commit: at, ...(state === "complete" && { wasComplete: true }) },
    );
}

/** A task whose work a person took off the target, as with `git reset`, is no longer merged. */
async function noticeReset(workspace: Workspace, driver: Driver, history: GitHistory): Promise<void> {
  const { repository } = workspace;
  const { branch, target, record } = driver.task;
  const at = await tipOf(repository.git, target);
  const known = confirmed.get(workspace) ?? new Set();
  confirmed.set(workspace, known);
  // What was merged on the forge may not have been pulled yet, and a target that has gone says nothing.
  if (record.following?.state === "merged" || !at || known.has(record.tip + at)) return;
  if (!(await hasCommit(repository.git, record.tip)) || (await history.isOnTarget(record.tip)))
    return void known.add(record.tip + at);
  if (!(await tipOf(repository.git, branch))) await moveBranch(repository, branch, null, record.tip);
  driver.toTask({ type: "UNMERGED" });
}
