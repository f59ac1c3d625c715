import { PawlError, usageError } from "../errors.ts";
import { progressOf } from "../store/progress.ts";
import { findStep, linkSteps } from "../store/steps.ts";
import { undoneSteps } from "../store/undone.ts";
import { didYouMean } from "../text/nearest.ts";
import { shellWord } from "../text/phrases.ts";
import type { Driver } from "./driver.ts";

/** The anchor of the step that a person named, as `step-2`, `#step-2` or `2`. */
export function findAnchor(anchors: readonly string[], name: string, owner: string): string {
  const anchor = [name.replace(/^#/, ""), `step-${name.replaceAll(".", "-")}`].find((guess) => anchors.includes(guess));
  if (anchor) return anchor;
  throw usageError(`${owner} has no step "${name}".${didYouMean(name, anchors)}`, "STEP_NOT_FOUND");
}

export function requireStep({ db, taskId }: Driver, name: string): string {
  if (findStep(db, taskId, name)) return name;
  const { task, steps } = progressOf(db, taskId);
  return findAnchor(
    steps.map(({ anchor }) => anchor),
    name,
    task.name,
  );
}

/** Only an undo takes code off the branch. A landed step that was left out in any other way would still merge. */
export function requireNotLanded(driver: Driver, anchor: string, means: string): void {
  const { db, taskId, task } = driver;
  const { completion } = driver.step(anchor).record;
  if (completion?.how !== "landed" || !completion.commit) return;
  if (undoneSteps(db, taskId).some(({ step }) => step.anchor === anchor)) return;
  const fix = `Keep the step, or take its code out: pawl undo ${shellWord(task.name)} --step ${anchor}`;
  throw new PawlError("STEP_LANDED", `${anchor} has landed, so ${means} cannot leave it out. ${fix}`);
}

export function skipSteps(driver: Driver, steps: readonly string[]): void {
  if (steps.length === 0) return;
  driver.together(() => {
    for (const step of steps) {
      const anchor = requireStep(driver, step);
      requireNotLanded(driver, anchor, "--skip");
      driver.toStep(anchor, { type: "SKIP" });
    }
    linkSteps(driver.db, driver.taskId);
  });
}
