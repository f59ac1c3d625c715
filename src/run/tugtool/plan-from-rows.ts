import { findCycle } from "../../plan/graph.ts";
import { newStep, type Step } from "../../plan/plan.ts";
import type { LoadedPlan } from "../../plan-files/read.ts";
import type { ItemKind } from "../../store/checklist.ts";
import type { LegacyPlan, LegacyStep } from "../../store/legacy.ts";

/**
 * Each parent's substeps, in order. Schema 4 does not say which they were. But tugtool's own migration left rows that
 * name the containers it deleted, and where there are such rows the anchors tell.
 */
export function familiesOf({ steps, edges, artifacts }: LegacyPlan): Map<string, string[]> {
  const present = new Set(steps.map(({ anchor }) => anchor));
  const named = [...edges, ...artifacts].map((row) => row.step_anchor).concat(edges.map((edge) => edge.depends_on));
  const deleted = new Set(named.filter((anchor) => !present.has(anchor)));
  const families = new Map<string, string[]>();
  for (const { anchor, parent_anchor } of steps) {
    const guess = anchor.replace(/-\d+$/, "");
    const isGuessed = deleted.size > 0 && guess !== anchor && (deleted.has(guess) || present.has(guess));
    const parent = parent_anchor ?? (isGuessed ? guess : null);
    if (parent && !families.get(parent)?.push(anchor)) families.set(parent, [anchor]);
  }
  return families;
}

/** The steps that stay: all but the parents that have no items of their own. */
export function survivorsOf(legacy: LegacyPlan): LegacyStep[] {
  const families = familiesOf(legacy);
  return legacy.steps.filter(({ anchor, items }) => items.length > 0 || !families.has(anchor));
}

/** A flat plan made from the rows alone, for when its file has gone. */
export function planFromRows(legacy: LegacyPlan): LoadedPlan {
  const needs = flatDependencies(legacy);
  const steps = survivorsOf(legacy).map((step) => specOf(step, needs(step.anchor)));
  // Rows that contradict each other leave only the plan's order to go by.
  const anchors = findCycle(steps) && steps.map(({ anchor }) => anchor);
  if (anchors)
    for (const [index, step] of steps.entries()) step.dependsOn = anchors.slice(Math.max(0, index - 1), index);
  const plan = {
    format: "tugplan",
    title: legacy.phase_title,
    steps,
    certain: true,
    sections: [],
    criteria: [],
    documents: [],
    issues: [],
  };
  return { text: steps.map(({ body }) => body).join("\n\n"), plan };
}

/** A substep inherits its parent's dependencies, and whatever waited for a parent waits for all of its family. */
function flatDependencies(legacy: LegacyPlan): (anchor: string) => string[] {
  const families = familiesOf(legacy);
  const parents = new Map([...families].flatMap(([parent, children]) => children.map((child) => [child, parent])));
  const surviving = new Set(survivorsOf(legacy).map(({ anchor }) => anchor));
  const declared = new Map<string | undefined, string[]>();
  for (const { step_anchor, depends_on } of legacy.edges)
    if (!declared.get(step_anchor)?.push(depends_on)) declared.set(step_anchor, [depends_on]);
  return (anchor) => {
    const parent = parents.get(anchor);
    const inherited = (declared.get(parent) ?? []).filter((needed) => parents.get(needed) !== parent);
    const needs = [...(declared.get(anchor) ?? []), ...inherited].flatMap((needed) =>
      needed === parent ? [needed] : [needed, ...(families.get(needed) ?? [])],
    );
    return [...new Set(needs)].filter((needed) => needed !== anchor && surviving.has(needed));
  };
}

function specOf({ anchor, title, items }: LegacyStep, dependsOn: string[]): Step {
  const list = (kind: ItemKind) =>
    items.flatMap((item) =>
      item.kind === kind ? { text: item.text, done: false, line: 0, command: null, manual: false } : [],
    );
  return newStep({
    anchor,
    title,
    dependsOn,
    tasks: list("task"),
    tests: list("test"),
    checkpoints: list("checkpoint"),
    body: [`#### ${title} {#${anchor}}`, ...items.map(({ text }) => `- [ ] ${text}`)].join("\n"),
  });
}
