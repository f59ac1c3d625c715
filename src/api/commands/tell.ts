import { instruct } from "../../run/settle.ts";
import { about, command, TASK, taskNamed } from "../command.ts";

export const tell = command({
  name: "tell",
  summary: "instruct every agent that starts from now on",
  group: "steer",
  examples: ['pawl tell feature "do not add dependencies"'],
  args: { ...TASK, text: { kind: "words" } },
  flags: { step: { kind: "text", help: "tell only this step's agents" } },
  control: {
    label: () => "Tell the agents",
    key: { name: "i", does: "instruct" },
    asks: "An instruction for every agent that starts from now on",
    isOffered: ({ hasEnded }) => !hasEnded,
  },
  async handle({ task, text = "", step }, context) {
    const driver = await taskNamed(context, task);
    instruct(driver, text, step);
    return about(context, driver, `Every agent that starts${step ? " on that step" : ""} from now on will be told.`);
  },
});
