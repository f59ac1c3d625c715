// A reading that is not certain is written out as steps by the planner. This checks what the planner gives.
import { readCommand } from "./commands/command.ts";
import { verificationItem } from "./commands/item.ts";
import { namedBoxes, plainWords } from "./markdown/boxes.ts";
import { BULLET, type Document, enclosing, type Heading } from "./markdown/document.ts";
import { isDroppedSection, wordsOf } from "./markdown/found.ts";
import { isVerificationLabel, labelIn } from "./markdown/label.ts";
import { isDroppedItem, isTicked, withoutProgress } from "./markdown/marks.ts";
import { hasClosingRemark } from "./markdown/progress.ts";
import { doubtsOf, type Item, itemsOf, type Plan, type Step } from "./plan.ts";
import { examine, readPlan } from "./read.ts";

/** Whether a planner could make steps of it. A repeated anchor or an unknown dependency may come of a wrong reading. */
export function needsWritingOut({ text, plan }: { text: string; plan: Plan }): boolean {
  const errors = plan.issues.filter(({ severity }) => severity === "error").map(({ code }) => code);
  if (plan.steps.length > 0) return doubtsOf(plan).length > 0 && errors.every((code) => /^E0(?:06|10)$/.test(code));
  return plan.format === "steps" && errors.join() === "E001" && !/^(?:```|~~~|$)/.test(text.trim());
}

/** Whether an edit has made a reading doubtful. Progress does not count, since a task knows its own. */
export function hasBecomeDoubtful(before: string, after: string): boolean {
  const isDoubtful = (text: string) => {
    const bare = text.split(/\r\n|\n|\r/).map(withoutProgress);
    return doubtsOf(readPlan(bare.join("\n"))).length > 0;
  };
  return doubtsOf(readPlan(after)).length > 0 && isDoubtful(after) && !isDoubtful(before);
}

/** What became of the open boxes of the user's file. */
export interface Accounting {
  /** The planner's plan, in which each step has the boxes that it ticks. */
  plan: Plan;
  /** The entries under "Left out". */
  leftOut: string[];
  /** What will not be built or run, although the file does not say so. */
  unbuilt: Unbuilt[];
  /** The file's ticked boxes that are open tasks again. */
  reopened: { line: number; text: string }[];
}

export interface Unbuilt {
  line: number;
  text: string;
  fate: "left out" | "in no step" | "no longer a command that Pawl runs";
  hasNoBox?: boolean;
}

/** Somewhere in the planner's plan that a box's text may have gone. */
interface Home {
  words: string;
  /** The title of the step that it is in. */
  title?: string;
  /** The step whose landing ticks the box. */
  anchor?: string;
  isLeftOut?: boolean;
  runs?: boolean;
}

/** From the surest match to the loosest. A short text is found inside too many others. */
const MATCHES: ((home: string, box: string) => boolean)[] = [
  (home, box) => home === box,
  (home, box) => box.includes(" ") && home.startsWith(`${box} `),
  (home, box) => box.split(" ").length > 2 && ` ${home} `.includes(` ${box} `),
];

export function accountFor(source: string, written: Plan): Accounting {
  const { document, plan: reading } = examine(source);
  const open = namedBoxes(document?.boxes ?? []).filter(({ mark, text }) => !isTicked(mark) && plainWords(text));
  const leftOut = leftOutOf(written);
  const homeOf = assign(
    open.map(({ name, text, at }) => ({
      name,
      words: plainWords(text),
      section: document?.headings.findLast((each) => each.at < at),
    })),
    homesIn(written, leftOut),
  );
  const steps = written.steps.map((step) => {
    const boxes = open.flatMap(({ name }) => (homeOf.get(name)?.anchor === step.anchor ? name : []));
    return { ...step, boxes };
  });
  const notCommands = new Set(reading.steps.flatMap(itemsOf).flatMap(({ command, line }) => (command ? [] : line)));
  const unbuilt = open.flatMap(({ name, at, text, starred }): Unbuilt[] => {
    const [home, line] = [homeOf.get(name), at + 1];
    if (!document || starred || isDroppedItem(text)) return [];
    if (home && !home.isLeftOut) {
      const isLost = !home.runs && !notCommands.has(line) && readCommand(text) !== null;
      return isLost ? [{ line, text, fate: "no longer a command that Pawl runs" }] : [];
    }
    if (isClosedInFile(document, reading, at, home !== undefined)) return [];
    return [{ line, text, fate: home ? "left out" : "in no step" }];
  });
  const headings = document ? forgottenHeadings(document, reading, written) : [];
  const commands = document ? lostCommands(document, reading, written) : [];
  const reopened = document ? reopenedBoxes(document, written) : [];
  return { plan: { ...written, steps }, leftOut, unbuilt: [...unbuilt, ...headings, ...commands], reopened };
}

/** A text that is also in an open box or a bullet may stand for that one. */
function reopenedBoxes({ boxes, lines }: Document, { steps }: Plan): Accounting["reopened"] {
  const tasks = new Set(
    steps.filter(isOpen).flatMap((step) => step.tasks.filter(isOpen).map(({ text }) => plainWords(text))),
  );
  for (const { box, text } of lines)
    if (!box || !isTicked(box.mark)) tasks.delete(plainWords(box?.text ?? text.replace(BULLET, "")));
  return boxes.flatMap(({ at, text }) => (tasks.has(plainWords(text)) ? { line: at + 1, text } : []));
}

function isOpen({ done, optional }: Step | Item): boolean {
  return !done && !optional;
}

/** The commands that Pawl would have run, that have no box to account for them, and that the planner's plan does not run. */
function lostCommands(document: Document, reading: Plan, written: Plan): Unbuilt[] {
  const itemsIn = ({ steps, criteria }: Plan) => [...steps.filter(isOpen).flatMap(itemsOf), ...criteria];
  if (!written.steps.some(isOpen)) return [];
  const kept = new Set(itemsIn(written).map(({ command }) => command?.run));
  // The reading may have missed the step that a `Verify:` line is in.
  const verifying = document.lines.flatMap(({ text }, at) => {
    const label = labelIn(text);
    return label && isVerificationLabel(label.name) ? verificationItem(label.value, at + 1) : [];
  });
  const byLine = new Map([...verifying, ...itemsIn(reading)].map((item) => [item.line, item]));
  return [...byLine.values()].flatMap(({ command, line, text }): Unbuilt[] => {
    if (!command || kept.has(command.run) || document.lines[line - 1]?.box) return [];
    if (isClosedInFile(document, reading, line - 1, true)) return [];
    return [{ line, text, fate: "no longer a command that Pawl runs", hasNoBox: true }];
  });
}

const NAMES_A_STEP = /^(?:step|task|phase|stage) \S{1,12}(?:[:.]| [-–—]) ([^([]+)/i;

/** A step that has no box is accounted for by its title, which must be somewhere in the planner's plan. */
function forgottenHeadings(document: Document, reading: Plan, { steps, sections }: Plan): Unbuilt[] {
  if (!steps.some(isOpen)) return [];
  const said = ` ${plainWords([...steps.map(({ body }) => body), ...sections.map(({ text }) => text)].join(" "))} `;
  const titleOf = (heading: Heading) => plainWords(NAMES_A_STEP.exec(wordsOf(heading))?.[1]?.split(/ [-–—] /)[0] ?? "");
  return document.headings.flatMap((heading): Unbuilt[] => {
    const { at, end, text } = heading;
    const title = titleOf(heading);
    if (!title || said.includes(` ${title} `) || isClosedInFile(document, reading, at + 1, true)) return [];
    const hasParts = document.lines
      .slice(at + 1, end)
      .some((line) => line.box || (line.heading && titleOf(line.heading)));
    return hasParts ? [] : [{ line: at + 1, text, fate: "in no step", hasNoBox: true }];
  });
}

function leftOutOf({ sections }: Plan): string[] {
  return sections.flatMap(({ title, text }) => (/^left out\b/i.test(title) ? bulletsIn(text) : []));
}

function bulletsIn(text: string): string[] {
  return text.split("\n").flatMap((line) => (BULLET.test(line.trim()) ? line.trim().replace(BULLET, "") : []));
}

function homesIn({ steps, criteria }: Plan, leftOut: string[]): Home[] {
  const inSteps = steps.flatMap((step) => {
    const isClosed = step.done || step.optional;
    const unboxed = [step.title, ...bulletsIn(step.body).filter((text) => !text.startsWith("["))];
    const places = [
      ...itemsOf(step),
      ...unboxed.map((text) => ({ text, done: false, manual: false, optional: false, command: null })),
    ];
    return places.map(({ text, done, manual, optional, command }) => {
      const isLeftOut = isClosed || done || optional;
      const anchor = isLeftOut || manual ? undefined : step.anchor;
      return { words: plainWords(text), title: plainWords(step.title), isLeftOut, anchor, runs: command !== null };
    });
  });
  // An entry is a box's text, then a reason.
  const entries = leftOut.flatMap((entry) => [entry, entry.split(/: | [-–—] | \(/)[0] ?? ""]);
  return [
    ...inSteps,
    ...criteria.map(({ text, command }) => ({ words: plainWords(text), runs: command !== null })),
    ...[...new Set(entries)].map((entry) => ({ words: plainWords(entry), isLeftOut: true })),
  ];
}

interface OpenBox {
  name: string;
  words: string;
  section?: Heading;
}

/**
 * An item stands for one box, so two boxes with the same text need two items. One entry may leave out both. Such a box
 * goes where its neighbour went, or to the step that has its heading's title, before it takes whatever is free.
 */
function assign(boxes: OpenBox[], homes: Home[]): Map<string, Home> {
  const homeOf = new Map<string, Home>();
  const taken = new Set<Home>();
  const texts = new Set(boxes.map(({ words }) => words));
  // A title that repeats one box is no home for another, whose text it happens to hold.
  const isFree = (home: Home, words: string) => !taken.has(home) && (home.words === words || !texts.has(home.words));
  const place = (some: OpenBox[], among: (box: OpenBox) => Home[]) => {
    for (const matches of MATCHES)
      for (const box of some.filter(({ name }) => !homeOf.has(name))) {
        const home = among(box).find((each) => matches(each.words, box.words) && isFree(each, box.words));
        if (home) homeOf.set(box.name, home);
        if (home && !home.isLeftOut) taken.add(home);
      }
  };
  const single = boxes.filter((box) => !boxes.some((other) => other !== box && other.words === box.words));
  const near = (box: OpenBox) => {
    const beside = boxes.filter((each) => each === box || (each.section === box.section && single.includes(each)));
    const neighbour = homeOf.get((beside[beside.indexOf(box) - 1] ?? beside[1])?.name ?? "");
    const heading = ` ${plainWords(box.section?.text ?? "")} `;
    return homes.filter(({ title }) => (neighbour ? title === neighbour.title : heading.includes(` ${title} `)));
  };
  place(single, () => homes);
  place(boxes, near);
  place(boxes, () => homes);
  return homeOf;
}

/** Whether the file marks a box as done or not to be built. A mere word in a heading counts if the planner agrees. */
function isClosedInFile({ headings, lines }: Document, { steps }: Plan, at: number, isListed: boolean): boolean {
  const section = headings.findLast((heading) => heading.at < at);
  const closes = (heading: Heading) =>
    isDroppedSection(heading) ||
    steps.some(({ line, done, optional }) => line === heading.at + 1 && (done || optional)) ||
    (isListed && hasClosingRemark(heading.text));
  const isStruck = isListed && /^~~|✅$/.test(lines[at]?.box?.text ?? "");
  return isStruck || (section !== undefined && (closes(section) || enclosing(section, closes) !== null));
}
