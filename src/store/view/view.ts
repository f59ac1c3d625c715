import type { Following } from "../../machines/following.ts";
import type { Phase } from "../../machines/states.ts";
import type { Planning, TaskRecord } from "../../machines/task-context.ts";
import type { Verdict } from "../../machines/verdict.ts";
import { isAlive } from "../../system/processes.ts";
import { carryOnCommand, commandFor } from "../../text/commands.ts";
import { oneLine } from "../../text/inert.ts";
import type { Look } from "../../text/looks.ts";
import type { Spending } from "../../text/progress.ts";
import { describePullRequest } from "../../text/pull-request.ts";
import { absences } from "../availability.ts";
import { findBackgroundRun } from "../background-runs.ts";
import type { Database } from "../database.ts";
import type { Decision } from "../decisions.ts";
import { type Job, openJobs } from "../jobs.ts";
import { isRunning } from "../lock.ts";
import { type Counts, progressOf } from "../progress.ts";
import type { Task } from "../tasks.ts";
import { type Caveat, caveatsOf } from "./caveats.ts";
import { type Criterion, criteriaOf } from "./criteria.ts";
import { type DemoView, demosOf } from "./demos.ts";
import { findingsOf, type TaskFinding } from "./findings.ts";
import { type Activity, headlineOf, type Next, nextOf, type Standing, standingOf } from "./standing.ts";
import { type StepView, stepFactsOf } from "./steps.ts";

export interface DecisionView extends Decision {
  /** One for each option. */
  commands: string[];
}

/** All that is said of a task. Every face and the pull request draw this, and work nothing out for themselves. */
export interface TaskView
  extends Activity,
    Pick<Task, "id" | "name" | "branch" | "target" | "base" | "createdAt" | "updatedAt"> {
  /** Its plan's title, or else its goal. */
  heading: string;
  planFile: string;
  tip: string;
  phase: Phase;
  standing: Standing;
  headline: string;
  /** It is complete or abandoned. */
  hasEnded: boolean;
  merged: boolean;
  /** What stopped its last run in the background. */
  failure: string | null;
  next: Next[];
  /** The command that carries it on. */
  carryOn: string;
  caveats: Caveat[];
  decisions: DecisionView[];
  steps: StepView[];
  findings: TaskFinding[];
  counts: Counts;
  /** How many steps have each look. */
  looks: Partial<Record<Look, number>>;
  criteria: Criterion[];
  demos: DemoView[];
  planning: Planning | null;
  /** Without a verdict, `absence` says why. */
  review: { verdict: Verdict | null; isOverridden: boolean; absence: string };
  gardening: Gardening;
  /** `following` is null, and `summary` empty, unless Pawl has followed it. */
  pullRequest: { url: string | null; summary: string; following: Following | null };
  spending: Spending;
  /** The jobs that ran on a worker, or with a calling agent. */
  placed: Job[];
}

export interface Gardening {
  state: NonNullable<TaskRecord["garden"]>["outcome"] | "writing" | "landing" | "off" | "none";
  summary: string;
  files: string[];
}

/** Reads one moment of the store. */
export function taskViewOf(db: Database, taskId: number, now: number): TaskView {
  const hasRunner = isRunning(db, taskId);
  return db.read(() => {
    const progress = progressOf(db, taskId);
    const { task, phase, hasEnded, counts, spending, placed } = progress;
    const { id, name, branch, target, base, createdAt, updatedAt, plan, record } = task;
    const background = findBackgroundRun(db, name);
    const running = !hasEnded && (hasRunner || isAlive(background?.process ?? null));
    const activity = { running, jobs: openJobs(db, taskId), unavailable: hasEnded ? [] : absences(db, now) };
    const standing = standingOf(progress, activity);
    const facts = stepFactsOf(db, taskId, progress.steps, {
      failing: failingAtTip(record),
      idle: whyIdle(standing, running),
    });
    const demos = demosOf(record.review, facts);
    const criteria = criteriaOf(task, plan.criteria ?? [], facts, demos);
    const steps = facts.map(({ view }) => view);
    const findings = findingsOf(record, steps);
    return {
      ...{ id, name, branch, target, base, createdAt, updatedAt, phase, hasEnded, counts, spending, placed },
      ...{ ...activity, standing, criteria, demos, steps, findings, looks: countLooks(steps) },
      heading: headingOf(task),
      planFile: plan.draft ?? plan.file,
      tip: record.tip,
      headline: headlineOf(progress, standing, activity),
      merged: record.merged,
      failure: running || hasEnded ? null : (background?.failure?.message ?? null),
      next: nextOf(progress, standing, activity),
      carryOn: carryOnCommand(task),
      caveats: caveatsOf(db, task, facts, criteria, findings),
      decisions: progress.decisions.map((decision) => decisionView(name, decision)),
      planning: record.planning,
      review: { verdict: record.review, isOverridden: record.reviewOverridden, absence: whyNoVerdict(task, running) },
      gardening: gardeningOf(task),
      pullRequest: {
        url: record.pullRequest,
        summary: describePullRequest(record),
        following: record.following ?? null,
      },
    };
  });
}

export function decisionView(task: string, decision: Decision): DecisionView {
  return { ...decision, commands: decision.options.map((option) => commandFor(task, decision, option)) };
}

function failingAtTip({ final, tip }: TaskRecord): string[] {
  return final?.tip === tip ? final.failed : [];
}

function whyIdle(standing: Standing, running: boolean): string | null {
  if (!running) return "stopped";
  return standing === "waiting" ? "waits for an agent" : null;
}

function whyNoVerdict({ state, record, rules }: Task, running: boolean): string {
  if (rules.off.includes("final-reviewer")) return "The final review is turned off.";
  if (state === "finalReviewing.reviewing" && running) return "The final reviewer is reading the whole change…";
  return `There is no verdict${record.reviewFault && `: ${record.reviewFault}`}.`;
}

function gardeningOf({ state, record: { garden }, rules }: Task): Gardening {
  const done = { summary: garden?.summary ?? "", files: garden?.work?.files ?? [] };
  if (state === "gardening.writing") return { state: "writing", summary: "", files: [] };
  if (state === "gardening.landing") return { ...done, state: "landing" };
  return { ...done, state: garden?.outcome ?? (rules.off.includes("gardener") ? "off" : "none") };
}

function headingOf({ title, name, record }: Task): string {
  return title && title !== name ? title : oneLine(record.planning?.goal ?? name, 200);
}

function countLooks(steps: StepView[]): TaskView["looks"] {
  const looks: TaskView["looks"] = {};
  for (const { look } of steps) looks[look] = (looks[look] ?? 0) + 1;
  return looks;
}
