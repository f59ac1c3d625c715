import { traitsOf } from "../machines/added-steps.ts";
import { isFinished } from "../machines/states.ts";
import type { Database } from "./database.ts";
import { eventsOfType, listEvents } from "./events.ts";
import { findStep, listAddedSteps, listSteps, type StoredStep } from "./steps.ts";

/** A step that a person has undone. It stays completed for as long as its code is on the branch or on the target. */
export interface Undone {
  step: StoredStep;
  /** What it had landed as, if it had. */
  commit: string | null;
  /** The step that takes that commit out, where the history had to stay. */
  revert?: StoredStep;
}

export function undoneSteps(db: Database, taskId: number): Undone[] {
  const reverts = revertSteps(db, taskId);
  const reverted = reverts.flatMap(({ spec }) => findStep(db, taskId, traitsOf(spec).reverts?.anchor ?? "") ?? []);
  const steps = new Map([...listSteps(db, taskId, "skipped"), ...reverted].map((step) => [step.anchor, step]));
  return [...steps.values()].flatMap((step): Undone[] => {
    const commit = commitOf(step);
    const revert = reverts.findLast((each) => takesOut(each, step, commit));
    return isOff(step) || (commit && revert) ? [{ step, commit, revert }] : [];
  });
}

/** The files of a step's work or, if it is undone, of what it had landed. */
export function filesOfStep({ record }: StoredStep): string[] {
  return (record.undone?.was ?? record).work?.files ?? [];
}

/** The undone steps whose code is there all the same, unless a later revision of its files was approved for that. */
export function keptAgainstUndo(db: Database, taskId: number): string[] {
  const steps = listSteps(db, taskId, "completed");
  return undoneSteps(db, taskId).flatMap(({ step, revert }) => {
    const files = step.record.work?.files ?? [];
    const isWanted = steps
      .slice(steps.findIndex(({ anchor }) => anchor === revert?.anchor) + 1)
      .filter(({ spec, record }) => traitsOf(spec).kind === "revise" && record.overridden.length > 0)
      .some(({ record }) => record.work?.files.some((file) => files.includes(file)));
    return step.state === "completed" && !isWanted ? step.anchor : [];
  });
}

/** One of the commits that a step has landed as. It gets another when it is built again, replayed or amended. */
export interface Build {
  commit: string;
  isLatest: boolean;
  /** The checks that passed when it landed. */
  passed: string[];
  revert?: StoredStep;
}

/** The latest first. What an edit to the plan replaced was another step's work. */
export function buildsOf(db: Database, taskId: number, step: StoredStep): Build[] {
  const { anchor } = step;
  const since = eventsOfType(db, taskId, "RESET", anchor).findLast(({ data }) => data.isReplaced)?.id ?? 0;
  const earlier = listEvents(db, taskId, {
    step: anchor,
    after: since,
    types: ["LANDED", "REWRITTEN", "UNDO"],
  }).flatMap(({ data: { commit } }) => (typeof commit === "string" ? commit : []));
  const [latest, reverts, landings] = [
    commitOf(step),
    revertSteps(db, taskId),
    eventsOfType(db, taskId, "LANDED", anchor),
  ];
  return [...new Set([latest ?? [], earlier.reverse()].flat())].map((commit) => ({
    commit,
    isLatest: commit === latest,
    passed: landings.findLast(({ data }) => data.commit === commit)?.data.passed ?? [],
    revert: reverts.findLast((each) => takesOut(each, step, commit)),
  }));
}

function revertSteps(db: Database, taskId: number): StoredStep[] {
  return listAddedSteps(db, taskId, "revert").filter(({ state }) => state !== "skipped");
}

function isOff({ state, record }: StoredStep): boolean {
  return state === "skipped" && record.undone !== undefined;
}

function commitOf(step: StoredStep): string | null {
  return (isOff(step) ? step.record.undone : step.record.completion)?.commit ?? null;
}

/** A revert that does not name its commit is of the step as it was when that revert was added. */
function takesOut({ spec, state }: StoredStep, step: StoredStep, commit: string | null): boolean {
  const reverts = traitsOf(spec).reverts;
  if (reverts?.anchor !== step.anchor) return false;
  return reverts.commit ? reverts.commit === commit : step.state === "skipped" || !isFinished(state);
}
