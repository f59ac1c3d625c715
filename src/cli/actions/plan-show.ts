import { EXIT } from "../../errors.ts";
import { outlineOf } from "../../plan/outline.ts";
import { type Item, labelOf, type Step } from "../../plan/plan.ts";
import { validatePlan } from "../../plan/validate.ts";
import { examinePlanFile, locatePlan } from "../../plan-files/read.ts";
import { oneLine } from "../../text/inert.ts";
import { plural } from "../../text/phrases.ts";
import { paint } from "../paint.ts";
import type { Reply } from "../reply.ts";

export function planShow(name: string): Reply {
  const file = locatePlan(name);
  const examined = examinePlanFile(file);
  const { plan } = examined;
  const { format, title, steps } = plan;
  const counts = `${format}, ${plural(steps.length, "step")}, ${steps.filter(({ done }) => done).length} done`;
  const outline = () => outlineOf(plan, { setup: [], checks: [], final_checks: [] });
  return {
    data: { format, title, steps: steps.map(stepData) },
    issues: validatePlan(examined, "normal").issues.map((issue) => ({ ...issue, file })),
    exit: steps.length > 0 ? EXIT.done : EXIT.failed,
    text: () => (steps.length > 0 ? `${paint("bold", oneLine(title ?? file))} (${counts})\n\n${outline()}` : ""),
  };
}

function stepData(step: Step) {
  const { anchor, title, line, done, optional, commit } = step;
  return {
    anchor,
    title,
    line,
    done,
    optional,
    verify_only: step.verifyOnly,
    depends_on: step.dependsOn,
    commit,
    tasks: step.tasks.map(itemData),
    tests: step.tests.map(itemData),
    checkpoints: step.checkpoints.map(itemData),
  };
}

function itemData({ text, done, command, manual, optional }: Item) {
  const isPlain = !command || labelOf(command) === command.run;
  return {
    text,
    done,
    command: command?.run ?? null,
    ...(!isPlain && { check: labelOf(command) }),
    ...(manual && { manual }),
    ...(optional && { optional }),
  };
}
