import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { Workspace } from "../engine/workspace.ts";
import { usageError } from "../errors.ts";
import { isPlanning } from "../machines/states.ts";
import { taskNameFor } from "../plan/name.ts";
import { readPlan } from "../plan/read.ts";
import { unfinished } from "../store/tasks.ts";
import { taskForGoal } from "../tasks/create.ts";
import { rulesOf } from "../tasks/preflight.ts";
import type { DryRun } from "./dry-run.ts";
import { dryRun } from "./dry-run.ts";
import type { Observer, TaskRun } from "./foreground.ts";
import { requireTaskName, runInForeground, settingsFor } from "./foreground.ts";
import type { RunFlags } from "./shapes.ts";
import { status } from "./status.ts";

/** Refines a goal, plans it, and runs the plan. */
export async function doGoal(
  workspace: Workspace,
  words: string,
  flags: RunFlags & Observer,
): Promise<TaskRun | DryRun> {
  const goal = words.trim();
  if (!goal) throw usageError('The goal is empty. Say what you want, as in `pawl do "add rate limiting to the API"`.');
  const name = requireTaskName(flags.name ?? taskNameFor(goal));
  const images = (flags.image ?? []).map((image) => {
    if (!statSync(resolve(workspace.cwd, image), { throwIfNoEntry: false })?.isFile())
      throw usageError(`There is no image ${image}.`);
    if (!/\.(?:png|jpe?g|gif|webp)$/i.test(image))
      throw usageError(`${image} is not an image that models take. Use PNG, JPEG, GIF or WebP.`);
    return resolve(workspace.cwd, image);
  });

  const settings = await settingsFor(workspace, flags, { task: unfinished(workspace.findTask(name)) });
  if (flags.dryRun) return dryRun(workspace, settings, name, readPlan(""), { ...flags, skip: [] });
  const driver = await taskForGoal(workspace, {
    name,
    goal,
    images,
    target: settings.config.target,
    inputs: settings.inputs,
    rules: rulesOf(settings, flags),
  });
  if (flags.planOnly && !isPlanning(driver.task.state))
    return { kind: "task", taskId: driver.taskId, data: status(workspace, driver.taskId) };
  return runInForeground(workspace, driver, settings, flags);
}
