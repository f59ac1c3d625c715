import { type Issue, PawlError } from "../errors.ts";
import { digest } from "../text/digest.ts";
import { oneLine } from "../text/inert.ts";
import { commandsNotRun } from "./commands/not-run.ts";
import { citedDocuments } from "./documents.ts";
import { type Draft, type Edit, problem, refusal } from "./draft.ts";
import { isBacklog, readBacklog } from "./formats/backlog.ts";
import { isBeads, readBeads } from "./formats/beads.ts";
import { readCursor } from "./formats/cursor.ts";
import { readGsd } from "./formats/gsd.ts";
import { parseJson, withoutStatuses } from "./formats/json.ts";
import { readRalph } from "./formats/ralph.ts";
import { readTaskMaster } from "./formats/task-master.ts";
import { findCycle } from "./graph.ts";
import { link } from "./link.ts";
import { markBoxes, withEdits } from "./markdown/boxes.ts";
import { type Document, readDocument } from "./markdown/document.ts";
import { withoutProgress } from "./markdown/marks.ts";
import { readMarkdown } from "./markdown/read.ts";
import { isSafeAnchor } from "./name.ts";
import { doubtsOf, itemsOf, type Plan, type Step } from "./plan.ts";

/**
 * Reads any text as a plan, telling the format from the content. What is wrong is listed under `issues`.
 * `tag` picks one of the lists in a Task Master file.
 */
export function readPlan(text: string, tag?: string): Plan {
  return examine(text, tag).plan;
}

/** A plan with what it was made from. `document` is null unless it is Markdown. */
export interface Examined {
  plan: Plan;
  draft: Draft;
  document: Document | null;
}

export function examine(text: string, tag?: string): Examined {
  try {
    const document = isJson(text) ? null : readDocument(text);
    const draft = document ? readText(document, text) : readJson(text, tag);
    const { steps, sections, issues } = link(draft.steps);
    const plan = {
      format: draft.format,
      title: draft.title,
      steps,
      sections: [...draft.sections, ...sections],
      criteria: draft.criteria ?? [],
      documents: [...new Set([...draft.siblings, ...citedDocuments(text)])],
      issues: [...draft.issues, ...structuralIssues(draft, steps, issues)],
    };
    plan.issues = plan.issues.concat(commandsNotRun(plan));
    const certain = doubtsOf(plan).length === 0 && plan.issues.every(({ severity }) => severity !== "error");
    return { plan: { ...plan, certain }, draft, document };
  } catch (error) {
    if (!(error instanceof PawlError)) throw error;
    const empty = { format: "unknown", title: null, steps: [], sections: [], criteria: [], issues: error.issues };
    return { plan: { ...empty, documents: [], certain: false }, draft: { ...empty, siblings: [] }, document: null };
  }
}

function isJson(text: string): boolean {
  return /^(?:\/\/.*[\r\n]\s*){0,20}(?:\[\s*)?\{\s*["'“}/\w]/.test(text.trimStart().slice(0, 4000));
}

/** Formats that keep their steps outside the Markdown. Each gives null for a document that is not its own. */
const EMBEDDED_FORMATS = [readCursor, readBacklog, readGsd];

function readText(document: Document, text: string): Draft {
  let draft: Draft | null = null;
  for (const read of EMBEDDED_FORMATS) draft ??= read(document, text);
  return draft ?? readMarkdown(document);
}

function readJson(text: string, tag: string | undefined): Draft {
  if (isBeads(text)) return readBeads(text);
  const root = parseJson(text);
  const draft = readRalph(root) ?? readTaskMaster(root, tag);
  if (draft) return draft;
  const fix = 'Pawl reads Task Master ("tasks"), Ralph ("userStories") and Beads (one issue a line).';
  throw refusal("E001", 1, "This JSON has no steps.", fix);
}

function* structuralIssues(draft: Draft, steps: Step[], unresolved: Issue[]): Generator<Issue> {
  const seen = new Map<string, number>();
  for (const { anchor, line } of draft.steps) {
    if (!isSafeAnchor(anchor)) {
      const message = `"${oneLine(anchor, 80)}" cannot be a step's anchor, which goes into branch and file names.`;
      yield problem("E005", line, message, "Use letters, digits and hyphens, as in step-1.");
    }
    if (seen.has(anchor)) {
      const message = `#${anchor} is also the anchor of the step on line ${seen.get(anchor)}.`;
      yield {
        ...problem("E006", line, message, "Renumber one, or give it an anchor of its own."),
        anchor: `#${anchor}`,
      };
    } else seen.set(anchor, line);
  }
  if (steps.length === 0) yield noSteps(draft);
  yield* unresolved;
  const cycle = seen.size === draft.steps.length ? findCycle(steps) : null;
  if (cycle) {
    const path =
      cycle.length > 40 ? [...cycle.slice(0, 20), `(${cycle.length - 30} more)`, ...cycle.slice(-10)] : cycle;
    const message = `The dependencies form a cycle: ${path.join(" -> ")}.`;
    yield problem("E011", seen.get(cycle[0] ?? "") ?? 1, message, "Remove one of these dependencies.");
  }
}

function noSteps({ sections }: Draft): Issue {
  if (/^(?:```|~~~)/.test(sections[0]?.text ?? ""))
    return problem("E001", 1, "The plan has no steps outside its code fence.", "Remove the fence that is around it.");
  const fix =
    'Add a heading such as "## Step 1: Title", or a list of boxes. If it is a spec, have a plan made from it: `pawl do <file>`.';
  return problem("E001", 1, "The plan has no steps.", fix);
}

/** `item` is the text of the item that it ticks, and `items` counts those of its step. */
type Mark = Edit & Pick<Step, "anchor" | "title"> & { item: string | undefined; items: number };

/** A step to tick. If it has more items than `built` lists, only those are ticked, and the step is not marked as done. */
export type Tick = Pick<Step, "anchor" | "title" | "tag" | "boxes"> & {
  /** The step was undone, so its ticks are taken out. */
  clears?: boolean;
  built?: string[];
};

/** Each landing ticks the text that an earlier one gave, so its open marks are remembered and it is not read again. */
const remembered: { text: string; tag?: string; marks: Mark[] }[] = [];
const REMEMBERED_TEXTS = 8;

function remember(text: string, tag: string | undefined, marks: Mark[]): Mark[] {
  if (!remembered.some((known) => known.text === text && known.tag === tag)) remembered.unshift({ text, tag, marks });
  remembered.splice(REMEMBERED_TEXTS);
  return marks;
}

function openMarks(text: string, tag: string | undefined): Mark[] {
  const known = remembered.find((each) => each.text === text && each.tag === tag);
  if (known) return known.marks;
  const { steps } = examine(text, tag).draft;
  const lineStarts = [0, ...[...text.matchAll(/\r\n?|\n/g)].map((end) => end.index + end[0].length), Infinity];
  const marks = steps.flatMap((step) => {
    const items = itemsOf(step);
    // An item's own mark is the one on its line.
    const [ticks, texts] = [step.ticks.toSorted((a, b) => a.start - b.start), new Map<Edit, string>()];
    let next = 0;
    for (const { line, text: words } of items.toSorted((a, b) => a.line - b.line)) {
      while ((ticks[next]?.start ?? Infinity) < (lineStarts[line - 1] ?? 0)) next++;
      const edit = ticks[next];
      if (edit && edit.start < (lineStarts[line] ?? 0)) texts.set(edit, words);
    }
    return ticks.map((edit) => ({
      ...edit,
      anchor: step.anchor,
      title: step.title,
      item: texts.get(edit),
      items: items.length,
    }));
  });
  marks.sort((a, b) => a.start - b.start);
  return remember(text, tag, marks);
}

/** Marks the steps with these anchors and titles as done, in the plan's own format, and changes nothing else. */
export function tickSteps(text: string, done: readonly Tick[]): string {
  if (done.some(({ boxes }) => boxes)) return markBoxes(text, boxesOf(done), "x");
  const ticks = new Map(done.map((step) => [step.anchor, step]));
  const left: Mark[] = [];
  let written = "";
  let from = 0;
  for (const mark of openMarks(text, done[0]?.tag)) {
    const shift = written.length - from;
    const { title, built } = ticks.get(mark.anchor) ?? {};
    if (title === mark.title && (!built || mark.items <= built.length || built.includes(mark.item ?? ""))) {
      written += text.slice(from, mark.start) + mark.text;
      from = mark.end;
    } else left.push(shift === 0 ? mark : { ...mark, start: mark.start + shift, end: mark.end + shift });
  }
  written += text.slice(from);
  remember(written, done[0]?.tag, left);
  return written;
}

/** Takes back the marks of these steps. */
export function untickSteps(text: string, steps: readonly Tick[]): string {
  if (steps.some(({ boxes }) => boxes)) return markBoxes(text, boxesOf(steps), " ");
  const anchors = new Set(steps.map(({ anchor }) => anchor));
  const { draft } = examine(text, steps[0]?.tag);
  return withEdits(
    text,
    draft.steps.flatMap(({ anchor, unticks }) => (anchors.has(anchor) ? unticks : [])),
  );
}

function boxesOf(steps: readonly Tick[]): string[] {
  return steps.flatMap(({ boxes = [] }) => boxes);
}

/** Equal for two plans, or two steps' bodies, that differ only in their ticks, statuses and line ends. */
export function fingerprint(text: string): string {
  const bare = isJson(text) ? withoutStatuses(text) : withoutYamlStatuses(text);
  const lines = bare.trimEnd().split(/\r\n|\n|\r/);
  return digest(lines.map(withoutProgress).join("\n"));
}

/** In Cursor's and Backlog.md's front matter, a status of any name is progress. A todo may have had none. */
function withoutYamlStatuses(text: string): string {
  const hasTodos = /^---\s*$/m.test(text) && /^todos:/m.test(text);
  const bare = hasTodos ? text.replace(/(?:\r\n?|\n)[ \t]+status:.*|, status: [\w-]+/g, "") : text;
  return hasTodos || isBacklog(text) ? bare.replace(/^([ \t-]*status:).*/gm, "$1") : text;
}
