import { Command, CommanderError, type CommandUnknownOpts } from "@commander-js/extra-typings";
import manifest from "../../package.json" with { type: "json" };
import { usageError } from "../errors.ts";
import { failure, type Program, printReply } from "./reply.ts";

/** Agents call `state` and `status` all the time, so those two start without the code of the others. */
async function commandsFor(first: string | undefined) {
  if (first === "state") return { "": [(await import("./commands/state.ts")).defineState] };
  if (first === "status") return { "": [(await import("./show/status.ts")).defineStatus] };
  return (await import("./command-list.ts")).HEADINGS;
}

const EPILOGUE = `
Examples:
  pawl run feature.md --merge               build a plan, prove each step, and merge
  pawl do --quick "fix the typo"            a small change, in two agent calls
  pawl do "add rate limiting to the API"    start from one sentence
  pawl prove                                see whether your own change is tested
  pawl status feature                       see where a task stands

Exit codes: 0 done, 1 failed, 2 wrong usage or not found, 3 a person must decide, 130 interrupted.`;

export async function createProgram(args: string[] = []): Promise<Program> {
  const program = new Command("pawl")
    .description("Drives coding agents from a plan to proven, merged code.")
    .version(manifest.version)
    .option("--json", "print one JSON object on stdout")
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: () => {} })
    .addHelpText("after", EPILOGUE)
    .exitOverride();
  for (const [heading, commands] of Object.entries(await commandsFor(args[0]))) {
    program.commandsGroup(heading);
    for (const define of commands) define(program);
  }
  return program.commandsGroup("To learn more:").helpCommand(true);
}

export async function runProgram(args: string[]): Promise<void> {
  const program = await createProgram(args);
  const name = commandName(program, args);
  const json = args.slice(0, args.includes("--") ? args.indexOf("--") : undefined).includes("--json");
  // A reader that has gone, such as `head` or a closed terminal, is no reason to stop a run.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  // An error in a timer, such as a full disk under the log, ends the process as a crash would: the next run clears up.
  process.once("uncaughtException", (error) => {
    printReply(name, failure(error), json);
    process.exit();
  });
  try {
    await program.parseAsync(args, { from: "user" });
  } catch (thrown) {
    if (!(thrown instanceof CommanderError)) return printReply(name, failure(thrown), json);
    if (thrown.exitCode === 0) return;
    const cause =
      thrown.code === "commander.help"
        ? "Name a command"
        : thrown.message
            .replace(/^error: /, "")
            .replace(/\.$/, "")
            .replace("\n", " ");
    printReply(name, failure(usageError(`${cause}. See \`${`pawl ${name}`.trim()} --help\`.`)), json);
  }
}

/** The command that the arguments name, such as "state claim". */
function commandName(program: CommandUnknownOpts, args: string[]): string {
  const names: string[] = [];
  let command: CommandUnknownOpts | undefined = program;
  for (const word of args.filter((arg) => !arg.startsWith("-"))) {
    command = command?.commands.find((candidate) => candidate.name() === word);
    if (command) names.push(word);
  }
  return names.join(" ");
}
