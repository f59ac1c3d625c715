// No reader is right about every document, so a reading that may be wrong says so.

import type { Issue } from "../../errors.ts";
import { oneLine } from "../../text/inert.ts";
import { plural, some } from "../../text/phrases.ts";
import { problem } from "../draft.ts";
import { candidateGroups, mayBeChapters } from "../formats/groups.ts";
import type { Document, Heading } from "./document.ts";
import { enclosing } from "./document.ts";
import type { Found } from "./found.ts";
import { CHECKING_TITLE, CONTEXT_TITLE } from "./found.ts";
import { isTicked, statusIn } from "./marks.ts";

const NOT_WORK = new RegExp(`${CHECKING_TITLE.source}|done|review|notes|future|later|follow|deliverable|roadmap`, "i");

export function doubtsAbout(document: Document, inStep: Uint8Array, found: Found): Issue[] {
  if (found.format === "tugplan" || found.outlines.length === 0) return [];
  return [
    ...alreadyDone(document, found),
    ...strayWork(document, inStep, found),
    ...(found.format === "execplan" || found.format === "cursor" ? [] : otherReading(document, inStep, found)),
  ];
}

/** A plan that was carried out often has only its own status changed, under the title. */
function alreadyDone({ lines, headings }: Document, { steps, outlines }: Found): Issue[] {
  const top = lines.slice(0, Math.min(headings[1]?.at ?? Infinity, outlines[0]?.at ?? 0));
  const at = top.findIndex((line) => statusIn(line)?.says === "done" && /done|complete|implemented/i.test(line.text));
  const open = steps.filter(({ done, optional }) => !done && !optional).length;
  if (at < 0 || open === 0) return [];
  const message = `The plan's status says that it is done, but ${plural(open, "step")} will be built.`;
  return [problem("W026", at + 1, message, 'Add "(done)" to the title of each step that is done.')];
}

/** Open boxes that look like work, and are in no step. After the last `Step N` heading, a few are a closing list. */
function strayWork({ lines, boxes }: Document, inStep: Uint8Array, { format, outlines }: Found): Issue[] {
  const isNotWork = ({ level, text }: Heading) => level > 1 && (NOT_WORK.test(text) || CONTEXT_TITLE.test(text));
  let skips = false;
  const all = lines.flatMap(({ heading, box }, at) => {
    if (heading) skips = isNotWork(heading) || enclosing(heading, isNotWork) !== null;
    return box && !inStep[at] && !skips && !isTicked(box.mark) ? at + 1 : [];
  });
  const areFew = all.length <= Math.max(outlines.length, boxes.length / 2);
  const end = areFew && (format === "steps" || format === "superpowers") ? (outlines.at(-1)?.at ?? 0) : lines.length;
  const stray = all.filter((line) => line <= end);
  if (!stray[0]) return [];
  const message = `Open boxes that belong to no step will not be built: line ${some(stray.map(String))}.`;
  return [problem("W025", stray[0], message, "To have them built, put them in a step.")];
}

/** Numbered headings that have nothing to do with the steps, or steps that are only a closing checklist. */
function otherReading(document: Document, inStep: Uint8Array, { outlines, doubt: own }: Found): Issue[] {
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
  const touchesSteps = ({ at, end }: Heading) => inStep.subarray(at, end).includes(1);
  const explains = (heading: Heading) =>
    enclosing(heading, ({ level, text }) => level > 1 && (NOT_WORK.test(text) || CONTEXT_TITLE.test(text)));
  const starts = new Set(outlines.map(({ at }) => at));
  const level = document.lines[first.at]?.heading?.level ?? 6;
  const [rival] = candidateGroups(document).flatMap((group) => {
    const left = group.filter(({ heading }) => !touchesSteps(heading) && !explains(heading));
    // Beside steps with headings of their own, a deeper numbered list of things is no rival.
    const isDetail = left.every(({ heading }) => heading.level > level) && mayBeChapters(left);
    const isCompeting = left.length === group.length ? !isDetail : group.some(({ heading }) => starts.has(heading.at));
    return isCompeting && left.length > 1 ? left.map(({ heading }) => heading) : [];
  });
  if (rival)
    return doubt(
      rival.at + 1,
      `the headings from "${oneLine(rival.text, 50)}" could be the steps too, and will not be built`,
    );
  if (own) return doubt(first.at + 1, own);
  const closes = first.box ? NOT_WORK : /^\W*next steps/i;
  const section = document.headings.findLast(
    ({ at, end, text }) => at < first.at && end > last.at && closes.test(text),
  );
  const linesBefore = document.lines.slice(0, section?.at).filter(({ raw }) => raw.trim()).length;
  return section && linesBefore > 3
    ? doubt(section.at + 1, "those look like a closing list for the work above them")
    : [];
}
