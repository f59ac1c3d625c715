import { usageError } from "../errors.ts";
import { progressOf } from "../store/progress.ts";
import { findStep, linkSteps } from "../store/steps.ts";
import { didYouMean } from "../text/nearest.ts";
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

export function skipSteps(driver: Driver, steps: readonly string[]): void {
  if (steps.length === 0) return;
  driver.together(() => {
    for (const step of steps) driver.toStep(requireStep(driver, step), { type: "SKIP" });
    linkSteps(driver.db, driver.taskId);
  });
}
