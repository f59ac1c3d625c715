import type { Driver } from "../../engine/driver.ts";
import { ask } from "../../run/request.ts";
import { unlandedRefs } from "../../run/worktrees.ts";
import { about, type Context, command, TASK, taskNamed } from "../command.ts";

export const abandon = command({
  name: "abandon",
  summary: "end a task, keeping its work on refs",
  group: "change",
  examples: ["pawl abandon feature"],
  args: { ...TASK, text: { kind: "words" } },
  flags: {},
  control: {
    label: () => "Abandon",
    key: { name: "x", does: "abandon" },
    confirm: ({ name, branch }) =>
      `Abandon ${name}? Its agents stop. What has landed stays on ${branch}, and other work is kept on a ref.`,
    isOffered: ({ hasEnded }) => !hasEnded,
  },
  async handle({ task, text }, context) {
    const driver = await taskNamed(context, task);
    await ask(context.workspace, driver, { type: "abandon", text }, context.signal);
    const { name, branch } = driver.task;
    return withRefs(context, driver, `${name} was abandoned. What had landed is on ${branch}.`);
  },
});

/** A task, with the refs that hold its work which is not on its branch. */
export async function withRefs(context: Context, driver: Driver, said: string) {
  const refs = await unlandedRefs(context.workspace, driver);
  const kept = refs.length > 0 ? `\n\nWork that is not on the branch is kept on:\n  ${refs.join("\n  ")}` : "";
  return about(context, driver, said + kept, { refs });
}
