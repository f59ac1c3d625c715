import type { Step } from "../plan/plan.ts";
import { oneLine } from "../text/inert.ts";
import { bullets } from "../text/markdown.ts";
import type { AddedStep } from "./effects.ts";

/** The step that `pawl revise` adds. */
export function revisionStep(words: string): AddedStep {
  const [firstLine = ""] = words.split("\n");
  const intro = "A person has looked at the work and asks for this change. It outranks the plan.";
  return { kind: "revise", title: oneLine(firstLine, 72), brief: `${intro}\n\n${words}`, checks: [], merge: null };
}

/** The step that undoes another where history must stay. A coder reads it only if git's own revert cannot land. */
export function revertStep({ anchor, title, tag }: Step, commit: string, files: string[]): AddedStep {
  const brief = [
    `A person has undone ${anchor}, "${title}". The opposite of its commit, ${commit}, is in your worktree. Make the rest of the branch work without that step, and do not build it again.`,
    `**May weaken:**\n${bullets(files.map((file) => `\`${file}\``))}`,
  ].join("\n\n");
  return {
    kind: "revert",
    title: `Undo ${title || anchor}`,
    brief,
    checks: [],
    merge: null,
    reverts: { anchor, title, tag },
  };
}
