import type { Report } from "../engine/executor.ts";
import { importPlan } from "../engine/plan-import.ts";
import { skipSteps } from "../engine/steps.ts";
import { type Issue, invariant, PawlError } from "../errors.ts";
import { isLeftOut } from "../machines/ceremony.ts";
import { planFor } from "../machines/task-context.ts";
import { reasonsOf } from "../machines/verdict.ts";
import { decode } from "../plan/encoding.ts";
import { oneStepPlan } from "../plan/one-step.ts";
import { outlineOf } from "../plan/outline.ts";
import { doubtsOf, type Plan } from "../plan/plan.ts";
import { fingerprint, readPlan } from "../plan/read.ts";
import { errorsOf, readRunnablePlan } from "../plan-files/read.ts";
import writeOut from "../roles/prompts/planner-write-out.md";
import { stepsFileOf, type Task } from "../store/tasks.ts";
import { pathWithin, readIfPresent, writeAtomically } from "../system/files.ts";
import { oneLine } from "../text/inert.ts";
import { bullets, fenced } from "../text/markdown.ts";
import { resultOf, runAgent, runReview, stoppedReport } from "./agent-job.ts";
import { describeGoal, describeRefined } from "./briefing.ts";
import { ended, type JobContext, NOTHING } from "./context.ts";
import { describeSource, describeWrittenOut } from "./write-out.ts";

const MAX_QUESTIONS = 3;
const NO_DOUBT = { doubt: "", feedback: "" };

function briefingFor({ driver }: JobContext) {
  const { planning, reasks } = driver.task.record;
  invariant(planning, "a task that plans has a goal");
  const draft = decode(readIfPresent(stepsFileOf(driver.task)) ?? new Uint8Array()).text;
  const { analysis, research, feedback, images, guidance } = planning;
  const values = {
    goal: describeGoal(planning),
    analysis,
    research,
    feedback,
    draft: draft && fenced(draft, "markdown"),
  };
  return { planning, reasks, briefing: { images, guidance, values } };
}

export async function refine(context: JobContext): Promise<Report> {
  const { briefing } = briefingFor(context);
  const questions = context.driver.task.rules.askQuestions
    ? "Ask only where a wrong guess would waste the whole task, and three questions at most. Give each the options that you see."
    : "Nobody is there to answer any. Assume what is most sensible.";
  const { outcome } = await runAgent(context, {
    ...briefing,
    role: "refiner",
    values: { ...briefing.values, questions },
  });
  const result = resultOf(outcome);
  return (
    stoppedReport(outcome) ??
    ended(context, {
      type: "REFINED",
      summary: result.summary,
      assumptions: result.assumptions,
      questions: result.questions.slice(0, MAX_QUESTIONS),
      size: result.size,
    })
  );
}

/** A report only helps the planner, so the task goes on without one that fails. */
export async function report(context: JobContext, role: "explorer" | "researcher"): Promise<Report> {
  const { outcome } = await runAgent(context, { ...briefingFor(context).briefing, role });
  const { summary, research } = resultOf(outcome);
  return stoppedReport(outcome) ?? ended(context, { type: "REPORTED", summary, needsResearch: research });
}

export async function design(context: JobContext): Promise<Report> {
  const { config } = context;
  const { planning, briefing } = briefingFor(context);
  const checks = bullets(config.checks.map((check) => `\`${check}\``));
  const hasGardener = !isLeftOut("gardener", context.driver.task.rules, planning);
  const docs = hasGardener
    ? "A gardener updates the docs afterwards, so plan only those that the goal asks for."
    : "Each step keeps the docs true.";
  const attempt = planning.drafts + 1;
  const { source } = planning;
  const { outcome } = await runAgent(context, {
    ...briefing,
    role: "planner",
    attempt,
    template: source === undefined ? undefined : writeOut,
    values: {
      ...briefing.values,
      checks,
      docs,
      ...(source !== undefined && describeSource(context.driver.task, source)),
    },
  });
  const stopped = stoppedReport(outcome);
  if (stopped) return stopped;
  const text = resultOf(outcome).plan;
  if (!text.trim()) {
    const problem = outcome.kind === "failed" ? `The planner failed: ${outcome.reason}.` : "The result held no `plan`.";
    return ended(context, { type: "DRAFTED", problems: [problem], outline: "" });
  }
  return saveDraft(context, text);
}

/** A small goal is its own plan. */
export async function outline(context: JobContext): Promise<Report> {
  return saveDraft(context, oneStepPlan(describeGoal(briefingFor(context).planning)));
}

/** Writes a plan to its file, whether or not it is valid. */
function saveDraft(context: JobContext, text: string): Report {
  const { driver, config, repository } = context;
  const file = stepsFileOf(driver.task);
  const saved = text.endsWith("\n") ? text : `${text}\n`;
  writeAtomically(file, saved);
  const plan = planFor(driver.task.record, readPlan(text));
  const source = driver.task.record.planning?.source;
  const ticked = plan.steps
    .filter(({ done }) => done && source === undefined)
    .map(({ anchor }) => `${anchor} is marked as done. Leave every box empty.`);
  // Work that is in no step would be dropped without a word.
  const dropped = doubtsOf(plan).filter(({ code }) => code !== "W026");
  const problems = [...[...errorsOf(plan), ...dropped].map(describeIssue), ...ticked];
  const { doubt, feedback } = source === undefined ? NO_DOUBT : describeWrittenOut(driver.task, source, plan);
  const outline = describeDraft(repository.root, driver.task, plan, outlineOf(plan, config));
  return ended(context, { type: "DRAFTED", problems, fingerprint: fingerprint(saved), outline, doubt, feedback });
}

/** What a person is shown of a draft. `shown` is its outline, or its errors. */
export function describeDraft(root: string, task: Task, plan: Plan, shown: string): string {
  const [file, source] = [stepsFileOf(task), task.record.planning?.source];
  const where = pathWithin(root, file) ?? file;
  if (source === undefined) {
    const criteria = plan.criteria.flatMap(({ text, command }) => (command ? [] : oneLine(text)));
    const { planning } = task.record;
    const understood = planning && describeRefined(planning);
    return [
      `The plan is in ${where}.`,
      understood,
      criteria.length > 0 && `Acceptance criteria:\n${bullets(criteria)}`,
      shown,
    ]
      .filter(Boolean)
      .join("\n\n");
  }
  const { leftOut, progress } = describeWrittenOut(task, source, plan);
  return [`The planner has written ${task.plan.path} out as steps, in ${where}.`, shown, leftOut, progress]
    .filter(Boolean)
    .join("\n\n");
}

export function critique(context: JobContext): Promise<Report> {
  const { planning, reasks, briefing } = briefingFor(context);
  const earlier = planning.critique ? reasonsOf(planning.critique) : "";
  return runReview(context, {
    ...briefing,
    role: "critic",
    attempt: planning.critiques + 1,
    reasks,
    values: { ...briefing.values, earlier },
  });
}

/** Reads the approved plan from its file, which a person may have edited. */
export async function load(context: JobContext): Promise<Report> {
  const { driver, job } = context;
  const { plan: place } = driver.task;
  try {
    const loaded = readRunnablePlan(stepsFileOf(driver.task), place.draft ?? place.path);
    const source = driver.task.record.planning?.source;
    driver.db.write(() => {
      importPlan(driver, loaded, place);
      skipSteps(driver, context.skip);
      // With --yes, nobody has seen the outline that says these.
      const { leftOut, progress } = source === undefined ? {} : describeWrittenOut(driver.task, source, loaded.plan);
      const notRun = loaded.plan.issues.filter(({ code }) => code === "W022" || code === "W027");
      for (const message of [leftOut, progress, ...notRun.map((issue) => `Line ${issue.line}: ${issue.message}`)])
        if (message) driver.log({ type: "warning", jobId: job.id, message });
      driver.finish([{ job: job.id, event: { type: "LOADED", problems: [], steps: loaded.plan.steps.length } }]);
      driver.addRestorePoint("the plan was approved");
    });
    return NOTHING;
  } catch (error) {
    if (!(error instanceof PawlError) || error.code.startsWith("STORE")) throw error;
    return ended(context, { type: "LOADED", problems: error.issues.map(describeIssue) });
  }
}

function describeIssue({ line, code, message, suggestion }: Issue): string {
  return `${line ? `Line ${line}, ` : ""}${code}: ${message} ${suggestion ?? ""}`.trim();
}
