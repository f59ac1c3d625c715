import type { Config } from "../config/config.ts";
import type { Repository } from "../git/repository.ts";
import { traitsOf } from "../machines/added-steps.ts";
import { type Command, commandsOf, labelOf } from "../plan/plan.ts";
import type { StepSpec } from "../store/steps.ts";
import type { Driver } from "./driver.ts";
import { checksOfTarget } from "./target-checks.ts";

/**
 * What a step must pass, beside the checks. An added step's checks came from the settings, the task's or the target's,
 * and lapse if they leave them.
 */
export async function ownCommands(
  { repository, driver, config }: { repository: Repository; driver: Driver; config: Config },
  spec: StepSpec,
): Promise<Command[]> {
  if (traitsOf(spec).isPlanned) return commandsOf(spec);
  const { checks } = await checksOfTarget(repository, driver.task.target, config);
  return commandsOf(spec).filter((command) => isFromPlan(spec, command) || checks.includes(command.run));
}

/** Only a command that the plan gave can be disputed. */
export function isFromPlan(spec: StepSpec, command: Command): boolean {
  const { isPlanned, criteria } = traitsOf(spec);
  return isPlanned || criteria.includes(labelOf(command));
}
