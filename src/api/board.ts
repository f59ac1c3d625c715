import { basename } from "node:path";
import type { Workspace } from "../engine/workspace.ts";
import { PawlError } from "../errors.ts";
import { purposeFor } from "../run/pull/ensure-runner.ts";
import { preflightOf } from "../run/pull/preflight.ts";
import { carryOn, isUnderWay } from "../run/pull/start.ts";
import { isForItem } from "../run/roadmap/item-task.ts";
import { findBackgroundRun } from "../store/background-runs.ts";
import { type LoggedEvent, lastEventId, listEvents } from "../store/events.ts";
import { type Job, openJobs } from "../store/jobs.ts";
import type { LiveOutput } from "../store/live-output.ts";
import { isRunning } from "../store/lock.ts";
import { type Progress, progressOf } from "../store/progress.ts";
import { identify } from "../system/processes.ts";
import { mapStrings } from "../text/redact.ts";
import type { Call } from "./connection.ts";
import { doGoal } from "./do.ts";
import { planText } from "./plans.ts";
import { liveOutput } from "./status.ts";

/** A task at a glance. `failure` is what stopped its last run in the background. */
export interface Glance {
  progress: Progress;
  running: boolean;
  failure: string | null;
  /** The plan, while it waits for approval. */
  draft: string;
}

/** A job that is running, with its latest events and its command's output. */
export interface JobNow extends Job {
  title: string;
  events: LoggedEvent[];
  live: LiveOutput | null;
}

const RECENT_EVENTS = 5;

export function repositoryName({ repository }: Workspace): string {
  return basename(repository.root);
}

/** Changes whenever anything is stored of a task, or a run starts or stops. */
export function storeVersion(workspace: Workspace): string {
  if (!workspace.hasStore) return "";
  const running = workspace.tasks().filter(({ id, name, record }) => !record.merged && isUnderWay(workspace, name, id));
  return `${lastEventId(workspace.db)} ${running.map(({ id, runner }) => `${id}:${runner?.pid}`)}`;
}

export function glanceAt(workspace: Workspace, task: string): Glance {
  const { db, taskId } = workspace.driverFor(task);
  const progress = progressOf(db, taskId);
  const { name } = progress.task;
  const running = isUnderWay(workspace, name, taskId);
  const failure = running || progress.hasEnded ? null : (findBackgroundRun(db, name)?.failure?.message ?? null);
  const draft = progress.task.state === "approving.waiting" ? planText(workspace, progress.task) : "";
  return mapStrings({ progress, running, failure, draft }, workspace.redact);
}

export function jobsNow(workspace: Workspace, task: string): JobNow[] {
  const driver = workspace.driverFor(task);
  const { db, taskId } = driver;
  const jobs = isRunning(db, taskId) ? openJobs(db, taskId).filter(({ status }) => status === "running") : [];
  const now = jobs.map((job) => ({
    ...job,
    title: job.step ? driver.step(job.step).spec.title : "",
    events: listEvents(db, taskId, {
      step: job.step ?? undefined,
      types: ["tool", "text", "check", "proof", "warning"],
      last: RECENT_EVENTS,
    }).filter(({ jobId }) => jobId === job.id),
    live: liveOutput(workspace, job),
  }));
  return mapStrings(now, workspace.redact);
}

/** Has a process that outlives this one carry a task on, and with `merge` merge it. A run that is alive is left to it. */
export async function carryOnInBackground({ caller }: Call, task: string, merge = false): Promise<void> {
  const { workspace } = caller();
  const driver = workspace.driverFor(task);
  const { id, name, state } = driver.task;
  if (merge && state !== "complete") throw new PawlError("NOT_COMPLETE", `${name} is not complete.`);
  const isAlive = isUnderWay(workspace, name, id);
  if (merge && isAlive) throw new PawlError("TASK_RUNNING", `${name} is still being run. Try again in a moment.`);
  // A task whose jobs a calling agent pulls stays with that agent.
  if (isAlive || (!merge && findBackgroundRun(workspace.db, name)?.purpose.pulled))
    return void carryOn(caller(), driver);
  await preflightOf(workspace, { pulled: merge }, driver.task);
  const usual = purposeFor(workspace, driver.task, false);
  const delivery = merge ? "merge" : isForItem(driver.task) ? usual.delivery : undefined;
  caller().send(name, { ...usual, delivery });
}

/** Makes the task for a goal, and has it run in the background. Gives its name. */
export async function startGoalInBackground(call: Call, goal: string, quick: boolean): Promise<string> {
  // A run that is interrupted before it begins only makes the task.
  const { data } = await doGoal(call.caller().workspace, goal, { quick, signal: AbortSignal.abort() });
  await carryOnInBackground(call, data.name);
  return data.name;
}

/** Interrupts a task's run as Ctrl-C would, so that the same command carries on. */
export function stopRun(workspace: Workspace, task: string): void {
  const {
    db,
    taskId,
    task: { name, runner },
  } = workspace.driverFor(task);
  if (!runner || !isRunning(db, taskId) || identify(runner.pid)?.started !== runner.started)
    throw new PawlError("CANNOT_STOP", `Nothing is running ${name} on this machine at the moment.`);
  if (!runner.isCommand)
    throw new PawlError(
      "CANNOT_STOP",
      `${name} is being run by another program, process ${runner.pid}. Stop it there.`,
    );
  process.kill(runner.pid, "SIGTERM");
}
