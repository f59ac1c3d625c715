// Spec Kit's tasks.md: `## Phase N: Title`, with boxes such as `- [ ] T001 [P] [US1] Text`.
import type { Issue } from "../../errors.ts";
import { type DraftStep, problem } from "../draft.ts";
import { findCycle } from "../graph.ts";
import { wrapped } from "../markdown/checklist.ts";
import { BULLET, boxesIn, type Document, enclosing, type Heading } from "../markdown/document.ts";
import { type Found, foundSteps, headingOutline, renumberRepeats, wordsOf } from "../markdown/found.ts";
import { numbersIn } from "../markdown/needs.ts";
import { NAMED_GROUP } from "./groups.ts";

const TASK_ID = /^[*[]{0,3}(T\d{2,6}[a-z]?)\b/;
/** With the number of a part, as in T001.2. */
const WHOLE_ID = /^[*[]{0,3}(T\d\w*(?:[.-]\w+)*)/;
const SIBLINGS = ["plan.md", "research.md", "data-model.md", "quickstart.md", "contracts/"];
/** Reading prose about phases compares each with each. Past this many, they simply run in order. */
const MAX_RELATED_PHASES = 200;

interface Statement {
  subject: string;
  text: string;
  line: number;
}

export function readSpecKit(document: Document, issues: Issue[]): Found | null {
  const tasksIn = ({ at, end }: Heading) => boxesIn(document, at, end).filter(({ text }) => TASK_ID.test(text));
  const holders = document.headings.filter((heading) => heading.level > 1 && tasksIn(heading).length > 0);
  const level = (holders.find((heading) => NAMED_GROUP.test(wordsOf(heading))) ?? holders[0])?.level;
  const workIn = (heading: Heading) =>
    NAMED_GROUP.test(wordsOf(heading)) ? boxesIn(document, heading.at, heading.end) : tasksIn(heading);
  const outlines = document.headings
    .filter((heading) => heading.level === level && workIn(heading).length > 0)
    .map((heading) => {
      const [, number = "", rest = wordsOf(heading)] = NAMED_GROUP.exec(wordsOf(heading)) ?? [];
      return { ...headingOutline(document, heading, /^\d/.test(number) ? number : "", rest), labelled: false };
    });
  if (!outlines.some(({ number }) => number)) return null;
  // "Phase N: Polish" and "Final Phase" come next in the count.
  for (const [index, outline] of outlines.entries())
    outline.number ||= String(Number.parseInt(outlines[index - 1]?.number ?? "0", 10) + 1);
  const found = foundSteps("speckit", document, renumberRepeats(outlines), issues);
  if (found.steps.length <= MAX_RELATED_PHASES) orderPhases(document, found.steps, issues);
  issues.push(...openAndTicked(found.steps));
  return { ...found, siblings: SIBLINGS };
}

/** An id names one task. One that is both open and ticked means two lists, of which either may be out of date. */
function openAndTicked(phases: DraftStep[]): Issue[] {
  const tasks = phases.flatMap((phase) => phase.tasks.map((task) => ({ ...task, id: WHOLE_ID.exec(task.text)?.[1] })));
  const ticked = new Set(tasks.flatMap(({ id, done }) => (done && id) || []));
  const open = tasks.find(({ id = "", done, optional }) => !done && !optional && ticked.has(id));
  if (!open) return [];
  return [problem("W026", open.line, `${open.id} is open here, and ticked elsewhere.`, "Give each task its own id.")];
}

/** Follows the closing section's account of the phases. One that declares nothing, there or in itself, waits for all before it. */
function orderPhases(document: Document, phases: DraftStep[], issues: Issue[]): void {
  const statements = withoutSequence(statementsIn(document), phases);
  const stated = needsIn(statements, phases);
  if (stated.size === 0 && phases.every(({ needs }) => needs === null)) return;
  const nodes = phases.map((phase, index) => {
    const before = phases.slice(0, index);
    const cited = phasesNamed(phase.body.match(/depends on[^)\n]{0,200}/gi)?.join(" ") ?? "", before, [holdsTask]);
    const needs = new Set([...(stated.get(phase) ?? before), ...cited]);
    return { phase, anchor: phase.anchor, dependsOn: [...needs].map(({ anchor }) => anchor) };
  });
  const line = statements[0]?.line ?? 1;
  if (findCycle(nodes)) {
    const message = "What this section says about the phases reads as a cycle, so they run in order.";
    issues.push(problem("W021", line, message, 'Give each phase a line such as "**Depends on:** Phase 2".'));
    return;
  }
  for (const { phase, dependsOn } of nodes) phase.needs ??= dependsOn.map((name) => ({ name, line }));
}

/** For each phase that the statements speak of, those that it waits for. */
function needsIn(statements: Statement[], phases: DraftStep[]): Map<DraftStep, Set<DraftStep>> {
  const stated = new Map<DraftStep, Set<DraftStep>>();
  for (const { subject, text } of statements) {
    const needed = neededIn(text);
    const isFree = /^\W*no dependencies(?! on)/i.test(text);
    for (const phase of subjectsOf(subject, phases)) {
      const before = phases.slice(0, phases.indexOf(phase));
      const needs = /\ball\b/i.test(needed) ? before : phasesNamed(needed, phases).filter((other) => other !== phase);
      if (needs.length > 0 || isFree) stated.set(phase, new Set([...(stated.get(phase) ?? []), ...needs]));
    }
  }
  return stated;
}

/** None count if one says to build some phases one after another, and not merely that one may. All then run in order. */
function withoutSequence(statements: Statement[], phases: DraftStep[]): Statement[] {
  const asksForOrder = ({ text }: Statement) =>
    /sequentially|in th(?:at|is) order/i.test(text) &&
    !/\b(?:or|can|may)\b/i.test(text) &&
    phasesNamed(text, phases, [hasNumber, tellsStory]).length > 1;
  return statements.some(asksForOrder) ? [] : statements;
}

/** Bullets such as "**Foundational (Phase 2)**: Depends on Setup". */
function statementsIn(document: Document): Statement[] {
  const isAbout = ({ text }: Heading) => /dependenc/i.test(text) && !NAMED_GROUP.test(text);
  const sections = document.headings.filter((heading) => isAbout(heading) && !enclosing(heading, isAbout));
  const bullets = sections.flatMap(({ at, end }) =>
    document.lines.slice(at, end).flatMap(({ text, box }, offset) => {
      if (box || !BULLET.test(text)) return [];
      const whole = wrapped(document, at + offset, text.replace(BULLET, ""))
        .slice(0, 1000)
        .replaceAll("*", "");
      const [, subject, rest] = /^([^:]{1,100}?)(?::| (?=depends? on|requires?\b))(.*)$/i.exec(whole) ?? [];
      return { subject: subject ?? "", text: rest ?? whole, line: at + offset + 1 };
    }),
  );
  return bullets.slice(0, 2 * MAX_RELATED_PHASES);
}

/** The parts of a statement that name what is waited for, and not what is blocked or independent. */
function neededIn(text: string): string {
  return (
    text
      .split(/\.(?: |$)|;| [-–—] /)
      // What follows a word such as "may" is not waited for, until the clause turns to that: "in parallel after US3".
      .flatMap((clause) => clause.split(/(?<!\bor )(?=\bafter\b)/i))
      .map((clause) => clause.split(/\b(?:blocks?|no dependenc|not depend|independent|may|in parallel)/i)[0] ?? "")
      .map((clause) => /\b(?:depends? on|after|requires?|needs|builds on|extends)\b(.*)/i.exec(clause)?.[1] ?? "")
      .join(" ; ")
  );
}

function subjectsOf(subject: string, phases: DraftStep[]): DraftStep[] {
  if (/^(?:all )?user stories\b(?! \d)/i.test(subject)) return phases.filter(storyOf);
  const byNumber = phasesNamed(subject, phases, [hasNumber]);
  return byNumber.length > 0 ? byNumber : phasesNamed(subject, phases, [tellsStory, hasName]);
}

/** Gives, for some prose, a test of whether it names a phase. */
type Naming = (text: string) => (phase: DraftStep) => boolean;

const numbersAfter = (text: string, lead: RegExp) =>
  [...text.matchAll(lead)].flatMap(([, list = ""]) => numbersIn(list.replace(/US/gi, "")));
const storyOf = ({ title }: DraftStep) => /\b(?:user story |US ?)(\d+)/i.exec(title)?.[1];

const hasNumber: Naming = (text) => {
  const numbers = numbersAfter(text, /\bphases? (\d(?:[\d.,&+/ –-]|and ){0,40})/gi);
  return ({ number }) => numbers.includes(number ?? "");
};
const tellsStory: Naming = (text) => {
  const stories = numbersAfter(text, /\b(?:user stor(?:y|ies) |US ?)(\d(?:[\d,&+/ –-]|and |US){0,40})/gi);
  return (phase) => stories.includes(storyOf(phase) ?? "");
};
const hasName: Naming = (text) => (phase) => {
  const name = /^(?:final phase: |phase n: )?(setup|foundation|polish)/i.exec(phase.title)?.[1];
  return name !== undefined && text.toLowerCase().includes(name.toLowerCase());
};
const holdsTask: Naming = (text) => {
  const ids = new Set(text.match(/\bT\d{2,6}[a-z]?\b/g));
  return ({ tasks }) => tasks.some((task) => ids.has(TASK_ID.exec(task.text)?.[1] ?? ""));
};

function phasesNamed(text: string, phases: DraftStep[], by = [hasNumber, tellsStory, hasName, holdsTask]): DraftStep[] {
  const tests = by.map((naming) => naming(text));
  return phases.filter((phase) => tests.some((names) => names(phase)));
}
