import { defineAgents } from "./commands/agents.ts";
import { defineBoard } from "./commands/board.ts";
import { defineClean } from "./commands/clean.ts";
import { defineCommit } from "./commands/commit.ts";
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
import { defineStatus } from "./commands/status.ts";
import { defineWatch } from "./commands/watch.ts";
import { defineWorker } from "./commands/worker.ts";
import { defineWorktree } from "./commands/worktree.ts";

/** Every command, under its heading in the help. */
export const COMMANDS = {
  "Every day:": [defineDo, defineRun, defineProve, defineStatus, defineBoard, defineMerge],
  "To answer or steer a task:": [defineDecisions],
  "To look at the work:": [defineDiff, defineWatch, defineLog, defineReport],
  "To change finished work:": [defineRevise, defineGoingBack],
  "To see a pull request through:": [defineFollow],
  "To write plans:": [definePlan, defineValidate, defineRoadmap],
  "To set up and tidy up:": [defineInit, defineDoctor, defineAgents, defineCompletion, defineClean],
  "For other agents and machines:": [defineMcp, defineState, defineWorktree, defineCommit, defineWorker],
};
