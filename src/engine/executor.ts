import type { Job } from "../store/jobs.ts";
import type { Outcome } from "../store/tasks.ts";
import type { Share } from "./budget.ts";
import type { History } from "./history.ts";

export type Report =
  /** A job that is left without an outcome is queued again. */
  | { kind: "outcomes"; outcomes: Outcome[] }
  /** The job's agent is at a usage limit, is down, or cannot be used at all. Another takes the job. */
  | { kind: "unavailable"; until: number | null; reason: string }
  | { kind: "unusable"; reason: string };

/** Whatever acts on the world for one task. The runner decides when; the machines decide what. */
export interface Executor {
  /**
   * Carries out one job, or all that wait to land. Once `signal` is aborted it ends what it started, and may throw.
   * Any other error stops the run, which the same command carries on.
   */
  run(jobs: readonly [Job, ...Job[]], signal: AbortSignal, share: Share): Promise<Report>;
  /** Whether a job that a dead runner handed out is still going on elsewhere, so that `run` can pick it up. */
  resumes(job: Job): boolean;
  history: History;
}
