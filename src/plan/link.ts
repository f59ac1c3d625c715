// Turns a format's steps into the flat steps of a plan: substeps are promoted, and dependencies resolved or implied.
import type { Issue } from "../errors.ts";
import { oneLine } from "../text/inert.ts";
import { didYouMean } from "../text/nearest.ts";
import { anchorFor, type DraftStep, type Need, problem, refusal } from "./draft.ts";
import type { Section, Step } from "./plan.ts";

export interface Linked {
  steps: Step[];
  /** The text of each parent, as context for its children. */
  sections: Section[];
  issues: Issue[];
}

const MAX_DEPTH = 32;
const MAX_EDGES = 2_000_000;
const MAX_HINTS = 10;

export function link(drafts: readonly DraftStep[]): Linked {
  const parents = new Set(drafts.flatMap(({ parent }) => parent ?? []));
  const kept = drafts.filter((step) => !parents.has(step) || hasChecklist(step));
  const families = new Map(drafts.map((step): [DraftStep, DraftStep[]] => [step, []]));
  // A ring of parents has no member that is kept, and would vanish without a word.
  for (const parent of parents) lineageOf(parent);
  for (const step of kept) {
    const lineage = lineageOf(step);
    for (const elder of lineage) families.get(elder)?.push(step);
    step.optional ||= !step.done && lineage.some(({ optional }) => optional);
  }
  const issues: Issue[] = [];
  const isDeclared = drafts.some(({ needs }) => needs !== null);
  const edges = isDeclared ? declaredEdges(kept, families, resolveNeeds(drafts, issues)) : edgesInOrder(kept);
  const anchorsOf = (steps: Iterable<DraftStep> = []) => Array.from(steps, ({ anchor }) => anchor);
  return {
    steps: kept.map((step, index) => finished(step, anchorsOf(edges[index]))),
    sections: [...parents].map((parent) => {
      const about = anchorsOf(families.get(parent)?.filter((member) => member !== parent));
      return { title: parent.title, anchor: parent.anchor, level: 7, text: parent.body, about };
    }),
    issues,
  };
}

function hasChecklist({ tasks, tests, checkpoints }: DraftStep): boolean {
  return tasks.length + tests.length + checkpoints.length > 0;
}

function finished(step: DraftStep, dependsOn: string[]): Step {
  const { anchor, title, line, done, optional, verifyOnly, commit, tasks, tests, checkpoints, body, tag, agent } = step;
  return {
    anchor,
    title,
    line,
    done,
    optional,
    verifyOnly,
    dependsOn,
    commit,
    tasks,
    tests,
    checkpoints,
    body,
    tag,
    agent,
  };
}

/** A step, its parent, and so on up. */
function lineageOf(step: DraftStep): DraftStep[] {
  const lineage = [step];
  for (let elder = step.parent; elder; elder = elder.parent) {
    if (lineage.push(elder) <= MAX_DEPTH) continue;
    const message = `${step.anchor} is its own ancestor, or is nested more than ${MAX_DEPTH} deep.`;
    throw refusal("E011", step.line, message, "Remove one of the links to a parent.");
  }
  return lineage;
}

/** Each waits for the one before. A step that is done or left out holds nothing back, so the last open one counts too. */
function edgesInOrder(steps: readonly DraftStep[]): DraftStep[][] {
  let open: DraftStep | undefined;
  return steps.map((step, index) => {
    const isOpen = !step.done && !step.optional;
    const edges = new Set([isOpen ? open : undefined, steps[index - 1]]);
    if (isOpen) open = step;
    return [...edges].filter((edge) => edge !== undefined);
  });
}

function resolveNeeds(drafts: readonly DraftStep[], issues: Issue[]): Map<DraftStep, DraftStep[]> {
  const byNumber = new Map(drafts.flatMap((step) => (step.number ? [[anchorFor(step.number), step] as const] : [])));
  const byAnchor = new Map(drafts.map((step) => [step.anchor, step]));
  const find = (step: DraftStep, { name, line }: Need) => {
    const target = byAnchor.get(name) ?? byNumber.get(anchorFor(name.replace(/^(?:step|task|phase|group)-/i, "")));
    if (target) return target;
    const hint = issues.length < MAX_HINTS && drafts.length < 2000 ? didYouMean(name, byAnchor.keys()) : "";
    const message = `${step.anchor} depends on #${oneLine(name, 80)}, which is not a step.`;
    issues.push({ ...problem("E010", line, message, `Name a step, or remove it.${hint}`), anchor: `#${step.anchor}` });
    return [];
  };
  return new Map(drafts.map((step) => [step, (step.needs ?? []).flatMap((need) => find(step, need))]));
}

function declaredEdges(
  steps: readonly DraftStep[],
  families: Map<DraftStep, DraftStep[]>,
  needs: Map<DraftStep, DraftStep[]>,
): Set<DraftStep>[] {
  const familyOf = (step: DraftStep | null) => (step && families.get(step)) ?? [];
  // A parent that one of its own children waits for goes before them, and not after.
  const leaders = new Set(
    [...needs].flatMap(([step, targets]) => targets.filter((target) => lineageOf(step).includes(target))),
  );
  const positions = new Map(steps.map((step, index) => [step, index]));
  let count = 0;
  return steps.map((step) => {
    const edges = new Set<DraftStep>();
    const add = (targets: readonly DraftStep[]) => {
      count += targets.length;
      if (count > MAX_EDGES)
        throw refusal("E022", step.line, "The plan has more than 2,000,000 dependencies.", "Split it into several.");
      for (const target of targets) edges.add(target);
    };
    const lineage = lineageOf(step);
    const standsFor = (target: DraftStep, elder: DraftStep) => {
      if (lineage.includes(target)) return positions.has(target) && (target !== step || elder === step) ? [target] : [];
      return elder === step || !lineageOf(target).includes(elder) ? familyOf(target) : [];
    };
    const followedBy = (elder: DraftStep) => {
      const start = positions.get(familyOf(elder)[0] ?? step) ?? 0;
      const before = steps.slice(elder.follows === "earlier" ? 0 : Math.max(0, start - 1), start);
      return before.filter((other) => !lineage.includes(other));
    };
    for (const elder of lineage) {
      for (const target of needs.get(elder) ?? []) add(standsFor(target, elder));
      if (elder.follows) add(followedBy(elder));
    }
    add(familyOf(step.summarizes));
    if (step.encloses && !leaders.has(step)) add(familyOf(step).filter((member) => member !== step));
    return edges;
  });
}
