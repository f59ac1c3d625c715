import type { Issue } from "../../errors.ts";
import { anchorFor, type DraftStep, limitSteps } from "../draft.ts";
import { boxIn, type Document, enclosing, type Heading } from "./document.ts";
import { isDroppedTitle, withoutDoneMark } from "./marks.ts";
import { type Outline, readStep } from "./step.ts";

/** The steps that a Markdown format finds in a document. */
export interface Found {
  format: string;
  steps: DraftStep[];
  outlines: Outline[];
  siblings?: string[];
  /** Whether a tool wrote it, where its format does not tell. */
  isTools?: boolean;
  /** Why this reading may be wrong. */
  doubt?: string;
}

/** A word and its number, as in "Phase 2", "Part B" or "阶段二". */
const PHASE = /^(?:\p{L}{1,15}(?: \p{L}{1,15})? ?(?:[\d一二三四五六七八九十][\d.]*|(?<= )[IVX]*[A-Z]\b)|\d+단계)/u;

/** Reads each outline as a step that ends, at the latest, where the next begins. */
export function foundSteps(format: string, document: Document, outlines: Outline[], issues: Issue[]): Found {
  limitSteps(outlines.length);
  for (const [index, outline] of outlines.entries())
    outline.end = Math.min(outline.end, outlines[index + 1]?.at ?? Infinity);
  return { format, outlines, steps: outlines.map((outline) => readStep(document, outline, issues)) };
}

/** Those of the steps that would be built. */
export function openOutlines({ steps, outlines }: Pick<Found, "steps" | "outlines">): Outline[] {
  return outlines.filter((_, index) => !steps[index]?.done && !steps[index]?.optional);
}

/** For each line, 1 if it is in one of these steps. */
export function linesOf({ lines }: Document, outlines: Outline[]): Uint8Array {
  const isIn = new Uint8Array(lines.length);
  for (const { at, end } of outlines) isIn.fill(1, at, end);
  return isIn;
}

/** A heading's words, without the box, emoji or emphasis around them. */
export function wordsOf({ text }: Heading): string {
  const bare = text.replace(/^\[.?\] ?/, "").replace(/^(?:\p{So}\ufe0f? ?){1,3}/u, "");
  return /^(?:\*\*|__|~~)/.test(bare) ? bare.replaceAll(bare.slice(0, 2), "") : bare;
}

/** A step that is a heading. `rest` is what follows its number. */
export function headingOutline(document: Document, heading: Heading, number: string, rest: string): Outline {
  const { at, end, anchor, text } = heading;
  const line = document.lines[at];
  const [aside = "", remark] = /^ ?\(([^()]{1,40})\)(?= ?[:–—-])/.exec(rest) ?? [];
  const hasDroppedAside = remark !== undefined && isDroppedTitle(`(${remark})`);
  const written = rest.slice(hasDroppedAside ? aside.length : 0).replace(/^ ?(?:[:.)：]|[-–—]+(?= |$)|[–—])? ?/, "");
  const title = withoutDoneMark(written).trim();
  const isInDonePhase = enclosing(heading, isDonePhase) !== null;
  const markedDone = title !== written.trim() || withoutDoneMark(text) !== text || isInDonePhase;
  const shown = text.startsWith("~~") ? `~~${title}~~` : title || wordsOf(heading).replace(/:$/, "");
  const box = line ? boxIn(line, at) : null;
  const isDropped = hasDroppedAside || enclosing(heading, isDroppedSection) !== null;
  return { at, end, number, anchor, title: withoutDoneMark(shown), box, markedDone, isDropped, labelled: true };
}

/** Only a phase counts, since a tick on a title such as "Steps" is an ornament. */
function isDonePhase(heading: Heading): boolean {
  return heading.isSection && PHASE.test(wordsOf(heading)) && withoutDoneMark(heading.text) !== heading.text;
}

/** As in "Future work", "Phase 3: Sync (optional)" or "Phase 3 (Future): Sync". */
export function isDroppedSection(heading: Heading): boolean {
  const words = wordsOf(heading);
  const titles = [words, words.replace(PHASE, "").replace(/^\P{L}+/u, ""), words.replace(/\) ?[:–—-].*/, ")")];
  return heading.isSection && titles.some(isDroppedTitle);
}

/** Makes each `N.M` a child of the `N` before it. */
export function nestByNumber({ steps, outlines }: Found, { lines }: Document): void {
  const latest = new Map<string, { step: DraftStep; level: number }>();
  for (const [index, step] of steps.entries()) {
    const level = lines[step.line - 1]?.heading?.level ?? 0;
    const number = step.number ?? "";
    if (outlines[index]?.isSummary) {
      step.summarizes = latest.get(number)?.step ?? null;
      step.number = null;
      continue;
    }
    const parent = latest.get(number.slice(0, Math.max(0, number.lastIndexOf("."))));
    if (parent) {
      step.parent = parent.step;
      parent.step.encloses ||= level > parent.level;
    }
    latest.set(number, { step, level });
  }
}

/** Numbers that only the order of a list or of its sections gave need not be unique, so repeats fall back to position. */
export function renumberRepeats(outlines: Outline[]): Outline[] {
  const anchors = new Set(outlines.map(({ anchor, number }) => anchor ?? (number && anchorFor(number))));
  if (anchors.size === outlines.length && !anchors.has("")) return outlines;
  return outlines.map((outline, index) => ({ ...outline, number: String(index + 1) }));
}

/** Titles of sections that describe the work, and are no part of it. */
export const CONTEXT_TITLE =
  /^(?:overview|summary|introduction|background|context|goals?|non-goals|scope|out of scope|motivation|problem|requirements|prerequisites|assumptions|constraints|risks?(?: .*)?|references|notes|legend|open questions|future work|follow-ups?|(?:acceptance|success|exit) criteria|definition of done|deliverables|(?:files?|changes?) (?:summary|changed|modified|affected|to (?:change|modify|create)(?:(?: or | and | ?\/ ?)\w+)?)|summary of (?:changes|files)|(?:affected|changed|key|critical) files|do not|don'ts?|what not to do|what we(?:'re| are) not doing|背景|目[标標]|概[述要]|개요|목표|contexto|objetivos?|contexte|objectifs?|kontext|ziele?|übersicht|обзор|цел[ьи]):?$/i;

/** Titles under which a list or numbered headings are the steps. */
export const STEPS_TITLE =
  /^(?:[\d.]+ )?(?:(?:(?:the|implementation|execution|detailed|next|proposed|remaining|pending|outstanding) )?(?:steps|tasks|plan|task breakdown|implementation)|to-dos|(?:实施|实现|执行)(?:计划|步骤))[:：]?$/i;

/** Titles of sections that check the work, or follow it. */
export const CHECKING_TITLE =
  /criteria|checklist|verif|valid|test|acceptance|confirm|验[收证]|驗[收證]|検証|チェックリスト|чек-лист|провер/i;
