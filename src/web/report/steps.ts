import type { StepReport } from "../../api/report-data.ts";
import type { StepAccount } from "../../store/account.ts";
import type { Job } from "../../store/jobs.ts";
import { describeCounts } from "../../text/evidence.ts";
import { dollars, duration, plural, short } from "../../text/phrases.ts";
import {
  badge,
  checksOf,
  diffOf,
  findingOf,
  historyOf,
  list,
  prose,
  sizeOf,
  type Tone,
  verdictOf,
} from "./evidence.ts";
import { type Content, html, type Markup } from "./html.ts";

/** Up to this many steps need no filter. */
const FEW = 10;

export interface Look {
  tone: Tone;
  symbol: string;
  label: string;
}

/** How a step's state is shown, everywhere on the page. Only a proven step is green. */
export function lookOf({ status, proven, statusLabel }: StepAccount): Look {
  if (status === "completed") return { tone: proven ? "good" : "unproven", symbol: "✓", label: statusLabel };
  if (status === "waiting") return { tone: "wary", symbol: "!", label: "needs you" };
  if (status === "pending" || status === "skipped")
    return { tone: "idle", symbol: status === "pending" ? "·" : "–", label: status };
  return { tone: "busy", symbol: "▸", label: statusLabel };
}

/** With a prefix, no anchor can be taken for a section's id. */
export function idOf(anchor: string): string {
  return `s-${anchor}`;
}

export function linkTo(anchor: string): Markup {
  return html`<a href="#${idOf(anchor)}">${anchor}</a>`;
}

export function stepsSection(steps: StepReport[], bodyOf: (step: StepReport) => Content): Markup {
  const filter = html`<input id="filter" type="search" placeholder="Filter by title or state" aria-label="Filter the steps">`;
  return html`<section id="steps"><div class="heading"><h2>Steps</h2>
    ${steps.length > FEW && filter} <button id="unfold" type="button">Open all</button></div>
    <div class="card rows">${steps.map((step) => stepOf(step, bodyOf(step)))}</div></section>`;
}

function stepOf(step: StepReport, body: Content): Markup {
  const { anchor, title, status, attempts, jobs, diff } = step;
  const { tone, symbol, label } = lookOf(step);
  const used = usageOf(jobs);
  return html`<details class="step" id="${idOf(anchor)}" data-status="${status}"><summary>
    <span class="mark ${tone}" aria-hidden="true">${symbol}</span> <code class="anchor">${anchor}</code>
    <span class="title grows">${prose(title)}</span>
    <span class="cell ${attempts > 1 ? "again" : "muted"}">${attempts > 0 && plural(attempts, "attempt")}</span>
    <span class="cell">${diff?.files && sizeOf(diff.files)}</span>
    <span class="cell narrow muted">${used.cost}</span>
    <span class="state">${badge(tone, label)}</span></summary>
    <div class="body">${body}</div></details>`;
}

export function stepBody(step: StepReport, isReviewed: boolean, isColoured = true): Markup {
  const { status, jobs, diff, record, history, proof, runs } = step;
  const part = (heading: string, content: Content) => content && html`<h3>${heading}</h3>${content}`;
  return html`${factsOf(step, usageOf(jobs))}
    <div class="columns"><div>${evidenceOf(step, isReviewed)}</div>
    <div>${part("Verdict", record.verdict && verdictOf(record.verdict))}</div></div>
    ${part("Checks on the tree that landed", proof.length > 0 && checksOf(proof))}
    ${part(proof.length > 0 ? "Earlier checks" : "Checks", runs.length > 0 && checksOf(runs))}
    ${part("Attempts", history.length > 0 && historyOf(history))}
    ${part(status === "completed" ? "Diff" : "Diff of its latest work, which has not landed", diff && diffOf(diff, isColoured))}`;
}

function usageOf(jobs: Job[]) {
  const sum = (pick: (job: Job) => number) => jobs.reduce((total, job) => total + pick(job), 0);
  const tokens = sum(({ inputTokens, outputTokens }) => inputTokens + outputTokens);
  const isPriced = jobs.some(({ costUsd }) => costUsd !== null);
  return {
    tokens,
    cost: isPriced ? dollars(sum(({ costUsd }) => costUsd ?? 0)) : "",
    ms: sum(({ startedAt, endedAt }) => (startedAt && endedAt ? endedAt - startedAt : 0)),
  };
}

function factsOf(
  { commit, coders, dependsOn, record }: StepReport,
  { tokens, cost, ms }: ReturnType<typeof usageOf>,
): Markup {
  const spent = tokens > 0 ? `${cost || "an unknown price"} for ${plural(tokens, "token")}` : cost;
  const facts: Record<string, Content> = {
    Commit: commit && html`<code title="${commit}">${short(commit)}</code>`,
    Coder: coders.map(({ agent, costUsd }) => (costUsd ? `${agent} (${dollars(costUsd)})` : agent)).join(", "),
    Owner: record.claim?.owner,
    Time: ms > 0 && duration(ms),
    Cost: spent || (ms > 0 && "none reported"),
    After: dependsOn.length > 0 && dependsOn.map((anchor, index) => [index > 0 && ", ", linkTo(anchor)]),
  };
  const shown = Object.entries(facts).map(
    ([name, value]) => value && html`<div><dt>${name}</dt><dd>${value}</dd></div>`,
  );
  return html`<dl class="facts">${shown}</dl>`;
}

/** On whose word the step is done. */
function evidenceOf(
  {
    status,
    statusLabel,
    evidence,
    summary,
    findings,
    passed,
    broken,
    judged,
    disputed,
    overridden,
    record,
  }: StepReport,
  isReviewed: boolean,
) {
  if (status !== "completed") {
    const why =
      status === "skipped"
        ? `It was ${record.undone ? "undone" : "skipped"}.`
        : (record.setback?.summary ?? "It has not landed.");
    return html`<h3>Nothing is proven</h3><p>${why}</p>`;
  }
  const code = (text: string) => html`<code>${text}</code>`;
  const group = (heading: string, note: string, items: Content[]) =>
    items.length > 0 && html`<h3>${heading} <small>${note}</small></h3>${list(items)}`;
  const unproven =
    statusLabel === "declared"
      ? `It was marked as done, and Pawl did not build or check it.${record.completion?.reason ? ` The reason given: ${record.completion.reason}` : ""}`
      : "No check ran on it.";
  const counts = record.proof?.counts;
  return [
    evidence === "tested" || evidence === "checked"
      ? html`<h3>${evidence === "tested" ? "Tested" : "Checked"} <small>${counts && describeCounts(counts)}</small></h3><p>${prose(summary ?? "")}</p>`
      : html`<h3>Nothing is proven</h3><p>${unproven}</p>`,
    group("Proven", "by commands that Pawl ran", passed.map(code)),
    group("Broken", "on the final tree", broken.map(code)),
    group("Noticed", "in the change", findings.map(findingOf)),
    group("Only judged", isReviewed ? "on a reviewer's word" : "and nobody reviewed it", judged.map(prose)),
    group("Disputed", "and found wrong by the reviewer", disputed.map(code)),
    group("Overridden", "by a person", overridden),
  ];
}
