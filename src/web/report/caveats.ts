import type { ReportData, StepReport } from "../../api/report-data.ts";
import type { Caveat } from "../../api/view.ts";
import { folded, list, prose } from "./evidence.ts";
import { type Content, html } from "./html.ts";
import { linkTo, linkToFile } from "./links.ts";

const MOST_SHOWN = 4;
/** These stand among the criteria, or in the list to tick. */
const SHOWN_ELSEWHERE: Caveat["kind"][] = ["judged", "unjudged", "disputed", "manual"];
const WORSE_THAN_UNTESTED: Caveat["kind"][] = ["broken", "red", "unmerged", "not-built"];

/** All that a green outcome does not vouch for. */
export function caveatsSection({ caveats, steps }: ReportData): Content {
  const untested = {
    title: "Untested",
    meaning: "The checks pass, but no test fails without this change",
    items: steps
      .filter(({ look }) => look === "checked")
      .map((step) => ({ step: step.anchor, text: step.title, file: largestFile(step) })),
  };
  const own = caveats.filter(({ kind }) => !SHOWN_ELSEWHERE.includes(kind));
  const isWorse = ({ kind }: Caveat) => WORSE_THAN_UNTESTED.includes(kind);
  const groups = [...own.filter(isWorse), untested, ...own.filter((caveat) => !isWorse(caveat))];
  const rows = groups
    .filter(({ items }) => items.length > 0)
    .map(
      ({ title, meaning, items }) =>
        html`<div><dt>${title} <small>${meaning}</small></dt><dd>${folded(items, MOST_SHOWN, listOf)}</dd></div>`,
    );
  return (
    rows.length > 0 &&
    html`<section id="caveats"><h2>Look at this first</h2><dl class="card rows caveats">${rows}</dl></section>`
  );
}

function listOf(items: Caveat["items"]): Content {
  return list(
    items.map(({ step, text, file }) => html`${step && linkTo(step)} ${file ? withLink(text, file) : prose(text)}`),
  );
}

/** The link takes the place of the file's name, or else follows the text. */
function withLink(text: string, file: string): Content {
  const at = text.indexOf(` ${file}`);
  const [before, after] = at < 0 ? [text, ""] : [text.slice(0, at), text.slice(at + file.length + 1)];
  return [prose(before), " ", linkToFile(file), prose(after)];
}

function largestFile({ diff }: StepReport): string | undefined {
  return diff?.files?.toSorted((a, b) => b.added + b.removed - a.added - a.removed)[0]?.path;
}

export function byHandSection({ caveats }: ReportData): Content {
  const items = caveats
    .find(({ kind }) => kind === "manual")
    ?.items.map(
      ({ step, text }) =>
        html`<label><input type="checkbox"> ${step && linkTo(step)} <span>${prose(text)}</span></label>`,
    );
  return items && html`<section id="by-hand"><h2>Check by hand</h2><div class="card by-hand">${items}</div></section>`;
}
