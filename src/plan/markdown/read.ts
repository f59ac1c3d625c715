import type { Issue } from "../../errors.ts";
import { plural, some } from "../../text/phrases.ts";
import { type Draft, problem } from "../draft.ts";
import { readCursorList } from "../formats/cursor.ts";
import { readExecPlan } from "../formats/exec-plan.ts";
import { readGroups } from "../formats/groups.ts";
import { isTugplan, readHeadings, STEP_HEADING } from "../formats/headings.ts";
import { readKiro } from "../formats/kiro.ts";
import { readNumberedList, readPlainChecklist } from "../formats/lists.ts";
import { readSpecKit } from "../formats/spec-kit.ts";
import type { Section } from "../plan.ts";
import { readCriteria } from "./criteria.ts";
import { BOX, type Document, type Fence, textOf } from "./document.ts";
import { doubtsAbout } from "./doubts.ts";
import { type Found, linesOf } from "./found.ts";
import { isTicked } from "./marks.ts";
import { unreadCommands } from "./unread-commands.ts";

/** From the most particular to the most general. Each gives null for a document that is not of its format. */
const FORMATS = [
  readExecPlan,
  readCursorList,
  readHeadings,
  readSpecKit,
  readKiro,
  readGroups,
  readNumberedList,
  readPlainChecklist,
];
const SIBLINGS = ["spec.md", "requirements.md", "design.md", "proposal.md"];

export function readMarkdown(document: Document): Draft {
  const issues = fenceIssues(document);
  let found: Found | null = null;
  for (const read of isTugplan(document) ? [readHeadings] : FORMATS) found ??= read(document, issues);
  found ??= { format: "steps", steps: [], outlines: [] };
  const { format, steps, outlines, siblings = [] } = found;
  const inStep = linesOf(document, outlines);
  const [first] = document.headings;
  const criteria = readCriteria(document, inStep, outlines.at(-1)?.at ?? 0);
  const closing = steps.some(({ done }) => !done) ? (outlines.at(-1)?.end ?? Infinity) : Infinity;
  issues.push(...unreadCommands(document, closing, Infinity, criteria));
  return {
    format,
    title: first && !inStep[first.at] && first.at < (outlines[0]?.at ?? Infinity) ? first.text : null,
    steps,
    sections: sectionsOf(document, inStep, found),
    criteria,
    siblings: [...SIBLINGS, ...siblings],
    issues: [...issues, ...oddMarks(document, inStep), ...doubtsAbout(document, inStep, found, criteria)],
  };
}

function sectionsOf(document: Document, inStep: Uint8Array, { steps }: Found): Section[] {
  const starts = document.lines.flatMap((line, at) =>
    at === 0 || line.heading || inStep[at] !== inStep[at - 1] ? at : [],
  );
  const byNumber = new Map(steps.map((step) => [step.number, step.anchor]));
  return starts.flatMap((at, index) => {
    const text = inStep[at] ? "" : textOf(document, at, starts[index + 1] ?? document.lines.length);
    const { text: title = "", anchor = null, level = 7 } = document.lines[at]?.heading ?? {};
    // A section numbered 2.3 gives the detail of an item of step 2.
    const detailed = byNumber.get(/^(\d+)\.\d+[:-]/.exec(title)?.[1] ?? "");
    return /[^\s-]/.test(text) ? { title, anchor, level, text, about: detailed ? [detailed] : [] } : [];
  });
}

function oddMarks({ boxes }: Document, inStep: Uint8Array): Issue[] {
  const odd = boxes.filter(({ at, mark }) => inStep[at] && mark !== " " && !isTicked(mark));
  if (!odd[0]) return [];
  const where = odd.map(({ mark, at }) => `[${mark}] on line ${at + 1}`);
  const message = `${plural(odd.length, "item")} with an odd mark will count as not done: ${some(where, 12)}.`;
  return [problem("W020", odd[0].at + 1, message, "Write [x] for what is done, and [ ]* for what is not to be built.")];
}

/** A fence that was left open swallows the steps after it, up to the end or to the close of the next block. */
function fenceIssues({ fences, lines }: Document): Issue[] {
  const inside = ({ at, close }: Fence) => lines.slice(at + 1, close ?? undefined).map((line) => line.raw.trim());
  const isStep = (text: string) => text.startsWith("##") && STEP_HEADING.test(text.replace(/^#+ ?/, "").slice(0, 200));
  const hidesWork = (fence: Fence) => inside(fence).some((text) => isStep(text) || BOX.test(text));
  const runsOn = (fence: Fence) =>
    inside(fence).some((text) => text.startsWith(fence.marker) && /^[`~]+\w+$/.test(text)) && hidesWork(fence);
  const issue = (code: string, { at, marker }: Fence, how: string) =>
    problem(code, at + 1, `The code fence on line ${at + 1} ${how}.`, `Close it with a line of ${marker.slice(0, 9)}.`);

  const last = fences.at(-1);
  if (last?.close === null) {
    const hides = fences.some(hidesWork);
    return [issue(hides ? "E020" : "W023", last, `is never closed${hides ? ", so steps or boxes may be hidden" : ""}`)];
  }
  // A block of Markdown may well show a fence and a box, so there it is only a doubt.
  const how = "is unclosed where the next one opens, and hides the steps or boxes in between";
  return fences
    .filter(runsOn)
    .map((fence) => issue(/^(?:md|markdown)$/.test(fence.language) ? "W023" : "E020", fence, how));
}
