import { setTimeout as sleep } from "node:timers/promises";
import { findEntry } from "../roadmap/board.ts";
import { preflight } from "../run/preflight.ts";
import { WHOLE_ROADMAP } from "../run/pull/background-run.ts";
import { isUnderWay, resume, startRoadmap } from "../run/pull/start.ts";
import { claim } from "../run/roadmap/claim.ts";
import { findBackgroundRun, type Purpose } from "../store/background-runs.ts";
import { unfinished } from "../store/tasks.ts";
import type { Call } from "./connection.ts";
import { finished } from "./pull-work.ts";

/** Makes the task for a roadmap item, so that it can be run. Says so if the item is done, and does nothing for any other name. */
export async function claimItem({ roadmap }: Call, name: string, pulled: boolean) {
  if (!findEntry(await roadmap.read(), name)) return null;
  const { workspace } = roadmap.requireTarget();
  const settings = await preflight(workspace, { task: unfinished(workspace.findTask(name)), amendment: { pulled } });
  return (await claim(roadmap, name, settings)) ? null : finished(roadmap, await roadmap.read(), name);
}

/** Gives false if Pawl is working through the roadmap already. */
export function startRoadmapInBackground({ caller, roadmap }: Call, wishes: Omit<Purpose, "do">): Promise<boolean> {
  return startRoadmap(caller(), roadmap, wishes);
}

/** Sets a background run going again, after a decision. Gives whether Pawl's own agents have the task. */
export function resumeInBackground({ caller }: Call, task: string): Promise<boolean> {
  return resume(caller(), caller().workspace.driverFor(task));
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
