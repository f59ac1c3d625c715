import { isDeepStrictEqual } from "node:util";
import { type Amendment, amended } from "../machines/intent.ts";
import type { Driver } from "./driver.ts";

/** Stores what a command's flags say of how a task is to be run. Work that is finished is then delivered as they ask. */
export function amend(driver: Driver, amendment: Amendment): void {
  driver.together(() => {
    const before = driver.task.record.intent;
    const intent = amended(before, amendment);
    if (!isDeepStrictEqual(intent, before)) driver.toTask({ type: "AMEND", intent });
    if (amendment.delivery || amendment.reset || amendment.off?.length) driver.toTask({ type: "DELIVER" });
  });
}

/** Call this before a person changes a task's work. A merge that was to be of the work as it stood is then off. */
export function withdrawMerge(driver: Driver): void {
  const { state, record } = driver.task;
  const { delivery, asSeen } = record.intent;
  if (delivery === "merge" && (asSeen || state === "finalizing.waiting"))
    driver.toTask({ type: "AMEND", intent: amended(record.intent, { delivery: "keep" }) });
}
