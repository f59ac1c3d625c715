import { addRevision } from "../../run/revise.ts";
import { about, command, TASK, taskNamed } from "../command.ts";

export const revise = command({
  name: "revise",
  summary: "add a step that makes a change you ask for",
  group: "change",
  examples: ['pawl revise feature "return 429, and not 403"'],
  args: { ...TASK, text: { kind: "words", help: "what to change, in the user's own words" } },
  flags: {},
  carriesOn: true,
  tool: "Add a step that makes a change which the user asks for. A merged task gets a follow-up task.",
  control: {
    label: ({ merged }) => (merged ? "Start a follow-up" : "Add as a step"),
    key: { name: "v", does: "revise" },
    asks: "What should change? It becomes a step",
    isOffered: ({ steps, phase }) => steps.length > 0 && phase !== "abandoned",
  },
  async handle({ task, text = "" }, context) {
    const asked = await taskNamed(context, task);
    const { driver, anchor } = await addRevision(context.workspace, asked, text);
    const { name, target } = asked.task;
    const why = driver.taskId === asked.taskId ? "" : `, a follow-up from ${target}, since ${name} is merged`;
    return about(context, driver, `Added ${anchor} to ${driver.task.name}${why}.`, { step: anchor });
  },
});
