import { traitsOf } from "../machines/added-steps.ts";
import { isFinished, isPlanning, phaseOf } from "../machines/states.ts";
import { planFor } from "../machines/task-context.ts";
import { chainLengths } from "../plan/graph.ts";
import { itemsOf, type Step } from "../plan/plan.ts";
import { fingerprint } from "../plan/read.ts";
import { accountFor } from "../plan/written-out.ts";
import type { LoadedPlan } from "../plan-files/read.ts";
import { hasOpenSteps, linkSteps, listSteps, putStep, removeStep, type StoredStep } from "../store/steps.ts";
import { type PlanFile, savePlanText, setOnTask } from "../store/tasks.ts";
import { some } from "../text/phrases.ts";
import type { Driver } from "./driver.ts";
import { withdrawMerge } from "./intent.ts";
import { tickOf } from "./plan-ticks.ts";
import { requireNotLanded } from "./steps.ts";

const GROWN = "done already, so new items are neither built nor ticked";

type Changes = Record<"new" | "changed" | "removed" | "ticked" | typeof GROWN, string[]>;

type Put = (spec: StoredStep["spec"]) => void;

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
    const stored = listSteps(db, taskId).filter(({ spec }) => traitsOf(spec).isPlanned);
    for (const { anchor } of leftOut(stored, plan.steps)) requireNotLanded(driver, anchor, "an edit to the plan");
    const changes = importSteps(driver, stored, plan.steps);
    linkSteps(db, taskId);
    savePlanText(db, taskId, plan.title ?? driver.task.name, text);
    setOnTask(db, taskId, "plan", {
      ...place,
      draft,
      fingerprint: fingerprint(source ?? text),
      tag: plan.steps[0]?.tag,
      criteria: plan.criteria,
    });
    if (stored.length === 0) return [];

    const said = Object.entries(changes).flatMap(([what, anchors]) =>
      anchors.length > 0 ? `${what}: ${some(anchors, 10)}` : [],
    );
    if (said.length > 0)
      driver.log({ type: "note", message: `the plan was edited (${said.join("; ")})`, data: changes });
    reopenIfNeeded(driver);
    return said;
  });
}

/** The steps that the plan now keeps neither as they are, nor under another title or anchor. */
function leftOut(had: StoredStep[], steps: Step[]): StoredStep[] {
  const now = new Map(steps.map((step) => [step.anchor, step]));
  const titles = new Set(steps.filter(({ optional }) => !optional).map(({ title }) => title));
  const oldTitles = new Set(had.map(({ spec }) => spec.title));
  return had.filter((before) => {
    const step = now.get(before.anchor);
    if (titles.has(before.spec.title) || (step && keeps(before, step))) return false;
    return !step || step.optional || oldTitles.has(step.title);
  });
}

function importSteps(driver: Driver, had: StoredStep[], steps: Step[]): Changes {
  const { db, taskId } = driver;
  const stored = new Map(had.map((step) => [step.anchor, step]));
  const chains = chainLengths(steps);
  const changes: Changes = { new: [], changed: [], removed: [], ticked: [], [GROWN]: [] };
  for (const [position, step] of steps.entries()) {
    const put = (spec: StoredStep["spec"]) => putStep(db, taskId, spec, position, chains.get(step.anchor) ?? 1);
    const before = stored.get(step.anchor);
    stored.delete(step.anchor);
    const change =
      before && keeps(before, step) ? keepStep(driver, before, step, put) : replaceStep(driver, before, step, put);
    if (change) changes[change].push(step.anchor);
  }
  for (const anchor of stored.keys()) {
    changes.removed.push(anchor);
    driver.toStep(anchor, { type: "RESET", isReplaced: true });
    removeStep(db, taskId, anchor);
  }
  return changes;
}

function replaceStep(driver: Driver, before: StoredStep | undefined, step: Step, put: Put): keyof Changes {
  put(step);
  if (before) driver.toStep(step.anchor, { type: "RESET", isReplaced: true });
  followMarks(driver, step);
  return before ? "changed" : "new";
}

function keepStep(driver: Driver, before: StoredStep, step: Step, put: Put): keyof Changes | null {
  const built = before.state === "completed" ? tickOf(before.spec).built : undefined;
  const hasGrown = built !== undefined && itemsOf(step).length > built.length;
  put(hasGrown ? { ...step, built } : step);
  if (isFinished(before.state)) return hasGrown ? GROWN : null;
  if (step.done) driver.toStep(step.anchor, { type: "RESET" });
  followMarks(driver, step);
  return step.done ? "ticked" : null;
}

/** A step that the plan ticks, or calls optional, is not built. */
function followMarks(driver: Driver, { anchor, done, optional }: Step): void {
  if (done) driver.toStep(anchor, { type: "DECLARE", commit: null, reason: "ticked in the plan" });
  else if (optional) driver.toStep(anchor, { type: "SKIP" });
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
