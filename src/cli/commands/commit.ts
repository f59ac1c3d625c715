import { commitClaimedStep } from "../../api/self-driven/commit.ts";
import { here } from "../here.ts";
import { type Program, replying } from "../reply.ts";
import { describeCompletion } from "./state-steps.ts";
import { PLAN, saying, TOKEN, verb } from "./verb.ts";

export function defineCommit(program: Program): void {
  verb(
    program,
    "commit",
    "commit a claimed step's work in its worktree, and complete the step",
    'pawl commit --worktree "$WORKTREE" --plan feature --step step-1 --token "$TOKEN"',
  )
    .requiredOption("--worktree <path>", "the worktree, which is also the step's owner")
    .requiredOption("--plan <plan>", PLAN[1])
    .requiredOption("--step <step>", "the step's anchor")
    .option("-m, --message <text>", "the commit message (default: the one in the plan, or the step's title)")
    .option("--summary <text>", "a line for the task's log")
    .option(...TOKEN)
    .action(replying((flags) => saying(commitClaimedStep(here(), flags), describeCompletion)));
}
