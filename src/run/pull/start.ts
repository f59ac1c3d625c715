import type { Driver } from "../../engine/driver.ts";
import { amend } from "../../engine/intent.ts";
import { asRunner } from "../../engine/runner-lock.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { PawlError, usageError } from "../../errors.ts";
import type { Amendment } from "../../machines/intent.ts";
import { requireRoadmap } from "../../roadmap/board.ts";
import { findBackgroundRun, type Purpose, setDue } from "../../store/background-runs.ts";
import { isRunning } from "../../store/lock.ts";
import { isAlive } from "../../system/processes.ts";
import { preflight } from "../preflight.ts";
import { isForItem } from "../roadmap/item-task.ts";
import { warnOfReadyPlans } from "../roadmap/prepare.ts";
import type { Roadmap } from "../roadmap/roadmap.ts";
import { WHOLE_ROADMAP } from "./background-run.ts";
import type { Caller } from "./caller.ts";
import { startRunner } from "./ensure-runner.ts";

/** Has Pawl's own agents work through the roadmap in a detached runner. Gives false if they are at it already. */
export async function startRoadmap(
  caller: Caller,
  roadmap: Roadmap,
  { pulled, yes }: Omit<Purpose, "do">,
): Promise<boolean> {
  if (pulled) throw usageError("To do the roadmap's jobs yourself, call next_work.", "INVALID_ARGUMENT");
  const board = await roadmap.read();
  requireRoadmap(board);
  await warnOfReadyPlans(roadmap, board);
  await preflight(caller.workspace);
  return caller.send(WHOLE_ROADMAP, { do: "all", pulled, yes });
}

/** Stores how a task is to be run, and has a process that outlives this one run it, unless one is at it already. */
export async function runDetached(caller: Caller, driver: Driver, amendment: Amendment, yes?: boolean): Promise<void> {
  const { workspace } = caller;
  const { db, taskId, task } = driver;
  const alive = [task.name, ...(isForItem(task) ? [WHOLE_ROADMAP] : [])]
    .flatMap((name) => findBackgroundRun(db, name) ?? [])
    .find(({ process }) => isAlive(process));
  const isTaken = alive?.name === task.name || isRunning(db, taskId);
  if (isTaken && (amendment.pulled ?? null) === !alive?.purpose.pulled) throw runByOthers(task.name, !amendment.pulled);
  // Taking the lock settles a move that a crash cut short.
  if (task.move && !isTaken) await asRunner(workspace, driver, async () => {});
  db.write(() => {
    if ((amendment.delivery || amendment.off?.length) && driver.task.move)
      throw new PawlError("TASK_RUNNING", `${task.name} is moving a branch. Try again in a moment.`);
    amend(driver, amendment);
    const pulled = driver.task.record.intent.pulled ?? false;
    // A runner that is still there may have stopped looking.
    if (alive && (isTaken || !pulled) && !caller.send(alive.name, alive.purpose)) setDue(db, alive.name);
    else if (!isTaken) startRunner(caller, driver, { pulled, yes });
  });
}

function runByOthers(task: string, isPulled: boolean): PawlError {
  const how = isPulled
    ? "by callers. Report the jobs that you hold, and call again 15 s after the last next_work"
    : "by Pawl's own agents. Follow it with get_status";
  return new PawlError("TASK_RUNNING", `${task} is being run ${how}.`);
}

/** Sets whichever background run had a task going again. Gives whether there was one, with Pawl's own agents. */
export async function resume(caller: Caller, driver: Driver): Promise<boolean> {
  const { db, task } = driver;
  const own = findBackgroundRun(db, task.name);
  const whole = !own && isForItem(task) && findBackgroundRun(db, WHOLE_ROADMAP);
  if (own) await runDetached(caller, driver, {});
  if (whole) db.write(() => caller.send(WHOLE_ROADMAP, whole.purpose) || setDue(db, WHOLE_ROADMAP));
  return Boolean(own || whole) && !task.record.intent.pulled;
}

/** Whether any process is running a task or a background run, or is about to. */
export function isUnderWay({ db }: Workspace, name: string, taskId?: number): boolean {
  return isAlive(findBackgroundRun(db, name)?.process ?? null) || (taskId !== undefined && isRunning(db, taskId));
}
