import type { ReportData } from "../../api/report-data.ts";
import type { Criterion } from "../../api/view.ts";
import { CRITERION_WORDS, describeCriteria } from "../../text/evidence.ts";
import { describeDone } from "../../text/looks.ts";
import { idOfDemo } from "./demos.ts";
import { badge, folded, prose, type Tone } from "./evidence.ts";
import { type Content, html, type Markup } from "./html.ts";
import { linkTo } from "./links.ts";

/** What most needs a person's eyes comes first. */
const TONES: Record<Criterion["status"], Tone> = {
  broken: "bad",
  disputed: "wary",
  judged: "unproven",
  open: "idle",
  manual: "wary",
  proven: "good",
};
const MOST_SHOWN = 12;

/** What was asked for, and what became of each item. Only what a command has shown is put in a fold. */
export function criteriaSection({ criteria, counts, planning }: ReportData): Content {
  const rank = ({ status, step }: Criterion) => 2 * Object.keys(TONES).indexOf(status) + Number(step !== null);
  const sorted = criteria.toSorted((a, b) => rank(a) - rank(b));
  const proven = sorted.filter(({ status }) => status === "proven");
  const others = sorted.filter(({ status }) => status !== "proven" && status !== "manual");
  const shown = Math.max(MOST_SHOWN, others.filter(({ status }) => status === "broken").length);
  const summary = [describeDone(counts), describeCriteria(criteria)].filter(Boolean).join("; ");
  return (
    (counts.total > 0 || planning?.refined) &&
    html`<section id="criteria"><h2>What you asked for <small>${counts.total > 0 && summary}</small></h2><div class="card criteria">
      ${planning?.refined && html`<p id="goal" class="said" title="The goal, as the refiner understood it">${prose(planning.refined)}</p>`}
      ${criteria.length === 0 && counts.total > 0 && html`<p class="muted">The plan lists no criteria.</p>`}
      ${others.length > 0 && folded(others, shown, tableOf)}
      ${
        proven.length > 0 &&
        html`<details class="more" ${others.length === 0 && proven.length <= MOST_SHOWN && html`open`}>
        <summary>${proven.length} proven by a command</summary>${tableOf(proven)}</details>`
      }</div></section>`
  );
}

function tableOf(criteria: Criterion[]): Markup {
  const rows = criteria.map(
    ({
      text,
      step,
      status,
      demo,
    }) => html`<tr><td title="${CRITERION_WORDS[status]}">${badge(TONES[status], status)}</td>
      <td>${prose(text)} ${demo && html`<a href="#${idOfDemo(demo)}">See it work</a>`}</td><td>${step && linkTo(step)}</td></tr>`,
  );
  return html`<table><tbody>${rows}</tbody></table>`;
}
