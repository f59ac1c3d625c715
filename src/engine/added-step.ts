import type { AddedStep } from "../machines/effects.ts";
import { labelOf, newStep, plainCommand } from "../plan/plan.ts";
import type { StepSpec } from "../store/steps.ts";

/** A step that the task machine asked for, in the shape of a plan's step. */
export function addedStepSpec(
  { kind, title, brief, checks, criteria = [], reverts, merge, reproductions, firstLine, comments }: AddedStep,
  anchor: string,
): StepSpec {
  const labels = criteria.map(labelOf);
  const commands = [...checks.filter((check) => !labels.includes(check)).map(plainCommand), ...criteria];
  const checkpoints = commands.map((command) => ({
    text: `\`${labelOf(command)}\` passes`,
    done: false,
    line: 0,
    command,
    manual: false,
  }));
  const added = {
    kind,
    merge,
    reverts,
    reproductions,
    firstLine,
    comments,
    ...(labels.length > 0 && { criteria: labels }),
  };
  return { ...newStep({ anchor, title, checkpoints, body: `### ${title}\n\n${brief}` }), added };
}
