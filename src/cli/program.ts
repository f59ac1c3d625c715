import { Command, CommanderError, type CommandUnknownOpts } from "@commander-js/extra-typings";
import manifest from "../../package.json" with { type: "json" };
import { usageError } from "../errors.ts";
import { defineAgents } from "./commands/agents.ts";
import { defineBoard } from "./commands/board.ts";
import { defineClean } from "./commands/clean.ts";
import { defineCompletion } from "./commands/completion.ts";
import { defineDecisions } from "./commands/decide.ts";
import { defineDiff } from "./commands/diff.ts";
import { defineDoctor } from "./commands/doctor.ts";
import { defineInit } from "./commands/init.ts";
import { defineLog } from "./commands/log.ts";
import { defineMcp } from "./commands/mcp.ts";
import { definePlan, defineValidate } from "./commands/plans.ts";
import { defineProve } from "./commands/prove.ts";
import { defineReport } from "./commands/report.ts";
import { defineGoingBack } from "./commands/restore.ts";
import { defineRevise } from "./commands/revise.ts";
import { defineRoadmap } from "./commands/roadmap.ts";
import { defineDo, defineFollow, defineMerge, defineRun } from "./commands/run.ts";
import { defineState } from "./commands/state.ts";
import { defineCommit } from "./commands/state-steps.ts";
import { defineStatus } from "./commands/status.ts";
import { defineWatch } from "./commands/watch.ts";
import { defineWorker } from "./commands/worker.ts";
import { defineWorktree } from "./commands/worktree.ts";
import type { Program } from "./reply.ts";
import { failure, printReply } from "./reply.ts";

/** Every command, under its heading in the help. */
const COMMANDS = {
  "Every day:": [defineDo, defineRun, defineProve, defineStatus, defineBoard, defineMerge],
  "To answer or steer a task:": [defineDecisions],
  "To look at the work:": [defineDiff, defineWatch, defineLog, defineReport],
  "To change finished work:": [defineRevise, defineGoingBack],
  "To see a pull request through:": [defineFollow],
  "To write plans:": [definePlan, defineValidate, defineRoadmap],
  "To set up and tidy up:": [defineInit, defineDoctor, defineAgents, defineCompletion, defineClean],
  "For other agents and machines:": [defineMcp, defineState, defineWorktree, defineCommit, defineWorker],
};

const EPILOGUE = `
Examples:
  pawl run feature.md --merge               build a plan, prove each step, and merge
  pawl do --quick "fix the typo"            a small change, in two agent calls
  pawl do "add rate limiting to the API"    start from one sentence
  pawl prove                                see whether your own change is tested
  pawl status feature                       see where a task stands

Exit codes: 0 done, 1 failed, 2 wrong usage or not found, 3 a person must decide, 130 interrupted.`;

export function createProgram(): Program {
  const program = new Command("pawl")
    .description("Drives coding agents from a plan to proven, merged code.")
    .version(manifest.version)
    .option("--json", "print one JSON object on stdout")
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: () => {} })
    .addHelpText("after", EPILOGUE)
    .exitOverride();
  for (const [heading, commands] of Object.entries(COMMANDS)) {
    program.commandsGroup(heading);
    for (const define of commands) define(program);
  }
  return program.commandsGroup("To learn more:").helpCommand(true);
}

export async function runProgram(args: string[]): Promise<void> {
  const program = createProgram();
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
