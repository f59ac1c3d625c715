import { createHash } from "node:crypto";
import type { ReportData } from "../api/report-data.ts";
import { short } from "../text/phrases.ts";
import { criteriaSection } from "./criteria.ts";
import { historyOf } from "./evidence.ts";
import { graphSection } from "./graph.ts";
import { html, Markup } from "./html.ts";
import { byHandSection, caveatsSection, closingSection, decisionsSection, outcomeSection } from "./outcome.ts";
import { stepsSection } from "./steps.ts";
import baseStyle from "./styles/base.css";
import chartsStyle from "./styles/charts.css";
import outcomeStyle from "./styles/outcome.css";
import stepsStyle from "./styles/steps.css";
import { timelineSection } from "./timeline.ts";

const STYLE = baseStyle + outcomeStyle + chartsStyle + stepsStyle;

/** Conveniences only: the page reads the same without it. */
const SCRIPT = `
const byId = (id) => document.getElementById(id);
const steps = [...document.querySelectorAll(".step")];
const reveal = (hash) => {
  const step = byId(decodeURIComponent(hash.slice(1)));
  if (!steps.includes(step)) return;
  step.hidden = false;
  step.open = true;
  step.scrollIntoView();
};
reveal(location.hash);
addEventListener("hashchange", () => reveal(location.hash));
addEventListener("click", ({ target }) => reveal(target.closest("a")?.getAttribute("href") ?? ""));
byId("filter")?.addEventListener("input", ({ target }) => {
  const words = target.value.toLowerCase().split(" ");
  for (const step of steps) {
    const text = step.firstElementChild.textContent.toLowerCase();
    step.hidden = !words.every((word) => text.includes(word));
  }
});
byId("unfold")?.addEventListener("click", ({ target }) => {
  const opens = target.textContent === "Open all";
  for (const step of steps) step.open = opens && !step.hidden;
  target.textContent = opens ? "Close all" : "Open all";
});
`;

/** Were anyone's text ever to get through as markup, it could still run nothing and fetch nothing. */
const POLICY = [
  "default-src 'none'",
  "style-src 'unsafe-inline'",
  `script-src 'sha256-${createHash("sha256").update(SCRIPT).digest("base64")}'`,
  "base-uri 'none'",
  "form-action 'none'",
].join("; ");

const dateTime = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "long" });

/** One page that needs nothing else. What needs a person comes first, and the evidence after it. */
export function reportPage(report: ReportData): string {
  const { progress, steps, history, writtenAt } = report;
  const { name, branch, target, base, rules, createdAt } = progress.task;
  const hasSteps = steps.length > 0;
  return html`<!doctype html><html lang="en"><head><meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${POLICY}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>${name} · Pawl report</title><style>${new Markup(STYLE)}</style></head><body>
    <header><b>Pawl report</b> <span class="grows"><code>${branch}</code> from <code>${target}</code> at <code>${short(base)}</code></span>
      <span>Started ${dateTime.format(createdAt)}</span></header>
    <main>${outcomeSection(report)} ${decisionsSection(report)} ${criteriaSection(report)} ${byHandSection(report)} ${caveatsSection(report)}
      ${hasSteps && graphSection(report)} ${timelineSection(report)} ${closingSection(report)}
      ${hasSteps && stepsSection(steps, !rules.off.includes("reviewer"))} 
      <section id="history"><h2>The task's history</h2><div class="card">${historyOf(history)}</div></section></main>
    <footer>Written ${dateTime.format(writtenAt)}. <code>pawl log ${name} --full</code> has every prompt and tool call.</footer>
    <script>${new Markup(SCRIPT)}</script></body></html>`.text;
}
