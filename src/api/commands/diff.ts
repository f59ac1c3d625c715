import { some } from "../../text/phrases.ts";
import { command, TASK } from "../command.ts";
import { diffOfTask } from "../diff.ts";

export const diff = command({
  name: "diff",
  summary: "show the code that a task changed",
  group: "look",
  examples: ["pawl diff feature", "pawl diff feature --step step-3"],
  args: TASK,
  flags: { step: { kind: "text", help: "only this step's" } },
  async handle({ task, step }, { workspace }) {
    const data = await diffOfTask(workspace, task, step);
    const message = `The patch is too large to show whole, and leaves out ${some(data.left_out, 20)}. For all of it: git diff ${data.base} ${data.head}`;
    return {
      data,
      issues: data.left_out.length > 0 ? [{ code: "DIFF_CUT", severity: "warning" as const, message }] : [],
    };
  },
});
