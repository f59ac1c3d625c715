import {
  cleanUpWorktrees,
  listWorktrees,
  removeTaskWorktree,
  setUpTaskWorktree,
} from "../../api/self-driven/worktrees.ts";
import { describeDone } from "../../text/looks.ts";
import { some } from "../../text/phrases.ts";
import { here } from "../here.ts";
import { interruptible } from "../interrupt.ts";
import { table } from "../paint.ts";
import { type Program, replying } from "../reply.ts";
import { PLAN, saying, verb } from "./verb.ts";

const keptOn = (ref: string) => `What no branch held is kept on ${ref}.`;

export function defineWorktree(program: Program): void {
  const worktree = program.command("worktree").description("make and remove the worktrees that agents build in");
  verb(
    worktree,
    "setup",
    "make or find a plan's worktree, and say how far the task is",
    "pawl worktree setup feature.md --json",
  )
    .argument(...PLAN)
    .option("--base <branch>", "the branch that a new task builds on and merges into")
    .option("--skip-validation", "do not list the plan's warnings")
    .action(
      replying((plan, flags) =>
        interruptible((signal) => saying(setUpTaskWorktree(here(), plan, { ...flags, signal }), describeSetup)),
      ),
    );
  verb(worktree, "list", "list the worktrees", "pawl worktree list").action(
    replying(() => {
      const worktrees = listWorktrees(here());
      const rows = worktrees.map(({ plan_slug, branch, path }) => [plan_slug, branch, path]);
      return {
        data: { worktrees },
        text: () => table(rows) || "There are none. `pawl worktree setup <plan>` makes one.",
      };
    }),
  );
  verb(
    worktree,
    "cleanup",
    "remove what is left over, keeping any work on refs",
    "pawl worktree cleanup --all --dry-run",
  )
    .option("--merged", "worktrees and branches of merged tasks (default)")
    .option("--orphaned", "idle worktrees without an open pull request; their branches stay")
    .option("--stale", "branches of merged or abandoned tasks that have no worktree")
    .option("--all", "all three")
    .option("--dry-run", "say what would go, and change nothing")
    .action(
      replying(async (flags) => {
        const data = await cleanUpWorktrees(here(), flags);
        const verb = data.dry_run ? "Would remove" : "Removed";
        const lines = [
          ...data.merged_removed.map((branch) => `${verb} ${branch} and its worktree.`),
          ...data.orphaned_removed.map((branch) => `${verb} the worktree of ${branch}. The branch stays.`),
          ...data.stale_branches_removed.map((branch) => `${verb} ${branch}.`),
          ...data.skipped.map(([branch, reason]) => `Kept ${branch}: ${reason}.`),
          ...data.rescue_refs.map(keptOn),
        ];
        return { data, text: () => lines.join("\n") || "There is nothing to clean up." };
      }),
    );
  verb(worktree, "remove", "remove one worktree; its branch stays", "pawl worktree remove feature")
    .argument("<target>", "a task, a plan, a branch or the worktree's path")
    .option("--force", "remove it although it has uncommitted changes, which go to a rescue ref")
    .action(
      replying(async (target, flags) => {
        const data = await removeTaskWorktree(here(), target, flags);
        const removed = `Removed ${data.worktree_path}. The branch ${data.branch_name} stays.`;
        return { data, text: () => [removed, ...data.rescue_refs.map(keptOn)].join("\n") };
      }),
    );
}

function describeSetup({ data, counts }: Awaited<ReturnType<typeof setUpTaskWorktree>>): string {
  const done = describeDone(counts);
  return table([
    ["Worktree", `${data.worktree_path}${data.reused ? " (as it was left)" : ""}`],
    ["Branch", `${data.branch_name}, from ${data.base_branch}`],
    ["Progress", `${done}; claimed: ${some(data.claimed_steps) || "none"}; ready: ${some(data.ready_steps) || "none"}`],
  ]);
}
