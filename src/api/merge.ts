import type { Config } from "../config/config.ts";
import type { Driver } from "../engine/driver.ts";
import type { Workspace } from "../engine/workspace.ts";
import { PawlError } from "../errors.ts";
import { isOneOf, phaseOf } from "../machines/states.ts";
import { hasOpenSteps, listSteps } from "../store/steps.ts";
import { carryOnCommand } from "../text/commands.ts";
import type { Observer, TaskRun } from "./foreground.ts";
import { runInForeground, settingsFor } from "./foreground.ts";
import type { RunFlags } from "./shapes.ts";

/** Merges a complete task, or opens its pull request, once the result has passed the checks. */
export async function merge(workspace: Workspace, task: string, flags: RunFlags & Observer): Promise<TaskRun> {
  const driver = workspace.driverFor(task);
  const { name, state } = driver.task;
  const phase = phaseOf(state);
  const declared = isWhollyDeclared(driver);
  if (!isOneOf(phase, "complete", "finalizing", "following") && !declared) {
    const finish = carryOnCommand(driver.task, flags.pr ? "pr" : "merge");
    const fix = phase === "abandoned" ? "" : ` Finish it with \`${finish}\`.`;
    throw new PawlError("NOT_COMPLETE", `${name} is not complete: it is ${phase}.${fix}`);
  }
  const withoutClosingRoles = (config: Config): Config => ({
    ...config,
    roles: { ...config.roles, "final-reviewer": [], gardener: [] },
  });
  const settings = await settingsFor(workspace, flags, {
    task: driver.task,
    agentless: true,
    ...(declared && { adjust: withoutClosingRoles }),
  });
  return runInForeground(workspace, driver, settings, { ...flags, merge: !flags.pr }, { planFile: null });
}

/** Agents that drive themselves have finished every step. They had reviews of their own, so Pawl only checks the tip. */
function isWhollyDeclared({ db, taskId, task }: Driver): boolean {
  if (!isOneOf(phaseOf(task.state), "executing", "finalReviewing", "gardening") || hasOpenSteps(db, taskId))
    return false;
  return listSteps(db, taskId, "completed").every(({ record }) => record.completion?.how === "declared");
}
