import type { ReportData, StepReport } from "../../api/report-data.ts";
import type { Decision } from "../../store/decisions.ts";
import type { Progress } from "../../store/progress.ts";
import { carryOnCommand, commandFor, mergeCommand } from "../../text/commands.ts";
import { oneLine } from "../../text/inert.ts";
import { unfenced } from "../../text/markdown.ts";
import { dollars, duration, plural, shellWord, short } from "../../text/phrases.ts";
import { describeSpending, headline } from "../../text/progress.ts";
import { describePullRequest } from "../../text/pull-request.ts";
import { badge, checksOf, diffOf, findingOf, list, prose, sizeOf, type Tone, verdictOf } from "./evidence.ts";
import { type Content, html, type Markup } from "./html.ts";
import { linkTo } from "./steps.ts";
import { barsOf, workingMs } from "./timeline.ts";

/** A longer list of caveats is folded. */
const MOST_SHOWN = 6;

export function stateOf({
  progress: { task, phase, decisions },
  running,
}: Pick<ReportData, "progress" | "running">): [Tone, string] {
  if (phase === "complete") return ["good", task.record.merged ? "Merged" : "Complete"];
  if (phase === "abandoned") return ["bad", "Abandoned"];
  if (decisions.length > 0) return ["wary", "Needs you"];
  if (task.state === "following.resting") return ["idle", "In review"];
  return running ? ["busy", "Running"] : ["idle", "Stopped"];
}

export function progressBar({ counts }: Progress): Markup {
  const { proven, completed, waiting, claimed, in_progress, pending } = counts;
  const shares = {
    good: proven,
    unproven: completed - proven,
    wary: waiting,
    busy: claimed + in_progress,
    idle: pending,
  };
  const bar = Object.entries(shares).map(
    ([tone, count]) => count > 0 && html`<i class="${tone}" style="flex:${count}"></i>`,
  );
  return html`<div class="progress">${bar}</div>`;
}

export function headingOf({ task: { title, name, record } }: Progress): string {
  return title && title !== name ? title : oneLine(record.planning?.goal ?? name, 200);
}

export function outcomeSection(report: ReportData, next: Content = nextOf(report)): Markup {
  const { progress } = report;
  const pull = describePullRequest(progress.task.record);
  const figures = figuresOf(report).map(
    ([figure, value, note]) => html`<div><dt>${figure}</dt><dd><b>${value}</b><span>${note}</span></dd></div>`,
  );
  return html`<section id="outcome"><h1>${prose(headingOf(progress))}</h1>
    <div class="headline">${badge(...stateOf(report))} ${headline(progress)} ${next}</div>
    ${pull && html`<p>Pull request ${progress.task.record.pullRequest}: ${pull}</p>`}
    <div class="card"><dl class="figures">${figures}</dl>${progressBar(progress)}</div></section>`;
}

function figuresOf(report: ReportData): [name: string, value: Content, note: string][] {
  const { counts, spending } = report.progress;
  const files = report.steps.flatMap(({ status, diff }) => (status === "completed" && diff?.files) || []);
  const paths = new Set(files.map(({ path }) => path));
  const retried = report.steps.filter(({ attempts }) => attempts > 1).length;
  const notes = [
    `${counts.proven} proven`,
    counts.skipped > 0 && `${counts.skipped} skipped`,
    retried > 0 && `${retried} tried again`,
  ];
  const usd = spending.billedUsd + spending.estimatedUsd;
  const cost = usd > 0 ? `${spending.estimatedUsd > 0 ? "~" : ""}${dollars(usd)}` : "–";
  const bars = barsOf(report);
  return [
    ["Steps done", `${counts.completed} of ${counts.total - counts.skipped}`, notes.filter(Boolean).join(", ")],
    ["Lines changed", sizeOf(files), `by the steps, in ${plural(paths.size, "file")}`],
    ["Working time", duration(workingMs(bars)), plural(bars.length, "job")],
    ["Cost", cost, describeSpending(spending).replace(`${cost}, `, "")],
  ];
}

function nextOf({ progress: { task, phase, decisions }, running }: ReportData): Content {
  const name = shellWord(task.name);
  const next = (lead: string, command: string) => html`${lead} <code class="command">${command}</code>`;
  if (phase === "complete")
    return !task.record.merged && !task.record.pullRequest && next("To merge it:", mergeCommand(task));
  if (phase === "abandoned") return null;
  if (running) return next("To follow it:", `pawl watch ${name}`);
  return next(decisions.length > 0 ? "Decide, and then:" : "To carry on:", carryOnCommand(task));
}

export function decisionsSection(
  { progress: { task, decisions } }: ReportData,
  settle?: (decision: Decision) => Content,
): Content {
  const commandsOf = (decision: Decision) =>
    html`<p class="commands">${decision.options.map((option) => html`<code class="command">${commandFor(task.name, decision, option)}</code> `)}</p>`;
  const decisionOf = (decision: Decision) => {
    const { step, message, detail } = decision;
    const shown = unfenced(detail).trim();
    return html`<div class="card decision"><p><b>${step ? linkTo(step) : task.name}</b> ${prose(message)}</p>
      ${shown && html`<pre>${shown}</pre>`}
      ${(settle ?? commandsOf)(decision)}</div>`;
  };
  return decisions.length > 0 && html`<section id="needs-you"><h2>Needs you</h2>${decisions.map(decisionOf)}</section>`;
}

export function byHandSection({ manual }: ReportData): Content {
  const items = manual.map(
    ({ step, text }) =>
      html`<label><input type="checkbox"> ${step && linkTo(step)} <span>${prose(text)}</span></label>`,
  );
  return (
    items.length > 0 &&
    html`<section id="by-hand"><h2>Check by hand</h2><div class="card by-hand">${items}</div></section>`
  );
}

/** All that a green outcome does not vouch for. */
export function caveatsSection({ progress: { task }, steps, notes, flaky, rescued, unconfined }: ReportData): Content {
  const code = (text: string) => html`<code>${text}</code>`;
  const byStep = (pick: (step: StepReport) => Content[]) =>
    steps.flatMap((step) => pick(step).map((item) => html`${linkTo(step.anchor)} ${item}`));
  const statusLabel = (wanted: string) => byStep((step) => (step.statusLabel === wanted ? [prose(step.title)] : []));
  const reviewer = task.rules.off.includes("reviewer") ? "nobody reviewed them" : "they rest on a reviewer's word";
  const caveats: [string, string, Content[]][] = [
    ["Still red", "It must be green at the end", task.state === "complete" ? [] : task.record.red.map(code)],
    ["Broken", "Passed when its step landed, and fails on the final tree", byStep(({ broken }) => broken.map(code))],
    ["Not seen", "What Pawl could not run or read", notes.map(prose)],
    [
      "Noticed",
      "What running the tests showed",
      byStep(({ status, findings }) => (status === "completed" ? findings.map(findingOf) : [])),
    ],
    ["Overridden", "A person approved in spite of this", byStep(({ overridden }) => overridden)],
    ["Declared", "Marked as done, and not built or proven by Pawl", statusLabel("declared")],
    ["Unchecked", "Landed with no check to run", statusLabel("landed unchecked")],
    ["Disputed", "The reviewer agreed that the command is wrong", byStep(({ disputed }) => disputed.map(code))],
    ["Flaky", "Passed only on a second run", flaky.map(code)],
    ["Only judged", `No command proves these: ${reviewer}`, byStep(({ judged }) => judged.map(prose))],
    ["Not confined", "Jobs ran with no sandbox, and could change whatever you can", unconfined.map(prose)],
    ["Rescued", "Work that did not land is kept on these refs", rescued.map(code)],
  ];
  const rows = caveats
    .filter(([, , items]) => items.length > 0)
    .map(([name, note, items]) => {
      const more = items.slice(MOST_SHOWN);
      return html`<div><dt>${name}<small>${note}</small></dt><dd>${list(items.slice(0, MOST_SHOWN))}
        ${more.length > 0 && html`<details><summary>${more.length} more</summary>${list(more)}</details>`}</dd></div>`;
    });
  return (
    rows.length > 0 &&
    html`<section id="caveats"><h2>Not proven</h2><dl class="card rows caveats">${rows}</dl></section>`
  );
}

const GARDEN_TONES = { landed: "good", unchanged: "idle", dropped: "wary", failed: "wary" } as const;

export function closingSection({ progress: { task, hasEnded }, tipRuns, gardenerDiff }: ReportData): Content {
  const { review, reviewOverridden, garden, tip } = task.record;
  const absent = (role: "final-reviewer" | "gardener") =>
    html`<p class="muted">${task.rules.off.includes(role) ? "Turned off." : hasEnded ? "No result." : "No result yet."}</p>`;
  const outcome =
    garden &&
    (task.state === "gardening.landing"
      ? badge("busy", "landing")
      : badge(GARDEN_TONES[garden.outcome], garden.outcome));
  const closing = html`<div class="columns">
    <div class="card"><h3>Final review</h3>${reviewOverridden && html`<p>${badge("wary", "overridden by a person")}</p>`}
      ${review ? verdictOf(review) : absent("final-reviewer")}</div>
    <div class="card"><h3>Gardening</h3>
      ${garden ? html`<p>${outcome}</p><p class="said">${prose(garden.summary)}</p>` : absent("gardener")}</div></div>`;
  const hasClosing = Boolean(review || reviewOverridden || garden);
  if (!hasClosing && tipRuns.length === 0) return null;
  return html`<section id="whole"><h2>The whole change</h2>${hasClosing && closing}
    ${
      (tipRuns.length > 0 || gardenerDiff) &&
      html`<div class="card">
      ${tipRuns.length > 0 && html`<h3>Checks on the tip of ${task.branch} <small>${short(tip)}</small></h3>${checksOf(tipRuns)}`}
      ${gardenerDiff && html`<h3>The gardener's diff</h3>${diffOf(gardenerDiff)}`}</div>`
    }</section>`;
}
