import type { ReportData } from "../../api/report-data.ts";
import type { Criterion } from "../../api/view.ts";
import { CRITERION_WORDS, describeCriteria } from "../../text/evidence.ts";
import { badge, prose, type Tone } from "./evidence.ts";
import { type Content, html } from "./html.ts";
import { linkTo } from "./steps.ts";

const TONES: Record<Criterion["status"], Tone> = {
  broken: "bad",
  disputed: "wary",
  open: "idle",
  manual: "wary",
  judged: "unproven",
  proven: "good",
};
/** Past this many, the rest are folded. What is broken comes first, and so never is. */
const MOST_SHOWN = 25;

/** What was asked for, and what became of each item. */
export function criteriaSection({ criteria }: ReportData): Content {
  const sorted = criteria.toSorted((a, b) => Number(b.status === "broken") - Number(a.status === "broken"));
  const rowOf = ({ text, step, status }: Criterion) =>
    html`<tr><td title="${CRITERION_WORDS[status]}">${badge(TONES[status], status)}</td><td>${prose(text)}</td>
      <td>${step ? linkTo(step) : html`<span class="muted">the plan</span>`}</td></tr>`;
  const tableOf = (rows: Criterion[]) => html`<table><tbody>${rows.map(rowOf)}</tbody></table>`;
  const more = sorted.slice(MOST_SHOWN);
  return (
    criteria.length > 0 &&
    html`<section id="criteria"><h2>Criteria <small>${describeCriteria(criteria)}</small></h2><div class="card criteria">
      ${tableOf(sorted.slice(0, MOST_SHOWN))}
      ${more.length > 0 && html`<details><summary>${more.length} more</summary>${tableOf(more)}</details>`}</div></section>`
  );
}

/** What the agents were told that the goal means. The refiner's assumptions are among the caveats. */
export function goalSection({ planning }: ReportData): Content {
  return (
    planning?.refined &&
    html`<section id="goal"><h2>The goal <small>as the refiner understood it</small></h2><p class="card said">${prose(planning.refined)}</p></section>`
  );
}
