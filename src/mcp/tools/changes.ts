import * as z from "zod";
import { resumeInBackground } from "../../api/background.ts";
import { type Command, type Done, type Field, perform, unlessFailed } from "../../api/command.ts";
import { diff } from "../../api/commands/diff.ts";
import type { Call } from "../../api/connection.ts";
import { taskData } from "../../api/view.ts";
import { plural } from "../../text/phrases.ts";
import { cursor } from "../arguments.ts";
import { type Answer, pageOf, type Tool, tool } from "../tool.ts";

const PATCH_CHARS = 40_000;

const SCHEMAS: Record<Field["kind"], z.ZodType> = {
  text: z.string(),
  words: z.string(),
  flag: z.boolean(),
  count: z.int().min(1),
  list: z.array(z.string()),
};

/** Carries a command out for a caller, who waits for no run. */
export async function performFor<Gives extends Done>(
  call: Call,
  command: Command<never, Gives>,
  input: Record<string, unknown>,
) {
  const caller = call.caller();
  const done = unlessFailed(
    await perform(command, input, { workspace: caller.workspace, signal: call.signal, caller }),
  );
  call.roadmap.warnOf(done.issues?.filter(({ severity }) => severity === "warning") ?? []);
  return done;
}

/** What a command said, and what to call next. A task that had a run in the background carries on there. */
export async function answerWith(
  call: Call,
  { carriesOn }: Command<never>,
  { said = "", view, data }: Done,
): Promise<Answer> {
  // A task's own fields are for get_status.
  const ofTask = view ? taskData(view) : {};
  const own = Object.entries(data).filter(([key]) => !(key in ofTask));
  const paged = Object.fromEntries(own.map(([key, value]) => [key, Array.isArray(value) ? pageOf(value).page : value]));
  if (!view) return { status: "OK", message: said, data: paged };
  const isResumed = carriesOn && (await resumeInBackground(call, view.name));
  const next = isResumed
    ? `Call get_status with task "${view.name}".`
    : `Call start_run with task "${view.name}", or next_work.`;
  return { status: "OK", message: said, next: carriesOn && next, data: { task: view.name, ...paged } };
}

/** The tool for a command of the table. Its arguments are the command's, in snake case. */
export function toolFor(command: Command<never>): Tool[] {
  const { name, tool: description, args, flags } = command;
  const fields = Object.entries({ ...args, ...flags }).filter(([, field]) => !field.internal && !field.forPeople);
  const snake = (key: string) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  const shape = fields.map(([key, { kind, required, help }]) => {
    const schema = help ? SCHEMAS[kind].describe(help) : SCHEMAS[kind];
    return [snake(key), required || kind === "words" ? schema : schema.optional()];
  });
  const run = async (input: Record<string, unknown>, call: Call) => {
    const given = Object.fromEntries(fields.map(([key]) => [key, input[snake(key)]]));
    return answerWith(call, command, await performFor(call, command, given));
  };
  return description ? [{ name, description, input: z.object(Object.fromEntries(shape)), run }] : [];
}

export const getDiff = tool({
  name: "get_diff",
  description: "Read a task's change, or one step's, as a patch.",
  input: z.object({ task: z.string(), step: z.string().optional(), cursor }),
  readOnly: true,
  async run({ cursor = 0, ...input }, call) {
    const { patch: whole, ...rest } = (await performFor(call, diff, input)).data;
    const end = cursor + PATCH_CHARS;
    const [patch, next_cursor] = [whole.slice(cursor, end), end < whole.length ? end : null];
    return {
      status: "OK",
      message: `${plural(rest.files.length, "file")} changed.`,
      next: next_cursor ? `For the rest, call get_diff with cursor ${next_cursor}.` : undefined,
      data: { ...rest, patch, next_cursor },
      attachment: patch,
    };
  },
});
