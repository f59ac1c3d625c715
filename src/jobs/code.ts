import type { AgentOutcome } from "../agents/agent.ts";
import type { Report } from "../engine/executor.ts";
import { isDisputable, ownCommands, reproductionsOf } from "../engine/own-commands.ts";
import { completedTicks, tickOf } from "../engine/plan-ticks.ts";
import { invariant } from "../errors.ts";
import { partsOf, withOffered } from "../git/message.ts";
import { workRef } from "../git/refs.ts";
import type { Edit, WorkReport } from "../hosts/job-host.ts";
import { traitsOf } from "../machines/added-steps.ts";
import type { Setback } from "../machines/setback.ts";
import { allowAdvice, type Coder, describeLeftOut, summaryOfWork, type Work } from "../machines/step-context.ts";
import { contextFor } from "../plan/context.ts";
import { labelOf } from "../plan/plan.ts";
import { listEvents } from "../store/events.ts";
import { lastCompleted, listSteps, removeStep, type StoredStep } from "../store/steps.ts";
import type { Outcome } from "../store/tasks.ts";
import { awakeNow } from "../system/clock.ts";
import { bullets, bulletsWithin, fenced } from "../text/markdown.ts";
import { some } from "../text/phrases.ts";
import { mapStrings } from "../text/redact.ts";
import { isSameCommand } from "../text/shell.ts";
import { resultOf, runAgent, stoppedReport, workWithoutAgent } from "./agent-job.ts";
import { describeChange, describeDocuments, describeOrigin } from "./briefing.ts";
import { ended, type JobContext, NOTHING } from "./context.ts";
import { imagesFor } from "./images.ts";
import { isVetted } from "./proof/in-task.ts";
import { isOutsideFiles } from "./secrets/in-task.ts";
import { messageOfLastResort } from "./task-message.ts";

export const PLAN_CONTEXT_CHARS = 12_000;
const HISTORY_STEPS = 8;
const HISTORY_CHARS = 7000;
const MOST_REFUSALS = 20;

/** Has a coder build a step, or repair it, on the branch's present tip. */
export async function code(context: JobContext, step: StoredStep): Promise<Report> {
  const { driver, config, job } = context;
  const { record, spec } = step;
  const { red } = driver.task.record;
  const startedAt = awakeNow();
  const own = await ownCommands(context, step);
  const reproductions = reproductionsOf(step).map(({ run }) => run);
  const fromPlan = contextFor(context.plan(), spec, PLAN_CONTEXT_CHARS);
  const edit = editFor(context, step);
  const report = await runAgent(context, {
    role: "coder",
    attempt: record.attempts + 1,
    session: record.coder?.agent === job.agent ? record.coder.session : null,
    images: imagesFor(context, spec.body, fromPlan),
    allow: [...new Set([...config.checks, ...config.final_checks, ...own.map(({ run }) => run), ...config.allow])],
    edit,
    guidance: record.guidance,
    values: {
      ...(await describeOrigin(context)),
      splittable: mayGoToPlanning(context, step) ? "This goal was taken to be small, and has no plan." : "",
      step: spec.body,
      subjects: bullets(context.habits.subjects),
      fixedSubject: edit.mayReword ? "" : partsOf(edit.message).subject,
      lastMessage: record.message ? fenced(record.message) : "",
      setback: record.setback && record.setback.kind !== "question" ? describeSetback(record.setback) : "",
      leftOut: bullets(record.coder?.leftOut?.map(describeLeftOut) ?? []),
      previous: await describePrevious(context, step),
      context: fromPlan,
      documents: describeDocuments(context),
      history: describeHistory(context, step),
      checks: bullets(config.checks.filter((check) => !red.includes(check)).map((check) => `\`${check}\``)),
      commands: bullets(
        own.filter(({ run }) => !reproductions.includes(run)).map((command) => `\`${labelOf(command)}\``),
      ),
      reproductions: reproductions.map((command) => fenced(command, "sh")).join("\n\n"),
      red: bullets(red.filter((check) => !own.map(labelOf).includes(check)).map((check) => `\`${check}\``)),
    },
  });
  const { outcome, work, conflicts } = report;
  invariant(work, "a coder's report holds its work");
  const conflicted = conflicts.length > 0;
  const stopped = stoppedReport(outcome);
  if (stopped) {
    if (work.files.length > 0) driver.toStep(step.anchor, { type: "SAVED", work, conflicted }, job.id);
    return stopped;
  }
  const { summary, disputes, commit_message, size } = resultOf(outcome);
  if ((size === "large" || size === "medium") && mayGoToPlanning(context, step))
    return backToPlanning(context, step, work, summary);
  return ended(context, {
    type: "CODED",
    work,
    conflicted,
    coder: coderOf(context, step, report, summary),
    elapsedMs: report.elapsedMs ?? awakeNow() - startedAt,
    message: commit_message.trim() ? withOffered(edit, commit_message) : null,
    disputes: disputes.flatMap(({ command, reason }) => {
      const meant = own.find(
        (each) => isDisputable(step, each) && [each.run, labelOf(each)].some((text) => isSameCommand(text, command)),
      );
      return meant && !config.checks.includes(labelOf(meant)) ? { command: labelOf(meant), reason } : [];
    }),
    setback: setbackOf(report, record.work?.tree),
  });
}

/** Who the coder was, and what it and those before it could not do, since that may still be undone. */
function coderOf({ job, handle }: JobContext, { record }: StoredStep, report: WorkReport, summary: string): Coder {
  const { outcome, leftOut = [] } = report;
  const { refused = [], denied = [] } = outcome.kind === "finished" ? outcome : {};
  if (refused.length > 0)
    handle.onActivity({ type: "warning", text: `the coder was not allowed to ${refused.join(", or ")}` });
  const allRefused = [...new Set([...(record.coder?.refused ?? []), ...refused])].slice(-MOST_REFUSALS);
  // Ignored files were given back to this attempt, so its own report covers those.
  const earlier = record.coder?.leftOut?.filter(({ isIgnored }) => !isIgnored) ?? [];
  const allLeftOut = [...earlier, ...leftOut].slice(-MOST_REFUSALS);
  return {
    agent: job.agent ?? "",
    session: ("session" in outcome && outcome.session) || null,
    summary,
    ...(allRefused.length > 0 && { refused: allRefused, denied }),
    ...(allLeftOut.length > 0 && { leftOut: allLeftOut }),
  };
}

/** Only while a small goal's step is all that there is. */
function mayGoToPlanning({ driver }: JobContext, { spec }: StoredStep): boolean {
  const { planning, tip } = driver.task.record;
  const isFirstWork = tip === driver.task.base && traitsOf(spec).isPlanned;
  return planning?.size === "small" && isFirstWork && listSteps(driver.db, driver.taskId).length === 1;
}

/** Drops the one step. What its coder wrote stays on a ref. */
function backToPlanning(context: JobContext, step: StoredStep, work: Work, summary: string): Report {
  const { driver, job } = context;
  const { ref } = editFor(context, step);
  const begun =
    work.files.length > 0 ? `\n\nWhat it had written is not on the branch. \`git show ${ref}\` shows it.` : "";
  driver.together(() => {
    const tooLarge: Outcome = { job: null, event: { type: "TOO_LARGE", findings: summary + begun } };
    if (driver.finish([{ job: job.id, event: { type: "RESET" } }, tooLarge]))
      removeStep(driver.db, driver.taskId, step.anchor);
  });
  return NOTHING;
}

/** Commits the ticks of a step that only verifies, so that it goes on to its checks like any other. */
export async function tick(context: JobContext, step: StoredStep): Promise<Report> {
  const { work, refusal } = await workWithoutAgent(context, context.driver.task.record.tip, editFor(context, step));
  return ended(context, {
    type: "CODED",
    work,
    conflicted: false,
    coder: null,
    elapsedMs: 0,
    message: null,
    disputes: [],
    setback: refusal,
  });
}

function editFor(context: JobContext, step: StoredStep): Edit {
  const { driver, job } = context;
  const { anchor, spec, record } = step;
  const { name, branch, plan, record: task } = driver.task;
  const merge = traitsOf(spec).merge;
  const ticks = merge ? completedTicks(driver) : [{ ...tickOf(spec), built: undefined }];
  return {
    previous: record.work,
    leftOut: record.coder?.leftOut,
    merge,
    message: record.message ?? spec.commit ?? messageOfLastResort(context, step),
    mayReword: !spec.commit || record.setback?.kind === "hook" || Boolean(record.proof?.findings.some(isOutsideFiles)),
    plan: plan.ticks === "branch" ? { path: plan.path, from: merge ?? task.tip, ticks } : null,
    docsOnly: false,
    branch,
    asked: isVetted(context, step) ? [mapStrings({ title: spec.title, body: spec.body }, context.hideKeys)] : [],
    isRepair: !traitsOf(spec).isPlanned,
    ref: workRef(name, `${anchor}-${job.id}`),
  };
}

function setbackOf({ outcome, work, refusal }: WorkReport, treeBefore: string | undefined): Setback | null {
  if (outcome.kind === "failed") {
    return {
      kind: "agent",
      summary: `the coder failed: ${outcome.reason}`,
      evidence: outcome.detail?.trim() ? fenced(outcome.detail) : "",
    };
  }
  const { questions } = resultOf(outcome);
  if (questions.length > 0)
    return { kind: "question", summary: `the coder asks: ${questions.join(" ")}`, evidence: bullets(questions) };
  // A coder that was refused a command and got somewhere all the same is judged by its work.
  const gotNowhere = work?.files.length === 0 || work?.tree === treeBefore;
  return (gotNowhere && deniedSetback(outcome)) || (refusal && { ...refusal, evidence: fenced(refusal.evidence) });
}

function deniedSetback(outcome: AgentOutcome): Setback | null {
  const denied = outcome.kind === "finished" ? [...new Set(outcome.denied)] : [];
  if (denied.length === 0) return null;
  const summary = `the coder needs a command that is not allowed: ${allowAdvice(denied)}`;
  return { kind: "denied", summary, evidence: "" };
}

function describeSetback({ summary, evidence }: Setback): string {
  return `The reason: ${summary}.\n\n${evidence}`;
}

async function describePrevious(context: JobContext, { anchor, record }: StoredStep): Promise<string> {
  const { driver } = context;
  const commit = !record.work && record.undone?.commit;
  // `pawl clean --all` may have let the commit go.
  const undone = commit && (await describeChange(context, `${commit}^`, commit).catch(() => ""));
  const [last] = listEvents(driver.db, driver.taskId, { step: anchor, types: ["rescue", "CODED", "RESET"], last: 1 });
  return [
    record.work?.files.length &&
      `Earlier work on this step is already in the worktree, in ${some(record.work.files, 15)}. Carry on from it.`,
    undone &&
      `This step was built before, as commit ${commit}, and a person undid it. None of that is in the worktree. Reuse what still serves:\n\n${undone}`,
    last?.type === "rescue" &&
      `A run was cut short, and what it had written is not in the worktree. \`git show ${last.data.ref}\` shows it.`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** The steps that this one builds on, and the latest others. */
function describeHistory({ driver }: JobContext, { spec }: StoredStep): string {
  const needed = spec.dependsOn.slice(-HISTORY_STEPS).map((anchor) => driver.step(anchor));
  const steps = new Map(
    [...needed, ...lastCompleted(driver.db, driver.taskId, HISTORY_STEPS / 2)].map((step) => [step.anchor, step]),
  );
  return bulletsWithin(
    [...steps.values()].map(({ anchor, state, spec: { title }, record }) => {
      const { work } = record;
      const what = state === "skipped" ? "It was skipped." : summaryOfWork(record);
      return `${anchor}, "${title}"${work?.files.length ? ` (${some(work.files, 8)})` : ""}. ${what}`;
    }),
    HISTORY_CHARS,
  );
}
