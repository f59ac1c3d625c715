// What is said of a plan that the planner has written out from the user's file.
import { doubtsOf, type Plan } from "../plan/plan.ts";
import { readPlan } from "../plan/read.ts";
import { accountFor } from "../plan/written-out.ts";
import type { Task } from "../store/tasks.ts";
import { oneLine } from "../text/inert.ts";
import { bullets, fenced } from "../text/markdown.ts";
import { plural, shellWord } from "../text/phrases.ts";

/** The placeholders of the planner's prompt. */
export function describeSource({ plan }: Task, source: string): Record<string, string> {
  const doubts = doubtsOf(readPlan(source)).map(({ line, message }) => `Line ${line}: ${message}`);
  return { path: plan.path, source: fenced(source, "markdown"), doubts: bullets(doubts) || "It found no steps." };
}

/** For whoever approves it. `doubt` is why that must be a person, and `feedback` lists the boxes in question. */
export function describeWrittenOut({ name, plan: { path } }: Task, source: string, written: Plan) {
  const { plan, leftOut, unbuilt, reopened } = accountFor(source, written);
  const open = plan.steps.filter(({ done, optional }) => !done && !optional);
  const unticked = open.filter(({ boxes }) => !boxes?.length).length;
  const status = `\`pawl status ${shellWord(name)}\``;
  const rest =
    unticked > 0 ? ` It has no box for ${plural(unticked, "step")}, whose progress only ${status} shows.` : "";
  const progress =
    unticked === open.length
      ? `${path} has no box to tick for these steps, so only ${status} shows their progress.`
      : `The boxes of ${path} are ticked as their steps land.${rest}`;
  const lines = [...unbuilt, ...reopened.map((box) => ({ ...box, fate: "ticked, and yet would be built" }))].map(
    ({ line, text, fate }) => `Line ${line}, "${oneLine(text, 200)}", is ${fate}.`,
  );
  const boxes = unbuilt.length === 1 ? "1 open box" : `${unbuilt.length} open boxes`;
  const parts = unbuilt.some(({ hasNoBox }) => hasNoBox) ? plural(unbuilt.length, "part") : boxes;
  const doubts = [
    unbuilt.length > 0 && `${parts} of ${path} would not be built`,
    reopened.length > 0 && `work that is ticked in ${path} would be built again`,
  ];
  return {
    progress: open.length > 0 ? progress : `The planner finds nothing to build in ${path}.`,
    leftOut: leftOut.length > 0 ? `Left out:\n${bullets(leftOut.map((entry) => oneLine(entry, 300)))}` : "",
    doubt: doubts.filter(Boolean).join(", and "),
    feedback: bullets(lines),
  };
}
