import type { TaskRef, Workspace } from "../engine/workspace.ts";
import { findingData } from "../proof/finding.ts";
import { noticeMerge } from "../run/notice-merge.ts";
import type { Account } from "../store/account.ts";
import { accountOf } from "../store/account.ts";
import { type Absence, absences } from "../store/availability.ts";
import type { CheckRun } from "../store/check-runs.ts";
import { checkRunsOn } from "../store/check-runs.ts";
import { openDecisions } from "../store/decisions.ts";
import { criteriaOfTask, evidenceByStep, evidenceOfStep } from "../store/evidence.ts";
import type { Job } from "../store/jobs.ts";
import { openJobs } from "../store/jobs.ts";
import { type LiveOutput, liveOutputOf } from "../store/live-output.ts";
import { isRunning } from "../store/lock.ts";
import type { Progress } from "../store/progress.ts";
import { progressOf } from "../store/progress.ts";
import { attemptsByStep } from "../store/spending.ts";
import type { StoredStep } from "../store/steps.ts";
import { getStep } from "../store/steps.ts";
import { commandFor } from "../text/commands.ts";
import type { TaskData } from "./shapes.ts";

/** Reads from one moment of the store, however many of the functions here `read` calls. */
export function atOneMoment<T>({ db }: Workspace, read: () => T): T {
  return db.read(read);
}

/** Finds out whether a person has merged a task with git, or any task. Call it before showing one. */
export async function noticeMerges(workspace: Workspace, task?: TaskRef): Promise<void> {
  const refs = task === undefined ? workspace.tasks().map(({ id }) => id) : [task];
  for (const ref of refs) await noticeMerge(workspace, workspace.driverFor(ref));
}

export function status(workspace: Workspace, task: TaskRef): TaskData {
  return atOneMoment(workspace, () => taskData(workspace, progressOfTask(workspace, task)));
}

export function statusOfAll(workspace: Workspace): { tasks: TaskData[] } {
  return { tasks: tasks(workspace).map(({ id }) => status(workspace, id)) };
}

/** Oldest first. */
export function tasks(workspace: Workspace): { id: number; name: string }[] {
  return workspace.tasks().map(({ id, name }) => ({ id, name }));
}

export function progressOfTask(workspace: Workspace, task: TaskRef): Progress {
  const { db, taskId } = workspace.driverFor(task);
  return progressOf(db, taskId);
}

/** What was proven of a task, and what was not. */
export function accountOfTask(workspace: Workspace, task: TaskRef): Account {
  const { db, taskId } = workspace.driverFor(task);
  return accountOf(db, taskId);
}

/** Whether any process is running the task. */
export function hasRunner({ db }: Workspace, taskId: number): boolean {
  return isRunning(db, taskId);
}

/** The jobs that are queued or running. */
export function currentJobs({ db }: Workspace, taskId: number): Job[] {
  return openJobs(db, taskId);
}

/** What a running job's check, setup or hook has printed so far. Null between commands, and for a worker's job. */
export function liveOutput({ db }: Workspace, { id, status }: Job): LiveOutput | null {
  return status === "running" ? liveOutputOf(db, id) : null;
}

export function needsDecision({ db }: Workspace, taskId: number): boolean {
  return openDecisions(db, taskId).length > 0;
}

/** The agents that are at a usage limit, the first to return first. */
export function unavailableAgents(workspace: Workspace): Absence[] {
  return workspace.hasStore ? absences(workspace.db, workspace.clock.now()) : [];
}

export { evidenceOfStep };

export function stepDetails({ db }: Workspace, taskId: number, anchor: string): StoredStep {
  return getStep(db, taskId, anchor);
}

/** The last run of each check on a tree. */
export function checkResults({ db }: Workspace, taskId: number, tree: string): CheckRun[] {
  return checkRunsOn(db, taskId, tree);
}

export function taskData(
  { db }: Pick<Workspace, "db">,
  { task, phase, steps, decisions, spending, placed }: Progress,
): TaskData {
  const { name, record } = task;
  const { following } = record;
  const coders = attemptsByStep(db, task.id);
  const evidenceOf = evidenceByStep(db, task.id);
  return {
    name,
    state: phase,
    branch: task.branch,
    target: task.target,
    merged: record.merged,
    pull_request: record.pullRequest,
    pull_request_status: following
      ? {
          state: record.merged ? "merged" : following.state,
          checks: following.checks,
          waiting_for: (!record.merged && following.waitingFor) || null,
          rounds: following.rounds,
          ignored: following.ignored,
        }
      : null,
    issue: record.planning?.issue?.url ?? null,
    plan: task.plan.file,
    steps: steps.map(({ anchor, title, status, proven, attempts, commit }) => {
      const { evidence, summary, findings } = evidenceOf(anchor);
      return {
        anchor,
        title,
        status,
        proven,
        attempts,
        coders: (coders.get(anchor) ?? []).map(({ agent, costUsd }) => ({ agent, cost_usd: costUsd })),
        commit,
        evidence,
        summary,
        findings: findings.map(findingData),
      };
    }),
    criteria: criteriaOfTask(db, task.id),
    decisions: decisions.map((decision) => ({
      id: decision.id,
      step: decision.step,
      kind: decision.kind,
      message: decision.message,
      detail: decision.detail,
      commands: decision.options.map((option) => commandFor(name, decision, option)),
    })),
    remote_jobs: placed.map(({ id, step, kind, status, agent, place }) => ({ id, step, kind, status, agent, place })),
    usage: {
      input_tokens: spending.inputTokens,
      output_tokens: spending.outputTokens,
      cost_usd: Math.round((spending.billedUsd + spending.estimatedUsd) * 1e6) / 1e6,
      estimated_usd: Math.round(spending.estimatedUsd * 1e6) / 1e6,
    },
    final_review: record.review && {
      verdict: record.review.verdict,
      summary: record.review.summary,
      overridden: record.reviewOverridden,
    },
    gardener: record.garden && {
      outcome: record.garden.outcome,
      summary: record.garden.summary,
      files: record.garden.work?.files ?? [],
    },
  };
}
