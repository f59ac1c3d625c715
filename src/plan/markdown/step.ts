import type { Issue } from "../../errors.ts";
import { oneLine } from "../../text/inert.ts";
import { anchorFor, type DraftStep, draftStep, problem } from "../draft.ts";
import { onlyVerifies } from "../verify-only.ts";
import { type Checklist, readChecklist } from "./checklist.ts";
import { type Box, BULLET, type Document, findLine, textOf } from "./document.ts";
import { labelIn } from "./label.ts";
import { isDroppedTitle, isTicked, type Status, statusIn } from "./marks.ts";
import { readNeeds } from "./needs.ts";

/** Where a format found a step. */
export interface Outline {
  at: number;
  end: number;
  number: string;
  anchor: string | null;
  title: string;
  /** The step's own box, which then alone says whether it is done. */
  box: Box | null;
  markedDone: boolean;
  /** It is not to be built, although its title does not say so. */
  isDropped?: boolean;
  /** Whether labels such as `**Tests:**` sort its boxes. Otherwise all are tasks. */
  labelled: boolean;
  isSummary?: boolean;
  /** In a tugplan, code under `Checkpoint:` is an illustration. */
  boxesOnly?: boolean;
}

const OPTIONAL_NOTE = "Items marked `[ ]*`, skipped or deferred are not to be built.";

export function readStep(document: Document, outline: Outline, issues: Issue[]): DraftStep {
  const { at, end, number, title, box } = outline;
  const checklist = readChecklist(document, outline, issues);
  const { tasks, tests, checkpoints } = checklist;
  const step = draftStep({
    anchor: outline.anchor ?? anchorFor(number),
    number: number.toLowerCase(),
    title,
    line: at + 1,
    optional: Boolean(box?.starred || outline.isDropped) || isDroppedTitle(title),
    tasks,
    tests,
    checkpoints,
    body: textOf(document, at, end),
  });
  if (checklist.boxes.some(({ item }) => item.optional)) step.body += `\n\n${OPTIONAL_NOTE}`;
  recordProgress(step, outline, checklist, readFields(document, outline, step, issues));
  step.verifyOnly ||= Boolean(outline.isSummary) || onlyVerifies(step);
  return step;
}

/** Reads the lines that are about the step as a whole, and gives its status if it has one. */
function readFields(document: Document, { at, end }: Outline, step: DraftStep, issues: Issue[]): Status | null {
  let status: Status | null = null;
  let hasCommit = false;
  let isNested = false;
  for (const [offset, line] of document.lines.slice(at + 1, end).entries()) {
    isNested ||= line.heading !== undefined;
    const label = line.box ? null : labelIn(line.text);
    if (!isNested) status ??= statusIn(line);
    if (!label) continue;
    const { name, value } = label;
    if (/^(?:depends on|dependencies|blocked by)$/.test(name)) {
      const index = at + 1 + offset;
      declare(step, value || listUnder(document, index), index + 1, name === "dependencies" ? [] : issues);
    } else if (/^commit(?: message)?$/.test(name) && value && !hasCommit) {
      hasCommit = true;
      const message = /^(`{1,3})(.+?)\1(?: |\.?$)/.exec(value)?.[2]?.trim() ?? value;
      step.verifyOnly = /^[_*(]{0,3}(?:n\/a\b|none\b[_*).]{0,3}(?: \(|$)|no commit\b)/i.test(message);
      step.commit = step.verifyOnly ? null : message;
    } else if (name === "agent" && value) {
      step.agent ??= /^`([^`]+)`/.exec(value)?.[1] ?? oneLine(value, 80);
    } else if (name === "files") {
      step.verifyOnly ||= /^\(?(?:none\W{1,4})?(?:read-only verification|(?:testing|verification) only)/i.test(value);
    }
  }
  return status;
}

function listUnder({ lines }: Document, at: number): string {
  const first = findLine(lines, at + 1, (line) => line.text !== "");
  const end = findLine(lines, first, (line) => !BULLET.test(line.text) || Boolean(line.box || labelIn(line.text)));
  return lines
    .slice(first, end)
    .map((line) => line.text.replace(BULLET, ""))
    .join(", ");
}

function declare(step: DraftStep, value: string, line: number, issues: Issue[]): void {
  const reading = readNeeds(value);
  const fix = 'Name steps of this plan, as in "**Depends on:** #step-1", or write "none".';
  if (reading.kind === "names") {
    step.needs ??= [];
    for (const name of reading.names) step.needs.push({ name, line });
    if (reading.foreign)
      issues.push(problem("W021", line, `${step.anchor} depends on another document, which is not waited for.`, fix));
  } else if (reading.kind === "earlier") {
    step.follows = "earlier";
  } else {
    step.follows ??= "previous";
    const message = `"${oneLine(value, 60)}" names no step, so ${step.anchor} waits for the step before it.`;
    issues.push(problem("W021", line, message, fix));
  }
}

/** Manual and optional boxes are never ticked for the user, so they do not count, unless the step has no others. */
function recordProgress(step: DraftStep, { box, markedDone }: Outline, { boxes }: Checklist, status: Status | null) {
  const required = boxes.filter(({ item }) => !item.manual && !item.optional);
  const counted = required.length > 0 || box || status ? required : boxes;
  const allTicked = counted.length > 0 && counted.every(({ item }) => item.done);
  step.done = markedDone || status?.says === "done" || (box ? isTicked(box.mark) : allTicked);
  step.optional ||=
    status?.says === "dropped" || (!box && boxes.length > 0 && boxes.every(({ item }) => item.optional));
  step.optional &&= !step.done;
  step.ticks = counted.flatMap(({ item, tick }) => (item.done ? [] : tick));
  if (box && !isTicked(box.mark)) step.ticks.push(box.tick);
  if (status?.says === "open") step.ticks.push(status.tick);
  step.unticks = [
    ...[
      ...counted.flatMap(({ item, tick }) => (item.done ? tick : [])),
      ...(box && isTicked(box.mark) ? [box.tick] : []),
    ].map((tick) => ({ ...tick, text: " " })),
    ...(status?.says === "done" ? [{ ...status.tick, text: "Not started" }] : []),
  ];
  // A line without a box, such as a `Verify:` line, is as done as its step.
  const boxed = new Set(boxes.map(({ item }) => item));
  for (const item of step.checkpoints) if (!boxed.has(item)) item.done = step.done;
}
