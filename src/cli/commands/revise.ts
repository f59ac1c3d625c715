import { landWithoutAgents, revise, undo } from "../../api/revise.ts";
import type { UndoData } from "../../api/shapes.ts";
import { progressOfTask, status } from "../../api/status.ts";
import { EXIT } from "../../errors.ts";
import { shellWord, some } from "../../text/phrases.ts";
import { here } from "../here.ts";
import { interruptible } from "../interrupt.ts";
import { paint, print } from "../paint.ts";
import type { Program } from "../reply.ts";
import { examples, replying } from "../reply.ts";
import { replyWith } from "./decide.ts";

export function defineRevise(program: Program): void {
  program
    .command("revise")
    .description("add a step that makes a change you ask for")
    .argument("<task>")
    .argument("[text...]")
    .addHelpText("after", examples('pawl revise feature "return 429, and not 403"'))
    .action(
      replying(async (task, words) => {
        const workspace = here();
        const { name, target } = progressOfTask(workspace, task).task;
        const data = await revise(workspace, task, words.join(" "));
        const where = data.name === name ? "" : ` to ${data.name}, a follow-up from ${target}, since ${name} is merged`;
        return replyWith(workspace, data, `Added ${data.steps.at(-1)?.anchor}${where}.`);
      }),
    );
  program
    .command("undo")
    .description("take a step, and those that depend on it, off the branch")
    .argument("<task>")
    .requiredOption("--step <step>", "the step to take out")
    .addHelpText("after", examples("pawl undo feature --step step-3"))
    .action(
      replying(async (task, { step }) => {
        const workspace = here();
        const undone = await undo(workspace, task, step);
        if (undone.reverted || undone.replayed.length > 0) print(process.stderr, "Checking the branch without it…");
        const isInterrupted = await interruptible(async (signal) => {
          await landWithoutAgents(workspace, task, signal);
          return signal.aborted;
        });
        const data = { ...undone, ...status(workspace, task) };
        const reply = replyWith(workspace, data, describeUndo(data));
        return { ...reply, exit: isInterrupted ? EXIT.interrupted : EXIT.done };
      }),
    );
}

function describeUndo({ name, undone, replayed, reverted, refs, steps }: UndoData): string {
  const open = steps.flatMap(({ anchor, status }) =>
    status !== "completed" && (replayed.includes(anchor) || (reverted && anchor.startsWith("revert-"))) ? anchor : [],
  );
  const landed = replayed.filter((anchor) => !open.includes(anchor));
  const lines = [
    `Undid ${some(undone, 10)}${reverted ? ", by reverting, since the branch was pushed or holds other commits" : ""}.`,
    landed.length > 0 && `Replayed and checked: ${some(landed, 10)}.`,
    open.length > 0 && `Still to land, with a coder's help if it no longer fits: ${some(open, 10)}.`,
    refs.length > 0 && `The work is kept on ${some(refs)}.`,
    `To bring it back: ${paint("cyan", `pawl retry ${shellWord(name)} --step ${undone[0]}`)}`,
  ];
  return `${lines.filter(Boolean).join("\n")}\n`;
}
