import type { Repository } from "../git/repository.ts";
import { decode } from "../plan/encoding.ts";
import { itemsOf } from "../plan/plan.ts";
import type { Tick } from "../plan/read.ts";
import { untickSteps } from "../plan/read.ts";
import { ticked } from "../plan/ticks.ts";
import type { StepSpec } from "../store/steps.ts";
import { listSteps } from "../store/steps.ts";
import { readIfPresent, writeAtomically } from "../system/files.ts";
import type { Driver } from "./driver.ts";
import { isUsersCopy } from "./users-copy.ts";

/** The completed steps that the plan has boxes for. */
export function completedTicks({ db, taskId }: Driver): Tick[] {
  return listSteps(db, taskId, "completed").flatMap(({ spec }) => (spec.added ? [] : tickOf(spec)));
}

/** Writes progress into the user's copy of a plan that the branch does not carry. */
export async function tickInPlace(repository: Repository, driver: Driver, steps: readonly Tick[]): Promise<void> {
  const { plan } = driver.task;
  if (plan.ticks !== "in-place" || steps.length === 0 || !(await isUsersCopy(repository, driver, plan.file))) return;
  // The store's lock keeps two processes from writing over each other's ticks.
  driver.db.write(() => {
    const bytes = readIfPresent(plan.file);
    const next = bytes && ticked(bytes, steps);
    if (next && !next.equals(bytes)) writeAtomically(plan.file, next);
  });
}

/** What may be ticked for a step: the boxes that it had when it was built. */
export function tickOf(spec: StepSpec): Tick {
  return { anchor: spec.anchor, title: spec.title, built: spec.built ?? itemsOf(spec).map(({ text }) => text) };
}

/** Takes the ticks of work that is being undone out of the user's copy, where they would read as somebody's word. */
export function untickInPlace({ task: { plan } }: Driver, anchors: ReadonlySet<string>): void {
  const bytes = plan.ticks === "in-place" && anchors.size > 0 && readIfPresent(plan.file);
  if (!bytes) return;
  const { text, encode } = decode(bytes);
  writeAtomically(plan.file, encode(untickSteps(text, anchors)));
}
