import { oneLine } from "../text/inert.ts";
import { plural, some } from "../text/phrases.ts";
import { notRunIn } from "./commands/not-run.ts";
import {
  acceptanceCommandsOf,
  commandsOf,
  criteriaOf,
  type Item,
  labelOf,
  manualChecksOf,
  type Plan,
  type Step,
} from "./plan.ts";

/** A plan in brief, with every command that running it will run. */
export function outlineOf(plan: Plan, config: Record<"setup" | "checks" | "final_checks", string[]>): string {
  const commands = (heading: string, list: string[]) =>
    list.length > 0 ? [heading, ...list.map((command) => `  $ ${oneLine(command)}`)] : [];
  return [
    ...commands("In each new worktree:", config.setup),
    ...commands("On every step:", config.checks),
    ...commands("Once, at the end:", config.final_checks),
    "",
    ...plan.steps.flatMap(outlineStep),
    ...commands("\nThe plan's acceptance commands, at the end:", acceptanceCommandsOf(plan).map(labelOf)),
    ...notRun(plan.criteria),
  ]
    .join("\n")
    .trim();
}

function outlineStep(step: Step): string[] {
  const notes = [
    step.done && "already done",
    !step.done && step.optional && "not built",
    !step.done && !step.optional && step.verifyOnly && "only verifies",
    step.agent && `by ${oneLine(step.agent)}`,
    step.dependsOn.length > 0 && `after ${some(step.dependsOn)}`,
  ].filter(Boolean);
  const heading = `${step.anchor}  ${oneLine(step.title)}${notes.length > 0 ? `  (${notes.join("; ")})` : ""}`;
  if (step.done || step.optional) return [heading];
  const [judged, manual] = [criteriaOf(step).length, manualChecksOf(step).length];
  return [
    heading,
    ...commandsOf(step).map((command) => `  $ ${oneLine(labelOf(command))}`),
    ...notRun([...step.tests, ...step.checkpoints]),
    ...(judged > 0 ? [`  ${plural(judged, "item")} for the reviewer to judge`] : []),
    ...(manual > 0 ? [`  ${plural(manual, "item")} to check by hand`] : []),
  ];
}

function notRun(items: Item[]): string[] {
  return items.flatMap(notRunIn).map((command) => `  not run: ${oneLine(command)}`);
}
