import { isDeepStrictEqual } from "node:util";
import { PawlError } from "../errors.ts";
import { type Amendment, amended } from "../machines/intent.ts";
import { hasOpenSteps } from "../store/steps.ts";
import type { Driver } from "./driver.ts";

/** Stores what a command's flags say of how a task is to be run. Work that is finished is then delivered as they ask. */
export function amend(driver: Driver, amendment: Amendment): void {
  driver.together(() => {
    const { intent: before, tip } = driver.task.record;
    const { seenTip } = amendment;
    if (seenTip && (seenTip !== tip || hasOpenSteps(driver.db, driver.taskId)))
      throw changedSinceSeen(driver.task.name);
    const intent = amended(before, amendment);
    if (!isDeepStrictEqual(intent, before)) driver.toTask({ type: "AMEND", intent });
    if (amendment.delivery || amendment.reset || amendment.off?.length) driver.toTask({ type: "DELIVER" });
  });
}

export function changedSinceSeen(task: string): PawlError {
  const message = `Nothing was merged: ${task} has changed since you looked at it. Look again, and then merge.`;
  return new PawlError("NOT_COMPLETE", message);
}

/** Call this before a person changes a task's work. A merge that was to be of the work as it stood is then off. */
export function withdrawMerge(driver: Driver): void {
  const { state, record } = driver.task;
  const { delivery, asSeen } = record.intent;
  if (delivery === "merge" && (asSeen || state === "finalizing.waiting"))
    driver.toTask({ type: "AMEND", intent: amended(record.intent, { delivery: "keep" }) });
}
