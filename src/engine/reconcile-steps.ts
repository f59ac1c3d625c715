// What the store says of a step follows from where git has its code.
import { traitsOf } from "../machines/added-steps.ts";
import { isFinished } from "../machines/states.ts";
import type { StepEvent } from "../machines/step-context.ts";
import { eventsOfType, listEvents } from "../store/events.ts";
import { findStep, listSteps, type StoredStep } from "../store/steps.ts";
import { type Build, buildsOf, undoneSteps } from "../store/undone.ts";
import type { Driver } from "./driver.ts";
import { type BranchCommit, type History, type Landed, withCommits } from "./history.ts";

/** The branch at one moment. */
interface Seen {
  driver: Driver;
  history: History;
  tip: string;
  /** Empty for a branch that only Pawl has written to, since the store knows all of that. */
  commits: BranchCommit[];
  /** For each commit that a person's message says they reverted, that revert, unless it was reverted too. */
  reverts: Map<string, string>;
}

export async function reconcileSteps(driver: Driver, history: History): Promise<void> {
  const seen = await look(driver, history);
  if (seen.commits.length > 0) {
    await followReverts(seen);
    await followRewrites(seen);
  }
  // An undone step is skipped exactly while neither the branch nor the target has its code, however they came by it.
  for (const { step, commit } of undoneSteps(driver.db, driver.taskId)) {
    const there = await findBuild(seen, step, isAnywhere);
    if (!there && step.state === "completed") tell(seen, step, { type: "UNDO", commit });
    if (there && step.state !== "completed") await reinstate(seen, step, there);
  }
  await followTarget(seen);
}

async function reinstate(seen: Seen, step: StoredStep, build: Build): Promise<void> {
  const { commit, passed } = build;
  tell(seen, step, { type: "REINSTATE", commit, passed, isOnTarget: await isOnTarget(seen, build) });
}

/** A step that came back because the target had its code is undone again once none of that is left, as after a reset. */
async function followTarget(seen: Seen): Promise<void> {
  const { db, taskId, task } = seen.driver;
  for (const { id, step: anchor, data } of task.record.merged ? [] : eventsOfType(db, taskId, "REINSTATE")) {
    const step = anchor && data.isOnTarget && findStep(db, taskId, anchor);
    if (!step || listEvents(db, taskId, { step: anchor, after: id, types: ["UNDO", "RESET"] }).length > 0) continue;
    const at = await seen.history.targetTip();
    const isGone = at && (await seen.history.isTakenOut(data.commit, at));
    if (isGone && !(await findBuild(seen, step, isAnywhere))) tell(seen, step, { type: "UNDO", commit: data.commit });
  }
}

/** Whether the target has the code of any of a step's builds. */
export async function isStepOnTarget(driver: Driver, history: History, step: StoredStep): Promise<boolean> {
  return (await findBuild(await look(driver, history), step, isOnTarget)) !== undefined;
}

async function look(driver: Driver, history: History): Promise<Seen> {
  const { tip, pullRequest } = driver.task.record;
  const isShared = pullRequest || listEvents(driver.db, driver.taskId, { types: ["STRAYED"], last: 1 }).length > 0;
  const commits = isShared ? await history.commits() : [];
  const reverts = new Map<string, string>();
  for (const { commit, steps, reverted } of commits)
    if (steps.length === 0 && !reverts.has(commit)) for (const each of reverted) reverts.set(each, commit);
  return { driver, history, tip, commits, reverts };
}

/** False if another process has changed the branch or the step meanwhile. */
function tell({ driver, tip }: Seen, { anchor, state }: StoredStep, event: StepEvent): boolean {
  return driver.together(
    () => driver.task.record.tip === tip && driver.step(anchor).state === state && driver.toStep(anchor, event),
  );
}

function landedSteps({ db, taskId }: Driver): Landed[] {
  const undone = new Set(undoneSteps(db, taskId).map(({ step }) => step.anchor));
  const steps = withCommits(listSteps(db, taskId, "completed"));
  return steps.filter(({ anchor, spec }) => !undone.has(anchor) && !traitsOf(spec).merge);
}

/** A step that a person reverted is undone. The message only says where to look: all of its change must be gone. */
async function followReverts(seen: Seen): Promise<void> {
  for (const step of landedSteps(seen.driver)) {
    const commit = [step.commit, successorOf(seen, step)].find((each) => each && seen.reverts.has(each));
    const revert = commit && seen.reverts.get(commit);
    if (!revert || !(await seen.history.isTakenOut(commit, revert))) continue;
    if (await findBuild(seen, step, isAnywhere)) continue;
    // It needs the plan's readers, which `status` would otherwise load for nothing.
    const { untickInPlace } = await import("./plan-ticks.ts");
    if (commit !== step.commit) tell(seen, step, { type: "REWRITTEN", commit });
    if (tell(seen, step, { type: "UNDO", commit })) untickInPlace(seen.driver, new Set([step.anchor]));
  }
}

/** A step whose commit a person amended or rebased has the new one, unless another step may have been folded into that. */
async function followRewrites(seen: Seen): Promise<void> {
  const onBranch = new Set(seen.commits.map(({ commit }) => commit));
  const gone = landedSteps(seen.driver).filter(({ commit }) => !onBranch.has(commit));
  const orphans = gone.filter((step) => !successorOf(seen, step));
  if (orphans.length === gone.length) return;
  // Git may have pruned a commit that is gone.
  const files = await Promise.all(orphans.map(({ commit }) => seen.history.filesOf(commit))).catch(() => null);
  if (!files) return;
  const folded = new Set(files.flat());
  folded.delete(seen.driver.task.plan.path);
  for (const step of gone) {
    const commit = successorOf(seen, step);
    if (commit && !(await seen.history.filesOf(commit)).some((path) => folded.has(path)))
      tell(seen, step, { type: "REWRITTEN", commit });
  }
}

function successorOf({ commits }: Seen, { anchor }: StoredStep): string | undefined {
  return commits.find(({ steps }) => steps.length === 1 && steps[0] === anchor)?.commit;
}

async function findBuild(
  seen: Seen,
  step: StoredStep,
  matches: (seen: Seen, build: Build) => Promise<boolean>,
): Promise<Build | undefined> {
  for (const build of buildsOf(seen.driver.db, seen.driver.taskId, step)) if (await matches(seen, build)) return build;
  return undefined;
}

async function isAnywhere(seen: Seen, build: Build): Promise<boolean> {
  const { history, commits, reverts } = seen;
  const { commit, revert } = build;
  // The branch has what is still to be reverted, even if a person has rewritten its commit.
  if (revert && !isFinished(revert.state)) return true;
  if (!revert && !reverts.has(commit) && (await history.isOnBranch(commit))) return true;
  if (reverts.has(commit) && (await history.hasMostOf(commit))) return true;
  return (commits.length > 0 && (await history.isPicked(commit, "branch"))) || isOnTarget(seen, build);
}

async function isOnTarget({ history, reverts }: Seen, { commit, revert, isLatest }: Build): Promise<boolean> {
  if (await history.isPicked(commit, "target")) return true;
  // An earlier build may be just like the latest, and so seem to have been merged when only that was.
  if (!isLatest) return false;
  const opposite = revert?.record.completion?.commit ?? reverts.get(commit);
  return (await history.isOnTarget(commit)) && !(opposite && (await history.isOnTarget(opposite)));
}
