import type { Workspace } from "../engine/workspace.ts";
import { PawlError, usageError } from "../errors.ts";
import { isOver, type Task, unfinished } from "../store/tasks.ts";
import { shellWord } from "../text/phrases.ts";
import { carryOn, type Flags, settingsFor, type TaskRun } from "./carry-on.ts";
import { attempt, type ManyRuns, manyRuns, sharedLimits } from "./many.ts";

/** Sees a task's pull request through CI and review, or with `all` every one that is open. */
export async function follow(workspace: Workspace, ref: string | undefined, flags: Flags): Promise<TaskRun | ManyRuns> {
  if (Boolean(ref) === Boolean(flags.all))
    throw usageError("Give a task's name, as in `pawl follow feature`, or else --all.");
  if (!ref) return manyRuns(await followEach(workspace, workspace.tasks().filter(hasOpenPullRequest), flags), flags);
  const { task } = workspace.driverFor(ref);
  if (!task.record.pullRequest && !task.record.intent.follow) {
    const fix = isOver(task) ? "" : ` Open one with \`pawl run ${shellWord(task.name)} --pr --follow\`.`;
    throw new PawlError("NO_PULL_REQUEST", `${task.name} has no pull request.${fix}`);
  }
  return followOne(workspace, task, flags);
}

export function hasOpenPullRequest(task: Task): boolean {
  return task.record.pullRequest !== null && !isOver(task);
}

/** Side by side, since most of it is waiting. */
export function followEach(workspace: Workspace, tasks: Task[], flags: Flags) {
  const limits = sharedLimits(workspace, flags);
  return Promise.all(tasks.map((task) => attempt(task.name, () => followOne(workspace, task, flags, limits))));
}

async function followOne(workspace: Workspace, task: Task, given: Flags, limits = {}): Promise<TaskRun> {
  // Whether to merge is kept from the last run, unless the flag is given.
  const merge = given.merge ?? (!given.resetFlags && task.record.intent.follow?.merge);
  const flags = { ...given, merge, pr: true, follow: true };
  const settings = await settingsFor(workspace, flags, { task: unfinished(task), agentless: isOver(task) });
  // The plan is not read again: by now the user's copy may be a colleague's, or gone.
  return carryOn(workspace, workspace.driverFor(task.id), settings, flags, { ...limits, planFile: null });
}
