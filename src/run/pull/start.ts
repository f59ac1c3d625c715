import { resolve } from "node:path";
import type { Driver } from "../../engine/driver.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { PawlError, usageError } from "../../errors.ts";
import { isPlanPath } from "../../plan-files/folder.ts";
import { currentTagOf, readRunnablePlan } from "../../plan-files/read.ts";
import { findEntry, requireRoadmap } from "../../roadmap/board.ts";
import { findBackgroundRun, type Purpose, setDue } from "../../store/background-runs.ts";
import { isRunning } from "../../store/lock.ts";
import { isAlive } from "../../system/processes.ts";
import { taskForPlan } from "../create.ts";
import { type RunSettings, rulesOf } from "../preflight.ts";
import { claim } from "../roadmap/claim.ts";
import { isForItem } from "../roadmap/item-task.ts";
import { warnOfReadyPlans } from "../roadmap/prepare.ts";
import type { Roadmap } from "../roadmap/roadmap.ts";
import { WHOLE_ROADMAP } from "./background-run.ts";
import type { Caller } from "./caller.ts";
import { purposeFor } from "./ensure-runner.ts";
import { preflightOf } from "./preflight.ts";

export type Wishes = Omit<Purpose, "do">;

/** Has Pawl's own agents work through the roadmap in a detached runner. Gives false if they are at it already. */
export async function startRoadmap(caller: Caller, roadmap: Roadmap, { pulled, yes }: Wishes): Promise<boolean> {
  if (pulled) throw usageError("To do the roadmap's jobs yourself, call next_work.", "INVALID_ARGUMENT");
  const board = await roadmap.read();
  requireRoadmap(board);
  await warnOfReadyPlans(roadmap, board);
  await preflightOf(caller.workspace, { pulled });
  return caller.send(WHOLE_ROADMAP, { do: "all", pulled, yes });
}

/** Starts a plan file, a task or a roadmap item in a detached runner, unless it has a runner. Null if the item is done. */
export async function startTask(
  caller: Caller,
  roadmap: Roadmap,
  subject: string,
  wishes: Wishes,
): Promise<Driver | null> {
  const { workspace } = caller;
  const driver = await taskFor(roadmap, subject, await preflightOf(workspace, wishes, workspace.findTask(subject)));
  if (!driver) return null;
  const { task } = driver;
  if (isUnderWay(workspace, task.name, task.id)) {
    const backgroundRun = findBackgroundRun(workspace.db, task.name);
    const isPulled = isAlive(backgroundRun?.process ?? null) && backgroundRun?.purpose.pulled === true;
    if (isPulled === wishes.pulled) return driver;
    const how = isPulled
      ? "by callers. Report the jobs that you hold, and call again 15 s after the last next_work"
      : "by Pawl's own agents. Follow it with get_status";
    throw new PawlError("TASK_RUNNING", `${task.name} is being run ${how}.`);
  }
  const usual = purposeFor(workspace, task, wishes.pulled);
  const delivery = isForItem(task) ? usual.delivery : wishes.delivery;
  caller.send(task.name, { ...usual, delivery, yes: wishes.yes });
  return driver;
}

async function taskFor(roadmap: Roadmap, subject: string, settings: RunSettings): Promise<Driver | null> {
  const { workspace, branch } = roadmap.requireTarget();
  if (findEntry(await roadmap.read(), subject)) return (await claim(roadmap, subject, settings))?.driver ?? null;
  const file = resolve(workspace.cwd, subject);
  if (!isPlanPath(file)) return workspace.driverFor(subject);
  const creation = { target: branch, inputs: settings.inputs, rules: rulesOf(settings, {}) };
  const loaded = readRunnablePlan(file, subject, currentTagOf(file));
  roadmap.warnOf(loaded.plan.issues);
  return (await taskForPlan(workspace, file, loaded, creation)).driver;
}

/** Sets whichever background run had a task going again, now that a person has moved the task on. Gives what it is for. */
export function carryOn(caller: Caller, { task }: Driver): Purpose | undefined {
  const { db } = caller.workspace;
  const backgroundRun =
    findBackgroundRun(db, task.name) ?? (isForItem(task) ? findBackgroundRun(db, WHOLE_ROADMAP) : undefined);
  if (!backgroundRun) return undefined;
  const { name, purpose } = backgroundRun;
  const meant = name === WHOLE_ROADMAP ? purpose : purposeFor(caller.workspace, task, purpose.pulled);
  // A runner that is still there may have stopped looking.
  db.write(() => caller.send(name, meant) || setDue(db, name));
  return meant;
}

/** Whether any process is running a task or a background run, or is about to. */
export function isUnderWay({ db }: Workspace, name: string, taskId?: number): boolean {
  return isAlive(findBackgroundRun(db, name)?.process ?? null) || (taskId !== undefined && isRunning(db, taskId));
}
