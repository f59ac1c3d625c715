import type { Report } from "../engine/executor.ts";
import { invariant, PawlError } from "../errors.ts";
import { mergeTrees, treeOf } from "../git/objects.ts";
import { traitsOf } from "../machines/added-steps.ts";
import { type Coder, describeLeftOut, summaryOfWork, type Work } from "../machines/step-context.ts";
import { reasonsOf, type Verdict } from "../machines/verdict.ts";
import { contextFor, decisionsOf, goalOf } from "../plan/context.ts";
import { criteriaOf } from "../plan/plan.ts";
import { checkRunsOn } from "../store/check-runs.ts";
import { listEvents } from "../store/events.ts";
import { progressOf } from "../store/progress.ts";
import { listAddedSteps, listSteps, type StoredStep } from "../store/steps.ts";
import { clip } from "../text/clip.ts";
import { oneLine } from "../text/inert.ts";
import { bullets, bulletsWithin } from "../text/markdown.ts";
import { runReview } from "./agent-job.ts";
import {
  describeChange,
  describeChecks,
  describeDocuments,
  describeOrigin,
  describeProof,
  describeRequest,
  forkPoint,
} from "./briefing.ts";
import { originOf } from "./check.ts";
import { PLAN_CONTEXT_CHARS } from "./code.ts";
import { conflictWithTip } from "./conflicts.ts";
import { ended, type JobContext, type JobServices } from "./context.ts";
import { imagesFor } from "./images.ts";

const SAID_CHARS = 8000;
const STEPS_CHARS = 16_000;
const LIST_CHARS = 20_000;
const MOST_LATER_STEPS = 20;

/** Has a step's commit reviewed in a fresh context. */
export async function review(context: JobContext, step: StoredStep): Promise<Report> {
  const { db, taskId } = context.driver;
  const { spec, record } = step;
  const { work } = record;
  invariant(work, "a step that is reviewed has work");
  const isEmpty = work.files.length === 0 && !traitsOf(spec).merge;
  const conflict = await conflictWithTip(context, step);
  if (conflict) return ended(context, { type: "BOUNCED", setback: conflict });
  const fromPlan = contextFor(context.plan(), spec, PLAN_CONTEXT_CHARS);
  const noDiff = spec.verifyOnly ? "There is none: this step only verifies what earlier steps built." : "";
  return runReview(context, {
    role: "reviewer",
    base: work.commit,
    change: { base: work.base, head: work.commit },
    attempt: Math.max(record.attempts, 1),
    reasks: record.reasks,
    images: imagesFor(context, spec.body, fromPlan),
    guidance: record.guidance,
    values: {
      ...(await describeOrigin(context)),
      step: spec.body,
      context: fromPlan,
      later: describeOpenSteps(context, step),
      criteria: bullets(criteriaOf(spec)),
      checks: describeChecks(checkRunsOn(db, taskId, work.tree)),
      ...describeProof(record.proof),
      disputes: bullets(record.disputes.map(({ command, reason }) => `\`${command}\`: ${reason}`)),
      refused: bullets(record.coder?.refused ?? []),
      leftOut: bullets(record.coder?.leftOut?.map(describeLeftOut) ?? []),
      ...(await describeRounds(context, step, work)),
      empty: isEmpty && !spec.verifyOnly ? "The coder changed no file." : "",
      diff: isEmpty ? noDiff : await describeChange(context, await originOf(context, step, work), work.commit),
    },
  });
}

/** The other steps that are still to land. */
function describeOpenSteps(services: JobServices, { anchor }: StoredStep): string {
  const { db, taskId } = services.driver;
  const open = progressOf(db, taskId).steps.filter(
    (step) => step.anchor !== anchor && step.status !== "completed" && step.status !== "skipped",
  );
  const lines = open.slice(0, MOST_LATER_STEPS).map((step) => oneLine(`${step.anchor}: ${step.title}`, 200));
  return bullets(open.length > lines.length ? [...lines, `and ${open.length - lines.length} more`] : lines);
}

/** What each earlier review asked for, what the coders have said, and what has changed since the last review. */
async function describeRounds(services: JobServices, { anchor, record }: StoredStep, work: Work) {
  const { db, taskId } = services.driver;
  const all = listEvents(db, taskId, { step: anchor, types: ["REVIEWED", "CODED", "RESET", "UNDO"] });
  const events = all.slice(all.findLastIndex(({ type }) => type === "RESET" || type === "UNDO") + 1);
  const isObjection = (verdict?: Verdict) => verdict?.verdict === "revise" || verdict?.verdict === "needs-human";
  const last = events.findLastIndex(({ data }) => isObjection(data.verdict as Verdict));
  if (last < 0) return { earlier: "", said: clip(summaryOfWork(record), SAID_CHARS), since: "" };
  const story = events.flatMap(({ data }) => {
    const { verdict, coder } = data as { verdict?: Verdict; coder?: Coder };
    if (verdict && isObjection(verdict))
      return `A reviewer: ${clip(reasonsOf({ ...verdict, reproduced: [] }), LIST_CHARS)}`;
    return coder?.summary ? `The coder: ${coder.summary}` : [];
  });
  const seen = events.slice(0, last).findLast(({ type }) => type === "CODED")?.data.work as Work | undefined;
  return {
    earlier: clip(bullets(story), 2 * LIST_CHARS),
    said: "",
    since: seen ? await describeSince(services, seen, work) : "",
  };
}

/** What other steps have landed meanwhile is left out. */
async function describeSince(services: JobServices, seen: Work, work: Work): Promise<string> {
  const { git } = services.repository;
  try {
    const from = seen.base === work.base ? seen.commit : (await mergeTrees(git, work.base, seen.commit)).tree;
    return (await describeChange(services, from, work.commit)) || "Nothing.";
  } catch (error) {
    // `pawl clean --all` may have let the commit go.
    if (error instanceof PawlError) return "";
    throw error;
  }
}

export async function finalReview(context: JobContext): Promise<Report> {
  const { driver, repository } = context;
  const { tip, reasks } = driver.task.record;
  const plan = context.plan();
  const revisions = listAddedSteps(driver.db, driver.taskId, "review").filter(({ state }) => state === "completed");
  const [base, seen] = [await forkPoint(context), revisions.at(-1)?.record.work?.base];
  const rounds = revisions.flatMap(({ spec, record }) => [
    spec.body,
    `The coder: ${summaryOfWork(record) || "(no word)"}`,
  ]);
  const criteria = plan.criteria.flatMap(({ text, command, manual }) => (command || manual ? [] : text));
  return runReview(context, {
    role: "final-reviewer",
    change: { base, head: tip },
    attempt: revisions.length + 1,
    reasks,
    images: imagesFor(context),
    values: {
      ...(await describeTask(context, 2 * PLAN_CONTEXT_CHARS)),
      decisions: decisionsOf(plan, PLAN_CONTEXT_CHARS),
      documents: describeDocuments(context),
      criteria: clip(bullets(criteria), LIST_CHARS),
      checks: describeChecks(checkRunsOn(driver.db, driver.taskId, await treeOf(repository.git, tip))),
      earlier: clip(rounds.join("\n\n"), 2 * LIST_CHARS),
      since: seen ? await describeChange(context, seen, tip) : "",
      diff: await describeChange(context, base, tip),
    },
  });
}

/** What a task was for, and what its steps did. */
export async function describeTask(
  services: JobServices,
  planChars: number,
): Promise<Record<"goal" | "steps", string>> {
  const { db, taskId } = services.driver;
  const steps = listSteps(db, taskId).map((step) => `${step.anchor}, "${step.spec.title}". ${noteOn(step)}`);
  const revisions = listAddedSteps(db, taskId, "revise").filter(({ state }) => state === "completed");
  const goals = [
    await describeRequest(services),
    goalOf(services.plan(), planChars),
    ...revisions.map(({ spec }) => clip(spec.body, PLAN_CONTEXT_CHARS)),
  ];
  return { goal: goals.filter(Boolean).join("\n\n"), steps: clip(bulletsWithin(steps, STEPS_CHARS), LIST_CHARS) };
}

function noteOn({ state, record }: StoredStep): string {
  if (state === "skipped") return "Skipped on purpose.";
  return record.completion?.how === "declared" ? "Marked as done before; not reviewed." : summaryOfWork(record);
}
