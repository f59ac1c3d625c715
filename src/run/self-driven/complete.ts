import type { Driver } from "../../engine/driver.ts";
import { tickInPlace } from "../../engine/plan-ticks.ts";
import { tipOf } from "../../git/branches.ts";
import { Git } from "../../git/git.ts";
import { isAncestor, resolve } from "../../git/objects.ts";
import { taskWorktree } from "../../git/task-worktrees.ts";
import { hasOpenSteps, type StoredStep } from "../../store/steps.ts";
import { checkoutAt, declareWork } from "../declare-work.ts";
import { refuseSecrets } from "../secrets.ts";
import { isUsersCheckout, othersWork, withoutUnwanted } from "./agent-work.ts";
import { requireClosedChecklist } from "./checklist.ts";
import type { OpenTask } from "./open.ts";
import { type Caller, heldStep, requireOwner, stepNamed } from "./ownership.ts";

export interface Completing {
  /** Complete it although items are open. It never overrides ownership. */
  force?: boolean;
  reason?: string;
}

export interface Completed {
  anchor: string;
  commit: string | null;
  allStepsCompleted: boolean;
}

/** The step, if the caller may complete it now or has already done so. */
export function completable(driver: Driver, name: string, caller: Caller, force = false): StoredStep {
  const step = stepNamed(driver, name);
  const { claim, completion } = step.record;
  if (completion) {
    if (claim || completion.how === "landed") requireOwner(step, caller);
    return step;
  }
  heldStep(driver, step.anchor, caller);
  if (!force) requireClosedChecklist(driver, step);
  return step;
}

/** Takes the owner's word that a step is done. What it has committed in its worktree goes onto the task's branch. */
export async function complete(open: OpenTask, name: string, caller: Caller, how: Completing): Promise<Completed> {
  const { workspace, driver } = open;
  const { db, taskId } = driver;
  const check = () => completable(driver, name, caller, how.force);
  const step = check();
  const { anchor, state } = step;
  if (state !== "completed") {
    const { commit, commits } = await workOf(open, caller, step);
    const forced = how.force ? "forced by its owner" : null;
    const reason = how.reason ? workspace.redact(how.reason) : forced;
    const conclude = () => check().state === "completed" || driver.toStep(anchor, { type: "DECLARE", commit, reason });
    await declareWork(workspace.repository, driver, { commits, steps: [step.spec], check, conclude });
    await tickInPlace(workspace.repository, driver, [step.spec]);
  }
  return {
    anchor,
    commit: driver.step(anchor).record.completion?.commit ?? null,
    allStepsCompleted: !hasOpenSteps(db, taskId),
  };
}

/** An owner that is no folder is taken to work in the task's own worktree, if there is one. */
async function workOf(
  open: OpenTask,
  { owner }: Caller,
  step: StoredStep,
): Promise<{ commit: string | null; commits: string[] }> {
  const { workspace, driver } = open;
  const { name, record } = driver.task;
  const own = taskWorktree(workspace.repository, name);
  const checkout = checkoutAt(workspace, owner) ?? own?.path;
  if (!checkout) return { commit: null, commits: await newerTarget(open) };
  const git = new Git(checkout, workspace.repository.git.env);
  const head = await resolve(git, "HEAD");
  if (!head || (await isAncestor(git, head, record.tip))) return { commit: null, commits: [] };
  const fix = "Rewrite your commits so that none holds it, then run the same command.";
  await refuseSecrets(workspace, head, await othersWork(open), fix);
  // Pawl commits nothing in the user's own checkout.
  const isUsers = await isUsersCheckout(open, git);
  return { commit: head, commits: [isUsers ? head : await withoutUnwanted(open, checkout, step, head)] };
}

/** With no worktree at all, the work can only be on the target. A branch that has nothing of its own follows it there. */
async function newerTarget({ workspace: { repository }, driver }: OpenTask): Promise<string[]> {
  const { target, record } = driver.task;
  const tip = await tipOf(repository.git, target);
  return tip && tip !== record.tip && (await isAncestor(repository.git, record.tip, tip)) ? [tip] : [];
}
