import { claimItem } from "../../api/background.ts";
import { type Command, perform } from "../../api/command.ts";
import { commandNamed } from "../../api/commands.ts";
import type { Call } from "../../api/connection.ts";
import { forButtons } from "./messages.ts";

/** What to tell the person, and the task whose page to go to. */
export interface Acted {
  message: string;
  task?: string;
  /** It stays in view until it is dismissed. */
  isWarning?: boolean;
}

/** Carries out the command that a button names. Whatever gives a task more to do also sets it running. */
export async function act(call: Call, { action = "", ...fields }: Record<string, string>): Promise<Acted> {
  const caller = call.caller();
  const context = { workspace: caller.workspace, signal: call.signal, caller };
  const command = commandNamed(action);
  if (fields.item !== undefined && (await claimItem(call, fields.item, false)))
    return { message: `${fields.item} is done already.` };
  const { said = "", view } = await perform(command, inputOf(command, fields), context);
  if (command.carriesOn) await perform(commandNamed("run"), { task: view?.name }, context);
  const [warning] = call.roadmap.warnings;
  return warning
    ? { message: [said, warning.message].map(forButtons).join(" "), isWarning: true }
    : { message: forButtons(said), task: view?.name };
}

/** A form's fields are all text, and one form may serve several commands. */
function inputOf({ args, flags }: Command<never>, form: Record<string, string>): Record<string, unknown> {
  const read = { text: String, words: String, flag: Boolean, count: Number, list: (text: string) => [text] };
  const given = Object.entries({ ...args, ...flags }).filter(([name]) => form[name] !== undefined);
  return Object.fromEntries(given.map(([name, { kind }]) => [name, read[kind](form[name] ?? "")]));
}
