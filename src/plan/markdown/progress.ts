// People record progress in more ways than can safely be read. A sign only sends the plan to a planner, so it may be loose.
import type { DraftStep } from "../draft.ts";
import { BULLET, type Document, enclosing, type Heading, type Line } from "./document.ts";
import { type Found, linesOf, openOutlines } from "./found.ts";
import { DONE_ABROAD, DROPPED, PUT_OFF, TICK } from "./marks.ts";
import { mentionsIn } from "./needs.ts";
import type { Outline } from "./step.ts";

const WORDS = `(?<!of |not (?:yet )?|to be )(?:done(?! when)|complete(?! \\p{L})|completed|finished|implemented|shipped|landed|merged|fixed|resolved|archived|obsolete|abandoned|parked|rejected|on hold|${DROPPED})`;
const ABROAD = `${DONE_ABROAD}|可[选選]|已取消|opcional|cancelad`;
const SAYS_OVER = new RegExp(
  `${TICK}|~~|\\[x\\]|(?<![\\p{L}_-])${WORDS}(?![\\p{L}_-])|(?<![a-z未])(?:${ABROAD})`,
  "iu",
);
/** A status, a row of a table, or an item that starts with a tick or names a step. "- status: done" describes data. */
const REPORTS = new RegExp(
  `^(?!- \`?status)\\P{L}{0,8}(?:(?:\\p{L}+ )?(?:[Ss]tat(?:us|e)|STATUS|Progress|Estado|Statut|Статус|状[态態])[*_ ]{0,4}[:：|]|${TICK}|~~|(?:Step|Task|Phase) \\d)|^\\|[ *]*(?:\\p{L}+ ?)?\\d`,
  "u",
);
const ON_PROGRESS = /^\P{L}*(?:\p{L}+ )?(?:status|progress|completion|进度|進捗)(?:\P{L}+\p{L}+){0,2}\P{L}*$/iu;
/** A remark that holds a step back, as in "Skip this" or "Do not start yet". */
const HOLDS_BACK =
  /^\P{L}*(?:skip|postpone|already|wait|no longer)\b|\b(?:skip|ignore|postpone)(?: this| it| for now|[.!]|$)|(?:\bnot|n['’]t)\b[^.]{0,80}\byet\b|\b(?:not|no longer) needed\b|\bhold off\b/iu;
/** However it is worded, a step that points to a pull request or a commit may have been built there. */
const CITES_WORK = /\b(?:PR|MR|pull request) ?[#!]?\d|\/(?:pull|merge_requests)\/\d|\bcommit `?[\da-f]{7}/i;
/** What is drawn on a step and not written: a line through it, a picture after it, or an arrow that points at it. */
const DRAWN = /~~|(?:\p{Extended_Pictographic}\ufe0f?|:[a-z_]+:)$|^:[a-z_]+:| (?:<-+|←|👈)/u;
/** After a step's name, this tells what state it is in, whatever words come next. */
const STATES = /^ (?:is|are|was|were|has|have)\b/i;
/** A remark that denies, as in "(not in this release)", may take the step back. */
const DENIES = /[([][^()[\]]*(?:\bnot|n['’]t)\b[^()[\]]*[)\]]$/i;
/** A word is a mark where it opens a title or a bracket, closes a title as a remark, or is in capitals. "Mark a note as done" has none. */
const OPENS_AS_OVER = new RegExp(`(?:^\\P{L}*|[([（] ?)(?:already )?(?:${WORDS}|${PUT_OFF})(?![\\p{L}_-])`, "iu");
const ALWAYS_A_MARK = new RegExp(`${TICK}|~~|(?::| [-–—]) ${WORDS}\\P{L}*$|(?<![a-z未])(?:${ABROAD})\\P{L}*$`, "iu");
/** Spec Kit's template has this on a heading, and its generator leaves the section out if no tests were asked for. */
const IF_ASKED = /\(OPTIONAL - only if[^()]*\)/i;
/** A plain bullet such as "- status: done" describes data. */
const STATUS_LINE = /^[>*_ ]{0,4}status[*_ ]{0,4}:/i;
const BOLD_LINE = /^\*\*[^*]+\*\*:?$/;
const TOP_LINES = 12;
const LONGEST_TITLE = 300;
/** What a title ends with, in brackets or after a dash, or a title of one or two words. "Mark a note as done" has none. */
const REMARK = /[([（][^()]*[)\]）]\W*$| [-–—] .*|^\P{L}*\p{L}+(?: \p{L}+)?\P{L}*$/u;

/** The pattern is slow on long text, so it sees only the end. */
export function hasClosingRemark(title: string): boolean {
  return saysOver(REMARK.exec(title.slice(-LONGEST_TITLE))?.[0] ?? "");
}

/** The index of a line that suggests that a step which will be built is done or dropped, or -1. */
export function unreadProgress(document: Document, inStep: Uint8Array, { steps, outlines }: Found): number {
  const { lines } = document;
  const open = openOutlines({ steps, outlines });
  if (open.length === 0) return -1;
  const inOpen = linesOf(document, open);
  const isSettled = ({ at, end }: Heading) =>
    inStep.subarray(at, end).includes(1) && !inOpen.subarray(at, end).includes(1);
  const isOnProgress = ({ isSection, text }: Heading) => isSection && ON_PROGRESS.test(text);
  const top = signAtTop(document, outlines[0]?.at ?? 0, false);
  if (top >= 0) return top;
  const remarked = open.find(
    ({ at, title }) =>
      DRAWN.test(title) ||
      CITES_WORK.test(title) ||
      DENIES.test(title.slice(-LONGEST_TITLE)) ||
      (!lines[at]?.heading && hasClosingRemark(title)),
  );
  if (remarked) return remarked.at;
  const openNumbers = new Set(open.map(({ number }) => number.toLowerCase()));
  let isReport = false;
  return lines.findIndex(({ heading, box, text }, at) => {
    if (heading) isReport = !inStep[at] && (isOnProgress(heading) || enclosing(heading, isOnProgress) !== null);
    if (inStep[at] && !inOpen[at]) return false;
    if (box) return box.mark !== " " || saysOver(text, new RegExp(TICK, "u"));
    if (heading) return saysOver(text) && !isSettled(heading) && !isOnlyLeftOut(heading, inStep);
    return reportsProgress(text, isReport, inOpen[at] === 1) || (!inStep[at] && reportsOn(openNumbers, text));
  });
}

/**
 * The same for a format that has marks of its own. A person may still add a status, or gather steps or boxes under a
 * telling title. Its prose is not searched: a tool's template says "complete" and "skip" so often that half of such
 * plans would go to a planner.
 */
export function signInToolsFormat(
  document: Document,
  inStep: Uint8Array,
  { steps, outlines }: Found,
  isPawls: boolean,
): number {
  const top = signAtTop(document, outlines[0]?.at ?? 0, true);
  if (top >= 0 || isPawls) return top;
  const titles = outlines.map((outline, index) => {
    const step = steps[index];
    if (!step || step.done || step.optional) return -1;
    const isOwn = document.lines[outline.at]?.heading && isMarkedTitle(outline.title);
    return isOwn ? outline.at : tellingTitleIn(document, outline, step);
  });
  const isStatus = ({ text }: Line, at: number) => !inStep[at] && STATUS_LINE.test(text) && saysOver(text);
  const inOpen = linesOf(document, openOutlines({ steps, outlines }));
  const isAboveOpen = ({ at, end, isSection, text }: Heading) =>
    isSection && !inStep[at] && isMarkedTitle(text) && inOpen.subarray(at, end).includes(1);
  return titles.find((at) => at >= 0) ?? document.headings.find(isAboveOpen)?.at ?? document.lines.findIndex(isStatus);
}

/** The index of a step's subheading or bold label that says "done" or "later" above a box that would be built, or -1. */
function tellingTitleIn({ lines }: Document, { at, end }: Outline, step: DraftStep): number {
  const open = new Set(step.tasks.flatMap(({ line, done, optional }) => (done || optional ? [] : line - 1)));
  let [title, sectionEnd] = [-1, 0];
  for (const [offset, { heading, text }] of lines.slice(at + 1, end).entries()) {
    const index = at + 1 + offset;
    if (index >= sectionEnd && (heading || BOLD_LINE.test(text))) {
      title = isMarkedTitle(text) ? index : -1;
      sectionEnd = title < 0 ? 0 : (heading?.end ?? 0);
    }
    if (title >= 0 && open.has(index)) return title;
  }
  return -1;
}

function isMarkedTitle(text: string): boolean {
  const title = text.slice(0, LONGEST_TITLE).replace(IF_ASKED, "");
  return (
    OPENS_AS_OVER.test(title) ||
    ALWAYS_A_MARK.test(title) ||
    saysOver(title.match(/\b[A-Z]{4,}(?: [A-Z]+)*\b/g)?.join("; ") ?? "")
  );
}

function reportsProgress(text: string, isInReport: boolean, isInStep: boolean): boolean {
  const start = text.slice(0, 100);
  const isRemark = !BULLET.test(text) && (saysOver(text) || saysOver(text, HOLDS_BACK));
  if (isInStep && (isRemark || CITES_WORK.test(text))) return true;
  return (isInReport || REPORTS.test(start)) && saysOver(text);
}

/** As in "Steps 1 and 2 are on main", or "We finished step 1". */
function reportsOn(open: Set<string>, text: string): boolean {
  return mentionsIn(text).some(
    ({ numbers, rest }) => numbers.some((number) => open.has(number)) && (STATES.test(rest) || saysOver(text)),
  );
}

function saysOver(text: string, words = SAYS_OVER): boolean {
  return words.test(text.slice(0, 300).replace(/`[^`]*`/g, ""));
}

/** A section such as "Optional extras" that holds no step says nothing of the steps. */
function isOnlyLeftOut({ at, end, text }: Heading, inStep: Uint8Array): boolean {
  return !saysOver(text.replace(/optional|deferred/gi, "")) && !inStep.subarray(at, end).includes(1);
}

/** In the front matter, the title, or the first lines before a section begins. */
function signAtTop({ lines, headings }: Document, firstStepAt: number, onlyStatus: boolean): number {
  const section = headings.find(({ level }, index) => index > 0 || level > 2)?.at ?? Infinity;
  const end = Math.min(section, firstStepAt, (headings[0]?.at ?? 0) + TOP_LINES);
  const counts = (raw: string) => !onlyStatus || /^\P{L}*status\b/iu.test(raw);
  return lines.slice(0, end).findIndex(({ raw }) => counts(raw) && saysOver(raw.replace(/optional/gi, "")));
}
