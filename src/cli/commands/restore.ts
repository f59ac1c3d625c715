import { abandon, restore, restorePoints } from "../../api/restore.ts";
import { progressOfTask } from "../../api/status.ts";
import type { Progress } from "../../store/progress.ts";
import { carryOnCommand } from "../../text/commands.ts";
import { shellWord, short } from "../../text/phrases.ts";
import { headline } from "../../text/progress.ts";
import { here } from "../here.ts";
import { indent, paint, table } from "../paint.ts";
import type { Program } from "../reply.ts";
import { examples, replying } from "../reply.ts";

export function defineGoingBack(program: Program): void {
  program
    .command("abandon")
    .description("end a task, keeping its work on refs")
    .argument("<task>")
    .argument("[text...]")
    .addHelpText("after", examples("pawl abandon feature"))
    .action(
      replying(async (task, words) => {
        const workspace = here();
        const data = await abandon(workspace, task, words.join(" "));
        return { data, text: () => describeRefs(progressOfTask(workspace, task), data.refs) };
      }),
    );
  program
    .command("checkpoints")
    .description("list the points that a task can go back to")
    .argument("<task>")
    .addHelpText("after", examples("pawl checkpoints feature"))
    .action(
      replying((task) => {
        const checkpoints = restorePoints(here(), task);
        const rows = checkpoints.map(({ id, at, label, commit }) => [
          String(id),
          paint("dim", at.slice(0, 19).replace("T", " ")),
          short(commit),
          label,
        ]);
        const text = () =>
          rows.length > 0
            ? `${table(rows)}\n\nTo go back to one: pawl restore ${shellWord(task)} <id>`
            : `${task} has no checkpoint until it has a plan.`;
        return { data: { checkpoints }, text };
      }),
    );
  program
    .command("restore")
    .description("go back to a checkpoint, keeping later work on a ref")
    .argument("<task>")
    .argument("<id>", "from `pawl checkpoints`: its number, or its commit")
    .addHelpText("after", examples("pawl restore feature 3"))
    .action(
      replying(async (task, id) => {
        const workspace = here();
        const { point, data } = await restore(workspace, task, id);
        const now = progressOfTask(workspace, task);
        const restored = `Restored to ${short(point.commit)} (${point.label}). To carry on: ${paint("cyan", carryOnCommand(now.task))}`;
        return { data, text: () => `${describeRefs(now, data.refs)}\n\n${restored}` };
      }),
    );
}

export function describeRefs(now: Progress, refs: string[]): string {
  return (
    headline(now) +
    (refs.length > 0 ? `\n\nWork that is not on the branch is kept on:\n${indent(refs.join("\n"))}` : "")
  );
}
