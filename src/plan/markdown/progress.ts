// People record progress in more ways than can safely be read. These signs only warn, so they may be loose.

import { type Document, enclosing, type Line } from "./document.ts";
import { type Found, wordsOf } from "./found.ts";
import { DONE, DONE_ABROAD, DROPPED, isTicked, STATUS_NAME, statusIn, TICK } from "./marks.ts";
import type { Outline } from "./step.ts";

const OVER = `(?:${DONE}|${DONE_ABROAD}|${DROPPED.replace("optional|", "")}|merged|parked|abandoned|obsolete|rejected|do not proceed)(?!\\p{L})`;
const SAYS_OVER = new RegExp(`${TICK}|(?<!\\p{L}|not (?:yet )?|to be |of |\\b0(?:%|/\\d+) )${OVER}`, "iu");
/** In "Design complete, ready to build" it is the plan that is finished, and not the work. */
const ONLY_PLANNED =
  /\b(?:ready (?:for|to) (?!review|merge)|approved|draft|(?:plan|planning|design|research) complete)/i;
const STATUS_LINE = new RegExp(`^\\P{L}{0,8}(?:\\p{L}+ )?${STATUS_NAME}[*_ ]{0,4}[:：|](.*)`, "iu");
/** A bullet such as "- status: done" describes a field. */
const DATA = /^(?:[-*+] `?|`)status/;
const PROGRESS_TITLE = new RegExp(
  `^\\P{L}*(?:(?:implementation|execution|phase|task|overall) )?(?:${STATUS_NAME}|progress|completion notes(?: list)?|进度|進度|進捗|прогресс)(?: track\\w+| log| summary)?(?: ?[(（].*)?$`,
  "iu",
);
/** A title's remark, as in "Save — DONE in May" or "Save (merged 3 May)". "Mark a note as done" has none. */
const REMARK = new RegExp(
  `${TICK}|^\\[x\\]|(?:^|[([（] ?|[-–—] \\W{0,3})${OVER}(?: ?(?:[^\\p{L} ]|$)| (?:in|on) )`,
  "iu",
);
/** A row or a bullet that starts with a step's number, as in "| Phase 2 | Done |". */
const ABOUT_STEP = /^(?:\|[ *]*(?:\p{L}+ ?)?|[-*+>] \P{L}{0,9}(?:step|task|phase) )(\d+(?:\.\d+)*)(.*)/iu;
const DONE_CELL = new RegExp(`${TICK}|\\[x\\]|[|:–—(] ?[*\`]{0,2}${OVER}`, "iu");

/** The index of a line that suggests that a step which will be built is already done, or -1. */
export function unreadProgress(document: Document, inStep: Uint8Array, { steps, outlines }: Found): number {
  const { lines, headings, boxes } = document;
  const open = outlines.filter((_, index) => !steps[index]?.done && !steps[index]?.optional);
  if (open.length === 0) return -1;
  const topEnd = Math.min(headings[1]?.at ?? Infinity, outlines[0]?.at ?? 0);
  const isAllDone = (line: Line) => statusIn(line)?.says === "done" && statusSaysOver(line.text);
  const signs = [lines.slice(0, topEnd).findIndex(isAllDone), ...open.map((step) => signInStep(document, step))];
  // A plan that marks some of its steps as done is taken at its word about the others.
  if (!steps.some(({ done }) => done)) {
    signs.push(signOutside(document, inStep, open));
    if (boxes.length > 1 && boxes.every(({ mark }) => isTicked(mark))) signs.push(boxes[0]?.at ?? -1);
  }
  return signs.find((at) => at >= 0) ?? -1;
}

function statusSaysOver(text: string): boolean {
  return saysOver(STATUS_LINE.exec(text.slice(0, 200))?.[1] ?? "");
}

function saysOver(text: string): boolean {
  return SAYS_OVER.test(text.slice(0, 200)) && !ONLY_PLANNED.test(text.slice(0, 200));
}

/** A remark on its title or on one above it, a status that was not understood, or parts that are all done. */
function signInStep({ lines }: Document, { at, end, title, box }: Outline): number {
  const [own, ...body] = lines.slice(at, end);
  if (!box && REMARK.test(title)) return at;
  const outer = own?.heading && enclosing(own.heading, (heading) => REMARK.test(wordsOf(heading)));
  if (outer) return outer.at;
  const parts = body.flatMap(({ heading }) => (heading && heading.parent === own?.heading ? heading : []));
  if (parts.length > 1 && parts.every(({ text }) => REMARK.test(text))) return at;
  const status = body.findIndex(({ text }) => STATUS_LINE.test(text.slice(0, 200)) && !DATA.test(text));
  return statusSaysOver(body[status]?.text ?? "") ? at + 1 + status : -1;
}

/** The plan's own status, a section on progress, or a table of the steps. */
function signOutside({ lines, headings }: Document, inStep: Uint8Array, open: Outline[]): number {
  const numbers = new Set(open.map(({ number }) => number));
  let isProgress = false;
  return lines.findIndex(({ heading, box, raw, text: shown }, at) => {
    // Front matter is hidden, and may hold the status.
    const text = (at < (headings[0]?.at ?? 0) ? raw : shown).slice(0, 300);
    if (heading) isProgress = PROGRESS_TITLE.test(heading.text);
    if (inStep[at]) return false;
    if (isProgress && (box ? isTicked(box.mark) : saysOver(text))) return true;
    const [, number = "", rest = ""] = ABOUT_STEP.exec(text) ?? [];
    return statusSaysOver(text) || (number !== "" && numbers.has(number) && DONE_CELL.test(rest));
  });
}
