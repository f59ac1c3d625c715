import { blockItems } from "../commands/block.ts";
import { labelledItem, taskItem, verificationItem } from "../commands/item.ts";
import type { Edit } from "../draft.ts";
import type { Item } from "../plan.ts";
import { type Box, BULLET, type Document, type Fence, findLine, type Line } from "./document.ts";
import {
  isCheckpointLabel,
  isVerificationLabel,
  type Label,
  type List,
  labelIn,
  labelName,
  listFor,
  runsTests,
} from "./label.ts";
import { isDroppedItem, isTicked, statusIn } from "./marks.ts";
import type { Outline } from "./step.ts";

export interface Checklist {
  tasks: Item[];
  tests: Item[];
  checkpoints: Item[];
  /** Those of the items that have a box. */
  boxes: { item: Item; tick: Edit }[];
}

/** `T012`, `1.2` and Superpowers' `**Step 3` number the work itself, whatever label came last. */
export const NUMBERED_TASK = /^\*{0,2}(?:T\d{2,}|\d+\.\d+|Step \d)/;
const SHELL = /^(?:|sh|bash|zsh|shell|console)$/;

/** A checkpoint without a box, and the label that it is under. */
interface Unboxed {
  item: Item;
  under: string;
  isCode: boolean;
}

/** What the labels so far say about the lines that follow. */
interface Place {
  list: List;
  /** The label whose lines, bullets and code are checkpoints, until the next label or box. */
  under: string | null;
  /** The label that the boxes are under. */
  latest: string;
  hasCheckpointLabel: boolean;
}

export function readChecklist(document: Document, outline: Outline): Checklist {
  const checklist: Checklist = { tasks: [], tests: [], checkpoints: [], boxes: [] };
  const unboxed: Unboxed[] = [];
  const under = runsTests(labelName(outline.title)) ? "verify" : null;
  const place: Place = { list: "tasks", under, latest: "", hasCheckpointLabel: false };
  for (const [offset, line] of document.lines.slice(outline.at + 1, outline.end).entries()) {
    const at = outline.at + 1 + offset;
    for (const each of unboxedAt(document, line, at, place)) unboxed.push(each);
    if (!line.box) continue;
    place.under = null;
    const text = wrapped(document, at, line.box.text);
    addBox(checklist, outline.labelled ? place.list : "tasks", place.latest, line.box, text);
  }
  markPartsOfManual(document, checklist);
  addUnboxed(checklist, unboxed, outline, place);
  return checklist;
}

/** The boxes inside a manual one are for a person too. */
function markPartsOfManual({ lines }: Document, { boxes }: Checklist): void {
  let manualEnd = 0;
  for (const { item } of boxes) {
    const depth = lines[item.line - 1]?.indent ?? 0;
    if (item.line <= manualEnd) Object.assign(item, { manual: true, command: null });
    else if (item.manual) manualEnd = findLine(lines, item.line, ({ text, indent }) => text !== "" && indent <= depth);
  }
}

function addUnboxed(checklist: Checklist, unboxed: Unboxed[], outline: Outline, place: Place): void {
  // Where a step has a `Checkpoint:` list, its boxes are what counts, and the text around them is explanation.
  const allCount = !place.hasCheckpointLabel || (outline.isSummary && checklist.boxes.length === 0);
  for (const { item, under, isCode } of unboxed) {
    if (under.startsWith("manual")) Object.assign(item, { manual: true, command: null });
    if (allCount || under === "verify" || (isCode && item.command && !outline.boxesOnly))
      checklist.checkpoints.push(item);
  }
}

/** The checkpoints on a line that has no box. A label there moves `place` on. */
function unboxedAt(document: Document, line: Line, at: number, place: Place): Unboxed[] {
  const [label, { under }] = [labelOf(line), place];
  if (label && !(under && BULLET.test(line.text) && !listFor(label.name))) return enter(document, label, at, place);
  if (!under || line.box) return [];
  return unboxedItems(document, line, at, under).map((item) => ({ item, under, isCode: Boolean(line.fence) }));
}

function enter(document: Document, { name, value }: Label, at: number, place: Place): Unboxed[] {
  const hasText = value !== "" && !value.endsWith(":");
  const isLine = isVerificationLabel(name) && hasText;
  const isReset = place.list === "artifacts" || document.lines[at]?.heading;
  place.list = (isLine ? null : listFor(name)) ?? (isReset ? "tasks" : place.list);
  if (!isLine) place.latest = name;
  place.hasCheckpointLabel ||= isCheckpointLabel(name);
  const checks = isVerificationLabel(name) || isCheckpointLabel(name);
  place.under = checks && (!isLine || opensCode(document, at)) ? name : null;
  if (!checks || !hasText) return [];
  return [{ item: verificationItem(wrapped(document, at, value), at + 1), under: name, isCode: false }];
}

function opensCode({ lines }: Document, at: number): boolean {
  return Boolean(lines[at + 1]?.fence ?? (lines[at + 1]?.text ? null : lines[at + 2]?.fence));
}

export function labelOf({ heading, box, text }: Line): Label | null {
  if (heading) return { name: labelName(heading.text), value: "" };
  return box ? null : labelIn(text);
}

function addBox(checklist: Checklist, labelled: List, label: string, box: Box, text: string): void {
  const list = NUMBERED_TASK.test(text) ? "tasks" : labelled;
  if (list === "artifacts") return;
  const item = list === "tasks" ? taskItem(text, box.at + 1) : labelledItem(label, text, box.at + 1);
  item.done = isTicked(box.mark);
  if (box.starred || isDroppedItem(text)) Object.assign(item, { optional: true, command: null });
  checklist[list].push(item);
  checklist.boxes.push({ item, tick: box.tick });
}

/** An item's text with the lines that it wraps onto, since a qualifier may be among them. */
export function wrapped({ lines }: Document, at: number, first: string): string {
  const startsAnew = ({ text, heading, box }: Line) =>
    Boolean(!text || heading || box || BULLET.test(text) || /^(?:[>|<]|[-*_]{3})/.test(text) || labelIn(text));
  const rest = lines.slice(
    at + 1,
    findLine(lines, at + 1, (line) => startsAnew(line) || statusIn(line) !== null),
  );
  return [first, ...rest.map((line) => line.text)].join(" ");
}

export function unboxedItems(document: Document, line: Line, at: number, label: string): Item[] {
  if (line.fence) return SHELL.test(line.fence.language) ? codeItems(document, line.fence) : [];
  if (!BULLET.test(line.text)) return [];
  return [labelledItem(label, wrapped(document, at, line.text.replace(BULLET, "")), at + 1)];
}

function codeItems({ lines }: Document, { at, close }: Fence): Item[] {
  if (close === null) return [];
  const next = labelIn(lines[close + 1]?.text || lines[close + 2]?.text || "");
  const code = lines.slice(at + 1, close).map((line) => line.raw);
  return blockItems(code, at + 2, next?.name.startsWith("expected") ? next.value || "as shown" : "");
}
