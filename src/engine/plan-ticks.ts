import { readFileSync } from "node:fs";
import type { Repository } from "../git/repository.ts";
import { traitsOf } from "../machines/added-steps.ts";
import { decode } from "../plan/encoding.ts";
import { itemsOf } from "../plan/plan.ts";
import { type Tick, tickSteps, untickSteps } from "../plan/read.ts";
import { filesOfPlan } from "../plan-files/folder.ts";
import { listSteps, type StepSpec } from "../store/steps.ts";
import { writeAtomically } from "../system/files.ts";
import type { Driver } from "./driver.ts";
import { isUsersCopy } from "./users-copy.ts";

/** The completed steps that the plan has boxes for. */
export function completedTicks({ db, taskId }: Driver): Tick[] {
  return listSteps(db, taskId, "completed").flatMap(({ spec }) => (traitsOf(spec).isPlanned ? tickOf(spec) : []));
}

/** Writes progress into the user's copy of a plan that the branch does not carry. */
export async function tickInPlace(repository: Repository, driver: Driver, steps: readonly Tick[]): Promise<void> {
  const { plan } = driver.task;
  if (plan.ticks !== "in-place" || steps.length === 0 || !(await isUsersCopy(repository, driver, plan.file))) return;
  // The store's lock keeps two processes from writing over each other's ticks.
  driver.db.write(() => editInPlace(plan.file, (text) => tickSteps(text, steps)));
}

/** What may be ticked for a step: the boxes that it had when it was built. */
export function tickOf(spec: StepSpec): Tick {
  const { reverts } = traitsOf(spec);
  if (reverts) return { ...reverts, clears: true };
  return {
    anchor: spec.anchor,
    title: spec.title,
    tag: spec.tag,
    boxes: spec.boxes,
    built: spec.built ?? itemsOf(spec).map(({ text }) => text),
  };
}

/** Takes the ticks of work that is being undone out of the user's copy, where they would read as somebody's word. */
export function untickInPlace({ db, taskId, task: { plan } }: Driver, anchors: ReadonlySet<string>): void {
  if (plan.ticks !== "in-place" || anchors.size === 0) return;
  const steps = listSteps(db, taskId).flatMap(({ anchor, spec }) => (anchors.has(anchor) ? spec : []));
  editInPlace(plan.file, (text) => untickSteps(text, steps));
}

function editInPlace(plan: string, edit: (text: string) => string): void {
  for (const file of filesOfPlan(plan)) {
    const { text, encode } = decode(readFileSync(file));
    const edited = edit(text);
    if (edited !== text) writeAtomically(file, encode(edited));
  }
}
