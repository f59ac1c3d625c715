// No reader is right about every document. A reading is certain only if it accounts for all that looks like work or progress.
import type { Issue } from "../../errors.ts";
import { oneLine } from "../../text/inert.ts";
import { plural, some } from "../../text/phrases.ts";
import { problem } from "../draft.ts";
import { candidateGroups, isChapter, isWork, ORDER } from "../formats/groups.ts";
import { STEP_HEADING } from "../formats/headings.ts";
import { type Item, itemsOf } from "../plan.ts";
import { BULLET, type Document, enclosing, type Heading } from "./document.ts";
import {
  CHECKING_TITLE,
  CONTEXT_TITLE,
  type Found,
  isDroppedSection,
  openOutlines,
  STEPS_TITLE,
  wordsOf,
} from "./found.ts";
import { endsAsDone, isDroppedItem, isTicked, mayBeDroppedItem, PUT_OFF } from "./marks.ts";
import { mentionsIn } from "./needs.ts";
import { hasClosingRemark, signInToolsFormat, unreadProgress } from "./progress.ts";

const FREE_FORMS = ["steps", "groups", "list", "checklist"];
const FIX = "`pawl run` has the planner write such a plan out as steps. With --as-read, it runs this reading.";
const UNNUMBERED =
  /^(?:(?:final|last)(?: phase| step| task)|(?:(?:final|last)(?:ly)?|first|then|next|also|afterwards)[:,] |(?:phase|stage|step) \S+:)/i;
/** Words with which a title puts its work off. */
const LATER = new RegExp(`\\b(?:${PUT_OFF}|ideas|backlog)\\b`, "i");
/** Titles of lists that are for a person to follow, once the work is done. */
const AFTERWARDS = new RegExp(
  `${LATER.source}|next steps|rollback|usage|quick start|getting started|how to|manual|\\bqa\\b|review|question`,
  "i",
);

const isUnder = (heading: Heading, matches: (each: Heading) => boolean) =>
  matches(heading) || enclosing(heading, matches) !== null;
const isNotWork = ({ isSection, text }: Heading) =>
  isSection && (CHECKING_TITLE.test(text) || CONTEXT_TITLE.test(text));

export function doubtsAbout(document: Document, inStep: Uint8Array, found: Found, criteria: Item[]): Issue[] {
  const { format, steps, outlines } = found;
  if (format === "tugplan" || outlines.length === 0) return [];
  // Pawl's planner gives each step an anchor and its dependencies.
  const isPawls = outlines.every(({ anchor }) => anchor) && steps.every(({ needs }) => needs !== null);
  const isFree = !isPawls && !(found.isTools ?? !FREE_FORMS.includes(format));
  const sign = isFree ? unreadProgress(document, inStep, found) : signInToolsFormat(document, inStep, found, isPawls);
  return [
    ...unreadSign(document, found, sign),
    ...closedOverOpenBoxes(found, isFree),
    ...(isFree ? [] : openOverTickedBoxes(found)),
    ...(sign < 0 && !isPawls ? unreadSign(document, found, remarkedItem(found)) : []),
    ...strayWork(document, inStep, criteria, isFree),
    ...(isFree ? [...otherReading(document, inStep, found), ...unreadOrder(document, found)] : []),
  ];
}

function unreadSign({ lines }: Document, { steps }: Found, at: number): Issue[] {
  const open = steps.filter(({ done, optional }) => !done && !optional).length;
  if (at < 0 || open === 0) return [];
  const sign = oneLine(lines[at]?.raw ?? "", 50);
  const message = `"${sign}" suggests that some work is done or dropped, but ${plural(open, "step")} would be built.`;
  return [problem("W026", at + 1, message, FIX)];
}

/** In "Show ✅" and "Add a name (optional)" the title may speak of the feature, and a status line may be an example. */
function closedOverOpenBoxes({ steps, outlines }: Found, isFree: boolean): Issue[] {
  const isOpen = ({ done, manual, optional }: Item) => !done && !manual && !optional;
  const step = steps.find((each, index) => {
    const box = outlines[index]?.box;
    const isOwnOpen = box && !isTicked(box.mark) && !box.starred;
    const hasOpenBox = isOwnOpen || ((!box || each.done) && itemsOf(each).some(isOpen));
    return hasOpenBox && (each.done || (isFree && each.optional));
  });
  if (!step) return [];
  const message = `"${oneLine(step.title, 50)}" is marked as ${step.done ? "done" : "not to be built"}, but has open boxes.`;
  return [problem("W026", step.line, message, "Tick them, or write [ ]* for those that are not to be built.")];
}

/** The index of an open box that may say that it is done or dropped, or -1. A person may write that in any format. */
function remarkedItem({ steps, outlines }: Found): number {
  const items = steps.flatMap((step, at) =>
    step.done || step.optional ? [] : [{ ...step, text: outlines[at]?.box?.text ?? "" }, ...itemsOf(step)],
  );
  const item = items.find(
    ({ text, done, optional }) =>
      !done && !optional && (endsAsDone(text) || mayBeDroppedItem(text) || text.includes("~~")),
  );
  return (item?.line ?? 0) - 1;
}

/** A tool may leave a step's own box open when the last of its parts is ticked. */
function openOverTickedBoxes({ steps, outlines }: Found): Issue[] {
  const isAllTicked = ({ tasks }: Found["steps"][number]) =>
    tasks.some(({ done }) => done) && tasks.every(({ done, optional }) => done || optional);
  const step = steps.find((each, at) => outlines[at]?.box && !each.done && !each.optional && isAllTicked(each));
  if (!step) return [];
  const message = `"${oneLine(step.title, 50)}" would be built, but all of its parts are ticked.`;
  return [problem("W026", step.line, message, "Tick its own box too, or add a box for what is left.")];
}

/** Open boxes that are neither in a step nor a criterion. A tool's template may have checklists of its own, which are no doubt. */
function strayWork({ lines }: Document, inStep: Uint8Array, criteria: Item[], isFree: boolean): Issue[] {
  const judged = new Set(criteria.map(({ line }) => line));
  const isAside = (heading: Heading) =>
    !isFree && (isNotWork(heading) || /\b(?:done|review|notes|qa)\b/i.test(heading.text));
  const [stray, aside]: [number[], number[]] = [[], []];
  let list: number[] | null = stray;
  for (const [at, { heading, box }] of lines.entries()) {
    if (heading) list = isUnder(heading, isAside) ? aside : stray;
    if (heading && isUnder(heading, isDroppedSection)) list = null;
    const isOpen = box && !isTicked(box.mark) && !box.starred && !isDroppedItem(box.text);
    if (isOpen && !inStep[at] && !judged.has(at + 1)) list?.push(at + 1);
  }
  const said = (code: string, found: number[], fate: string, fix: string) => {
    const message = `Open boxes that belong to no step would not be ${fate}: line ${some(found.map(String))}.`;
    return found[0] ? [problem(code, found[0], message, fix)] : [];
  };
  return [
    ...said("W025", stray, "built", "To have them built, put them in a step."),
    ...said("W028", aside, "checked", 'To have them checked, put them under "Acceptance criteria".'),
  ];
}

/** Once any step declares what it needs, one that says so in other words would wait for nothing. */
function unreadOrder({ lines }: Document, { steps, outlines }: Found): Issue[] {
  if (steps.every(({ needs }) => needs === null)) return [];
  const earlier = new Set<string | null>();
  const namesEarlier = (text: string) => mentionsIn(text).some(({ numbers }) => numbers.some((n) => earlier.has(n)));
  for (const [index, step] of steps.entries()) {
    const outline = outlines[index];
    if (!outline || step.done || step.optional) continue;
    const isLoose = step.needs === null && !step.follows && !step.parent;
    const line = isLoose && lines.slice(outline.at, outline.end).find(({ text }) => namesEarlier(text));
    if (line) {
      const message = `"${oneLine(line.text, 50)}" names an earlier step, but ${step.anchor} would not wait for it.`;
      return [
        problem("W026", lines.indexOf(line) + 1, message, 'Give it a "**Depends on:**" line, with steps or "none".'),
      ];
    }
    earlier.add(step.number);
  }
  return [];
}

/** Why the steps that were found may not be the work, or not all of it. */
function otherReading(document: Document, inStep: Uint8Array, { steps, outlines, doubt }: Found): Issue[] {
  const [first] = outlines;
  if (!first) return [];
  const but = (at: number, reason: string) => {
    const reading = `${plural(outlines.length, "step")}, from "${oneLine(first.title, 50)}" on line ${first.at + 1}`;
    return [problem("W026", at + 1, `The plan is read as ${reading}, but ${reason}.`, FIX)];
  };
  const rival = rivalOf(document, inStep, first.at);
  if (rival) return but(rival.at, `"${oneLine(rival.text, 50)}" could be a step too`);
  const unmarked = [unmarkedStep(document, outlines), unreadItem(document, inStep, outlines)].find((at) => at >= 0);
  if (unmarked !== undefined)
    return but(unmarked, `"${oneLine(document.lines[unmarked]?.text ?? "", 50)}" could be a step too`);
  if (doubt && !steps.every(({ done }) => done)) return but(first.at, doubt);
  if (steps.every(({ optional }) => optional)) return but(first.at, "all are marked as not to be built");
  // Where each title has a picture, a step on testing often gets a tick.
  const ticked = outlines.find(({ at }) => document.lines[at]?.heading?.text.startsWith("✅"));
  if (ticked && !steps[0]?.done) return but(ticked.at, `the tick on "${oneLine(ticked.title, 50)}" may be an ornament`);
  const open = new Set(openOutlines({ steps, outlines }).map(({ at }) => at));
  // A step's own title may well speak of a review or a manual.
  const mayBeAside = (heading: Heading) =>
    inStep[heading.at]
      ? LATER.test(heading.text)
      : isNotWork(heading) || (heading.isSection && AFTERWARDS.test(heading.text));
  const aside = document.headings.find(
    (heading) =>
      mayBeAside(heading) &&
      inStep.subarray(heading.at, heading.end).some((_, offset) => open.has(heading.at + offset)),
  );
  if (aside) return but(aside.at, `what is under "${oneLine(aside.text, 50)}" may not be work to build`);
  const section = unreadSection(document, inStep, outlines);
  return section ? but(section.at, `"${oneLine(section.text, 50)}" could be a step too`) : [];
}

/** A section without items may give more work in prose. A title such as "Tasks" says that all the work is under it. */
function unreadSection({ lines, headings }: Document, inStep: Uint8Array, outlines: Found["outlines"]) {
  if (outlines.some(({ at }) => lines[at]?.heading)) return undefined;
  const holdsSteps = ({ at, end }: Heading) => inStep.subarray(at, end).includes(1);
  const sections = headings.filter(({ isSection }) => isSection);
  const work = sections.filter((heading) => STEPS_TITLE.test(wordsOf(heading)) && holdsSteps(heading));
  const candidates =
    work.length > 0 ? sections.filter((each) => isUnder(each, (outer) => work.includes(outer))) : sections;
  const isAside = (heading: Heading) =>
    isNotWork(heading) || isDroppedSection(heading) || hasClosingRemark(heading.text);
  const isProse = ({ at, end }: Heading) => {
    const body = lines.slice(at + 1, end);
    return body.some(({ raw }) => raw.trim() !== "") && !body.some(({ box }) => box);
  };
  return candidates.find(
    (heading) =>
      !holdsSteps(heading) && !isUnder(heading, isAside) && !AFTERWARDS.test(heading.text) && isProse(heading),
  );
}

/** Where the steps are the items of a list, an item of any other list may be work, unless its heading says otherwise. */
function unreadItem({ lines }: Document, inStep: Uint8Array, outlines: Found["outlines"]): number {
  if (outlines.some(({ at }) => lines[at]?.heading)) return -1;
  const ends = new Set(outlines.map(({ end }) => end));
  const isAside = (heading: Heading) =>
    isNotWork(heading) || isDroppedSection(heading) || hasClosingRemark(heading.text);
  let counts = false;
  return lines.findIndex(({ text, heading, box }, at) => {
    if (heading) counts = heading.isSection && !isUnder(heading, isAside);
    else if (ends.has(at)) counts = true;
    return counts && !inStep[at] && !box && BULLET.test(text);
  });
}

/** A line that lacks only the markup of the steps around it, such as the `##` before "Step 3:". */
function unmarkedStep({ lines }: Document, outlines: Found["outlines"]): number {
  const nameAt = (at: number) =>
    /^[#*_ ]{0,9}(\p{L}+) (\d+)[*_]{0,2}[:.] /u.exec(lines[at]?.text ?? "")?.slice(1) ?? [];
  const words = new Set(outlines.flatMap(({ at }) => nameAt(at)[0] ?? []));
  const numbers = new Set(outlines.map(({ number }) => number.split(".")[0]));
  return lines.findIndex(({ text, heading, box }, at) => {
    if (heading || box) return false;
    const [word = "", number] = nameAt(at);
    return text.startsWith("☐") || (words.has(word) && !numbers.has(number));
  });
}

/** A heading outside the steps that is numbered as they might be, or that stands beside them and gives or holds an order. */
function rivalOf(document: Document, inStep: Uint8Array, firstAt: number): Heading | undefined {
  const holdsSteps = ({ at, end }: Heading) => inStep.subarray(at, end).includes(1);
  const isLeft = (heading: Heading) =>
    !holdsSteps(heading) && !isUnder(heading, isDroppedSection) && enclosing(heading, isNotWork) === null;
  // A heading that repeats a box's number gives that box's details.
  const boxNumbers = new Set(document.boxes.map(({ text }) => /^\W{0,2}(\d+\.\d+)/.exec(text)?.[1]));
  const own = document.lines[firstAt]?.heading;
  const numbered = candidateGroups(document).flatMap((group) => {
    // Numbered chapters around the steps are no steps, and neither is a deeper list in some other section.
    const isOutline = (heading: Heading) => holdsSteps(heading) && !inStep[heading.at];
    const isMinor = group.every(isChapter) && group.some(({ heading }) => isOutline(heading));
    const isDeeper = (heading: Heading) => own !== undefined && heading.level > own.level;
    const counts = (each: (typeof group)[number]) =>
      !boxNumbers.has(each.number) && (!isDeeper(each.heading) || (!isChapter(each) && isWork(each)));
    return isMinor ? [] : group.filter(counts).map(({ heading }) => heading);
  });
  const holdsOrders = (heading: Heading) =>
    own !== undefined &&
    !isNotWork(heading) &&
    !AFTERWARDS.test(heading.text) &&
    document.lines
      .slice(heading.at + 1, heading.end)
      .some(({ text, box }) => !box && ORDER.test(text.replace(BULLET, "")));
  const beside = document.headings.filter(
    (heading) =>
      heading.at > firstAt &&
      (!own || heading.parent === own.parent) &&
      (UNNUMBERED.test(wordsOf(heading)) || ORDER.test(wordsOf(heading)) || holdsOrders(heading)),
  );
  // The reader of `Step N` headings has its own warning for one that it cannot read. No other reader has.
  const isWarned = (heading: Heading) =>
    own !== undefined && STEP_HEADING.test(wordsOf(own)) && /^step/i.test(wordsOf(heading));
  return [...numbered, ...beside].find((heading) => isLeft(heading) && !isWarned(heading));
}
