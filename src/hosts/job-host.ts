import type { Activity, AgentOutcome } from "../agents/agent.ts";
import type { CheckResult } from "../checks/result.ts";
import type { CheckOptions } from "../checks/run.ts";
import type { WatchOptions } from "../checks/watch.ts";
import type { AgentConfig } from "../config/schema.ts";
import type { LeftOut, Work } from "../machines/step-context.ts";
import type { Command } from "../plan/plan.ts";
import type { Tick } from "../plan/read.ts";
import type { StepText } from "../proof/request-lines.ts";
import type { Role } from "../roles/roles.ts";
import type { Usage } from "../store/spending.ts";
import type { Owner } from "../system/launch.ts";

/**
 * Where jobs that need a worktree are done. Orders and reports are plain data, and name code only by commit, so a
 * host needs neither the store nor the machines, and may be on another machine.
 */
export interface JobHost {
  work(order: WorkOrder, job: JobHandle): Promise<WorkReport>;
  check(order: CheckOrder, job: JobHandle): Promise<CheckResult[]>;
  /**
   * Whether a job that a dead runner started outlives it here. If so its order is given again, under the same id, and
   * the host picks it up. Otherwise the job is queued afresh.
   */
  resumes?(job: { id: number }): boolean;
  /** Called once, when the run is over and no job is running. */
  close?(): Promise<void>;
}

export interface JobHandle {
  id: number;
  signal: AbortSignal;
  owner: Owner;
  onActivity(activity: Activity): void;
  onUsage(usage: Usage): boolean;
  budgetUsd?(): number;
  onCommand?: CheckOptions["onCommand"];
  /** Names the worker or caller that has the job, where that is not the runner's own machine. */
  onPlace(place: string): void;
}

export interface WorkOrder {
  step: string | null;
  role: Role;
  attempt: number;
  /** Null for a step that only verifies: its ticks are all that is committed. */
  agent: AgentConfig | null;
  prompt: string;
  images: string[];
  session: string | null;
  allow: string[];
  /** The commit to look at, or to build on. */
  base: string;
  /** The commit whose settings and instructions for agents count. By default, `base`. */
  settingsFrom?: string;
  /** Null for a role that may not edit. */
  edit: Edit | null;
  /** For a reviewer that is to run commands: what its prompt gains, if the boundary allows that. */
  ifRunning?: string;
}

export interface Edit {
  /** Earlier work to carry on from. It is replayed if the base has moved. */
  previous: Work | null;
  /** What earlier attempts wrote and could not commit. */
  leftOut?: LeftOut[];
  /** A commit to merge in. */
  merge: string | null;
  message: string;
  /** Whether the agent may replace the message's subject too. It may always give the body. */
  mayReword: boolean;
  /** The plan's path. Whatever the agent does to it, it is committed as `from` has it, with these steps ticked. */
  plan: { path: string; from: string; ticks: Tick[] } | null;
  docsOnly: boolean;
  /** The task's branch, whose name the hooks see. */
  branch: string;
  /** The step, if a person handed it over or approved it. It may ask to have a git hook edited. */
  asked?: StepText[];
  /** The step repairs the branch, so a setup that fails there is its to mend. */
  isRepair?: boolean;
  /** The ref that is to hold the commit. */
  ref: string;
}

export interface WorkReport {
  outcome: AgentOutcome;
  work: Work | null;
  /** The files that the agent was given in conflict. */
  conflicts: string[];
  /** Why the work is only a snapshot, which can never land. */
  refusal: Refusal | null;
  /** What the agent wrote and the commit does not hold: why, and where it is kept. */
  leftOut?: LeftOut[];
  /** How long the agent had the job, where the job also waited for one. */
  elapsedMs?: number;
}

export interface Refusal {
  kind: "hook" | "agent" | "denied";
  summary: string;
  evidence: string;
}

export interface CheckOrder {
  step: string | null;
  commit: string;
  commands: Command[];
  /** Run them in a new worktree, with the setup run afresh, as a fresh clone would. */
  fresh?: boolean;
  /** Has the tests searched for the variables that they will not get. */
  searchesTests?: boolean;
  /** The labels of those that are expected to fail, and so are not run a second time. */
  tolerated: string[];
  /** Runs this command alone and unwatched until it fails, so many times at most, and none after it. */
  repeat?: { label: string; times: number };
  /** Has the commands report their tests. */
  watch?: WatchOptions;
  /** A reviewer gave the commands, so each result holds the pictures written. Where it may run none, there is no result. */
  isReviewers?: boolean;
  /** For each command, if that is less than a job's limit. */
  limitMs?: number;
  /** Runs the `pre-push` hook for this push, in place of any command. */
  push?: Push;
  /** Tells apart two like orders of one job, where the second must really run again. */
  serial?: number;
}

/** What git tells a `pre-push` hook. `from` is the commit that the remote has, if it has the branch. */
export interface Push {
  remote: string;
  url: string;
  branch: string;
  from: string | null;
}

/** The label under which a failed setup is reported among the checks. */
export const SETUP_LABEL = "setup";
