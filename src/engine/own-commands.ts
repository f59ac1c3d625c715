import type { Config } from "../config/config.ts";
import type { Repository } from "../git/repository.ts";
import { traitsOf } from "../machines/added-steps.ts";
import { type Command, commandsOf, labelOf, reviewersCommand } from "../plan/plan.ts";
import type { StepSpec, StoredStep } from "../store/steps.ts";
import type { Driver } from "./driver.ts";
import { checksOfTarget } from "./target-checks.ts";

/**
 * What a step must pass, beside the checks. An added step's checks came from the settings, the task's or the target's,
 * and lapse if they leave them.
 */
export async function ownCommands(
  { repository, driver, config }: { repository: Repository; driver: Driver; config: Config },
  step: Pick<StoredStep, "spec" | "record">,
): Promise<Command[]> {
  const { spec } = step;
  const checks = traitsOf(spec).isPlanned ? [] : (await checksOfTarget(repository, driver.task.target, config)).checks;
  const given = commandsOf(spec).filter((command) => isFromPlan(spec, command) || checks.includes(command.run));
  return [...given, ...reproductionsOf(step).filter(({ run }) => !given.map(labelOf).includes(run))];
}

/** The commands with which reviewers showed a fault that this step must fix. */
export function reproductionsOf({ spec, record }: Pick<StoredStep, "spec" | "record">): Command[] {
  return [...new Set([...(spec.added?.reproductions ?? []), ...(record.reproductions ?? [])])].map(reviewersCommand);
}

export function isFromPlan(spec: StepSpec, command: Command): boolean {
  const { isPlanned, criteria } = traitsOf(spec);
  return isPlanned || criteria.includes(labelOf(command));
}

/** Only a command that the plan or a reviewer gave can be disputed. */
export function isDisputable(step: StoredStep, command: Command): boolean {
  return isFromPlan(step.spec, command) || reproductionsOf(step).some(({ run }) => run === labelOf(command));
}
