// Plans whose steps are `Step N` or `Task N` headings: tugplans, Superpowers plans, and most that people write freely.
import type { Issue } from "../../errors.ts";
import { oneLine } from "../../text/inert.ts";
import { anchorFor, limitSteps, problem } from "../draft.ts";
import { boxesIn, type Document, enclosing, type Heading } from "../markdown/document.ts";
import { type Found, foundSteps, headingOutline, nestByNumber, wordsOf } from "../markdown/found.ts";
import type { Outline } from "../markdown/step.ts";

export const STEP_HEADING = /^(step|task) ?#?([a-z]?\d{1,9}(?:[.-]\d{1,9}){0,5}[a-z]?)(?![\p{L}\p{N}'’])(.*)$/iu;
const NEAR_MISS = /^(?:steps?|tasks?) (?:[a-z]|[ivx]+|one|two|three|four|five|six|seven|eight|nine|ten|\d[\d ,&–-]*):/i;

export function isTugplan({ headings }: Document): boolean {
  return headings.some(({ anchor }) => anchor === "plan-metadata" || anchor?.endsWith("-plan-metadata"));
}

export function readHeadings(document: Document, issues: Issue[]): Found | null {
  const outlines = outlinesOf(document);
  const boxes = outlines.flatMap(({ at, end }) => boxesIn(document, at, end));
  // Spec Kit and Kiro files may explain their numbered boxes under such headings.
  const isCommentary = boxes.length === 0 && document.boxes.some(({ text }) => /^(?:T\d{3}|\d+\.\d*) /.test(text));
  if (!isTugplan(document) && (outlines.length === 0 || isCommentary)) return null;

  const isSuperpowers = boxes.some(({ text }) => /^\*\*Step \d/.test(text));
  const usual = isSuperpowers ? "superpowers" : "steps";
  const format = isTugplan(document) ? "tugplan" : usual;
  for (const outline of outlines) outline.boxesOnly = format === "tugplan";
  const found = foundSteps(format, document, outlines, issues);
  nestByNumber(found, document);
  for (const heading of document.headings) {
    if (!NEAR_MISS.test(wordsOf(heading)) || STEP_HEADING.test(wordsOf(heading))) continue;
    const message = `"${oneLine(heading.text, 60)}" looks like a step, but is not read as one.`;
    issues.push(problem("W024", heading.at + 1, message, 'Give it one number, as in "Step 4: Title".'));
  }
  // Where each phase counts from 1, the file is sound, and it is this reading that repeats an anchor.
  const parents = new Map(outlines.map(({ at, number }) => [number, document.lines[at]?.heading?.parent]));
  const startsOver = outlines.some(
    ({ at, number, anchor }) => !anchor && parents.get(number) !== document.lines[at]?.heading?.parent,
  );
  return { ...found, doubt: startsOver ? "a number comes twice" : undefined };
}

function outlinesOf(document: Document): Outline[] {
  const keywords = new Map<Heading, string>();
  const numbers = new Set<string>();
  const outlines: Outline[] = [];
  const title = titleOf(document);
  for (const heading of document.headings) {
    const words = wordsOf(heading);
    const [, written, digits = "", rest = ""] = STEP_HEADING.exec(words) ?? [];
    const keyword = written?.toLowerCase();
    const number = digits.toLowerCase().replaceAll("-", ".");
    const summed = /^ summary\b/i.test(rest) ? number : /^step-(\d+)-summary$/.exec(heading.anchor ?? "")?.[1];
    if (summed && numbers.has(summed)) {
      const anchor = heading.anchor ?? `${anchorFor(summed)}-summary`;
      outlines.push({ ...headingOutline(document, heading, summed, words), anchor, isSummary: true });
      continue;
    }
    // The `Step` headings inside a `Task` are its checklist, and "Step 3 notes" is about step 3.
    const outer = enclosing(heading, (each) => keywords.has(each));
    const isPart = outer !== null && keywords.get(outer) !== keyword;
    if (!keyword || heading === title || isPart || (numbers.has(number) && /^ \p{L}/u.test(rest) && outer)) continue;
    keywords.set(heading, keyword);
    numbers.add(number);
    limitSteps(outlines.push(headingOutline(document, heading, number, rest)));
  }
  return outlines;
}

/** "# Task 42: Add search" names the whole document when steps follow beneath it. */
function titleOf({ headings: [first, ...others] }: Document): Heading | null {
  if (first?.level !== 1 || others.some(({ level }) => level === 1)) return null;
  const number = STEP_HEADING.exec(wordsOf(first))?.[2];
  const hasSteps = others.some((other) => STEP_HEADING.exec(wordsOf(other))?.[2]?.startsWith(`${number}.`) === false);
  return hasSteps ? first : null;
}
