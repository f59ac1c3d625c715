import type { Issue } from "../errors.ts";
import { inert, oneLine } from "../text/inert.ts";
import { isSlug, notASlug, ROADMAP_FILE } from "./layout.ts";

export type ItemState = "pending" | "ready" | "in_progress" | "done";

export interface Item {
  slug: string;
  state: ItemState;
  /** What is between its brackets, and where that is in the text. */
  mark: string;
  markAt: number;
  line: number;
  /** The rest of its line, and the lines up to the next item or heading. */
  description: string;
  /** From a note such as `(after: a, b)`. */
  after: string[];
}

const MARKS: Record<ItemState, string> = { pending: " ", ready: ".", in_progress: ">", done: "x" };
const STATES: Record<string, ItemState> = {
  "": "pending",
  ".": "ready",
  ">": "in_progress",
  x: "done",
  X: "done",
};

const BOX = /^\s*(?:[-*+]|\d{1,9}[.)])\s*\[([^\]]|\s*[.>xX]?\s*)\](?![([])\s*(.*)$/s;
/** The first word, bare, emphasised or as a link's text. Punctuation that ends it is no part of it. */
const SLUG = /^[*_`[]*([^\s:,;(*`\]—–]*)(?:\]\([^)]*\))?[*`]*(.*)$/s;
const AFTER = /\(\s*after\s*:([^)]*)\)/gi;
const FENCE = /^\s*(`{3,}(?=[^`]*$)|~{3,})(.*)$/s;
const LEGEND_LABEL = /^\W*(?:\w+ )?(?:legend|key)\W*$/i;
const STATE_NAME = /^(?:pending|ready|in[ -]progress|done)(?![\w-])/i;

interface Line {
  text: string;
  at: number;
  number: number;
  /** In a code fence, a comment or the front matter, where there are no items. */
  quoted: boolean;
}

/** The one reader of `roadmap.md`. Whatever looks like an item and is not taken as one is reported. */
export function readItems(text: string): { items: Item[]; issues: Issue[] } {
  const items = new Map<string, Item>();
  const issues: Issue[] = [];
  const warn = (code: string, line: number, message: string) =>
    issues.push({ code, severity: "warning", message, file: ROADMAP_FILE, line });
  let open: { item: Item | null; indent: number } | null = null;
  let isLabelled = false;
  const add = (box: RegExpExecArray, line: Parameters<typeof itemOf>[1]) => {
    const item = isLegend(box[2] ?? "", isLabelled) ? null : itemOf(box, line, warn);
    const first = item && items.get(item.slug);
    if (first) warn("DUPLICATE_ITEM", line.number, `${first.slug} is listed twice. Line ${first.line} counts.`);
    else if (item) items.set(item.slug, item);
    return item;
  };
  for (const line of linesOf(text, warn)) {
    const box = line.quoted ? null : BOX.exec(inert(line.text));
    if (!box && line.text.trim()) isLabelled = LEGEND_LABEL.test(line.text);
    if (!line.quoted && /^ {0,3}#{1,6}\s/.test(line.text)) open = null;
    else if (box && !isNested(line.text, open)) open = { item: add(box, line), indent: line.text.search(/\S/) };
    else if (open?.item) open.item.description += `\n${line.text}`;
  }
  return { items: [...items.values()].map((item) => ({ ...item, description: item.description.trim() })), issues };
}

type Warn = (code: string, line: number, message: string) => void;

/** A legend in the form of a list explains each mark. `ready` may also be a slug, but not under the label "Legend". */
function isLegend(rest: string, isLabelled: boolean): boolean {
  const [name] = STATE_NAME.exec(rest) ?? [];
  return rest.startsWith("=") || (name !== undefined && (isLabelled || !isSlug(name)));
}

function itemOf([, mark = "", rest = ""]: RegExpExecArray, line: Line, warn: Warn): Item | null {
  const state = STATES[mark.trim()];
  const [, word = "", note = ""] = SLUG.exec(rest) ?? [];
  const slug = word.replace(/(?<=\w)[._]+$/, "");
  if (!isSlug(slug) || !line.text.includes(`[${mark}]`)) {
    warn("INVALID_SLUG", line.number, `${notASlug(isSlug(slug) ? line.text : slug || rest)} The line is left out.`);
    return null;
  }
  if (!state) warn("ODD_MARK", line.number, `${slug} has the mark [${oneLine(mark)}], which is read as pending.`);
  const after = [...note.matchAll(AFTER)].flatMap(([, list = ""]) => list.match(/[^\s,;`*]+/g) ?? []);
  return {
    slug,
    state: state ?? "pending",
    mark,
    markAt: line.at + line.text.indexOf(`[${mark}]`) + 1,
    line: line.number,
    description: note.replace(AFTER, "").replace(/^[\s:,;—–-]+/, ""),
    after: after.filter((name) => name !== "and" && name !== "none"),
  };
}

function* linesOf(text: string, warn: Warn): Generator<Line> {
  const frontMatter = /^---[ \t]*\r?\n[\w-]+:.*?\n---/s.exec(text)?.[0].length ?? 0;
  let block: { line: number; closes(text: string): boolean } | null = null;
  let number = 0;
  for (const { 1: line = "", index: at } of text.matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)) {
    number++;
    const quoted: boolean = block !== null || at < frontMatter;
    if (block?.closes(line)) block = null;
    else if (!quoted) {
      const closes = closerOf(line);
      block = closes && { line: number, closes };
    }
    yield { text: line, at, number, quoted };
  }
  if (block)
    warn("UNCLOSED_BLOCK", block.line, "This code fence or comment is never closed, so it hides all below it.");
}

/** If a line opens a code fence or a comment, the test for the line that closes it. */
function closerOf(line: string): ((text: string) => boolean) | null {
  const [, fence] = FENCE.exec(line) ?? [];
  if (fence) return (text) => text.trim().startsWith(fence) && FENCE.exec(text)?.[2]?.trim() === "";
  return /^\s*<!--/.test(line) && !line.includes("-->") ? (text) => text.includes("-->") : null;
}

/** The text with one item's mark changed, and nothing else. */
export function withMark(text: string, slug: string, state: ItemState): string {
  const item = readItems(text).items.find((each) => each.slug === slug);
  if (!item || item.state === state) return text;
  return text.slice(0, item.markAt) + MARKS[state] + text.slice(item.markAt + item.mark.length);
}

/** The text with a pending item at its end. */
export function withItem(text: string, slug: string, description: string): string {
  const newline = newlineOf(text);
  const before = text.trim() ? text : `# Roadmap${newline}${newline}`;
  const note = oneLine(description);
  return `${before}${/[\r\n]$/.test(before) ? "" : newline}- [ ] ${slug}${note && ` - ${note}`}${newline}`;
}

export function newlineOf(text: string): string {
  return /\r\n?|\n/.exec(text)?.[0] ?? "\n";
}

function isNested(text: string, open: { indent: number } | null): boolean {
  return open !== null && text.search(/\S/) >= open.indent + 2 - Number(text.startsWith("\t"));
}
