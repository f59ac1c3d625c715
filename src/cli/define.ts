import { Option } from "@commander-js/extra-typings";
import { type Command, type Context, type Done, type Field, type Fields, perform } from "../api/command.ts";
import type { Workspace } from "../api/view.ts";
import { positiveInteger, repeated } from "./arguments.ts";
import { here } from "./here.ts";
import { examples, type Program, type Reply, replying } from "./reply.ts";

/** One command as it was typed. `input` has the flags that are only the command line's too. */
export interface Typed<Gives> {
  workspace: Workspace;
  input: { json?: boolean; task?: string; step?: string } & Record<string, unknown>;
  perform(context?: Partial<Context>): Promise<Gives>;
}

/** How the command line shows a command. */
export interface Show<Gives = Done> {
  flags?: Fields;
  reply(typed: Typed<Gives>): Promise<Reply>;
}

/** What a command of the table gives. */
export type Given<Of> = Of extends Command<never, infer Gives> ? Gives : never;

export function typed<Gives extends Done>(
  command: Command<never, Gives>,
  workspace: Workspace,
  input: Typed<Gives>["input"],
): Typed<Gives> {
  const own = Object.entries(input).filter(([name]) => name in command.args || name in command.flags);
  const signal = new AbortController().signal;
  return {
    workspace,
    input,
    perform: (context) => perform(command, Object.fromEntries(own), { workspace, signal, ...context }),
  };
}

/** Puts a command of the table on the command line. */
export function define<Gives extends Done>(program: Program, command: Command<never, Gives>, show: Show<Gives>): void {
  const line = program
    .command(command.name)
    .description(command.summary)
    .addHelpText("after", examples(...command.examples));
  for (const [name, { kind, value = name, required, help }] of Object.entries(command.args)) {
    const word = kind === "words" ? `${value}...` : value;
    line.argument(required ? `<${word}>` : `[${word}]`, help);
  }
  for (const [name, field] of Object.entries({ ...command.flags, ...show.flags }))
    if (!field.internal) line.addOption(optionFor(name, field));
  line.action(
    replying(() => {
      const words = line.processedArgs as (string | string[] | undefined)[];
      const args = Object.keys(command.args).map((name, at) => [name, words[at] && [words[at]].flat().join(" ")]);
      return show.reply(typed(command, here(), { ...line.optsWithGlobals(), ...Object.fromEntries(args) }));
    }),
  );
}

function optionFor(name: string, { kind, help, value = name, short, required }: Field) {
  const long = `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  const usage = `${short ? `-${short}, ` : ""}${long}${kind === "flag" ? "" : ` <${value}>`}`;
  const option = new Option(usage, kind === "list" ? `${help} (repeatable)` : help).makeOptionMandatory(
    required === true,
  );
  if (kind === "count") option.argParser(positiveInteger);
  if (kind === "list") option.argParser<string[]>(repeated);
  return option;
}
