import type { Report } from "../engine/executor.ts";
import { invariant } from "../errors.ts";
import { treeOf } from "../git/objects.ts";
import { traitsOf } from "../machines/added-steps.ts";
import type { Coder } from "../machines/step-context.ts";
import { describeLeftOut, summaryOfWork } from "../machines/step-context.ts";
import type { Verdict } from "../machines/verdict.ts";
import { reasonsOf } from "../machines/verdict.ts";
import { contextFor, goalOf } from "../plan/context.ts";
import { criteriaOf } from "../plan/plan.ts";
import { checkRunsOn } from "../store/check-runs.ts";
import { listEvents } from "../store/events.ts";
import { listAddedSteps, listSteps, type StoredStep } from "../store/steps.ts";
import { clip } from "../text/clip.ts";
import { oneLine } from "../text/inert.ts";
import { bullets } from "../text/markdown.ts";
import { runReview } from "./agent-job.ts";
import {
  describeChange,
  describeChecks,
  describeDocuments,
  describeGoal,
  describeOrigin,
  describeProof,
  forkPoint,
} from "./briefing.ts";
import { originOf } from "./check.ts";
import { PLAN_CONTEXT_CHARS } from "./code.ts";
import { conflictWithTip } from "./conflicts.ts";
import type { JobContext, JobServices } from "./context.ts";
import { ended } from "./context.ts";
import { imagesFor } from "./images.ts";

/** Has a step's commit reviewed in a fresh context. Of the coder, the reviewer hears only its answer to a finding. */
export async function review(context: JobContext, step: StoredStep): Promise<Report> {
  const { db, taskId } = context.driver;
  const { spec, record } = step;
  const { work } = record;
  invariant(work, "a step that is reviewed has work");
  const isEmpty = work.files.length === 0 && !traitsOf(spec).merge;
  const conflict = await conflictWithTip(context, step);
  if (conflict) return ended(context, { type: "BOUNCED", setback: conflict });
  const fromPlan = contextFor(context.plan(), spec, PLAN_CONTEXT_CHARS);
  return runReview(context, {
    role: "reviewer",
    base: work.commit,
    attempt: Math.max(record.attempts, 1),
    reasks: record.reasks,
    images: imagesFor(context, spec.body, fromPlan),
    guidance: record.guidance,
    values: {
      ...describeOrigin(context),
      step: spec.body,
      context: fromPlan,
      criteria: bullets(criteriaOf(spec)),
      checks: describeChecks(checkRunsOn(db, taskId, work.tree)),
      ...describeProof(record.proof),
      disputes: bullets(record.disputes.map(({ command, reason }) => `\`${command}\`: ${reason}`)),
      refused: bullets(record.coder?.refused ?? []),
      leftOut: bullets(record.coder?.leftOut?.map(describeLeftOut) ?? []),
      ...describeLastRound(context, step),
      ...(traitsOf(spec).replies && { answer: summaryOfWork(record) }),
      empty: isEmpty && !spec.verifyOnly ? "The coder changed no file." : "",
      diff: !isEmpty
        ? await describeChange(context, await originOf(context, step, work), work.commit)
        : spec.verifyOnly
          ? "There is none: this step only verifies what earlier steps built."
          : "",
    },
  });
}

/** What the last review asked for, and what the coders have said since. */
function describeLastRound({ driver }: JobServices, { anchor }: StoredStep): Record<"earlier" | "answer", string> {
  const events = listEvents(driver.db, driver.taskId, { step: anchor, types: ["REVIEWED", "CODED", "RESET"] });
  const at = events.findLastIndex(({ type, data }) => type === "RESET" || data.verdict);
  const verdict = events[at]?.data.verdict as Verdict | undefined;
  if (verdict?.verdict !== "revise" && verdict?.verdict !== "needs-human") return { earlier: "", answer: "" };
  const said = events.slice(at).flatMap(({ data }) => (data.coder as Coder | undefined)?.summary || []);
  return { earlier: reasonsOf(verdict), answer: clip([...new Set(said)].join("\n\n"), 8000) };
}

export async function finalReview(context: JobContext): Promise<Report> {
  const { driver, repository } = context;
  const { record } = driver.task;
  const revisions = listAddedSteps(driver.db, driver.taskId, "review").filter(({ state }) => state === "completed");
  return runReview(context, {
    role: "final-reviewer",
    attempt: revisions.length + 1,
    reasks: record.reasks,
    images: imagesFor(context),
    values: {
      ...(await describeWholeChange(context)),
      documents: describeDocuments(context),
      criteria: clip(
        bullets(context.plan().criteria.flatMap(({ text, command, manual }) => (command || manual ? [] : text))),
        20_000,
      ),
      checks: describeChecks(checkRunsOn(driver.db, driver.taskId, await treeOf(repository.git, record.tip))),
      earlier: revisions.at(-1)?.spec.body ?? "",
    },
  });
}

/** What a task was for and what it did. */
export async function describeWholeChange(services: JobServices): Promise<Record<"goal" | "steps" | "diff", string>> {
  const { driver } = services;
  const { record } = driver.task;
  const steps = listSteps(driver.db, driver.taskId).map(({ anchor, state, spec, record: step }) => {
    const note =
      state === "skipped"
        ? "Skipped on purpose."
        : step.completion?.how === "declared"
          ? "Marked as done before; not reviewed."
          : summaryOfWork(step);
    return oneLine(`${anchor}, "${spec.title}". ${note}`, 400);
  });
  const revisions = listAddedSteps(driver.db, driver.taskId, "revise").filter(({ state }) => state === "completed");
  return {
    goal: [
      record.planning && describeGoal(record.planning),
      goalOf(services.plan(), 2 * PLAN_CONTEXT_CHARS),
      ...revisions.map(({ spec }) => clip(spec.body, PLAN_CONTEXT_CHARS)),
    ]
      .filter(Boolean)
      .join("\n\n"),
    steps: clip(bullets(steps), 20_000),
    diff: await describeChange(services, await forkPoint(services), record.tip),
  };
}
