import type { AgentOutcome } from "../agents/agent.ts";
import type { Config } from "../config/config.ts";
import type { Report } from "../engine/executor.ts";
import { invariant } from "../errors.ts";
import type { Edit, WorkOrder, WorkReport } from "../hosts/job-host.ts";
import { isLeftOut } from "../machines/ceremony.ts";
import { describeDropped, type Reviewed, type Verdict } from "../machines/verdict.ts";
import { promptFor } from "../roles/prompt.ts";
import demos from "../roles/prompts/reviewer-demos.md";
import running from "../roles/prompts/reviewer-running.md";
import { type AgentResult, isVerdictOf, readResult } from "../roles/results.ts";
import type { Role } from "../roles/roles.ts";
import { instructionsFor } from "../store/instructions.ts";
import { clip } from "../text/clip.ts";
import { inert, oneLine } from "../text/inert.ts";
import { bullets } from "../text/markdown.ts";
import { grouped } from "../text/phrases.ts";
import { mapStrings } from "../text/redact.ts";
import { forkPoint } from "./briefing.ts";
import { ended, type JobContext, NOTHING } from "./context.ts";
import { type Reviewing, runReviewersCommands } from "./reviewers-commands.ts";
import { describeRevisions, describeUndone } from "./undone.ts";

export interface Briefing extends Partial<Omit<WorkOrder, "prompt" | "role">> {
  role: Role;
  values: Record<string, string>;
  /** In place of the role's usual prompt. */
  template?: string;
  /** What people have said to this role, beside the task's instructions. */
  guidance?: string[];
}

/** Has the job's agent work in a role. Its prompt is logged, and whatever it says comes back inert and redacted. */
export async function runAgent(
  context: JobContext,
  { values, template, guidance = [], ...briefing }: Briefing,
): Promise<WorkReport> {
  const { driver, config, host, job, handle, redact, hideKeys } = context;
  const agent = config.agents[job.agent ?? ""];
  invariant(agent, `job ${job.id} has an agent`);
  const said = [
    ...describeUndone(context),
    ...describeRevisions(context, job.step),
    ...guidance,
    ...instructionsFor(driver.db, job.taskId, job.step),
  ];
  const instructions = config.roleInstructions[briefing.role] ?? "";
  const prompt = hideKeys(promptFor(briefing.role, { ...values, instructions, guidance: bullets(said) }, template));
  const attempt = briefing.attempt ?? 1;
  const message = `${job.kind} (${job.agent})${attempt > 1 ? `, attempt ${attempt}` : ""}`;
  driver.log({
    type: "prompt",
    step: job.step,
    jobId: job.id,
    message,
    data: {
      role: job.kind,
      agent: job.agent,
      attempt,
      prompt: [prompt, briefing.ifRunning].filter(Boolean).join("\n\n"),
    },
  });
  const defaults = { step: job.step, base: driver.task.record.tip, images: [], session: null, allow: [], edit: null };
  const settingsFrom = await forkPoint(context);
  const report = await host.work({ ...defaults, ...briefing, settingsFrom, attempt, agent, prompt }, handle);
  const clean = (text: string) => redact(inert(text));
  // A plan is what later agents are asked to do, so it stays as it was written.
  const outcome = mapStrings(report.outcome, briefing.role === "planner" ? (text) => hideKeys(inert(text)) : clean);
  return { ...report, outcome, refusal: mapStrings(report.refusal, clean) };
}

/** Commits what `edit` lays out, under the user's hooks, with no agent. */
export async function workWithoutAgent({ host, job, handle }: JobContext, base: string, edit: Edit) {
  const noAgent = { role: "coder" as const, attempt: 1, agent: null, prompt: "", images: [], session: null, allow: [] };
  const { work, refusal } = await host.work({ ...noAgent, step: job.step, base, edit }, handle);
  invariant(work, "a report holds the work that it was to commit");
  return { work, refusal };
}

/** The report for an agent that was stopped through no fault of its own, or null if it came to an end. */
export function stoppedReport(outcome: AgentOutcome): Report | null {
  if (outcome.kind === "paused") return NOTHING;
  return outcome.kind === "unavailable" || outcome.kind === "unusable" ? outcome : null;
}

export function resultOf(outcome: AgentOutcome): AgentResult {
  const result = readResult(outcome.kind === "finished" ? outcome.result : undefined);
  const [findings, questions] = [bounded(result.findings), bounded(result.questions)];
  const lists = {
    findings,
    questions,
    assumptions: bounded(result.assumptions),
    disputes: result.disputes.slice(0, MOST_ENTRIES),
    reproduce: result.reproduce.slice(0, MOST_ENTRIES),
    demos: result.demos.slice(0, MOST_ENTRIES),
  };
  return { ...mapStrings({ ...result, ...lists }, (text) => clip(text, 8000)), plan: result.plan };
}

const MOST_ENTRIES = 50;
const LIST_CHARS = 30_000;

/** A list that goes into the next prompt, which is paid for. */
function bounded(entries: string[]): string[] {
  const kept = entries.slice(0, MOST_ENTRIES).map((text, _, all) => clip(text, Math.floor(LIST_CHARS / all.length)));
  return entries.length > kept.length ? [...kept, `… and ${grouped(entries.length - kept.length)} more`] : kept;
}

export interface ReviewBriefing extends Briefing {
  reasks: number;
  /** The change under review, where there is one that can be run. */
  change?: Pick<Reviewing, "base" | "head">;
}

export const NO_VERDICT = 'It held no valid `verdict`. Give one, spelled exactly as under "Your result".';

/** Has an agent judge something. Anything but an exact verdict that its role may give is no verdict. */
export async function runReview(context: JobContext, { reasks, change, ...briefing }: ReviewBriefing): Promise<Report> {
  const { driver, job, config } = context;
  const told = () => instructionsFor(driver.db, job.taskId, job.step).length;
  const heard = told();
  const { outcome } = await runAgent(context, {
    ...briefing,
    ...(change && runningTerms(config, { wantsDemos: isLastReview(context) })),
    values: { ...briefing.values, fault: reasks > 0 ? NO_VERDICT : "" },
  });
  const stopped = stoppedReport(outcome);
  if (stopped) return stopped;
  const event = await reviewed(
    outcome,
    briefing.role,
    job.agent ?? "",
    change && { ...context, ...change, step: job.step },
  );
  for (const dropped of event.verdict?.dropped ?? [])
    driver.log({ type: "warning", step: job.step, jobId: job.id, message: oneLine(describeDropped(dropped), 1000) });
  // No later job may be left that could act on what a person said meanwhile, so this one is done again.
  if (event.verdict?.verdict === "approve" && told() > heard && isLastReview(context)) {
    driver.log({ type: "note", step: job.step, jobId: job.id, message: "reviewing again, with what you said" });
    return NOTHING;
  }
  return ended(context, event);
}

/** The part of an order that lets a reviewer run commands. */
export function runningTerms(
  config: Config,
  { wantsDemos }: { wantsDemos: boolean },
): Pick<WorkOrder, "allow" | "ifRunning"> {
  return { allow: [...config.checks, ...config.allow], ifRunning: (running + (wantsDemos ? demos : "")).trim() };
}

function isLastReview({ driver: { task }, job }: JobContext): boolean {
  return (
    job.kind === "final-reviewer" ||
    (job.kind === "reviewer" && isLeftOut("final-reviewer", task.rules, task.record.planning))
  );
}

/** A reviewer's verdict, with what its commands showed. */
export async function reviewed(
  outcome: AgentOutcome,
  role: Role,
  agent: string,
  reviewing?: Reviewing,
): Promise<Reviewed> {
  const result = resultOf(outcome);
  const { verdict, summary, findings, upheld } = result;
  if (outcome.kind === "failed")
    return { type: "REVIEWED", verdict: null, fault: `${agent} failed: ${outcome.reason}` };
  if (!isVerdictOf(role, verdict))
    return {
      type: "REVIEWED",
      verdict: null,
      fault: `${agent} ${verdict ? `said "${oneLine(verdict, 80)}"` : "gave none"}`,
    };
  const evidence = reviewing && (await runReviewersCommands(reviewing, result));
  return {
    type: "REVIEWED",
    verdict: { verdict: verdict as Verdict["verdict"], summary, findings, upheld, agent, ...evidence },
  };
}
