// What the store says of a step follows from where git has its code.
import { isFinished } from "../machines/states.ts";
import { listEvents } from "../store/events.ts";
import { listSteps, type StoredStep } from "../store/steps.ts";
import { type Build, buildsOf, undoneSteps } from "../store/undone.ts";
import type { Driver } from "./driver.ts";
import type { BranchCommit, History } from "./history.ts";
import { untickInPlace } from "./plan-ticks.ts";

export async function reconcileSteps(driver: Driver, history: History): Promise<void> {
  const { db, taskId } = driver;
  const { tip } = driver.task.record;
  const isCurrent = (step: StoredStep) =>
    driver.task.record.tip === tip && driver.step(step.anchor).state === step.state;
  const commits = await commitsIfShared(driver, history);
  const reverts = revertsIn(commits);
  if (commits.length > 0)
    driver.together(() => driver.task.record.tip === tip && followPeople(driver, commits, reverts));

  // An undone step is skipped exactly while neither the branch nor the target has its code, however they came by it.
  for (const { step, commit } of undoneSteps(db, taskId)) {
    const there = await findBuild(buildsOf(db, taskId, step), (build) => hasCodeOf(history, build, reverts));
    driver.together(() => {
      if (!isCurrent(step) || (there !== undefined) === (step.state === "completed")) return;
      const event = there && ({ type: "REINSTATE", commit: there.commit, passed: there.passed } as const);
      driver.toStep(step.anchor, event ?? { type: "UNDO", commit });
    });
  }
}

/** Whether the target has the code of any of a step's builds. */
export async function isStepOnTarget(driver: Driver, history: History, step: StoredStep): Promise<boolean> {
  const builds = buildsOf(driver.db, driver.taskId, step);
  const reverts = revertsIn(await commitsIfShared(driver, history));
  return (await findBuild(builds, (build) => isOnTarget(history, build, reverts))) !== undefined;
}

/** Nothing for a branch that only Pawl has written to, since the store knows all of that. */
async function commitsIfShared({ db, taskId, task }: Driver, history: History): Promise<BranchCommit[]> {
  const isShared = task.record.pullRequest || listEvents(db, taskId, { types: ["STRAYED"], last: 1 }).length > 0;
  return isShared ? history.commits() : [];
}

/** For each commit that a person reverted, the revert, unless that was reverted too. */
function revertsIn(commits: BranchCommit[]): Map<string, string> {
  const reverts = new Map<string, string>();
  for (const { commit, steps, reverted } of commits)
    if (steps.length === 0 && !reverts.has(commit)) for (const each of reverted) reverts.set(each, commit);
  return reverts;
}

/** A step whose commit a person amended or rebased has the new one. One whose commit they reverted is undone. */
function followPeople(driver: Driver, commits: BranchCommit[], reverts: Map<string, string>): void {
  const { db, taskId } = driver;
  const onBranch = new Set(commits.map(({ commit }) => commit));
  const undone = new Set(undoneSteps(db, taskId).map(({ step }) => step.anchor));
  for (const { anchor, record } of listSteps(db, taskId, "completed")) {
    const landed = record.completion?.commit;
    if (!landed || undone.has(anchor)) continue;
    const isKept = onBranch.has(landed) || reverts.has(landed);
    const commit = isKept ? landed : (commits.find(({ steps }) => steps.join() === anchor)?.commit ?? landed);
    if (commit !== landed) driver.toStep(anchor, { type: "REWRITTEN", commit });
    if (!reverts.has(commit)) continue;
    untickInPlace(driver, new Set([anchor]));
    driver.toStep(anchor, { type: "UNDO", commit });
  }
}

async function findBuild(builds: Build[], matches: (build: Build) => Promise<boolean>): Promise<Build | undefined> {
  for (const build of builds) if (await matches(build)) return build;
  return undefined;
}

async function hasCodeOf(history: History, build: Build, reverts: Map<string, string>): Promise<boolean> {
  const { commit, revert } = build;
  // The branch has what is still to be reverted, even if a person has rewritten its commit.
  if (revert && !isFinished(revert.state)) return true;
  if (!revert && !reverts.has(commit) && (await history.isOnBranch(commit))) return true;
  return isOnTarget(history, build, reverts);
}

async function isOnTarget(history: History, build: Build, reverts: Map<string, string>): Promise<boolean> {
  const { commit, revert, isLatest } = build;
  if (await history.isPicked(commit)) return true;
  // An earlier build may be just like the latest, and so seem to have been merged when only that was.
  if (!isLatest) return false;
  const opposite = revert?.record.completion?.commit ?? reverts.get(commit);
  return (await history.isOnTarget(commit)) && !(opposite && (await history.isOnTarget(opposite)));
}
