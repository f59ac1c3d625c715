import { usageError } from "../errors.ts";
import type { Command } from "./command.ts";
import { abandon } from "./commands/abandon.ts";
import { clean } from "./commands/clean.ts";
import { answer, approve, retry } from "./commands/decide.ts";
import { diff } from "./commands/diff.ts";
import { log } from "./commands/log.ts";
import { prove } from "./commands/prove.ts";
import { report } from "./commands/report.ts";
import { checkpoints, restore } from "./commands/restore.ts";
import { revise } from "./commands/revise.ts";
import { doGoal, follow, merge, run } from "./commands/run.ts";
import { status } from "./commands/status.ts";
import { stop } from "./commands/stop.ts";
import { tell } from "./commands/tell.ts";
import { undo } from "./commands/undo.ts";

/** Every command that acts on tasks. The command line, the library, MCP, the board and the terminal UI's keys draw on it. */
export const COMMANDS: Command<never>[] = [
  ...[doGoal, run, prove, status, merge, follow, stop],
  ...[approve, retry, answer, tell, revise, undo, abandon, checkpoints, restore],
  ...[diff, log, report, clean],
];

export function commandNamed(name: string): Command<never> {
  const found = COMMANDS.find((command) => command.name === name);
  if (!found) throw usageError(`There is no command "${name}".`);
  return found;
}
