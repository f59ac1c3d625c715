import { Command, CommanderError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { EXIT, type ExitCode, PawlError } from "../errors.ts";
import { defineDecisionCommands } from "./commands/decisions.ts";
import { defineLookingCommands } from "./commands/looking.ts";
import { definePlanCommands } from "./commands/plans.ts";
import { defineRoadmapCommands } from "./commands/roadmap.ts";
import { defineRunningCommands } from "./commands/running.ts";
import { defineSetupCommands } from "./commands/setup.ts";
import { defineStateCommands } from "./commands/state.ts";
import { defineViewCommands } from "./commands/views.ts";
import { defineWorkerCommand } from "./commands/worker.ts";
import { failure, printReply, Replied } from "./reply.ts";

const GROUPS = [
  defineRunningCommands,
  defineWorkerCommand,
  defineLookingCommands,
  defineViewCommands,
  defineDecisionCommands,
  definePlanCommands,
  defineRoadmapCommands,
  defineStateCommands,
  defineSetupCommands,
];

const EPILOGUE = `
Examples:
  pawl run feature.md --merge               build a plan, prove each step, and merge
  pawl do "add rate limiting to the API"    start from one sentence
  pawl status feature                       see where a task stands

Exit codes: 0 done, 1 failed, 2 wrong usage or not found, 3 a person must decide, 130 interrupted.`;

export function createProgram(): Command {
  const program = new Command("pawl")
    .description("Drives coding agents from a plan to proven, merged code.")
    .version(manifest.version)
    .option("--json", "print one JSON object on stdout")
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: () => {} })
    .addHelpText("after", EPILOGUE)
    .exitOverride();
  for (const defineGroup of GROUPS) defineGroup(program);
  return program;
}

export async function runProgram(args: string[]): Promise<ExitCode> {
  const program = createProgram();
  const name = commandName(program, args);
  const json = args.slice(0, args.includes("--") ? args.indexOf("--") : undefined).includes("--json");
  // A reader that has gone, such as `head` or a closed terminal, is no reason to stop a run.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  // An error in a timer, such as a full disk under the log, ends the process as a crash would: the next run clears up.
  process.once("uncaughtException", (error) => process.exit(printReply(name, failure(error), json)));
  try {
    await program.parseAsync(args, { from: "user" });
    return EXIT.done;
  } catch (thrown) {
    if (thrown instanceof Replied) return thrown.reply ? printReply(name, thrown.reply, json) : EXIT.done;
    if (!(thrown instanceof CommanderError)) return printReply(name, failure(thrown), json);
    if (thrown.exitCode === 0) return EXIT.done;
    const cause =
      thrown.code === "commander.help"
        ? "Name a command"
        : thrown.message
            .replace(/^error: /, "")
            .replace(/\.$/, "")
            .replace("\n", " ");
    const usage = new PawlError("USAGE", `${cause}. See \`${`pawl ${name}`.trim()} --help\`.`, { exit: EXIT.usage });
    return printReply(name, failure(usage), json);
  }
}

/** The command that the arguments name, such as "state claim". */
function commandName(program: Command, args: string[]): string {
  const names: string[] = [];
  let command: Command | undefined = program;
  for (const word of args.filter((arg) => !arg.startsWith("-"))) {
    command = command?.commands.find((candidate) => candidate.name() === word);
    if (command) names.push(word);
  }
  return names.join(" ");
}
