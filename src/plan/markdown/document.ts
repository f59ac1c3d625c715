// Plans are read line by line, and not as CommonMark. People indent and space them in ways that CommonMark takes for
// code or prose, which would drop steps without a word, and writing progress back needs each mark's offset.

import { type Edit, refusal } from "../draft.ts";

export interface Heading {
  /** Indexes into `lines`. It ends at the next heading of its level or above. */
  at: number;
  end: number;
  level: number;
  text: string;
  anchor: string | null;
  parent: Heading | null;
  /** False for the document's title. Any other heading is a section's, even at the title's level. */
  isSection: boolean;
}

export interface Box {
  at: number;
  /** Empty for `[]`. */
  mark: string;
  /** Written `[ ]*`. */
  starred: boolean;
  text: string;
  tick: Edit;
}

export interface Fence {
  at: number;
  /** The closing line, or null if there is none. */
  close: number | null;
  marker: string;
  language: string;
}

export interface Line {
  raw: string;
  /** Trimmed, with plain spaces. Empty in code, comments and front matter. */
  text: string;
  /** The offset of `text` in the document. */
  start: number;
  indent: number;
  heading?: Heading;
  box?: Box;
  /** The fence that opens here. */
  fence?: Fence;
}

export interface Document {
  lines: Line[];
  headings: Heading[];
  boxes: Box[];
  fences: Fence[];
}

export const BULLET = /^(?:[-*+•]|\d{1,9}[.)])\s+/;
/** Everything up to a box's mark, and the mark. `[P]` is Spec Kit's tag, and `[1]` is a footnote. */
export const BOX = /^((?:[-*+•]|\d{1,9}[.)]|#{1,6})\s{0,8}\\?\[)( ?[^\]\\P\d]?\ufe0f? ?)(?=\\?\](?![([]))/u;
const FENCE = /^(?:(?:[-*+]|\d{1,9}[.)]) +)?(`{3,}(?=[^`]*$)|~{3,})\s*([\w+-]*)/;
const BOLD_STEP = /^\*\*(?:step|task) (\d{1,4})(?:[:.*]| [-–—])/i;
const NUMBERED = /^\P{L}{0,9}(?:\p{L}{1,15} ?)?\d/u;
const ODD_SPACE = /[\u00a0\u2000-\u200b\u202f\u205f\u2060\u3000\ufeff]/g;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour code starts with one
const COLOUR = /\x1b\[[\d;]{0,20}m/g;

const MOST_LINES = 2_000_000;

export function readDocument(text: string): Document {
  const document: Document = { lines: splitLines(text), headings: [], boxes: [], fences: [] };
  const { lines } = document;
  const lastCommentEnd = lines.findLastIndex((line) => line.text.includes("-->"));
  hide(lines, 0, frontMatterEnd(lines));
  for (const [at, line] of lines.entries()) {
    if (!line.text) continue;
    if (line.text.startsWith("<!--") && at <= lastCommentEnd) {
      hide(lines, at, findLine(lines, at, (later) => later.text.includes("-->")) + 1);
    } else if (!takeFence(document, line, at) && !takeHeading(document, line, at)) takeBox(document, line, at);
  }
  takeBoldSteps(document);
  nestHeadings(document);
  return document;
}

/** Blanks what cannot be seen, and keeps every offset. Colour codes come with text that was copied from a terminal. */
export function withPlainSpaces(line: string): string {
  return line.replace(ODD_SPACE, " ").replace(COLOUR, (code) => " ".repeat(code.length));
}

function splitLines(text: string): Line[] {
  let offset = 0;
  // Blank lines at the end do not count against the limit.
  const raws = (text.length > MOST_LINES ? text.trimEnd() : text).split(/\r\n|\n|\r/, MOST_LINES + 1);
  if (raws.length > MOST_LINES)
    throw refusal("E022", 1, "The plan has more than the limit of 2,000,000 lines.", "Split it into several plans.");
  return raws.map((raw) => {
    const spaced = withPlainSpaces(raw);
    const lead = spaced.length - spaced.trimStart().length;
    const indent = lead === 0 ? 0 : raw.slice(0, lead).replace(COLOUR, "").replaceAll("\t", "    ").length;
    const line = { raw, text: spaced.trim(), start: offset + lead, indent };
    offset += raw.length + (text.startsWith("\r\n", offset + raw.length) ? 2 : 1);
    return line;
  });
}

/** The first line at or after `from` that matches, or the end of the document. */
export function findLine(lines: readonly Line[], from: number, matches: (line: Line) => boolean): number {
  let at = from;
  for (let line = lines[at]; line && !matches(line); line = lines[at]) at++;
  return at;
}

function hide(lines: Line[], from: number, to: number): void {
  for (const line of lines.slice(from, to)) line.text = "";
}

function frontMatterEnd(lines: Line[]): number {
  const marker = lines[0]?.text;
  if (marker !== "---" && marker !== "+++") return 0;
  const close = findLine(lines, 1, (line) => line.text === marker && line.indent === 0);
  // After a blank line the marker may be a rule, so then all must be keys, or be indented below one.
  const keys = lines[1]?.text ? lines.slice(1, 2) : lines.slice(1, close).filter(({ text, indent }) => text && !indent);
  return close < lines.length && keys.every(({ text }) => /^[\w-]+ ?[:=]/.test(text)) ? close + 1 : 0;
}

function takeFence({ lines, fences }: Document, line: Line, at: number): boolean {
  const [, marker, language = ""] = FENCE.exec(line.text) ?? [];
  if (!marker) return false;
  const column = line.indent + line.text.indexOf(marker);
  const closes = ({ text, indent }: Line) =>
    indent <= column + 3 && text.startsWith(marker) && /^(?:`+|~+)$/.test(text);
  const close = findLine(lines, at + 1, closes);
  line.fence = { at, close: close < lines.length ? close : null, marker, language: language.toLowerCase() };
  fences.push(line.fence);
  hide(lines, at, close + 1);
  return true;
}

function takeHeading(document: Document, line: Line, at: number): boolean {
  const hashes = /^#{1,6}(?=\s|(?:step|task) \d)/i.exec(line.text)?.[0].length ?? 0;
  const level = hashes || underlinedLevel(document, line, at);
  if (!level || line.indent > 3) return false;
  const written = line.text.slice(hashes, 2000).replace(/\s+/g, " ").replace(/ #+$/, "");
  const [tag = "", anchor = null] = /\{ ?#([^{}]*?) ?\}/.exec(written) ?? [];
  const text = written.replace(tag, "").trim();
  line.heading = { at, end: document.lines.length, level, text, anchor, parent: null, isSection: true };
  document.headings.push(line.heading);
  return true;
}

/** Where no heading is numbered, lines such as `**Step 1: Save**` stand for headings, if their numbers rise. */
function takeBoldSteps(document: Document): void {
  if (document.headings.some(({ text }) => NUMBERED.test(text))) return;
  const numberOf = ({ text, indent }: Line) => (indent === 0 ? Number(BOLD_STEP.exec(text)?.[1]) : Number.NaN);
  const numbers = document.lines.map(numberOf).filter((number) => number >= 0);
  if (numbers.length < 2 || numbers.some((number, index) => number <= (numbers[index - 1] ?? -1))) return;
  let level = 2;
  for (const [at, line] of document.lines.entries()) {
    if (line.heading) level = Math.min(line.heading.level + 1, 6);
    else if (numberOf(line) >= 0) {
      const text = line.text.slice(0, 2000).replaceAll("**", "");
      line.heading = { at, end: document.lines.length, level, text, anchor: null, parent: null, isSection: true };
    }
  }
  document.headings = document.lines.flatMap(({ heading }) => heading ?? []);
}

/** A rule straight after a sentence or a list is far more often a divider than an underline. */
function underlinedLevel(document: Document, line: Line, at: number): number {
  const under = document.lines[at + 1]?.text ?? "";
  if (!/^(?:={3,}|-{3,})$/.test(under) || document.lines[at - 1]?.text || BOX.test(line.text)) return 0;
  if (under.startsWith("=")) return 1;
  const isTitle = line.text.length < 120 && /^[\p{L}\p{N}].*[^.:]$/u.test(line.text);
  return isTitle && !endsList(document, line, at) ? 2 : 0;
}

/** Whether a line's number follows the list item above it, and not a recent underlined heading. */
function endsList({ lines, headings }: Document, { text, indent }: Line, at: number): boolean {
  const numberOf = (item = "") => Number(/^(\d{1,9})[.)] /.exec(item)?.[1]);
  const follows = (index: number) => numberOf(text) === numberOf(lines[index]?.text) + 1;
  let above = at - 1;
  while (lines[above]?.text === "" || (lines[above]?.indent ?? 0) > indent) above--;
  return follows(above) && !headings.slice(-50).some((heading) => follows(heading.at));
}

function takeBox({ boxes }: Document, line: Line, at: number): void {
  const box = boxIn(line, at);
  if (!box) return;
  line.box = box;
  boxes.push(box);
}

export function boxIn({ text, start }: Line, at: number): Box | null {
  const [found, lead = "", mark = ""] = BOX.exec(text) ?? [];
  if (!found) return null;
  const [closing = "", star] = /^\\?\](\\?\*(?= ))?/.exec(text.slice(found.length)) ?? [];
  const tick = { start: start + lead.length, end: start + found.length, text: "x" };
  const rest = text.slice(found.length + closing.length).trim();
  return { at, mark: mark.trim() || mark.slice(0, 1), starred: star !== undefined, text: rest, tick };
}

function nestHeadings({ headings }: Document): void {
  let open: Heading | null = null;
  for (const heading of headings) {
    for (; open && open.level >= heading.level; open = open.parent) open.end = heading.at;
    heading.parent = open;
    open = heading;
  }
  // "# Phase 1" is no title if "# Phase 2" follows.
  const [first, ...others] = headings;
  const seriesOf = ({ level, text }: Heading) => level === 1 && /^\P{L}*(\p{L}+) ?\d/u.exec(text)?.[1];
  const series = first && seriesOf(first);
  if (first?.level === 1) first.isSection = Boolean(series) && others.some((other) => seriesOf(other) === series);
}

export function textOf({ lines }: Document, from: number, to: number): string {
  return lines
    .slice(from, to)
    .map((line) => line.raw)
    .join("\n")
    .trim();
}

export function boxesIn({ lines }: Document, from: number, to: number): Box[] {
  return lines.slice(from, to).flatMap((line) => line.box ?? []);
}

/** The nearest heading above this one that matches. */
export function enclosing(heading: Heading, matches: (outer: Heading) => boolean): Heading | null {
  let outer = heading.parent;
  while (outer && !matches(outer)) outer = outer.parent;
  return outer;
}
