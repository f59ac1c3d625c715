import { traitsOf } from "../machines/added-steps.ts";
import { isFinished } from "../machines/states.ts";
import type { Database } from "./database.ts";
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
  const reverts = listAddedSteps(db, taskId, "revert").filter(({ state }) => state !== "skipped");
  const reverted = reverts.flatMap(({ spec }) => findStep(db, taskId, traitsOf(spec).reverts?.anchor ?? "") ?? []);
  const steps = new Map([...listSteps(db, taskId, "skipped"), ...reverted].map((step) => [step.anchor, step]));
  return [...steps.values()].flatMap((step): Undone[] => {
    const { undone, completion } = step.record;
    const isOff = step.state === "skipped" && undone !== undefined;
    const commit = (isOff ? undone : completion)?.commit ?? null;
    const revert = reverts.findLast((each) => takesOut(each, step, commit));
    return isOff || (commit && revert) ? [{ step, commit, revert }] : [];
  });
}

/** A revert that does not name its commit is of the step as it was when that revert was added. */
function takesOut({ spec, state }: StoredStep, step: StoredStep, commit: string | null): boolean {
  const reverts = traitsOf(spec).reverts;
  if (reverts?.anchor !== step.anchor) return false;
  return reverts.commit ? reverts.commit === commit : step.state === "skipped" || !isFinished(state);
}
