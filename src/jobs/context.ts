import type { Activity } from "../agents/agent.ts";
import type { Config } from "../config/config.ts";
import type { Share } from "../engine/budget.ts";
import type { Driver } from "../engine/driver.ts";
import type { Report } from "../engine/executor.ts";
import type { Habits, Repository } from "../git/repository.ts";
import type { JobHandle, JobHost } from "../hosts/job-host.ts";
import type { StepEvent } from "../machines/step-context.ts";
import type { TaskEvent } from "../machines/task-context.ts";
import type { Plan } from "../plan/plan.ts";
import { type Job, setPlace } from "../store/jobs.ts";
import { shareOutput } from "../store/live-output.ts";
import { recordProcess } from "../store/processes.ts";
import { addUsage } from "../store/spending.ts";
import { clip } from "../text/clip.ts";
import { oneLine } from "../text/inert.ts";
import { mapStrings, type Redact } from "../text/redact.ts";

/** What all of a task's jobs work with. */
export interface JobServices {
  driver: Driver;
  repository: Repository;
  habits: Habits;
  config: Config;
  host: JobHost;
  env: NodeJS.ProcessEnv;
  tag: string;
  redact: Redact;
  hideKeys: Redact;
  /** Steps to skip in a plan that is yet to be approved. */
  skip: string[];
  /** The plan as it is stored. */
  plan(): Plan;
}

/** One job, being carried out. */
export interface JobContext extends JobServices {
  job: Job;
  handle: JobHandle;
}

export const ACTIVITY_CHARS = 2000;

export function contextFor(services: JobServices, job: Job, signal: AbortSignal, share: Share): JobContext {
  const { driver, tag, redact } = services;
  const handle: JobHandle = {
    id: job.id,
    signal,
    owner: { tag: `${tag}/job`, record: (process) => recordProcess(driver.db, job.taskId, job.id, process) },
    onActivity(activity) {
      const { type, ...data } = mapStrings(activity, (text) => clip(redact(text), ACTIVITY_CHARS));
      driver.log({ type, step: job.step, jobId: job.id, message: oneLine(redact(describe(activity)), 300), data });
    },
    onCommand: (label) => shareOutput(driver.db, job.id, label, redact),
    onPlace: (place) => setPlace(driver.db, job.id, place),
    onUsage(usage) {
      addUsage(driver.db, job.taskId, job.id, usage);
      return share.mayGoOn();
    },
    budgetUsd: share.leftUsd,
  };
  return { ...services, job, handle };
}

function describe(activity: Activity): string {
  return activity.type === "tool" ? `${activity.tool} ${activity.input}` : activity.text;
}

/** The report of a job that ended in one event for its machine. */
export function ended({ job }: JobContext, event: StepEvent | TaskEvent): Report {
  return { kind: "outcomes", outcomes: [{ job: job.id, event }] };
}

/** The report of a job that has applied its own outcome, or that is to be queued again. */
export const NOTHING: Report = { kind: "outcomes", outcomes: [] };
