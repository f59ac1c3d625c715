import type { Issue } from "../../errors.ts";
import { oneLine } from "../../text/inert.ts";
import { anchorFor, type DraftStep, draftStep, problem } from "../draft.ts";
import { onlyVerifies } from "../verify-only.ts";
import { type Checklist, readChecklist } from "./checklist.ts";
import { type Box, BULLET, type Document, findLine, textOf } from "./document.ts";
import { type Label, labelIn } from "./label.ts";
import { isDroppedTitle, isTicked, type Status, statusIn } from "./marks.ts";
import { readNeeds } from "./needs.ts";
import { unreadCommands } from "./unread-commands.ts";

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

const NO_COMMIT = /^[_*(]{0,3}(?:n\/a\b|none\b[_*).]{0,3}(?: \(|$)|no commit\b)/i;
const NO_FILES = /^\(?(?:none\W{1,4})?(?:read-only verification|(?:testing|verification) only)/i;
const OPTIONAL_NOTE = "Items marked `[ ]*`, skipped or deferred are not to be built.";

export function readStep(document: Document, outline: Outline, issues: Issue[]): DraftStep {
  const { at, end, number, title, box } = outline;
  const checklist = readChecklist(document, outline);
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
  if (!step.done && !step.optional) issues.push(...unreadCommands(document, at + 1, end, [...tests, ...checkpoints]));
  step.verifyOnly ||= Boolean(outline.isSummary) || onlyVerifies(step);
  return step;
}

/** Reads the lines that are about the step as a whole, and gives its status if it has one. */
function readFields(document: Document, { at, end }: Outline, step: DraftStep, issues: Issue[]): Status | null {
  let status: Status | null = null;
  let isNested = false;
  const fields: (Label & { at: number })[] = [];
  for (const [offset, line] of document.lines.slice(at + 1, end).entries()) {
    isNested ||= line.heading !== undefined;
    if (!isNested) status ??= statusIn(line);
    const label = line.box ? null : labelIn(line.text);
    if (label) fields.push({ ...label, at: at + 1 + offset });
  }
  applyFields(document, fields, step, issues);
  return status;
}

function applyFields(document: Document, fields: (Label & { at: number })[], step: DraftStep, issues: Issue[]): void {
  for (const { name, value, at } of fields.filter((field) =>
    /^(?:depends on|dependencies|blocked by)$/.test(field.name),
  ))
    declare(step, value || listUnder(document, at), at + 1, name === "dependencies" ? [] : issues);
  const textOfField = (name: RegExp) => fields.find((field) => name.test(field.name) && field.value)?.value ?? "";
  const [commit, agent] = [textOfField(/^commit(?: message)?$/), textOfField(/^agent$/)];
  const message = subjectIn(commit);
  step.commit = (!NO_COMMIT.test(message) && message) || null;
  step.verifyOnly = NO_COMMIT.test(message) || NO_FILES.test(textOfField(/^files$/));
  if (agent) step.agent = /^`([^`]+)`/.exec(agent)?.[1] ?? oneLine(agent, 80);
}

/** A subject may be in quotes, or in backticks, with others inside it or a remark after it. A short span is only a part of one. */
function subjectIn(value: string): string {
  const [, , leading = ""] = /^(`{1,3})([^`]*[^`\s\\])\1(?: |$)/.exec(value) ?? [];
  const [, , whole] = /^(`{1,3})(.+?)\1(?:\.?| [-–—(].*)$/.exec(value) ?? [];
  return (/: | .* /.test(leading) || NO_COMMIT.test(leading) ? leading : (whole ?? value))
    .replace(/^["“]([^"“”]+)["”]$/, "$1")
    .replaceAll("\\`", "`")
    .trim();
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
  const marks = counted.map(({ item, tick }) => ({ isDone: item.done, tick, blank: " " }));
  if (box) marks.push({ isDone: isTicked(box.mark), tick: box.tick, blank: " " });
  if (status && status.says !== "dropped")
    marks.push({ isDone: status.says === "done", tick: status.tick, blank: "Not started" });
  step.ticks = marks.flatMap(({ isDone, tick }) => (isDone ? [] : tick));
  step.unticks = marks.flatMap(({ isDone, tick, blank }) => (isDone ? { ...tick, text: blank } : []));
  // A line without a box, such as a `Verify:` line, is as done as its step.
  const boxed = new Set(boxes.map(({ item }) => item));
  for (const item of step.checkpoints) if (!boxed.has(item)) item.done = step.done;
}
