import type { Driver } from "../../engine/driver.ts";
import { amend } from "../../engine/intent.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { PawlError } from "../../errors.ts";
import { hasEnded } from "../../machines/states.ts";
import { findBackgroundRun, type Purpose, setFailure, setWanted } from "../../store/background-runs.ts";
import { openDecisions } from "../../store/decisions.ts";
import { type Job, openJobs } from "../../store/jobs.ts";
import { isRunning } from "../../store/lock.ts";
import { findPulledJob } from "../../store/pulled-jobs.ts";
import { nextReadyStep } from "../../store/steps.ts";
import { findTask, isOver, type Task } from "../../store/tasks.ts";
import { isAlive } from "../../system/processes.ts";
import { isForItem, isPreparing } from "../roadmap/item-task.ts";
import type { Caller } from "./caller.ts";

/** What a task is doing, as far as a caller that wants its next job is concerned. */
export type Activity =
  /** Pawl is at work on it, so a job may come at any moment. */
  | "working"
  /** All of its jobs are with callers. */
  | "out"
  /** Pawl's own agents have it. */
  | "elsewhere"
  /** It waits for a person, or for a usage limit to lift. */
  | "stuck"
  /** There is nothing under this name to carry on with. */
  | "none";

/** How often a caller renews its interest in a task's jobs. */
const RENEW_MS = 2000;

/** Starts a detached runner for a task. A roadmap item that is built this way is always merged. */
export function startRunner(caller: Caller, driver: Driver, how: Omit<Purpose, "do">): void {
  const { task } = driver;
  const prepares = isPreparing(task);
  if (isForItem(task) && !prepares && !task.move && task.record.intent.delivery === "keep")
    amend(driver, { delivery: "merge" });
  const earlier = findBackgroundRun(driver.db, task.name)?.purpose;
  caller.send(task.name, { do: prepares ? "prepare" : "run", pulled: how.pulled, yes: how.yes ?? earlier?.yes });
}

/** Throws what stopped a background run's last runner, once. The call after that tries again. */
export function raiseFailure({ db }: Workspace, name: string): void {
  const { failure, process = null } = findBackgroundRun(db, name) ?? {};
  if (!failure || isAlive(process)) return;
  setFailure(db, name, null);
  throw new PawlError(failure.code, failure.message);
}

/** Sees that a task which can move has a runner. `starts` counts those of one call, so that it cannot start many. */
export function ensureRunner(caller: Caller, name: string, starts: Map<string, number>): Activity {
  const { workspace } = caller;
  const { db, clock } = workspace;
  const backgroundRun = findBackgroundRun(db, name);
  const task = findTask(db, name);
  if (backgroundRun && isAlive(backgroundRun.process)) {
    if (!backgroundRun.purpose.pulled) return "elsewhere";
    if (clock.now() - backgroundRun.wantedAt > RENEW_MS) setWanted(db, name, caller.name, clock.now());
    return task ? activityOf(workspace, task) : "working";
  }
  raiseFailure(workspace, name);
  return task ? restart(caller, task, starts) : "none";
}

/** Starts a runner for a task that has work left, twice at most. */
function restart(caller: Caller, task: Task, starts: Map<string, number>): Activity {
  const { workspace } = caller;
  const { name } = task;
  if (isRunning(workspace.db, task.id)) return "elsewhere";
  if (isForItem(task) ? isOver(task) : hasEnded(task.state)) return "none";
  const count = starts.get(name) ?? 0;
  if (needsPerson(workspace, task) || count >= 2) return "stuck";
  starts.set(name, count + 1);
  startRunner(caller, workspace.driverFor(task.id), { pulled: true });
  return activityOf(workspace, task);
}

function activityOf({ db }: Workspace, task: Task): Activity {
  const jobs = openJobs(db, task.id);
  const isOut = ({ id }: Job) => findPulledJob(db, id)?.state === "taken";
  const waits = ({ status, waitingSince }: Job) => status === "queued" && waitingSince !== null;
  if (jobs.length === 0 || !jobs.every((job) => isOut(job) || waits(job))) return "working";
  return jobs.some(isOut) ? "out" : "stuck";
}

function needsPerson({ db }: Workspace, { id, state, record }: Task): boolean {
  const jobs = openJobs(db, id);
  if (openDecisions(db, id).length === 0 || jobs.some(({ status }) => status === "running")) return false;
  if (record.pause) return true;
  return jobs.length === 0 && !(state === "executing.building" && nextReadyStep(db, id));
}
