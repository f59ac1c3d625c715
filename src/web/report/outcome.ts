import type { ReportData } from "../../api/report-data.ts";
import type { DecisionView, Gardening, Standing, TaskView } from "../../api/view.ts";
import { describeLooks, LOOKS, type Look } from "../../text/looks.ts";
import { unfenced } from "../../text/markdown.ts";
import { dollars, duration, plural, short } from "../../text/phrases.ts";
import { describeSpending } from "../../text/progress.ts";
import { diffOf } from "./diff.ts";
import { badge, checksOf, prose, sizeOf, type Tone, verdictOf } from "./evidence.ts";
import { type Content, html, type Markup } from "./html.ts";
import { linkTo } from "./links.ts";
import { barsOf, workingMs } from "./timeline.ts";

const STANDINGS: Record<Standing, [Tone, string]> = {
  merged: ["good", "Merged"],
  complete: ["good", "Complete"],
  abandoned: ["bad", "Abandoned"],
  "needs-you": ["wary", "Needs you"],
  running: ["busy", "Running"],
  waiting: ["idle", "Waiting"],
  "in-review": ["idle", "In review"],
  claimed: ["busy", "With other agents"],
  stopped: ["idle", "Stopped"],
};

export function standingBadge({ standing, caveats }: Pick<TaskView, "standing" | "caveats">): Markup {
  const [tone, label] = STANDINGS[standing];
  const isBroken = tone === "good" && caveats.some(({ kind }) => kind === "broken");
  return isBroken ? badge("bad", `${label}, but broken`) : badge(tone, label);
}

export function progressBar({ looks }: Pick<TaskView, "looks">): Markup {
  const bar = Object.entries(LOOKS).map(([look, { tone }]) => {
    const count = look !== "skipped" && looks[look as Look];
    return count ? html`<i class="${tone}" style="flex:${count}"></i>` : null;
  });
  return html`<div class="progress">${bar}</div>`;
}

export function outcomeSection(report: ReportData, next: Content = nextOf(report)): Markup {
  const { heading, headline, pullRequest } = report;
  return html`<section id="outcome"><h1>${prose(heading)}</h1>
    <div class="headline">${standingBadge(report)} ${headline} ${next}</div>
    ${pullRequest.summary && html`<p>Pull request ${pullRequest.url}: ${pullRequest.summary}</p>`}</section>`;
}

export function figuresSection(report: ReportData): Markup {
  const figures = figuresOf(report).map(
    ([figure, value, note]) => html`<div><dt>${figure}</dt><dd><b>${value}</b><span>${note}</span></dd></div>`,
  );
  return html`<section id="figures"><div class="card"><dl class="figures">${figures}</dl>${progressBar(report)}</div></section>`;
}

function figuresOf(report: ReportData): [name: string, value: Content, note: string][] {
  const { counts, spending } = report;
  const files = report.steps.flatMap(({ status, diff }) => (status === "completed" && diff?.files) || []);
  const paths = new Set(files.map(({ path }) => path));
  const retried = report.steps.filter(({ attempts }) => attempts > 1).length;
  const notes = [
    describeLooks(report.looks),
    counts.undone > 0 && `${counts.undone} undone`,
    counts.skipped > counts.undone && `${counts.skipped - counts.undone} skipped`,
    retried > 0 && `${retried} tried again`,
  ];
  const usd = spending.billedUsd + spending.estimatedUsd;
  const roughly = spending.estimatedUsd > 0 ? "~" : "";
  const cost = usd > 0 ? roughly + dollars(usd) : "–";
  const bars = barsOf(report);
  return [
    ["Steps done", `${counts.completed} of ${counts.wanted}`, notes.filter(Boolean).join(", ")],
    ["Lines changed", sizeOf(files), `by the steps, in ${plural(paths.size, "file")}`],
    ["Working time", duration(workingMs(bars)), plural(bars.length, "job")],
    ["Cost", cost, describeSpending(spending).replace(`${cost}, `, "")],
  ];
}

function nextOf({ next }: ReportData): Content {
  return next.slice(-1).map(({ lead, command }) => html`${lead}: <code class="command">${command}</code>`);
}

export function decisionsSection(
  { name, decisions }: ReportData,
  settle?: (decision: DecisionView) => Content,
): Content {
  const commandsOf = ({ commands }: DecisionView) =>
    html`<p class="commands">${commands.map((command) => html`<code class="command">${command}</code> `)}</p>`;
  const decisionOf = (decision: DecisionView) => {
    const { step, message, detail } = decision;
    const shown = unfenced(detail).trim();
    return html`<div class="card decision"><p><b>${step ? linkTo(step) : name}</b> ${prose(message)}</p>
      ${!message.includes(shown.replace(/^- /, "")) && html`<pre>${shown}</pre>`}
      ${(settle ?? commandsOf)(decision)}</div>`;
  };
  return decisions.length > 0 && html`<section id="needs-you"><h2>Needs you</h2>${decisions.map(decisionOf)}</section>`;
}

const GARDENING: Record<Gardening["state"], [Tone, string]> = {
  off: ["idle", "turned off"],
  none: ["idle", "no result"],
  writing: ["idle", "no result yet"],
  landing: ["busy", "landing"],
  landed: ["good", "landed"],
  unchanged: ["idle", "nothing to add"],
  dropped: ["wary", "dropped"],
  failed: ["wary", "failed"],
};

export function closingSection({ review, gardening, branch, tip, tipRuns, gardenerDiffs }: ReportData): Content {
  const closing = html`<div class="columns">
    <div class="card"><h3>Final review</h3>${review.isOverridden && html`<p>${badge("wary", "overridden by a person")}</p>`}
      ${review.verdict ? verdictOf(review.verdict) : html`<p class="muted">${review.absence}</p>`}</div>
    <div class="card"><h3>Gardening</h3>
      <p>${badge(...GARDENING[gardening.state])}</p><p class="said">${prose(gardening.summary)}</p></div></div>`;
  const hasClosing =
    Boolean(review.verdict || review.isOverridden) || !["off", "none", "writing"].includes(gardening.state);
  if (!hasClosing && tipRuns.length === 0 && gardenerDiffs.length === 0) return null;
  return html`<section id="whole"><h2>Final review and docs</h2>${hasClosing && closing}
    ${
      (tipRuns.length > 0 || gardenerDiffs.length > 0) &&
      html`<div class="card">
      ${tipRuns.length > 0 && html`<h3>Checks on the tip of ${branch} <small>${short(tip)}</small></h3>${checksOf(tipRuns)}`}
      ${gardenerDiffs.map((diff) => html`<h3>The gardener's diff <small>${short(diff.commit)}</small></h3>${diffOf(diff, { place: diff.commit })}`)}</div>`
    }</section>`;
}
