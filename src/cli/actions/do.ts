import { statSync } from "node:fs";
import { resolve } from "node:path";
import { EXIT, PawlError } from "../../errors.ts";
import { isPlanning } from "../../machines/states.ts";
import { asTaskName, taskNameFor } from "../../plan/name.ts";
import { readPlan } from "../../plan/read.ts";
import { taskForGoal } from "../../tasks/create.ts";
import { rulesOf } from "../../tasks/preflight.ts";
import { dryRun } from "../dry-run.ts";
import { here } from "../here.ts";
import type { Reply } from "../reply.ts";
import { preflightFor, type RunFlags, runAndReport } from "../run-task.ts";
import { status } from "./status.ts";

export async function doGoal(words: string[], flags: RunFlags & { name?: string; image?: string[] }): Promise<Reply> {
  const usage = (message: string) => new PawlError("USAGE", message, { exit: EXIT.usage });
  const goal = words.join(" ").trim();
  if (!goal) throw usage('The goal is empty. Say what you want, as in `pawl do "add rate limiting to the API"`.');
  const name = flags.name ?? taskNameFor(goal);
  if (!name || name !== asTaskName(name))
    throw usage(
      `"${name}" cannot be a task's name. Use letters, digits and hyphens, as in --name ${asTaskName(name) || "my-task"}.`,
    );
  const images = (flags.image ?? []).map((image) => {
    if (!statSync(image, { throwIfNoEntry: false })?.isFile()) throw usage(`There is no image ${image}.`);
    if (!/\.(?:png|jpe?g|gif|webp)$/i.test(image))
      throw usage(`${image} is not an image that models take. Use PNG, JPEG, GIF or WebP.`);
    return resolve(image);
  });

  const workspace = here();
  const settings = await preflightFor(workspace, flags);
  if (flags.dryRun) return dryRun(workspace, settings, name, readPlan(""), { ...flags, skip: [] });
  const driver = await taskForGoal(workspace, {
    name,
    goal,
    images,
    target: settings.config.target,
    rules: rulesOf(settings, flags),
  });
  if (flags.planOnly && !isPlanning(driver.task.state)) return status(name, flags);
  return runAndReport(workspace, driver, settings, flags);
}
