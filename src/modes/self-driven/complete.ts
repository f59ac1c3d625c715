import type { Driver } from "../../engine/driver.ts";
import { tipOf } from "../../git/branches.ts";
import { Git } from "../../git/git.ts";
import { commitMessage, defaultSubject } from "../../git/message.ts";
import { commitTree, isAncestor, resolve, withScratchIndex } from "../../git/objects.ts";
import { readHabits } from "../../git/repository.ts";
import { type TaskWorktree, taskWorktree } from "../../git/task-worktrees.ts";
import { literal } from "../../git/worktree.ts";
import { hasOpenSteps, type StoredStep } from "../../store/steps.ts";
import { checkoutAt, declareWork } from "../../tasks/declare-work.ts";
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
  const { anchor, state } = check();
  if (state !== "completed") {
    const { commit, commits } = await workOf(open, caller);
    const reason = how.reason ? workspace.redact(how.reason) : how.force ? "forced by its owner" : null;
    const conclude = () => check().state === "completed" || driver.toStep(anchor, { type: "DECLARE", commit, reason });
    await declareWork(workspace.repository, driver, { commits, check, conclude });
    await writeBack(driver, [anchor]);
  }
  return {
    anchor,
    commit: driver.step(anchor).record.completion?.commit ?? null,
    allStepsCompleted: !hasOpenSteps(db, taskId),
  };
}

/** Ticks steps in the user's copy of a plan that the branch does not carry. */
export async function writeBack(driver: Driver, anchors: string[]): Promise<void> {
  if (driver.task.plan.ticks !== "in-place" || anchors.length === 0) return;
  const { tickInPlace } = await import("../../engine/plan-ticks.ts");
  const specs = anchors.map((anchor) => driver.step(anchor).spec);
  // The store's write lock keeps two processes from writing over each other's ticks.
  driver.db.write(() => tickInPlace(driver, specs));
}

/** An owner that is no folder is taken to work in the task's own worktree, if there is one. */
async function workOf(open: OpenTask, { owner }: Caller): Promise<{ commit: string | null; commits: string[] }> {
  const { workspace, driver } = open;
  const { name, record } = driver.task;
  const own = taskWorktree(workspace.repository, name);
  const checkout = checkoutAt(workspace, owner) ?? own?.path;
  if (!checkout) return { commit: null, commits: await newerTarget(open) };
  const git = new Git(checkout, workspace.repository.git.env);
  const head = await resolve(git, "HEAD");
  if (!head || (await isAncestor(git, head, record.tip))) return { commit: null, commits: [] };
  return { commit: head, commits: [own?.path === checkout ? await withoutCopies(open, git, own, head) : head] };
}

/** With no worktree at all, the work can only be on the target. A branch that has nothing of its own follows it there. */
async function newerTarget({ workspace: { repository }, driver }: OpenTask): Promise<string[]> {
  const { target, record } = driver.task;
  const tip = await tipOf(repository.git, target);
  return tip && tip !== record.tip && (await isAncestor(repository.git, record.tip, tip)) ? [tip] : [];
}

/** A plain `git add --all` takes in the copy of an uncommitted plan, whose original would then block the merge. */
async function withoutCopies({ workspace, driver }: OpenTask, git: Git, own: TaskWorktree, head: string) {
  if (own.uncommittable.length === 0) return head;
  const only = ["--name-only", "--no-renames", "--diff-filter=A", "-z"];
  const added = await git.list([
    "diff",
    ...only,
    driver.task.record.tip,
    head,
    "--",
    ...own.uncommittable.map(literal),
  ]);
  if (added.length === 0) return head;
  const remove = ["update-index", "--force-remove", "-z", "--stdin"];
  const input = `${added.join("\0")}\0`;
  const tree = await withScratchIndex(async (env) => {
    await git.text(["read-tree", head], { env });
    await git.text(remove, { env, input });
    return git.text(["write-tree"], { env });
  });
  const { sign, conventional } = await readHabits(workspace.repository);
  const message = commitMessage(
    defaultSubject("Leave out the worktree's copied files", "chore", conventional),
    own.task,
    null,
  );
  const commit = await commitTree(git, { tree, parents: [head], message, sign });
  await git.text(["update-ref", "-m", "pawl", "HEAD", commit, head]);
  await git.text(remove, { input });
  return commit;
}
