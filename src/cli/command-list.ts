import type { Command } from "../api/command.ts";
import { COMMANDS } from "../api/commands.ts";
import { defineAgents } from "./commands/agents.ts";
import { defineBoard } from "./commands/board.ts";
import { defineCommit } from "./commands/commit.ts";
import { defineCompletion } from "./commands/completion.ts";
import { defineDoctor } from "./commands/doctor.ts";
import { defineInit } from "./commands/init.ts";
import { defineMcp } from "./commands/mcp.ts";
import { definePlan, defineValidate } from "./commands/plans.ts";
import { defineRoadmap } from "./commands/roadmap.ts";
import { defineState } from "./commands/state.ts";
import { defineWatch } from "./commands/watch.ts";
import { defineWorker } from "./commands/worker.ts";
import { defineWorktree } from "./commands/worktree.ts";
import { define, type Show } from "./define.ts";
import type { Program } from "./reply.ts";
import { showClean } from "./show/clean.ts";
import { showDiff } from "./show/diff.ts";
import { showLog } from "./show/log.ts";
import { showProve } from "./show/prove.ts";
import { showRun } from "./show/run.ts";
import { showApprove, showCheckpoints, showReport, showSaid, showUndo } from "./show/said.ts";
import { showStatus } from "./show/status.ts";

/** The commands that say more than a sentence. */
const SHOWS: Record<string, Show<never>> = {
  ...{ run: showRun, do: showRun, merge: showRun, follow: showRun },
  ...{ status: showStatus, prove: showProve, diff: showDiff, log: showLog, clean: showClean },
  ...{ approve: showApprove, undo: showUndo, checkpoints: showCheckpoints, report: showReport },
};

function fromTable(wanted: Command["group"]) {
  return COMMANDS.filter(({ group }) => group === wanted).map(
    (command) => (program: Program) =>
      define(program, command, (SHOWS[command.name] as Show | undefined) ?? showSaid(command)),
  );
}

/** Every command under its heading in the help: those that act on tasks, and those that only a command line has. */
export const HEADINGS = {
  "Every day:": [...fromTable("daily"), defineBoard],
  "To answer or steer a task:": fromTable("steer"),
  "To look at the work:": [...fromTable("look"), defineWatch],
  "To change finished work:": fromTable("change"),
  "To see a pull request through:": fromTable("forge"),
  "To write plans:": [definePlan, defineValidate, defineRoadmap],
  "To set up and tidy up:": [defineInit, defineDoctor, defineAgents, defineCompletion, ...fromTable("tidy")],
  "For other agents and machines:": [defineMcp, defineState, defineWorktree, defineCommit, defineWorker],
};
