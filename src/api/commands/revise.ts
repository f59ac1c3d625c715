import { addRevision } from "../../run/revise.ts";
import { requestOf } from "../../text/comments.ts";
import { about, command, TASK, taskNamed } from "../command.ts";

export const revise = command({
  name: "revise",
  summary: "add a step that makes a change you ask for",
  group: "change",
  examples: ['pawl revise feature "return 429, and not 403"'],
  args: { ...TASK, text: { kind: "words", help: "what to change, in the user's own words" } },
  // Comments on lines of the change, as JSON, in place of the text.
  flags: { comments: { kind: "text", internal: true } },
  carriesOn: true,
  tool: "Add a step that makes a change which the user asks for. A merged task gets a follow-up task.",
  control: {
    label: ({ merged }) => (merged ? "Start a follow-up" : "Add as a step"),
    key: { name: "v", does: "revise" },
    asks: "What should change? It becomes a step",
    isOffered: ({ steps, phase }) => steps.length > 0 && phase !== "abandoned",
  },
  async handle({ task, text = "", comments }, context) {
    const asked = await taskNamed(context, task);
    const { driver, anchor } = await addRevision(
      context.workspace,
      asked,
      comments ? await revisionFrom(comments) : { text },
      context.caller !== undefined,
    );
    const { name, target } = asked.task;
    const why = driver.taskId === asked.taskId ? "" : `, a follow-up from ${target}, since ${name} is merged`;
    return about(context, driver, `Added ${anchor} to ${driver.task.name}${why}.`, { step: anchor });
  },
});

async function revisionFrom(json: string) {
  const { z } = await import("zod");
  const text = z.string().min(1);
  const comment = z.object({ path: text, line: z.int(), code: text, commit: z.string().regex(/^[\da-f]+\^?$/), text });
  const comments = z.array(comment).min(1).parse(JSON.parse(json));
  return { text: requestOf(comments), comments };
}
