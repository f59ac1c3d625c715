import { setTimeout as sleep } from "node:timers/promises";
import { WHOLE_ROADMAP } from "../run/pull/background-run.ts";
import type { Wishes } from "../run/pull/start.ts";
import { carryOn, isUnderWay, startRoadmap, startTask } from "../run/pull/start.ts";
import { findBackgroundRun } from "../store/background-runs.ts";
import type { Call } from "./connection.ts";
import { finished } from "./pull-work.ts";

/** Starts a plan, a task or an item in a process that outlives this one. Gives the task's name, or why there is no need. */
export async function startInBackground({ caller, roadmap }: Call, subject: string, wishes: Wishes) {
  const driver = await startTask(caller(), roadmap, subject, wishes);
  return driver?.task.name ?? finished(roadmap, await roadmap.read(), subject);
}

/** Gives false if Pawl is working through the roadmap already. */
export function startRoadmapInBackground({ caller, roadmap }: Call, wishes: Wishes): Promise<boolean> {
  return startRoadmap(caller(), roadmap, wishes);
}

/** Sets a background run going again, after a decision. Gives whether Pawl's own agents have the task. */
export function resumeInBackground({ caller }: Call, task: string): boolean {
  return carryOn(caller(), caller().workspace.driverFor(task))?.pulled === false;
}

/** Waits a while for the run of one task, or of any, to stop. Gives whether it still goes on. */
export async function awaitBackground(
  { caller, roadmap, signal }: Call,
  task: string | undefined,
  waitMs: number,
): Promise<boolean> {
  const { workspace } = caller();
  const named = task === undefined ? null : workspace.driverFor(task).task;
  const goesOn = () =>
    (named ? [named] : workspace.tasks()).some(({ name, id }) => isUnderWay(workspace, name, id)) ||
    (!named && isUnderWay(workspace, WHOLE_ROADMAP));
  const until = workspace.clock.now() + waitMs;
  while (goesOn() && workspace.clock.now() < until) await sleep(100, undefined, { signal });
  const running = goesOn();
  const failure = findBackgroundRun(workspace.db, named?.name ?? WHOLE_ROADMAP)?.failure;
  if (failure) roadmap.warn(failure.code, `The last run stopped: ${failure.message}`);
  return running;
}

/** The whole life of such a process. */
export { runInBackground } from "../run/pull/background-run.ts";
/** The whole life of a worker, which does other machines' jobs. */
export { runWorker } from "../run/remote/worker.ts";
