import { accountOfTask, hasRunner, unavailableAgents } from "../api/status.ts";
import type { TaskRef, Workspace } from "../engine/workspace.ts";
import type { Account, StepAccount } from "../store/account.ts";
import type { Decision } from "../store/decisions.ts";
import type { Job } from "../store/jobs.ts";
import type { Progress } from "../store/progress.ts";
import { clip } from "../text/clip.ts";
import { carryOnCommand, commandFor, mergeCommand } from "../text/commands.ts";
import { describeCriteria } from "../text/evidence.ts";
import { oneLine } from "../text/inert.ts";
import { bullets, unfenced } from "../text/markdown.ts";
import { dollars, plural, shellWord, short, some } from "../text/phrases.ts";
import { describeSpending, headline } from "../text/progress.ts";
import { describePullRequest } from "../text/pull-request.ts";
import { indent, paint, table } from "./paint.ts";

const MOST_ROWS = 40;
const MOST_FINDINGS = 3;
const DETAIL_CHARS = 1500;
/** What settles a step's decision beside its commands. */
const OTHER_WAYS: Partial<Record<Decision["kind"], string>> = {
  checks: "If the command itself is wrong, correct it in the plan and carry on, or in pawl.toml and retry.",
  empty: "If there is nothing to do, tick the step in the plan, or carry on with --skip.",
};

/** What landed, what was proven and what only judged, what it cost, and what to type next. */
export function summaryOf(workspace: Workspace, task: TaskRef): string {
  const account = accountOfTask(workspace, task);
  const { progress } = account;
  const away = progress.hasEnded ? [] : unavailableAgents(workspace);
  const ignored = progress.task.record.following?.ignored ?? [];
  const parts = [
    paint("bold", headline(progress)),
    indent(stepTable(account)),
    table([
      ...facts(account),
      ...away.map(({ agent, until }) => ["Unavailable", `${agent}, until ${new Date(until).toISOString()}`]),
    ]),
    account.manual.length > 0 &&
      `Check by hand:\n${indent(bullets(account.manual.map(({ step, text }) => oneLine(`${step ?? "the plan"}: ${text}`, 200))))}`,
    ignored.length > 0 &&
      `Not obeyed, as their authors have no write access:\n${indent(bullets(ignored.map(({ author, text, url }) => oneLine(`${author}: ${text} (${url})`))))}`,
    ...progress.decisions.map((decision) => describeDecision(progress.task.name, decision)),
    nextOf(progress, !progress.hasEnded && hasRunner(workspace, progress.task.id)),
  ];
  return parts.filter(Boolean).join("\n\n");
}

/** Of a long plan, the steps under way are shown before those to come, and those before the finished ones. */
const RANKS = { waiting: 0, in_progress: 0, claimed: 0, pending: 1, completed: 2, skipped: 2 };

/** Who made each attempt and what it cost, unless one agent made them all at no known price. */
function describeCoders({ coders }: Account["steps"][number]): string {
  if (coders.every(({ agent, costUsd }) => !costUsd && agent === coders[0]?.agent)) return "";
  return ` (${some(
    coders.map(({ agent, costUsd }) => (costUsd ? `${agent} ${dollars(costUsd)}` : agent)),
    6,
  )})`;
}

function stepTable({ progress, steps }: Account): string {
  const first = (rank: number) => steps.filter(({ status }) => RANKS[status] === rank).slice(0, MOST_ROWS);
  const shown = new Set([0, 1, 2].flatMap(first).slice(0, MOST_ROWS));
  const rows = steps
    .filter((step) => shown.has(step))
    .map((step) => {
      const { anchor, title, commit, statusLabel, attempts, judged, costUsd } = step;
      const notes = [
        statusLabel,
        attempts > 1 && `${plural(attempts, "attempt")}${describeCoders(step)}`,
        judged.length > 0 && `${judged.length} judged`,
        costUsd && dollars(costUsd),
        describePlaces(progress.placed.filter((job) => job.step === anchor)),
      ];
      return [
        symbolOf(step),
        anchor,
        oneLine(title, 48),
        paint("dim", short(commit ?? "")),
        notes.filter(Boolean).join(", "),
      ];
    });
  const more = steps.length - shown.size;
  const shownSteps = steps.filter((step) => shown.has(step));
  const lines = table(rows)
    .split("\n")
    .flatMap((line, index) => [line, ...evidenceLines(shownSteps[index])]);
  return lines.join("\n") + (more > 0 ? `\n… and ${more} more; --json lists them all` : "");
}

/** Under a step: what shows its change, and what the proof noticed in it. */
function evidenceLines(step: StepAccount | undefined): string[] {
  if (step?.status !== "completed") return [];
  const noticed = step.findings
    .slice(0, MOST_FINDINGS)
    .map(({ kind, message }) => paint("yellow", `${kind}: ${oneLine(message, 160)}`));
  const isShown = step.evidence === "tested" || step.evidence === "checked";
  return [...(isShown ? [paint("dim", `${step.evidence}: ${step.summary}`)] : []), ...noticed].map((line) =>
    indent(line, 3),
  );
}

/** Where the latest job of each kind ran. */
function describePlaces(jobs: Job[]): string {
  const latest = new Map(jobs.map(({ kind, place }) => [kind, oneLine(place ?? "", 40)]));
  return [...latest].map(([kind, place]) => `${kind} on ${place}`).join(", ");
}

function symbolOf({ status, proven }: StepAccount): string {
  if (status === "completed") return paint(proven ? "green" : "yellow", "✓");
  if (status === "waiting") return paint("yellow", "!");
  return status === "pending" ? paint("dim", "·") : status === "skipped" ? paint("dim", "-") : paint("cyan", "▸");
}

function facts({
  progress: { task, counts, spending, placed },
  steps,
  criteria,
  notes,
  flaky,
  rescued,
}: Account): string[][] {
  const { review, reviewOverridden, garden, following } = task.record;
  const red = task.record.red.filter((check) => task.rules.checks.includes(check));
  const byStep = (pick: (step: StepAccount) => string[]) =>
    some(steps.flatMap((step) => pick(step).map((text) => `${step.anchor}: ${oneLine(text, 80)}`)));
  const passed = [...new Set(steps.flatMap((step) => step.passed))].map((label) => oneLine(label, 60));
  const judged = steps.reduce((count, step) => count + step.judged.length, 0);
  const declared = steps.filter(({ statusLabel }) => statusLabel === "declared").map(({ anchor }) => anchor);
  const broken = criteria.flatMap(({ status, step, command }) =>
    status === "broken" ? `${oneLine(command ?? "", 80)} (${step ?? "the plan"})` : [],
  );
  const rows = {
    Proven:
      counts.proven > 0 && `${plural(counts.proven, "step")}${passed.length > 0 ? `, by ${some(passed, 3)}` : ""}`,
    Criteria: describeCriteria(criteria),
    Broken: broken.length > 0 && paint("red", `${some(broken)}: fails on the final tree`),
    Judged:
      judged > 0 &&
      `${judged} ${judged === 1 ? "criterion" : "criteria"} that no command proves${task.rules.off.includes("reviewer") ? ", and that nobody reviewed" : ", on a reviewer's word"}`,
    Declared:
      declared.length > 0 &&
      `${some(declared)}: marked as done; not built by Pawl, and the plan's own commands were not run`,
    Disputed: byStep((step) => step.disputed),
    Overridden: byStep((step) => step.overridden),
    Note: notes.join("; "),
    Flaky: flaky.length > 0 && `${some(flaky)}: passed only on a second run`,
    "Still red":
      task.state !== "complete" && red.length > 0 && `${some(red)}: red before any work, and must be green at the end`,
    "Final review": reviewOverridden
      ? "overridden by a person"
      : review && `${review.verdict}${review.summary && `: ${oneLine(review.summary, 300)}`}`,
    Gardener: garden && `${garden.outcome}${garden.summary && `: ${oneLine(garden.summary, 300)}`}`,
    Issue: task.record.planning?.issue?.url,
    "Pull request":
      following && oneLine(`${task.record.pullRequest ?? "not yet"}: ${describePullRequest(task.record)}`),
    Elsewhere: describePlaces(placed.filter(({ step }) => step === null)),
    Rescued: some(rescued, 10),
    Cost: describeSpending(spending),
    Evidence: counts.completed + counts.waiting > 0 && paint("cyan", `pawl report ${shellWord(task.name)}`),
  };
  return Object.entries(rows).flatMap(([label, text]) => (text ? [[label, text]] : []));
}

export function describeDecision(task: string, decision: Decision): string {
  const { step, kind, message, detail, options } = decision;
  const said = oneLine(message, 600);
  const isRepeat = kind === "question" && said.includes(detail.replace(/^- /, ""));
  const shown = kind === "plan" ? detail : isRepeat ? "" : clip(unfenced(detail), DETAIL_CHARS);
  const commands = [
    ...options.map((option) => commandFor(task, decision, option)),
    ...(kind === "plan" ? [`pawl approve ${shellWord(task)} --edit`] : []),
  ];
  return [
    paint("yellow", `${step ?? task} needs you: ${said}`),
    indent(shown.trim(), 4),
    indent(commands.map((command) => paint("cyan", command)).join("\n")),
    step && indent(OTHER_WAYS[kind] ?? ""),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function nextOf({ task, phase, decisions, steps }: Progress, running: boolean): string {
  const name = shellWord(task.name);
  const command = (text: string) => paint("cyan", `pawl ${text}`);
  const run = paint("cyan", carryOnCommand(task));
  if (task.record.merged) return "";
  if (task.record.pullRequest && phase === "complete")
    return `To see it through CI and review: ${command(`follow ${name}`)}`;
  if (phase === "complete") {
    const others = `To read it: ${command(`diff ${name}`)}\nTo change it: ${command(`revise ${name} "…"`)}`;
    return `${others}\nTo merge it into ${task.target}: ${paint("cyan", mergeCommand(task))}`;
  }
  if (phase === "abandoned") return `To start again: ${command(`run ${shellWord(task.plan.path)} --fresh`)}`;
  if (running) return `It is running, as process ${task.runner?.pid}. To follow it: ${command(`watch ${name}`)}`;
  if (decisions.length > 0) return `Then carry on with ${run}, or give up with ${command(`abandon ${name}`)}.`;
  const claimed = steps
    .filter(({ state }) => state === "claimed.idle" || state === "claimed.working")
    .map(({ anchor }) => anchor);
  const waits =
    claimed.length > 0
      ? `Other agents have claimed ${some(claimed)}. To free one: ${command(`state release ${shellWord(task.plan.path)} ${claimed[0]} --force`)}\n`
      : "";
  return `${waits}To carry on: ${run}`;
}
