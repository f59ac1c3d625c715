import { basename } from "node:path";
import type { Workspace } from "../engine/workspace.ts";
import { isUnderWay } from "../run/pull/start.ts";
import { type LoggedEvent, lastEventId, listEvents } from "../store/events.ts";
import { type Job, openJobs } from "../store/jobs.ts";
import type { LiveOutput } from "../store/live-output.ts";
import { isRunning } from "../store/lock.ts";
import { mapStrings } from "../text/redact.ts";
import { liveOutput } from "./view.ts";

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
