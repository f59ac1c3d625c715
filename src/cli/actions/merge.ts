import type { Config } from "../../config/config.ts";
import type { Driver } from "../../engine/driver.ts";
import { PawlError } from "../../errors.ts";
import { phaseOf } from "../../machines/states.ts";
import { hasOpenSteps, listSteps } from "../../store/steps.ts";
import { carryOnCommand } from "../../text/commands.ts";
import { here } from "../here.ts";
import type { Reply } from "../reply.ts";
import { preflightFor, type RunFlags, runAndReport } from "../run-task.ts";

export async function merge(task: string, flags: RunFlags): Promise<Reply> {
  const workspace = here();
  const driver = workspace.driverFor(task);
  const { name, state } = driver.task;
  const phase = phaseOf(state);
  const declared = isWhollyDeclared(driver);
  if (phase !== "complete" && phase !== "finalizing" && !declared) {
    const finish = carryOnCommand(driver.task, flags.pr ? "pr" : "merge");
    const fix = phase === "abandoned" ? "" : ` Finish it with \`${finish}\`.`;
    throw new PawlError("NOT_COMPLETE", `${name} is not complete: it is ${phase}.${fix}`);
  }
  const withoutClosingRoles = (config: Config): Config => ({
    ...config,
    roles: { ...config.roles, "final-reviewer": [], gardener: [] },
  });
  const settings = await preflightFor(workspace, flags, {
    agentless: true,
    ...(declared && { adjust: withoutClosingRoles }),
  });
  return runAndReport(workspace, driver, settings, { ...flags, merge: !flags.pr }, { planFile: null });
}

/** Agents that drive themselves have finished every step. They had reviews of their own, so Pawl only checks the tip. */
function isWhollyDeclared({ db, taskId, task }: Driver): boolean {
  if (!["executing", "finalReviewing", "gardening"].includes(phaseOf(task.state)) || hasOpenSteps(db, taskId))
    return false;
  return listSteps(db, taskId, "completed").every(({ record }) => record.completion?.how === "declared");
}
