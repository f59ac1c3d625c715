// Plans whose steps are the top-level items of a list: a numbered list under "Steps", or a plain checklist.

import type { Issue } from "../../errors.ts";
import { oneLine } from "../../text/inert.ts";
import { limitSteps } from "../draft.ts";
import { wrapped } from "../markdown/checklist.ts";
import { isCriteriaHeading } from "../markdown/criteria.ts";
import { type Box, BULLET, type Document, enclosing, findLine, type Heading, type Line } from "../markdown/document.ts";
import {
  CHECKING_TITLE,
  CONTEXT_TITLE,
  DONE_TITLE,
  type Found,
  foundSteps,
  renumberRepeats,
  STEPS_TITLE,
  wordsOf,
} from "../markdown/found.ts";
import { labelIn } from "../markdown/label.ts";
import { isDroppedItem, isTicked, withoutDoneMark } from "../markdown/marks.ts";
import type { Outline } from "../markdown/step.ts";

export function readNumberedList(document: Document, issues: Issue[]): Found | null {
  const items = listedSteps(document);
  if (items.length === 0 || hasBoxedTasks(document, items)) return null;
  const done = new Set(numberedItems(document, DONE_TITLE));
  const outlines = items.map((at) => {
    const outline = itemOutline(document, at, /^\d+/.exec(document.lines[at]?.text ?? "")?.[0] ?? "");
    return { ...outline, markedDone: outline.markedDone || (done.has(at) && !outline.box) };
  });
  const found = foundSteps("list", document, renumberRepeats(outlines), issues);
  const isOwn = sectionsOf(document, items).every(
    (heading) => heading.level === 1 || [STEPS_TITLE, DONE_TITLE].some((title) => title.test(wordsOf(heading))),
  );
  return { ...found, doubt: isOwn ? undefined : "that list may be only a part of the work" };
}

/** The headings that these lines are straight under. */
function sectionsOf({ lines }: Document, starts: number[]): Heading[] {
  const wanted = new Set(starts);
  const sections = new Set<Heading>();
  let section: Heading | undefined;
  for (const [at, { heading }] of lines.entries()) {
    section = heading ?? section;
    if (section && wanted.has(at)) sections.add(section);
  }
  return [...sections];
}

/** "Migration steps" or "Plan działań", and not "Test plan" or "Steps to reproduce". */
const LIKELY_TITLE =
  /^(?!.*(?:test|verif|valid|rollback|repro))(?:.*\b(?:steps|plan[o]?|order|tasks|pasos|passos|schritte)\b|.*(?:步骤|计划|手順|計画|단계|план|шаги))/i;

/** The last resort: a numbered list under a title that only mentions steps or a plan. */
export function readLikelyList(document: Document, issues: Issue[]): Found | null {
  const items = numberedItems(document, LIKELY_TITLE, ({ heading }) => (heading?.level ?? 0) > 1);
  if (items.length < 2) return null;
  const outlines = items.map((at, index) => itemOutline(document, at, String(index + 1)));
  return {
    ...foundSteps("list", document, outlines, issues),
    doubt: "its title does not say that this list is the work",
  };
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

/** Boxes under such a title are seldom work to build now. */
const ASIDE_TITLE =
  /verif|criteri|done when|manual|\bqa\b|\breview|question|rollback|future|later|ideas|nice[ -]to[ -]have|backlog|验[收证]|検証/i;

export function readPlainChecklist(document: Document, issues: Issue[]): Found | null {
  // A BMAD story has the checklists of its reviewers too.
  const own = document.headings.find((heading) => /^tasks ?(?:\/|&|and) ?subtasks$/i.test(wordsOf(heading)));
  const all = topLevelBoxes(document);
  const listed = all.filter(({ at }) => own && at > own.at && at < own.end);
  const boxes = listed.length > 0 ? listed : all;
  if (boxes.length === 0) return null;
  const outlines = boxes.map(({ at }, index) => itemOutline(document, at, String(index + 1)));
  const open = boxes.flatMap(({ at, mark }) => (isTicked(mark) || listed.length > 0 ? [] : at));
  const isAside = ({ level, text }: Heading) => level > 1 && ASIDE_TITLE.test(text);
  const aside = sectionsOf(document, open).find((heading) => isAside(heading) || enclosing(heading, isAside));
  const isMixed = aside && boxes.some(({ at }) => at < aside.at || at >= aside.end);
  const doubt = isMixed ? `the boxes under "${oneLine(aside.text, 50)}" may not be work to build` : undefined;
  return { ...foundSteps("checklist", document, outlines, issues), doubt };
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

function listedSteps(document: Document): number[] {
  return [...new Set([DONE_TITLE, STEPS_TITLE].flatMap((title) => numberedItems(document, title)))].sort(
    (a, b) => a - b,
  );
}

/** The first numbered list under a heading or a label such as "Steps". Boxes beside it, not in it, outrank it. */
function numberedItems({ lines }: Document, title: RegExp, mayHead = (_: Line) => true): number[] {
  const titleOf = ({ heading, text }: Line) => (heading ? wordsOf(heading) : (labelIn(text)?.name ?? text));
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at];
    if (!line || line.text.length > 60 || !mayHead(line) || !title.test(titleOf(line))) continue;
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
    heading.level > 1 && (CONTEXT_TITLE.test(wordsOf(heading)) || isClosing(heading));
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
