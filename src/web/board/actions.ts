import * as z from "zod";
import { startInBackground } from "../../api/background.ts";
import { carryOnInBackground, startGoalInBackground, stopRun } from "../../api/board.ts";
import type { Call } from "../../api/connection.ts";
import { decide, tell } from "../../api/decisions.ts";
import { abandon } from "../../api/restore.ts";
import { revise, undo } from "../../api/revise.ts";
import { usageError } from "../../errors.ts";
import { some } from "../../text/phrases.ts";

const Form = z.object({
  action: z.enum([
    "approve",
    "retry",
    "answer",
    "tell",
    "revise",
    "undo",
    "abandon",
    "run",
    "stop",
    "merge",
    "do",
    "start",
  ]),
  task: z.string().default(""),
  text: z.string().default(""),
  step: z.string().optional(),
  /** So that a page which is out of date settles no decision but the one that it shows. */
  decision: z.coerce.number().int().optional(),
  quick: z.string().optional(),
});

export type Action = z.output<typeof Form>["action"];

/** What to tell the person, and the task whose page to go to. */
export interface Acted {
  message: string;
  task?: string;
  /** It stays in view until it is dismissed. */
  isWarning?: boolean;
}

/** Does what a button says. Whatever gives a task more to do also sets it running. */
export async function act(call: Call, fields: Record<string, string>): Promise<Acted> {
  const { data: form } = Form.safeParse(fields);
  if (!form) throw usageError("The board has no such action. Reload the page.");
  const { workspace } = call.caller();
  const { action, task, text, step } = form;
  const andCarryOn = async (message: string, name = task): Promise<Acted> => {
    await carryOnInBackground(call, name);
    return { message, task: name };
  };
  switch (action) {
    case "approve":
    case "retry":
    case "answer":
      decide(workspace, task, { option: action, text, step, id: form.decision });
      return andCarryOn({ approve: "Approved.", retry: "To be tried again.", answer: "Answered." }[action]);
    case "tell":
      tell(workspace, task, text);
      return { message: "Every agent that starts from now on will be told." };
    case "revise": {
      const { name, steps } = await revise(workspace, task, text);
      return andCarryOn(`Added ${steps.at(-1)?.anchor} to ${name}.`, name);
    }
    case "undo":
      return andCarryOn(`Undid ${some((await undo(workspace, task, step ?? "")).undone)}.`);
    case "abandon":
      return { message: `Abandoned. What had landed is on ${(await abandon(workspace, task)).branch}.` };
    case "run":
      return andCarryOn("Carrying on.");
    case "stop":
      stopRun(workspace, task);
      return { message: "Stopping. No work is lost." };
    case "merge":
      await carryOnInBackground(call, task, true);
      return { message: "Merging, once the checks have passed." };
    case "do":
      return { message: "Started.", task: await startGoalInBackground(call, text, form.quick !== undefined) };
    case "start": {
      const name = await startInBackground(call, task, { pulled: false });
      if (typeof name !== "string") return { message: `${task} is done already.` };
      const [warning] = call.roadmap.warnings;
      return warning
        ? { message: `Started. ${warning.message}`, isWarning: true }
        : { message: "Started.", task: name };
    }
  }
}
