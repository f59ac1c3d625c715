// Plans whose steps are numbered sections: OpenSpec's `## 1. Group`, `Phase N`, `Group N`, or `### 1. Title`.

import type { Issue } from "../../errors.ts";
import { limitSteps } from "../draft.ts";
import { NUMBERED_TASK } from "../markdown/checklist.ts";
import { boxesIn, type Document, enclosing, type Heading } from "../markdown/document.ts";
import {
  CONTEXT_TITLE,
  type Found,
  foundSteps,
  headingOutline,
  nestByNumber,
  renumberRepeats,
  STEPS_TITLE,
  wordsOf,
} from "../markdown/found.ts";
import { type Numbered, seriesIn } from "../markdown/series.ts";
import { hasOwnList } from "./lists.ts";

export const NAMED_GROUP =
  /^(?:phase|(?:task )?group|stage|milestone|part|wave) (\d{1,9}(?:\.\d{1,9}){0,5}[a-z]?|[a-z](?=:| [-–—] ))(?![\p{L}\p{N}])(.*)$/iu;
const NUMBERED = /^(\d{1,9}[a-z]?(?:\.\d{1,9}){1,5}[a-z]?(?=[.:)]? )|\d{1,9}[a-z]?(?=[.:)] | [-–—] ))(.*)$/i;
export const ORDER =
  /^\W*(?:add|create|update|implement|fix|remove|delete|replace|move|extract|refactor|rename|write|wire|make|set up|migrate|build|extend|modify|convert|install|configure|register) (?!order\b)/i;
/** What people count work in. A short code, such as "R1" or "WS2", is taken for work too. */
const UNIT =
  /^(?:phase|stage|milestone|wave|sprint|week|day|session|slice|commit|change|fix|fase|[eé]tap[ae]|pass?o|schritt|шаг|этап|阶段|步骤|第|[a-z]{1,3}(?=\d))/iu;

export const isChapter = ({ heading }: Numbered) => NUMBERED.test(wordsOf(heading));

interface Group extends Numbered {
  hasBoxes: boolean;
}

export function readGroups(document: Document, issues: Issue[]): Found | null {
  const phases = chooseGroups(document);
  const groups = phases.flatMap((phase) => stepsOfPhase(document, phase));
  if (groups.length === 0) return null;
  const isOpenSpec = groups.some(({ heading, number }) => {
    const [first] = boxesIn(document, heading.at, heading.end);
    return NUMBERED.test(wordsOf(heading)) && first?.text.startsWith(`${number}.`);
  });
  const all = [...groups, ...unnumberedPeers(document, groups)].sort((a, b) => a.heading.at - b.heading.at);
  const outlines = all.map(({ heading, number, rest }) => headingOutline(document, heading, number, rest));
  const freeForm = groups.some(({ hasBoxes }) => hasBoxes) ? "groups" : "steps";
  const isNumbered = all.length === groups.length && new Set(all.map(({ heading }) => heading.parent)).size === 1;
  const found = foundSteps(
    isOpenSpec ? "openspec" : freeForm,
    document,
    isNumbered ? outlines : renumberRepeats(outlines),
    issues,
  );
  nestByNumber(found, document);
  return { ...found, siblings: isOpenSpec ? ["specs/"] : [], doubt: doubtAbout(phases) };
}

function doubtAbout(groups: Group[]): string | undefined {
  if (new Set(groups.map(({ number }) => number)).size < groups.length) return "a number comes twice";
  const areWork = groups.slice(0, 1).every(isWork) && groups.filter(isWork).length * 2 > groups.length;
  return areWork ? undefined : "these sections may be the chapters of a spec, and not pieces of work";
}

/** A spec numbers its chapters too. Boxes, a verb, a word such as "Phase" or a title such as "Steps" tell them from work. */
export function isWork(group: Group): boolean {
  return group.hasBoxes || ORDER.test(group.rest) || UNIT.test(wordsOf(group.heading)) || isUnderSteps(group);
}

function isUnderSteps({ heading }: Group): boolean {
  return enclosing(heading, (outer) => outer.isSection && STEPS_TITLE.test(wordsOf(outer))) !== null;
}

/** `### 1.` headings straight under a phase are its steps, unless the phase has boxes of its own. */
function stepsOfPhase(document: Document, phase: Group): Group[] {
  if (isChapter(phase)) return [phase];
  const steps = document.lines.slice(phase.heading.at, phase.heading.end).flatMap(({ heading }) => {
    const [, number, rest = ""] =
      (heading?.parent === phase.heading && /^(\d{1,9})([.)] .*)$/.exec(wordsOf(heading))) || [];
    return heading && number
      ? { heading, number, rest, hasBoxes: boxesIn(document, heading.at, heading.end).length > 0 }
      : [];
  });
  const boxCount = (groups: Group[]) =>
    groups.reduce((sum, { heading }) => sum + boxesIn(document, heading.at, heading.end).length, 0);
  return steps.length > 0 && boxCount(steps) === boxCount([phase]) ? steps : [phase];
}

/** Each set of headings that could be the steps, the likeliest first. */
export function candidateGroups(document: Document): Group[][] {
  const series = seriesIn(document).map((numbered) =>
    numbered.map((each) => ({ ...each, hasBoxes: boxesIn(document, each.heading.at, each.heading.end).length > 0 })),
  );
  return [groupsOf(document, NAMED_GROUP), ...series.slice(0, 5), groupsOf(document, NUMBERED)];
}

function chooseGroups(document: Document): Group[] {
  const kinds = candidateGroups(document);
  const boxed = kinds.find((groups) => groups.some(({ hasBoxes }) => hasBoxes));
  if (boxed) {
    // A section without boxes is a step only among sections that have them, and not where it explains one of them.
    const parents = new Set(boxed.flatMap(({ heading, hasBoxes }) => (hasBoxes ? [heading.parent] : [])));
    return boxed.filter(({ heading }) => parents.has(heading.parent));
  }
  const listed = kinds.map((groups) => groups.filter(isUnderSteps)).find((groups) => groups.length > 0);
  const likeliest = kinds.find((groups) => groups.length > 0) ?? [];
  const sections = likeliest.length > 1 ? likeliest.map(({ heading }) => heading) : [];
  return listed ?? (hasOwnList(document, sections) ? [] : likeliest);
}

function groupsOf(document: Document, pattern: RegExp): Group[] {
  const titles = document.headings.filter(({ level }) => level === 1);
  // Under "Success criteria", "Phase 1" says when that phase is done.
  const isAboutWhole = (heading: Heading) =>
    (titles.length === 1 && heading === titles[0]) ||
    enclosing(heading, ({ isSection, text }) => isSection && /criteria\W{0,4}$/i.test(text));
  const groups = new Map<Heading, Group>();
  const holderOf = ({ parent }: Heading, number: string) =>
    parent && groups.has(parent) && !number.startsWith(`${groups.get(parent)?.number}.`) ? parent : null;
  for (const heading of document.headings) {
    const [, number, rest = ""] = pattern.exec(wordsOf(heading)) ?? [];
    if (!number || isAboutWhole(heading)) continue;
    const hasBoxes = boxesIn(document, heading.at, heading.end).length > 0;
    const isContext = !hasBoxes && CONTEXT_TITLE.test(rest.replace(/^\W+/, ""));
    const holder = holderOf(heading, number);
    if (isContext || (holder && !STEPS_TITLE.test(wordsOf(holder)))) continue;
    if (holder) groups.delete(holder);
    limitSteps(groups.set(heading, { heading, number, rest, hasBoxes }).size);
  }
  return [...groups.values()];
}

/** A section beside the groups that has numbered boxes is a group too, though it lacks a number. */
function unnumberedPeers(document: Document, groups: Group[]): Group[] {
  const taken = new Set(groups.map(({ heading }) => heading));
  const first = groups[0]?.heading;
  return document.headings.flatMap((heading) => {
    if (taken.has(heading) || heading.level !== first?.level || heading.parent !== first.parent) return [];
    const rest = wordsOf(heading);
    const isWork = boxesIn(document, heading.at, heading.end).some(({ text }) => NUMBERED_TASK.test(text));
    return isWork && !CONTEXT_TITLE.test(rest) ? { heading, number: "", rest, hasBoxes: true } : [];
  });
}
