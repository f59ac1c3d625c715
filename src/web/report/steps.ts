import type { ReportData, StepReport } from "../../api/report-data.ts";
import type { Caveat, Job, StepView } from "../../api/view.ts";
import { describeCounts } from "../../text/evidence.ts";
import { LOOKS } from "../../text/looks.ts";
import { dollars, duration, plural, short } from "../../text/phrases.ts";
import { commentOf, diffOf } from "./diff.ts";
import { badge, checksOf, historyOf, list, prose, sizeOf, verdictOf } from "./evidence.ts";
import { type Content, html, type Markup } from "./html.ts";
import { idOf, linkTo } from "./links.ts";

/** Up to this many steps need no filter. */
const FEW = 10;

export function lookOf({ look, label }: StepView) {
  return { ...LOOKS[look], label };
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

export function stepBody(step: StepReport, report: ReportData, isColoured = true): Markup {
  const { status, jobs, diff, verdict, history, proof, runs } = step;
  const said = step.comments.map(({ text, answer, ...line }) =>
    commentOf(
      { ...line, comment: { madeOn: line.line, step: step.anchor, text, answer, isAnswered: status === "completed" } },
      true,
    ),
  );
  const part = (heading: string, content: Content) => content && html`<h3>${heading}</h3>${content}`;
  return html`${factsOf(step, usageOf(jobs))}
    <div class="columns"><div>${evidenceOf(step, report)}</div>
    <div>${part("Verdict", verdict && verdictOf(verdict))}</div></div>
    ${part("Your comments", said.length > 0 && said)}
    ${part("Checks on the tree that landed", proof.length > 0 && checksOf(proof))}
    ${part(proof.length > 0 ? "Earlier checks" : "Checks", runs.length > 0 && checksOf(runs))}
    ${part("Attempts", history.length > 0 && historyOf(history))}
    ${part(status === "completed" ? "Diff" : "Diff of its latest work, which has not landed", diff && diffOf(diff, { place: step.anchor, isColoured }))}`;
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
  { commit, coders, dependsOn, owner }: StepReport,
  { tokens, cost, ms }: ReturnType<typeof usageOf>,
): Markup {
  const spent = tokens > 0 ? `${cost || "an unknown price"} for ${plural(tokens, "token")}` : cost;
  const facts: Record<string, Content> = {
    Commit: commit && html`<code title="${commit}">${short(commit)}</code>`,
    Coder: coders.map(({ agent, costUsd }) => (costUsd ? `${agent} (${dollars(costUsd)})` : agent)).join(", "),
    Owner: owner,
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
  { anchor, status, label, evidence, summary, reason, tests, passed }: StepReport,
  { caveats }: ReportData,
) {
  if (status !== "completed")
    return html`<h3>Not done</h3><p>${status === "skipped" ? `It was ${label}.` : (reason ?? "It has not landed.")}</p>`;
  const group = (heading: string, note: string, items: string[]) =>
    items.length > 0 && html`<h3>${heading} <small>${note}</small></h3>${list(items.map(prose))}`;
  const own = caveats.filter(({ kind }) => !["weak", "declared", "unchecked"].includes(kind));
  return [
    html`<h3>${label.replace(/^./, (letter) => letter.toUpperCase())} <small>${tests && describeCounts(tests)}</small></h3>
      <p>${prose(summary ?? "")}${evidence === "declared" && reason && `. The reason given: ${reason}`}</p>`,
    group(
      "Passed",
      "Commands that Pawl ran",
      passed.map((command) => `\`${command}\``),
    ),
    own.map((caveat) => group(caveat.title, caveat.meaning, itemsByStep(caveat).get(anchor) ?? [])),
  ];
}

const indexes = new WeakMap<Caveat, Map<string | null, string[]>>();

/** A page of a thousand steps cannot search every caveat for each. */
function itemsByStep(caveat: Caveat): Map<string | null, string[]> {
  const index = indexes.get(caveat) ?? new Map<string | null, string[]>();
  if (index.size === 0) for (const { step, text } of caveat.items) index.set(step, [...(index.get(step) ?? []), text]);
  indexes.set(caveat, index);
  return index;
}
