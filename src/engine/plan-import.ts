import { traitsOf } from "../machines/added-steps.ts";
import { isFinished, isPlanning, phaseOf } from "../machines/states.ts";
import { planFor } from "../machines/task-context.ts";
import { chainLengths } from "../plan/graph.ts";
import type { Step } from "../plan/plan.ts";
import { itemsOf } from "../plan/plan.ts";
import { fingerprint } from "../plan/read.ts";
import { accountFor } from "../plan/written-out.ts";
import type { LoadedPlan } from "../plan-files/read.ts";
import { hasOpenSteps, linkSteps, listSteps, putStep, removeStep, type StoredStep } from "../store/steps.ts";
import { type PlanFile, savePlanText, setOnTask } from "../store/tasks.ts";
import { some } from "../text/phrases.ts";
import type { Driver } from "./driver.ts";
import { withdrawMerge } from "./intent.ts";
import { tickOf } from "./plan-ticks.ts";

const GROWN = "done already, so new items are neither built nor ticked";

/**
 * Makes a task's steps those of a plan. A completed step is kept if its anchor and title still match, and a step
 * under way if its text is the same. The rest come from the new text. Gives what changed, one phrase each.
 */
export function importPlan(driver: Driver, loaded: LoadedPlan, place: Omit<PlanFile, "fingerprint">): string[] {
  const { db, taskId } = driver;
  const { text } = loaded;
  const {
    record,
    plan: { draft },
  } = driver.task;
  const source = record.planning?.source;
  const plan = planFor(record, source === undefined ? loaded.plan : accountFor(source, loaded.plan).plan);
  return driver.together(() => {
    const stored = new Map(
      listSteps(db, taskId).flatMap((step) => (traitsOf(step.spec).isPlanned ? [[step.anchor, step] as const] : [])),
    );
    const isFirst = stored.size === 0;
    const chains = chainLengths(plan.steps);
    const changes = {
      new: [] as string[],
      changed: [] as string[],
      removed: [] as string[],
      ticked: [] as string[],
      [GROWN]: [] as string[],
    };
    for (const [position, step] of plan.steps.entries()) {
      const before = stored.get(step.anchor);
      const isKept = before !== undefined && keeps(before, step);
      stored.delete(step.anchor);
      const built = isKept && before.state === "completed" ? tickOf(before.spec).built : undefined;
      const hasGrown = built !== undefined && itemsOf(step).length > built.length;
      if (hasGrown) changes[GROWN].push(step.anchor);
      putStep(db, taskId, hasGrown ? { ...step, built } : step, position, chains.get(step.anchor) ?? 1);
      if (!isKept) changes[before ? "changed" : "new"].push(step.anchor);
      if (before && !isKept) driver.toStep(step.anchor, { type: "RESET" });
      if (isKept && isFinished(before.state)) continue;
      if (step.done && isKept) {
        changes.ticked.push(step.anchor);
        driver.toStep(step.anchor, { type: "RESET" });
      }
      if (step.done) driver.toStep(step.anchor, { type: "DECLARE", commit: null, reason: "ticked in the plan" });
      else if (step.optional) driver.toStep(step.anchor, { type: "SKIP" });
    }
    for (const anchor of stored.keys()) {
      changes.removed.push(anchor);
      driver.toStep(anchor, { type: "RESET" });
      removeStep(db, taskId, anchor);
    }
    linkSteps(db, taskId);
    savePlanText(db, taskId, plan.title ?? driver.task.name, text);
    setOnTask(db, taskId, "plan", {
      ...place,
      draft,
      fingerprint: fingerprint(source ?? text),
      tag: plan.steps[0]?.tag,
      criteria: plan.criteria,
    });
    if (isFirst) return [];

    const said = Object.entries(changes).flatMap(([what, anchors]) =>
      anchors.length > 0 ? `${what}: ${some(anchors, 10)}` : [],
    );
    if (said.length > 0)
      driver.log({ type: "note", message: `the plan was edited (${said.join("; ")})`, data: changes });
    reopenIfNeeded(driver);
    return said;
  });
}

/** Takes a task that was past its steps back to them, if some are open again. */
function reopenIfNeeded(driver: Driver): void {
  const { state } = driver.task;
  const isPast = !isPlanning(state) && phaseOf(state) !== "executing" && state !== "created";
  if (!isPast || !hasOpenSteps(driver.db, driver.taskId)) return;
  withdrawMerge(driver);
  driver.toTask({ type: "REOPEN" });
}

function keeps({ state, spec }: StoredStep, step: Step): boolean {
  if (spec.title !== step.title) return false;
  return (
    state === "completed" || (fingerprint(spec.body) === fingerprint(step.body) && spec.optional === step.optional)
  );
}
