import { createHash } from "node:crypto";
import type { ReportData, StepReport } from "../../api/report-data.ts";
import type { DecisionView } from "../../api/view.ts";
import { short } from "../../text/phrases.ts";
import { criteriaSection, goalSection } from "./criteria.ts";
import { demosSection } from "./demos.ts";
import { historyOf } from "./evidence.ts";
import { graphSection } from "./graph.ts";
import { type Content, html, Markup } from "./html.ts";
import { byHandSection, caveatsSection, closingSection, decisionsSection, outcomeSection } from "./outcome.ts";
import { stepBody, stepsSection } from "./steps.ts";
import baseStyle from "./styles/base.css";
import chartsStyle from "./styles/charts.css";
import outcomeStyle from "./styles/outcome.css";
import stepsStyle from "./styles/steps.css";
import { timelineSection } from "./timeline.ts";

const STYLE = baseStyle + outcomeStyle + chartsStyle + stepsStyle;

/** Conveniences only: the page reads the same without it. */
const SCRIPT = `
const byId = (id) => document.getElementById(id);
const steps = () => [...document.querySelectorAll(".step")];
const reveal = (hash) => {
  const step = byId(decodeURIComponent(hash.slice(1)));
  if (!steps().includes(step)) return;
  step.hidden = false;
  step.open = true;
  step.scrollIntoView();
};
reveal(location.hash);
addEventListener("hashchange", () => reveal(location.hash));
addEventListener("click", ({ target }) => reveal(target.closest("a")?.getAttribute("href") ?? ""));
addEventListener("input", ({ target }) => {
  if (target.id !== "filter") return;
  const words = target.value.toLowerCase().split(" ");
  for (const step of steps()) {
    const text = step.firstElementChild.textContent.toLowerCase();
    step.hidden = !words.every((word) => text.includes(word));
  }
});
addEventListener("click", ({ target }) => {
  if (target.id !== "unfold") return;
  const opens = target.textContent === "Open all";
  for (const step of steps()) step.open = opens && !step.hidden;
  target.textContent = opens ? "Close all" : "Open all";
});
`;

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
  beforeSteps: Content;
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

/** What needs a person comes first, and the evidence after it. */
export function taskSections(report: ReportData, live?: Live): Markup {
  const { steps, history } = report;
  const bodyOf = live?.stepBody ?? ((step) => stepBody(step, report, steps.length <= MOST_COLOURED));
  const hasSteps = steps.length > 0;
  const graph = hasSteps && graphSection(report);
  return html`${outcomeSection(report, live?.next)} ${decisionsSection(report, live?.settle)} ${caveatsSection(report)} ${live?.afterDecisions}
    ${live && graph} ${goalSection(report)} ${criteriaSection(report)} ${demosSection(report)} ${byHandSection(report)}
    ${!live && graph} ${timelineSection(report)} ${closingSection(report)}
    ${live?.beforeSteps} ${hasSteps && stepsSection(steps, bodyOf)}
    <section id="history"><h2>The task's history</h2><div class="card">${historyOf(history)}</div></section>`;
}

/** One page that needs nothing else. */
export function reportPage(report: ReportData): string {
  const { name, branch, target, base, createdAt } = report;
  const head = html`<meta http-equiv="Content-Security-Policy" content="${POLICY}">`;
  const body = html`<header><b>Pawl report</b> <span class="grows"><code>${branch}</code> from <code>${target}</code> at <code>${short(base)}</code></span>
      <span>Started ${dateTime.format(createdAt)}</span></header>
    <main>${taskSections(report)}</main>
    <footer>Written ${dateTime.format(report.writtenAt)}. <code>pawl log ${name} --full</code> has every prompt and tool call.</footer>`;
  return documentOf({ title: `${name} · Pawl report`, head, body });
}
