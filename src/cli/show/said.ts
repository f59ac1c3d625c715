import { pathToFileURL } from "node:url";
import type { Command, Done } from "../../api/command.ts";
import type { report } from "../../api/commands/report.ts";
import type { checkpoints } from "../../api/commands/restore.ts";
import { run } from "../../api/commands/run.ts";
import { editPlan } from "../../api/plans.ts";
import type { TaskView } from "../../api/view.ts";
import { plural, shellWord, short } from "../../text/phrases.ts";
import { type Given, type Show, type Typed, typed } from "../define.ts";
import { interruptible } from "../interrupt.ts";
import { paint, print, table } from "../paint.ts";
import type { Reply } from "../reply.ts";
import { sayProgress } from "../show-progress.ts";
import { answerTo, wantsUi } from "../terminal.ts";
import { showRun } from "./run.ts";

/** Shows what a command said, and what to type next. */
export function showSaid({ carriesOn }: Pick<Command, "carriesOn">): Show {
  return { reply: async (line) => replyTo(line, await line.perform(), carriesOn) };
}

/** A person at a terminal is asked whether the task is to carry on at once. */
async function replyTo({ workspace, input }: Typed<Done>, done: Done, carriesOn = false): Promise<Reply> {
  const { said = "", view } = done;
  if (!view || view.phase === "abandoned") return { ...done, text: () => said };
  const open = view.decisions.length > 0 ? ` Still open: ${plural(view.decisions.length, "decision")}.` : "";
  if (carriesOn && !done.exit && view.standing === "stopped" && wantsUi(input)) {
    print(process.stdout, said);
    const answer = await answerTo(`Carry on now, as \`${view.carryOn}\` would? [Y/n] `, process.stdout);
    const isWanted = /^(?:y|yes)?$/i.test(answer);
    return isWanted
      ? showRun.reply(typed(run, workspace, { task: view.name }))
      : { ...done, text: () => nextFor(view) };
  }
  return { ...done, text: () => `${said}${open}${said.includes("\n") ? "\n" : " "}${nextFor(view)}` };
}

function nextFor({ running, hasEnded, next, carryOn }: TaskView): string {
  if (running) return "The run carries on.";
  const { lead, command } = (hasEnded && next.at(-1)) || { lead: "To carry on", command: carryOn };
  return `${lead}: ${paint("cyan", command)}`;
}

export const showApprove: Show = {
  flags: { edit: { kind: "flag", help: "open the plan in $EDITOR first" } },
  async reply(line) {
    if (line.input.edit) editPlan(line.workspace, line.input.task ?? "");
    return replyTo(line, await line.perform(), true);
  },
};

export const showUndo: Show = {
  reply: async (line) =>
    replyTo(line, await interruptible((signal) => line.perform({ signal, onProgress: sayProgress }))),
};

export const showCheckpoints: Show<Given<typeof checkpoints>> = {
  async reply({ perform, input: { task = "" } }) {
    const { data } = await perform();
    const rows = data.checkpoints.map(({ id, at, label, commit }) => [
      String(id),
      paint("dim", at.slice(0, 19).replace("T", " ")),
      short(commit),
      label,
    ]);
    const text = rows.length > 0 && `${table(rows)}\n\nTo go back to one: pawl restore ${shellWord(task)} <id>`;
    return { data, text: () => text || `${task} has no checkpoint until it has a plan.` };
  },
};

export const showReport: Show<Given<typeof report>> = {
  async reply({ perform }) {
    const { reportPage } = await import("../../web/report/page.ts");
    const { data, said } = await perform({ drawReport: reportPage });
    return { data, text: () => `${said}\nOpen it in a browser: ${paint("cyan", pathToFileURL(data.file).href)}` };
  },
};
