import { decode } from "../plan/encoding.ts";
import { untickSteps } from "../plan/read.ts";
import type { Tick } from "../plan/ticks.ts";
import { ticked } from "../plan/ticks.ts";
import { listSteps } from "../store/steps.ts";
import { readIfPresent, writeAtomically } from "../system/files.ts";
import type { Driver } from "./driver.ts";

/** The completed steps that the plan has boxes for. */
export function completedTicks({ db, taskId }: Driver): Tick[] {
  return listSteps(db, taskId, "completed").flatMap(({ anchor, spec }) =>
    spec.added ? [] : { anchor, title: spec.title },
  );
}

/** Writes progress into the user's copy of a plan that the branch does not carry. */
export function tickInPlace(driver: Driver, steps: readonly Tick[]): void {
  const { plan } = driver.task;
  const bytes = plan.ticks === "in-place" && steps.length > 0 && readIfPresent(plan.file);
  if (!bytes) return;
  const next = ticked(bytes, steps);
  if (!next.equals(bytes)) writeAtomically(plan.file, next);
}

/** Takes the ticks of work that is being undone out of the user's copy, where they would read as somebody's word. */
export function untickInPlace({ task: { plan } }: Driver, anchors: ReadonlySet<string>): void {
  const bytes = plan.ticks === "in-place" && anchors.size > 0 && readIfPresent(plan.file);
  if (!bytes) return;
  const { text, encode } = decode(bytes);
  writeAtomically(plan.file, encode(untickSteps(text, anchors)));
}
