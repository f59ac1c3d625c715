import type { Executor, Report } from "../engine/executor.ts";
import { GitHistory } from "../engine/history.ts";
import { invariant } from "../errors.ts";
import type { JobKind } from "../machines/effects.ts";
import { isPlanning } from "../machines/states.ts";
import { isRole } from "../roles/roles.ts";
import { forgetProcesses } from "../store/processes.ts";
import type { StoredStep } from "../store/steps.ts";
import { baseline, tryBase } from "./baseline.ts";
import { check } from "./check.ts";
import { code, tick } from "./code.ts";
import { contextFor, type JobContext, type JobServices, NOTHING } from "./context.ts";
import { deliver } from "./deliver.ts";
import { follow } from "./follow/follow.ts";
import { garden } from "./garden.ts";
import { land } from "./land.ts";
import { critique, design, load, outline, refine, report } from "./planning.ts";
import { finalReview, review } from "./review.ts";
import { adopt, undo, verify } from "./tip.ts";

type Handler = (context: JobContext) => Promise<Report>;

function onStep(handler: (context: JobContext, step: StoredStep) => Promise<Report>): Handler {
  return (context) => {
    invariant(context.job.step, `a ${context.job.kind} job has a step`);
    return handler(context, context.driver.step(context.job.step));
  };
}

const HANDLERS: Record<Exclude<JobKind, "land">, Handler> = {
  refiner: refine,
  explorer: (context) => report(context, "explorer"),
  researcher: (context) => report(context, "researcher"),
  planner: design,
  outline,
  critic: critique,
  load,
  baseline,
  coder: onStep(code),
  tick: onStep(tick),
  check: onStep(check),
  reviewer: onStep(review),
  verify,
  adopt,
  undo,
  "final-reviewer": finalReview,
  gardener: garden,
  deliver,
  follow,
};

/** Carries out a task's jobs in a real repository. Those that need a worktree go to the site's host. */
export function createExecutor(services: JobServices): Executor {
  const { driver, config } = services;
  let hasTriedBase = false;
  /** Planning comes before the baseline, and is paid for too. */
  const mayPlan = async (context: JobContext) => {
    const { state, rules } = driver.task;
    if (hasTriedBase || rules.planOnly || !isPlanning(state) || !isRole(context.job.kind)) return true;
    hasTriedBase = (await tryBase(context, config.checks)) !== null;
    return hasTriedBase;
  };
  return {
    async run(jobs, signal, share) {
      const [job] = jobs;
      const context = contextFor(services, job, signal, share);
      try {
        if (!(await mayPlan(context))) return NOTHING;
        return await (job.kind === "land" ? land(context, jobs) : HANDLERS[job.kind](context));
      } finally {
        forgetProcesses(driver.db, job.taskId, job.id);
      }
    },
    resumes: (job) => job.kind !== "land" && (services.host.resumes?.(job) ?? false),
    history: new GitHistory(services.repository, driver),
  };
}
