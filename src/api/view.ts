// All that a face may know of a task.

import type { TaskRef, Workspace } from "../engine/workspace.ts";
import type { Demo, Shown } from "../machines/verdict.ts";
import { findingData } from "../proof/finding.ts";
import { reconcile } from "../run/reconcile.ts";
import { type CheckRun, checkRunsOn } from "../store/check-runs.ts";
import type { Job } from "../store/jobs.ts";
import { type LiveOutput, liveOutputOf } from "../store/live-output.ts";
import { isRunning } from "../store/lock.ts";
import { getStep } from "../store/steps.ts";
import { type TaskView, taskViewOf } from "../store/view/view.ts";
import type { DemoData, TaskData } from "./shapes.ts";

export type { TaskRef, Workspace } from "../engine/workspace.ts";
export type { Option } from "../machines/effects.ts";
export type { Phase } from "../machines/states.ts";
export type { Shown, Verdict } from "../machines/verdict.ts";
export type { Finding } from "../proof/finding.ts";
export type { CheckRun } from "../store/check-runs.ts";
export type { LoggedEvent } from "../store/events.ts";
export type { Job } from "../store/jobs.ts";
export type { Caveat } from "../store/view/caveats.ts";
export type { Criterion } from "../store/view/criteria.ts";
export type { DemoView } from "../store/view/demos.ts";
export type { Standing } from "../store/view/standing.ts";
export type { StepView } from "../store/view/steps.ts";
export type { DecisionView, Gardening, TaskView } from "../store/view/view.ts";

/** A task as it is stored. */
export function viewOf(workspace: Workspace, task: TaskRef): TaskView {
  const { db, taskId, clock } = workspace.driverFor(task);
  return taskViewOf(db, taskId, clock.now());
}

/** A task, once the store has taken in what people have done in git. */
export async function currentView(workspace: Workspace, task: TaskRef): Promise<TaskView> {
  await reconcile(workspace, workspace.driverFor(task));
  return viewOf(workspace, task);
}

/** Oldest first. */
export async function currentViews(workspace: Workspace): Promise<TaskView[]> {
  const views: TaskView[] = [];
  for (const { id } of workspace.tasks()) views.push(await currentView(workspace, id));
  return views;
}

/** Oldest first. */
export function tasks(workspace: Workspace): { id: number; name: string }[] {
  return workspace.tasks().map(({ id, name }) => ({ id, name }));
}

/** Whether any process is running the task. */
export function hasRunner({ db }: Workspace, taskId: number): boolean {
  return isRunning(db, taskId);
}

/** What a running job's check, setup or hook has printed so far. Null between commands, and for a worker's job. */
export function liveOutput({ db }: Workspace, { id, status }: Job): LiveOutput | null {
  return status === "running" ? liveOutputOf(db, id) : null;
}

/** What is too long for the view: a step's text, and the last run of each check on its latest work. */
export function stepDetails({ db }: Workspace, taskId: number, anchor: string) {
  const { spec, record } = getStep(db, taskId, anchor);
  const checks: CheckRun[] = record.work ? checkRunsOn(db, taskId, record.work.tree) : [];
  return { body: spec.body, dependsOn: spec.dependsOn, checks };
}

export function demoData({ criterion, command, before, after }: Demo): DemoData {
  const side = ({ ending, output, pictures }: Shown) => ({
    ending,
    output,
    pictures: pictures.map(({ file }) => file),
  });
  return { criterion, command, before: side(before), after: side(after) };
}

/** The view as JSON. */
export function taskData(view: TaskView): TaskData {
  const { name, branch, target, merged, standing, criteria, spending, review, gardening } = view;
  const { url, following } = view.pullRequest;
  const hasGardened = !["writing", "landing", "off", "none"].includes(gardening.state);
  return {
    name,
    state: view.phase,
    standing,
    branch,
    target,
    merged,
    pull_request: url,
    pull_request_status: following && {
      state: following.state,
      checks: following.checks,
      waiting_for: (!merged && following.waitingFor) || null,
      rounds: following.rounds,
      ignored: following.ignored,
    },
    issue: view.planning?.issue?.url ?? null,
    plan: view.planFile,
    caveats: view.caveats.flatMap(({ kind, items }) => items.map(({ step, text }) => ({ kind, step, text }))),
    steps: view.steps.map(
      ({ anchor, title, status, proven, attempts, coders, commit, evidence, summary, findings }) => ({
        anchor,
        title,
        status,
        proven,
        attempts,
        coders: coders.map(({ agent, costUsd }) => ({ agent, cost_usd: costUsd })),
        commit,
        evidence,
        summary,
        findings: findings.map(findingData),
      }),
    ),
    criteria,
    demos: view.demos.map(demoData),
    decisions: view.decisions.map(({ id, step, kind, message, detail, commands }) => ({
      id,
      step,
      kind,
      message,
      detail,
      commands,
    })),
    remote_jobs: view.placed.map(({ id, step, kind, status, agent, place }) => ({
      id,
      step,
      kind,
      status,
      agent,
      place,
    })),
    usage: {
      input_tokens: spending.inputTokens,
      output_tokens: spending.outputTokens,
      cost_usd: Math.round((spending.billedUsd + spending.estimatedUsd) * 1e6) / 1e6,
      estimated_usd: Math.round(spending.estimatedUsd * 1e6) / 1e6,
    },
    final_review: review.verdict && {
      verdict: review.verdict.verdict,
      summary: review.verdict.summary,
      overridden: review.isOverridden,
    },
    gardener: hasGardened ? { outcome: gardening.state, summary: gardening.summary, files: gardening.files } : null,
  };
}
