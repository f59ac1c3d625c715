import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Diff } from "../../api/change.ts";
import type { ReportData, StepReport } from "../../api/report-data.ts";
import type { DecisionView } from "../../api/view.ts";
import { short } from "../../text/phrases.ts";
import { byHandSection, caveatsSection } from "./caveats.ts";
import { changeView } from "./change.ts";
import { criteriaSection } from "./criteria.ts";
import { demosSection } from "./demos.ts";
import { historyOf } from "./evidence.ts";
import { graphSection } from "./graph.ts";
import { type Content, html, Markup } from "./html.ts";
import { closingSection, decisionsSection, figuresSection, outcomeSection } from "./outcome.ts";
import { stepBody, stepsSection } from "./steps.ts";
import baseStyle from "./styles/base.css";
import chartsStyle from "./styles/charts.css";
import diffStyle from "./styles/diff.css";
import outcomeStyle from "./styles/outcome.css";
import stepsStyle from "./styles/steps.css";
import { timelineSection } from "./timeline.ts";

const STYLE = baseStyle + outcomeStyle + chartsStyle + stepsStyle + diffStyle;

/** Conveniences only: a report can be read without it. */
const SCRIPT = readFileSync(new URL("page.js", import.meta.url), "utf8");

export const SCRIPT_HASH = `'sha256-${createHash("sha256").update(SCRIPT).digest("base64")}'`;

/** Were anyone's text ever to get through as markup, it could still run nothing and fetch nothing. */
const POLICY = [
  "default-src 'none'",
  "style-src 'unsafe-inline'",
  `script-src ${SCRIPT_HASH}`,
  "img-src data:",
  "base-uri 'none'",
  "form-action 'none'",
].join("; ");

const dateTime = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "long" });

/** What the board puts among the sections. The report has commands in place of buttons, and holds every step's body. */
export interface Live {
  next: Content;
  settle(decision: DecisionView): Content;
  afterDecisions: Content;
  /** Where the person can steer the task. */
  afterFindings: Content;
  stepBody(step: StepReport): Content;
}

/** Past this many steps, a report's diffs have no syntax colours, which would take seconds to work out. */
const MOST_COLOURED = 100;

export function documentOf({
  title,
  head,
  style = "",
  body,
}: {
  title: string;
  head: Markup;
  style?: string;
  body: Markup;
}): string {
  return html`<!doctype html><html lang="en"><head><meta charset="utf-8">${head}
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>${title}</title><style>${new Markup(STYLE + style)}</style></head>
    <body>${body}<script>${new Markup(SCRIPT)}</script></body></html>`.text;
}

/** The overview says what needs a person, what became of what they asked for, and where to look. The evidence follows. */
export function taskSections(report: ReportData, change: Content, live?: Live): Markup {
  const { name, createdAt, steps, history, tip, base } = report;
  const bodyOf = live?.stepBody ?? ((step) => stepBody(step, report, steps.length <= MOST_COLOURED));
  const asked = [criteriaSection(report), demosSection(report), byHandSection(report)];
  const hasSteps = steps.length > 0;
  return html`${outcomeSection(report, live?.next)}
    <nav class="tabs"><a href="#overview">Overview</a>${tip !== base && html`<a href="#change">The change</a>`}</nav>
    <div id="overview">${decisionsSection(report, live?.settle)} ${live?.afterDecisions}
      <div id="findings">${asked.some(Boolean) && html`<div>${asked}</div>`} ${caveatsSection(report)}</div>
      ${live?.afterFindings}
      ${figuresSection(report)} ${hasSteps && graphSection(report)} ${timelineSection(report)} ${closingSection(report)}
      ${hasSteps && stepsSection(steps, bodyOf)}
      <section id="history"><h2>The task's history</h2><div class="card">${historyOf(history)}</div></section></div>
    <div id="change" data-key="${name} ${createdAt}">${change}</div>`;
}

/** One page that needs nothing else. */
export function reportPage(report: ReportData, change: Diff): string {
  const { name, branch, target, base, createdAt } = report;
  const head = html`<meta http-equiv="Content-Security-Policy" content="${POLICY}">`;
  const body = html`<header><b>Pawl report</b> <span class="grows"><code>${branch}</code> from <code>${target}</code> at <code>${short(base)}</code></span>
      <span>Started ${dateTime.format(createdAt)}</span></header>
    <main>${taskSections(report, html`<div class="change">${changeView(change)}</div>`)}</main>
    <footer>Written ${dateTime.format(report.writtenAt)}. <code>pawl log ${name} --full</code> has every prompt and tool call.</footer>`;
  return documentOf({ title: `${name} · Pawl report`, head, body });
}
