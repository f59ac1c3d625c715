import { oneLine } from "../text/inert.ts";
import { commandsOf } from "./plan.ts";
import { readPlan } from "./read.ts";

const TITLE_CHARS = 200;
const PLAIN_TITLE = "Do what was asked";

/** A plan whose one step is a goal. The goal is quoted, so that nothing in it is read as a step, a mark or a command. */
export function oneStepPlan(goal: string): string {
  const lines = goal.trim().split(/\r\n|\n|\r/);
  const quoted = lines.map((line) => `> ${line}`.trimEnd()).join("\n");
  const titled = (title: string) =>
    `# ${title}\n\n## Step 1: ${title} {#step-1}\n\n**Depends on:** none\n\n${quoted}\n\n- [ ] Do all that is asked above\n`;
  const text = titled(oneLine(lines[0] ?? "", TITLE_CHARS));
  // In a title, words such as "(optional)" or "Verify all tests pass" mean something to the plan's reader.
  const [step, ...others] = readPlan(text).steps;
  const isPlain = step?.anchor === "step-1" && !step.done && !step.optional && !step.verifyOnly;
  return isPlain && others.length === 0 && commandsOf(step).length === 0 ? text : titled(PLAIN_TITLE);
}
