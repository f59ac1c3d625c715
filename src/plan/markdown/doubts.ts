// No reader is right about every document, so a reading that may be wrong says so.

import type { Issue } from "../../errors.ts";
import { oneLine } from "../../text/inert.ts";
import { plural, some } from "../../text/phrases.ts";
import { problem } from "../draft.ts";
import { candidateGroups, isChapter, mayBeChapters, ORDER } from "../formats/groups.ts";
import type { Document, Heading } from "./document.ts";
import { enclosing } from "./document.ts";
import type { Found } from "./found.ts";
import { CHECKING_TITLE, CONTEXT_TITLE, isDroppedSection, wordsOf } from "./found.ts";
import { isTicked, withoutDoneMark } from "./marks.ts";
import { unreadProgress } from "./progress.ts";
import type { Numbered } from "./series.ts";
import type { Outline } from "./step.ts";

const NOT_WORK = new RegExp(
  `${CHECKING_TITLE.source}|done|review|notes|future|later|follow|deliverable|roadmap|\\bdod\\b|\\bqa\\b`,
  "i",
);
/** Titles of numbered steps that are for a person to follow, once the work is done. */
const AFTERWARDS =
  /^\P{L}*(?:next steps|(?:manual )?(?:verification|testing)(?: steps| plan)?$|rollback|usage|quick start|how to (?:use|test|verify))/iu;
const UNNUMBERED =
  /^(?:(?:final|last)(?: phase| step| task|:)|(?:phase|stage) (?:[a-z]|[ivx]+|two|three|four|five|six):)/i;
/** In "Build order" and "Update log", the first word is no verb. */
const ABOUT_WORK =
  /^\w+ (?:order|sequence|commands?|log|history|notes|strategy|plan|system|status|verification|&|and)\b/i;
const isNotWork = ({ level, text }: Heading) => level > 1 && (NOT_WORK.test(text) || CONTEXT_TITLE.test(text));

export function doubtsAbout(document: Document, inStep: Uint8Array, found: Found): Issue[] {
  if (found.format === "tugplan" || found.outlines.length === 0) return [];
  return [
    ...alreadyDone(document, inStep, found),
    ...strayWork(document, inStep),
    ...(found.format === "execplan" || found.format === "cursor" ? [] : otherReading(document, inStep, found)),
  ];
}

function alreadyDone(document: Document, inStep: Uint8Array, found: Found): Issue[] {
  const at = unreadProgress(document, inStep, found);
  if (at < 0) return [];
  const open = found.steps.filter(({ done, optional }) => !done && !optional).length;
  const sign = oneLine(document.lines[at]?.raw ?? "", 50);
  const message = `"${sign}" suggests that some work is done or dropped, but ${plural(open, "step")} will be built.`;
  return [problem("W026", at + 1, message, 'Add "(done)" or "(skipped)" to the title of each step that is.')];
}

/** Open boxes that look like work, and are in no step. */
function strayWork({ lines }: Document, inStep: Uint8Array): Issue[] {
  let skips = false;
  const stray = lines.flatMap(({ heading, box }, at) => {
    if (heading) skips = isNotWork(heading) || enclosing(heading, isNotWork) !== null;
    return box && !inStep[at] && !skips && !isTicked(box.mark) ? at + 1 : [];
  });
  if (!stray[0]) return [];
  const message = `Open boxes that belong to no step will not be built: line ${some(stray.map(String))}.`;
  return [problem("W025", stray[0], message, "To have them built, put them in a step.")];
}

/** Why the steps that were found may not be the work, or not all of it. */
function otherReading(document: Document, inStep: Uint8Array, found: Found): Issue[] {
  const { steps, outlines } = found;
  const [first, last] = [outlines[0], outlines.at(-1)];
  if (!first || !last) return [];
  const doubt = (line: number, but: string) => [
    problem(
      "W026",
      line,
      `The plan is read as ${plural(outlines.length, "step")}, from "${oneLine(first.title, 50)}" on line ${first.at + 1}, but ${but}.`,
      'See `pawl plan show`. If that is wrong, head each step "## Step 1: Title", or let `pawl do <file>` plan it.',
    ),
  ];
  const rival = rivalOf(document, inStep, outlines) ?? unnumberedStep(document, inStep, first);
  if (rival) return doubt(rival.at + 1, `"${oneLine(rival.text, 50)}" could be a step too, and will not be built`);
  if (found.doubt) return doubt(first.at + 1, found.doubt);
  if (steps.every(({ optional }) => optional)) return doubt(first.at + 1, "all are marked as not to be built");
  const ornament = ornamentIn(document, found);
  if (ornament)
    return doubt(ornament.at + 1, `the tick that marks "${oneLine(ornament.title, 50)}" as done may be an ornament`);
  const closes = first.box ? NOT_WORK : AFTERWARDS;
  const section = document.headings.findLast(
    ({ at, end, text }) => at < first.at && end > last.at && closes.test(text),
  );
  const linesBefore = document.lines.slice(0, section?.at).filter(({ raw }) => raw.trim()).length;
  return section && linesBefore > 3
    ? doubt(section.at + 1, "those look like a closing list for the work above them")
    : [];
}

/** The first of some numbered headings that could be steps, and are not. */
function rivalOf(document: Document, inStep: Uint8Array, outlines: Outline[]): Heading | undefined {
  const touchesSteps = ({ at, end }: Heading) => inStep.subarray(at, end).includes(1);
  const starts = new Set(outlines.map(({ at }) => at));
  const level = document.lines[outlines[0]?.at ?? 0]?.heading?.level ?? 6;
  const [rival] = candidateGroups(document).flatMap((group) => {
    const left = group.filter(({ heading }) => !touchesSteps(heading) && !enclosing(heading, isNotWork));
    const headings = left.map(({ heading }) => heading);
    // Where other phases hold steps, one that holds none is work that was missed.
    if (!group.some(isChapter) && group.some(({ heading }) => touchesSteps(heading))) return headings.filter(isOpen);
    // Beside steps with headings of their own, a deeper numbered list, or a series of things, is no rival.
    const isMinor = (each: Numbered) => each.heading.level > level || (level < 6 && !isChapter(each));
    const isDetail = left.every(isMinor) && mayBeChapters(left);
    const isCompeting = left.length === group.length ? !isDetail : group.some(({ heading }) => starts.has(heading.at));
    return isCompeting && left.length > 1 ? headings : [];
  });
  return rival;
}

/** A heading among the steps that gives an order, or is one such as "Final phase". */
function unnumberedStep({ lines, headings }: Document, inStep: Uint8Array, first: Outline): Heading | undefined {
  const { level, parent } = lines[first.at]?.heading ?? {};
  return headings.find((heading) => {
    if (heading.at < first.at || inStep[heading.at] || heading.level !== level || heading.parent !== parent)
      return false;
    const words = wordsOf(heading);
    const holdsSteps = inStep.subarray(heading.at, heading.end).includes(1);
    return (UNNUMBERED.test(words) || (ORDER.test(words) && !ABOUT_WORK.test(words))) && isOpen(heading) && !holdsSteps;
  });
}

/** In a plan that gives each title a picture, a step on testing often gets a tick. */
function ornamentIn({ lines }: Document, { steps, outlines }: Found): Outline | undefined {
  const pictures = outlines.map(({ at }) => /^\p{So}/u.exec(lines[at]?.heading?.text ?? "")?.[0] ?? "");
  return steps[0]?.done || !pictures[0] ? undefined : outlines[pictures.indexOf("✅")];
}

function isOpen(heading: Heading): boolean {
  return !isDroppedSection(heading) && withoutDoneMark(heading.text) === heading.text;
}
