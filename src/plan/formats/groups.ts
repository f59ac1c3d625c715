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
import type { Numbered } from "../markdown/series.ts";
import { seriesIn } from "../markdown/series.ts";
import { hasOwnList } from "./lists.ts";

export const NAMED_GROUP =
  /^(?:phase|(?:task )?group|stage|milestone|part|wave) (\d{1,9}(?:\.\d{1,9}){0,5}[a-z]?|[a-z](?=:| [-–—] ))(?![\p{L}\p{N}])(.*)$/iu;
const NUMBERED = /^(\d{1,9}[a-z]?(?:\.\d{1,9}){1,5}[a-z]?(?=[.:)]? )|\d{1,9}[a-z]?(?=[.:)] | [-–—] ))(.*)$/i;
const WORK_TITLE = new RegExp(`${STEPS_TITLE.source}|\\b(?:steps|changes|fixes|edits|tasks)\\b|任[务務]|改动`, "iu");
export const ORDER =
  /^\W*(?:add|create|update|implement|fix|remove|delete|replace|move|extract|refactor|rename|write|wire|make|set up|migrate|build|extend|modify|convert|install|configure|register) /i;
/** A title that names a file says where to make a change. */
const FILE = /`[^` ]{1,200}\.[a-z]{1,5}`/;
/** What people count work in. A short code, such as "R1" or "WS2", is taken for work too. */
const UNIT =
  /^(?:phase|(?:task )?group|stage|milestone|wave|sprint|week|day|session|round|batch|slice|iteration|commit|change|fix|bug|issue|item|feature|story|user story|epic|track|work\w*|chunk|priority|fa[sz][ae]|[eé]tap\w*|pass?o|schritt|krok|ta[rs]e[fa]+|tâche|aufgabe|blo[cq]\w*|шаг|этап|фаза|задача|крок|етап|[a-z]{1,3}(?=[ -]?\d))(?!\p{L})|^第|^\d+단계|^(?:[阶階]段|步[骤驟]|任[务務]|修[复復改]|改动|ステップ|フェーズ|タスク|단계)/iu;
const isPart = (heading: Heading) => /^part /i.test(wordsOf(heading));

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
  const format = isOpenSpec ? "openspec" : groups.some(({ hasBoxes }) => hasBoxes) ? "groups" : "steps";
  const isNumbered = all.length === groups.length && new Set(all.map(({ heading }) => heading.parent)).size === 1;
  const found = foundSteps(format, document, isNumbered ? outlines : renumberRepeats(outlines), issues);
  nestByNumber(found, document);
  const doubt = isOpenSpec || found.steps.every(({ done }) => done) ? undefined : doubtAbout(document, phases);
  return { ...found, siblings: isOpenSpec ? ["specs/"] : [], doubt };
}

function doubtAbout({ headings }: Document, groups: Group[]): string | undefined {
  const sets = new Map<Heading | null, Group[]>();
  for (const group of groups) if (!sets.get(group.heading.parent)?.push(group)) sets.set(group.heading.parent, [group]);
  const startsOver = new Set(groups.map(({ number }) => number)).size < groups.length;
  const opensAsSpec = headings.some((heading) => {
    const [, title] = /^1[.)] (.*?)(?:$| & | and )/.exec(wordsOf(heading)) ?? [];
    return title && CONTEXT_TITLE.test(title) && sets.get(heading.parent)?.some(isChapter);
  });
  if (startsOver && !groups.some(isChapter)) return "a number comes twice, so some work may be listed twice";
  const isDoubtful = opensAsSpec || (startsOver ? [...sets.values()] : [groups]).some(mayBeChapters);
  return isDoubtful ? "these sections may be the chapters of a spec, and not pieces of work" : undefined;
}

/** A spec numbers its chapters too. Boxes, verbs, a word such as "Phase" or a title such as "Steps" tell them from work. */
export function mayBeChapters(groups: Group[]): boolean {
  const isWork = ({ heading, hasBoxes, rest }: Group) =>
    hasBoxes ||
    ORDER.test(rest) ||
    FILE.test(rest) ||
    (groups.length > 1 && UNIT.test(wordsOf(heading))) ||
    enclosing(heading, (outer) => outer.level > 1 && WORK_TITLE.test(wordsOf(outer))) !== null;
  return groups.filter(isWork).length * 3 < groups.length;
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
  // Parts often explain a design, and phases then order the work. Where both are counted from 1, they are two sets.
  const named = groupsOf(document, NAMED_GROUP);
  const parts = named.filter(({ heading }) => isPart(heading));
  const phases = named.filter(({ heading }) => !isPart(heading));
  const areApart = parts.length > 0 && parts[0]?.number === phases[0]?.number;
  return [...(areApart ? [phases, parts] : [named]), ...series.slice(0, 5), groupsOf(document, NUMBERED)];
}

function chooseGroups(document: Document): Group[] {
  const kinds = candidateGroups(document);
  const boxed = kinds.find((groups) => groups.some(({ hasBoxes }) => hasBoxes));
  // Phases outrank the chapters around them, even if a chapter on testing has boxes.
  const [phases = []] = kinds;
  if (boxed?.every(isChapter) && mayBeChapters(boxed) && phases.length > 1 && !mayBeChapters(phases)) return phases;
  if (boxed) {
    // A section without boxes is a step only among sections that have them, and not where it explains one of them.
    const parents = new Set(boxed.flatMap(({ heading, hasBoxes }) => (hasBoxes ? [heading.parent] : [])));
    return boxed.filter(({ heading }) => parents.has(heading.parent));
  }
  const isUnderSteps = ({ heading }: Group) => enclosing(heading, (outer) => STEPS_TITLE.test(wordsOf(outer))) !== null;
  const listed = kinds.map((groups) => groups.filter(isUnderSteps)).find((groups) => groups.length > 0);
  const likeliest = kinds.find((groups) => groups.length > 0) ?? [];
  const sections = likeliest.length > 1 ? likeliest.map(({ heading }) => heading) : [];
  return listed ?? (hasOwnList(document, sections) ? [] : likeliest);
}

function groupsOf(document: Document, pattern: RegExp): Group[] {
  const titles = document.headings.filter(({ level }) => level === 1);
  const groups = new Map<Heading, Group>();
  for (const heading of document.headings) {
    const [, number, rest = ""] = pattern.exec(wordsOf(heading)) ?? [];
    if (!number || (titles.length === 1 && heading === titles[0])) continue;
    // Under "Success criteria", "Phase 1" says when that phase is done.
    if (enclosing(heading, ({ level, text }) => level > 1 && /criteria\W{0,4}$/i.test(text))) continue;
    const outer = heading.parent && groups.get(heading.parent);
    const hasBoxes = boxesIn(document, heading.at, heading.end).length > 0;
    const isContext = !hasBoxes && CONTEXT_TITLE.test(rest.replace(/^\W+/, ""));
    if (isContext || (outer && !number.startsWith(`${outer.number}.`) && !STEPS_TITLE.test(wordsOf(outer.heading))))
      continue;
    if (outer && !number.startsWith(`${outer.number}.`)) groups.delete(outer.heading);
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
