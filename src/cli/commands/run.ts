import type { Command } from "@commander-js/extra-typings";
import { doAny } from "../../api/do-issue.ts";
import { follow } from "../../api/follow.ts";
import type { Observer } from "../../api/foreground.ts";
import { merge } from "../../api/merge.ts";
import { run } from "../../api/run.ts";
import { runAll } from "../../api/run-all.ts";
import type { RunFlags } from "../../api/shapes.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { positiveInteger, repeated, TAG } from "../arguments.ts";
import { here } from "../here.ts";
import type { GlobalFlags, Program, Reply } from "../reply.ts";
import { examples, replying } from "../reply.ts";
import type { RunResult } from "../run-summary.ts";
import { describeRun } from "../run-summary.ts";
import type { Showing } from "../show-progress.ts";
import { PLAIN, showProgress } from "../show-progress.ts";

const TEMPORAL = [
  "--temporal <address>",
  "have workers do the jobs, through this Temporal server (host:port)",
] as const;

const ONCE = ["--once", "act once on the pull request's CI and comments, without waiting"] as const;

function withRunFlags<Args extends unknown[]>(command: Command<Args, Record<never, never>, GlobalFlags>) {
  return command
    .option("-j, --jobs <n>", "steps to work on at once", positiveInteger)
    .option("--merge", "merge the task once it is complete; with --follow, once GitHub allows it")
    .option("--pr", "open a pull request through gh once it is complete")
    .option("--follow", "with --pr: see the pull request through CI and review")
    .option(...ONCE)
    .option("--agent <name>", "use this agent for every role")
    .option("--skip <step>", "do not build this step (repeatable)", repeated)
    .option("-y, --yes", "skip clarifying questions and the approval of a plan")
    .option(...TEMPORAL)
    .option("--dry-run", "list the steps, agents and commands, and change nothing")
    .option(...PLAIN);
}

export function defineRun(program: Program): void {
  withRunFlags(program.command("run").description("start a plan, or carry on with a task").argument("[plan-or-task]"))
    .option("--name <name>", "the task's name, in place of the plan's file name")
    .option(...TAG)
    .option("--all", "work through the roadmap, merging each task")
    .option("--fresh", "start the plan again, although a task of its name has ended")
    .addHelpText(
      "after",
      examples(
        "pawl run feature.md --dry-run",
        "pawl run feature.md --merge",
        "pawl run feature --jobs 2 --skip step-4",
      ),
    )
    .action(
      replying((subject, _, command) =>
        inForeground(here(), command.optsWithGlobals(), (workspace, flags) =>
          flags.all && !subject ? runAll(workspace, flags) : run(workspace, subject, flags),
        ),
      ),
    );
}

export function defineDo(program: Program): void {
  withRunFlags(program.command("do").description("turn a goal into a plan, and run the plan").argument("[goal...]"))
    .option("--name <name>", "the task's name, in place of the goal's first words")
    .option("-q, --quick", "no planner: the goal is one step, for a coder and a reviewer")
    .option("--image <file>", "attach a mock-up or a screenshot (repeatable)", repeated)
    .option("--issue <number or url>", "take the goal from a GitHub issue")
    .option("--label <name>", "do each open GitHub issue with this label, once")
    .option("--plan-only", "stop once there is a plan")
    .addHelpText(
      "after",
      examples(
        'pawl do --quick "fix the typo in the login error"',
        'pawl do "add rate limiting to the API"',
        'pawl do "match this design" --image mock-up.png --name header --plan-only',
        "pawl do --issue 123 --yes --pr --follow",
      ),
    )
    .action(
      replying((words, _, command) =>
        inForeground(here(), command.optsWithGlobals(), (workspace, flags) => doAny(workspace, words.join(" "), flags)),
      ),
    );
}

export function defineMerge(program: Program): void {
  program
    .command("merge")
    .description("merge a complete task, if the checks pass on the result")
    .argument("<task>")
    .option("--pr", "open a pull request through gh instead")
    .option(...TEMPORAL)
    .option(...PLAIN)
    .addHelpText("after", examples("pawl merge feature", "pawl merge feature --pr"))
    .action(
      replying((task, _, command) =>
        inForeground(here(), command.optsWithGlobals(), (workspace, flags) => merge(workspace, task, flags)),
      ),
    );
}

export function defineFollow(program: Program): void {
  program
    .command("follow")
    .description("see a task's pull request through CI and review")
    .argument("[task]")
    .option("--merge", "merge it once GitHub allows that")
    .option(...ONCE)
    .option("--all", "follow every task that has an open pull request")
    .option("--agent <name>", "use this agent for every role")
    .option(...TEMPORAL)
    .option(...PLAIN)
    .addHelpText("after", examples("pawl follow feature --merge", "pawl follow --all --once"))
    .action(
      replying((task, _, command) =>
        inForeground(here(), command.optsWithGlobals(), (workspace, flags) => follow(workspace, task, flags)),
      ),
    );
}

async function inForeground<Flags extends RunFlags & Showing>(
  workspace: Workspace,
  flags: Flags,
  work: (workspace: Workspace, flags: Flags & Observer) => Promise<RunResult>,
): Promise<Reply> {
  const result = await showProgress(workspace, flags, (observer) => work(workspace, { ...flags, ...observer }));
  return { ...result, text: () => describeRun(workspace, result, flags) };
}
