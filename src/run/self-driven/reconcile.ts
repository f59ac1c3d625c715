import type { Driver } from "../../engine/driver.ts";
import { tickInPlace } from "../../engine/plan-ticks.ts";
import { PawlError } from "../../errors.ts";
import { tipOf } from "../../git/branches.ts";
import { type HeldStep, hasNamesake } from "../../store/claims.ts";
import { listEvents } from "../../store/events.ts";
import { findStep, listSteps, type StoredStep } from "../../store/steps.ts";
import { declareWork, headsOf } from "../declare-work.ts";
import type { OpenTask } from "./open.ts";
import { commitsOfSteps } from "./trailers.ts";

const REASON = "its commit was found by its trailers";

export interface Reconciled {
  anchors: string[];
  /** Completed steps whose stored commit is not the one that the history names. */
  mismatches: { anchor: string; stored: string; found: string }[];
}

/**
 * Completes the steps whose commits are on the task's branch, on its target, or checked out by the caller or a step's
 * owner, and declares the branch's tip as it now stands. No other ref counts: its work may have been given up.
 */
export async function reconcile(open: OpenTask, { force = false, worktree = "" }): Promise<Reconciled> {
  const { workspace, driver } = open;
  const { git } = workspace.repository;
  const { task, db, taskId } = driver;
  const owners = listSteps(db, taskId).flatMap(({ record }) => record.claim?.owner ?? []);
  const [own, target] = await Promise.all([tipOf(git, task.branch), tipOf(git, task.target)]);
  const heads = [own, target, ...(await headsOf(workspace, worktree ? [worktree, ...owners] : owners))];
  const history = [...new Set(heads)].flatMap((head) => head ?? []);
  const older = hasNamesake(db, task.name) ? [`^${task.base}`] : [];
  const found = new Map<string, string[]>();
  for (const { anchor, commit } of history.length > 0 ? await commitsOfSteps(git, task, [...history, ...older]) : [])
    found.set(anchor, [...(found.get(anchor) ?? []), commit]);

  const { completions, mismatches } = compareWithStore(driver, found, force);
  const commits = [...(own ? [own] : []), ...completions.map(({ commit }) => commit)];
  const conclude = () => completions.filter(({ anchor, commit }) => declare(driver, driver.step(anchor), commit));
  const declared = await declareWork(workspace.repository, driver, { commits, conclude });
  const anchors = declared.map(({ anchor }) => anchor).reverse();
  await tickInPlace(
    workspace.repository,
    driver,
    anchors.map((anchor) => driver.step(anchor).spec),
  );
  return { anchors, mismatches };
}

function compareWithStore({ db, taskId }: Driver, found: Map<string, string[]>, force: boolean) {
  // A commit that completed a step before the step was rewritten or undone does not complete it again.
  const spent = new Set(
    listEvents(db, taskId, { types: ["DECLARE", "LANDED"] }).map(({ step, data }) => `${step} ${data.commit}`),
  );
  const completions: { anchor: string; commit: string }[] = [];
  const mismatches: Reconciled["mismatches"] = [];
  for (const [anchor, commits] of found) {
    const step = findStep(db, taskId, anchor);
    const completion = step?.record.completion;
    const [commit] = completion ? commits : commits.filter((other) => !spent.has(`${anchor} ${other}`));
    const stored = completion?.commit;
    if (!step || !commit || (stored && commits.includes(stored))) continue;
    if (stored && (!force || completion.how === "landed")) mismatches.push({ anchor, stored, found: commit });
    else if (completion || step.state === "pending" || step.record.claim) completions.push({ anchor, commit });
  }
  return { completions, mismatches };
}

function declare(driver: Driver, { anchor, record: { completion } }: StoredStep, commit: string): boolean {
  return driver.toStep(anchor, { type: "DECLARE", commit, reason: completion ? completion.reason : REASON });
}

/** Completes each of these steps whose owner made its commit and got no further. */
export async function recoverCommits({ workspace, driver }: OpenTask, held: HeldStep[]): Promise<void> {
  const { repository } = workspace;
  for (const { anchor, owner } of held) {
    const { task } = driver;
    const token = driver.step(anchor).record.claim?.token;
    const [head] = await headsOf(workspace, [owner]);
    const made = head ? await commitsOfSteps(repository.git, task, [head, `^${task.record.tip}`]) : [];
    const commit = made.find((candidate) => candidate.anchor === anchor)?.commit;
    if (!commit) continue;
    const conclude = () => {
      const step = driver.step(anchor);
      return step.state !== "completed" && step.record.claim?.token === token && declare(driver, step, commit);
    };
    try {
      if (await declareWork(repository, driver, { commits: [commit], conclude }))
        await tickInPlace(repository, driver, [driver.step(anchor).spec]);
    } catch (error) {
      if (!(error instanceof PawlError)) throw error;
      driver.log({ type: "warning", step: anchor, message: error.message });
    }
  }
}
