// Plans whose steps are the top-level items of a list: a numbered list under "Steps", or a plain checklist.

import type { Issue } from "../../errors.ts";
import { limitSteps } from "../draft.ts";
import { wrapped } from "../markdown/checklist.ts";
import { isCriteriaHeading } from "../markdown/criteria.ts";
import { type Box, BULLET, type Document, enclosing, findLine, type Heading, type Line } from "../markdown/document.ts";
import {
  CHECKING_TITLE,
  CONTEXT_TITLE,
  type Found,
  foundSteps,
  renumberRepeats,
  STEPS_TITLE,
  wordsOf,
} from "../markdown/found.ts";
import { labelIn } from "../markdown/label.ts";
import { isDroppedItem, withoutDoneMark } from "../markdown/marks.ts";
import type { Outline } from "../markdown/step.ts";

export function readNumberedList(document: Document, issues: Issue[]): Found | null {
  const items = listedSteps(document);
  if (items.length === 0 || hasBoxedTasks(document, items)) return null;
  const outlines = items.map((at) => itemOutline(document, at, /^\d+/.exec(document.lines[at]?.text ?? "")?.[0] ?? ""));
  const found = foundSteps("list", document, renumberRepeats(outlines), issues);
  const heading = document.headings.findLast(({ at }) => at < (items[0] ?? 0));
  const isOwn = !heading || heading.level === 1 || STEPS_TITLE.test(wordsOf(heading));
  return { ...found, doubt: isOwn ? undefined : "that list may be only a part of the work" };
}

/** A checklist is the plan if it comes before a closing list of "Next steps", or is itself headed "Tasks" or "To do". */
function hasBoxedTasks(document: Document, items: number[]): boolean {
  const { lines, headings } = document;
  const [first = 0, last = 0] = [items[0], items.at(-1)];
  const end = itemEnd(lines, last);
  const box = topLevelBoxes(document).find(({ at }) => at < first || at >= end);
  if (!box) return false;
  const titleAt = (at: number) => headings.findLast((heading) => heading.at < at)?.text ?? "";
  return /next steps/i.test(titleAt(first)) || /^(?:tasks|to[ -]?dos?)$/i.test(titleAt(box.at));
}

export function readPlainChecklist(document: Document, issues: Issue[]): Found | null {
  // A BMAD story has the checklists of its reviewers too.
  const own = document.headings.find((heading) => /^tasks ?(?:\/|&|and) ?subtasks$/i.test(wordsOf(heading)));
  const all = topLevelBoxes(document);
  const listed = all.filter(({ at }) => own && at > own.at && at < own.end);
  const boxes = listed.length > 0 ? listed : all;
  if (boxes.length === 0) return null;
  const outlines = boxes.map(({ at }, index) => itemOutline(document, at, String(index + 1)));
  return { ...foundSteps("checklist", document, outlines, issues), isTools: listed.length > 0 };
}

/** Whether a list outranks these sections. It does not if it details one of them, or follows them and checks the work. */
export function hasOwnList(document: Document, sections: Heading[]): boolean {
  const last = sections.at(-1)?.end ?? Infinity;
  const closing = document.headings.filter(({ at, text }) => at >= last && CHECKING_TITLE.test(text));
  const isMinor = new Uint8Array(document.lines.length);
  for (const heading of [...sections, ...closing])
    if (!STEPS_TITLE.test(wordsOf(heading))) isMinor.fill(1, heading.at, heading.end);
  return [...listedSteps(document), ...topLevelBoxes(document).map(({ at }) => at)].some((at) => !isMinor[at]);
}

/** The first numbered list under a heading or a label such as "Steps". Boxes beside it, not in it, outrank it. */
function listedSteps({ lines }: Document): number[] {
  const titleOf = ({ heading, text }: Line) => (heading ? wordsOf(heading) : (labelIn(text)?.name ?? text));
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at];
    if (!line || line.text.length > 60 || !STEPS_TITLE.test(titleOf(line))) continue;
    const level = line.heading?.level ?? 6;
    const end = findLine(lines, at + 1, ({ heading }) => heading !== undefined && heading.level <= level);
    const section = lines.slice(at + 1, end);
    const indent = section.find(({ text }) => /^\d+[.)] /.test(text))?.indent ?? 0;
    const isItem = (each: Line) => each.indent <= indent && /^\d+[.)] /.test(each.text);
    const items = section.flatMap((each, offset) => (isItem(each) ? at + 1 + offset : []));
    limitSteps(items.length);
    if (items.length > 0 && !section.some((each) => each.box && each.indent <= indent && !isItem(each))) return items;
    at = end - 1;
  }
  return [];
}

/** Boxes that are in no other box, apart from those under headings such as "Acceptance criteria". */
export function topLevelBoxes({ lines, boxes: all }: Document): Box[] {
  // A list that is all under "Verification" is the plan.
  const isClosing = (heading: Heading) =>
    isCriteriaHeading(heading) && (all[0]?.at ?? 0) < heading.at && (all.at(-1)?.at ?? 0) < heading.end;
  const isContext = (heading: Heading) =>
    heading.isSection && (CONTEXT_TITLE.test(wordsOf(heading)) || isClosing(heading));
  const boxes: Box[] = [];
  let skips = false;
  let end = 0;
  for (const [at, { heading, box }] of lines.entries()) {
    if (heading) skips = !STEPS_TITLE.test(wordsOf(heading)) && (isContext(heading) || !!enclosing(heading, isContext));
    if (!box || skips || at < end) continue;
    limitSteps(boxes.push(box));
    end = itemEnd(lines, at);
  }
  return boxes;
}

/** An item runs until a heading, or the next bullet or paragraph that is not indented under it. */
function itemEnd(lines: readonly Line[], at: number): number {
  const indent = lines[at]?.indent ?? 0;
  let afterBlank = false;
  return findLine(lines, at + 1, (line) => {
    const isOutside = line.text !== "" && line.indent <= indent + (line.box ? 1 : 0);
    const ends = line.heading !== undefined || (isOutside && (afterBlank || !!line.box || BULLET.test(line.text)));
    afterBlank = line.raw.trim() === "";
    return ends;
  });
}

export function itemOutline(document: Document, at: number, number: string): Outline {
  const { box = null, text = "" } = document.lines[at] ?? {};
  const whole = wrapped(document, at, box?.text ?? text.replace(BULLET, ""));
  const [tag = "", anchor = null] = /\{#([^{}]{0,200})\}/.exec(whole) ?? [];
  const written = whole.replace(tag, "").slice(0, 2000).replace(/\s+/g, " ").replaceAll("**", "").trim();
  const title = withoutDoneMark(written);
  const starred = box && { ...box, starred: box.starred || isDroppedItem(title) };
  const end = itemEnd(document.lines, at);
  return { at, end, number, anchor, title, box: starred, markedDone: !box && title !== written, labelled: true };
}
