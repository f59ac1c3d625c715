import { EXIT, type Issue, PawlError } from "../../errors.ts";
import { listTaskWorktrees } from "../../git/task-worktrees.ts";
import { openTask, refresh } from "../../modes/self-driven/open.ts";
import { cleanUp, type Leftover } from "../../modes/self-driven/worktree-cleanup.ts";
import { removeWorktree, worktreeNamed } from "../../modes/self-driven/worktree-removal.ts";
import { setUpWorktree } from "../../modes/self-driven/worktree-setup.ts";
import { readPlanFile } from "../../plan-files/read.ts";
import { groupSteps, type ListedStep } from "../../store/claims.ts";
import { progressOf } from "../../store/progress.ts";
import { plural, some } from "../../text/phrases.ts";
import { here } from "../here.ts";
import { interruptible } from "../interrupt.ts";
import { table } from "../paint.ts";
import type { Reply } from "../reply.ts";
import { replyAbout } from "../state-reply.ts";

export async function setup(plan: string, flags: { base?: string; skipValidation?: boolean }): Promise<Reply> {
  const { open, changes } = await refresh(await openTask(here(), plan, flags.base));
  const { db, taskId, clock, task } = open.driver;
  const { path, reused, warnings } = await interruptible((signal) =>
    setUpWorktree(open, signal).catch((error: unknown) => {
      if (!signal.aborted) throw error;
      throw new PawlError("INTERRUPTED", "Interrupted. The same command carries on.", { exit: EXIT.interrupted });
    }),
  );
  if (changes.length > 0) warnings.push(`The plan was edited (${changes.join("; ")}).`);
  if (flags.base && flags.base !== task.target)
    warnings.push(`${task.name} was started on ${task.target}, so --base ${flags.base} has no effect.`);
  const issues = [
    ...warnings.map((message): Issue => ({ code: "WORKTREE", severity: "warning", message })),
    ...(flags.skipValidation || open.hash === null ? [] : readPlanFile(open.file, task.plan.path).plan.issues),
  ];
  const [{ steps, counts }, groups] = db.read(
    () => [progressOf(db, taskId), groupSteps(db, taskId, clock.now())] as const,
  );
  const anchors = (listed: Pick<ListedStep, "anchor">[]) => listed.map(({ anchor }) => anchor);
  const data = {
    name: task.name,
    worktree_path: path,
    branch_name: task.branch,
    base_branch: task.target,
    total_steps: counts.total,
    all_steps: anchors(steps),
    ready_steps: anchors(groups.ready),
    claimed_steps: anchors(steps.filter(({ state }) => state.startsWith("claimed"))),
    completed_steps: anchors(groups.completed),
    all_completed: counts.completed + counts.skipped === counts.total,
    reused,
    state_initialized: true,
    warnings: issues.map(({ message }) => message),
  };
  const done = `${counts.completed} of ${plural(counts.total - counts.skipped, "step")} done`;
  const rows = [
    ["Worktree", `${path}${reused ? " (as it was left)" : ""}`],
    ["Branch", `${task.branch}, from ${task.target}`],
    ["Progress", `${done}; claimed: ${some(data.claimed_steps) || "none"}; ready: ${some(data.ready_steps) || "none"}`],
  ];
  return replyAbout(open, data, table(rows), issues);
}

export function list(): Reply {
  const worktrees = listTaskWorktrees(here().repository).map(({ task, branch, target, path }) => ({
    path,
    branch,
    plan_slug: task,
    base_branch: target,
  }));
  const rows = worktrees.map(({ plan_slug, branch, path }) => [plan_slug, branch, path]);
  return { data: { worktrees }, text: () => table(rows) || "There are none. `pawl worktree setup <plan>` makes one." };
}

const keptOn = (ref: string) => `What no branch held is kept on ${ref}.`;

export async function cleanup(flags: Partial<Record<Leftover | "all" | "dryRun", boolean>>): Promise<Reply> {
  const { all = false, dryRun = false } = flags;
  const asked = (["merged", "orphaned", "stale"] as const).filter((kind) => all || flags[kind]);
  const { removed, skipped, rescued } = await cleanUp(here(), asked.length > 0 ? asked : ["merged"], dryRun);
  const data = {
    merged_removed: removed.merged,
    orphaned_removed: removed.orphaned,
    stale_branches_removed: removed.stale,
    skipped,
    rescue_refs: rescued,
    dry_run: dryRun,
  };
  const verb = dryRun ? "Would remove" : "Removed";
  const lines = [
    ...removed.merged.map((branch) => `${verb} ${branch} and its worktree.`),
    ...removed.orphaned.map((branch) => `${verb} the worktree of ${branch}. The branch stays.`),
    ...removed.stale.map((branch) => `${verb} ${branch}.`),
    ...skipped.map(([branch, reason]) => `Kept ${branch}: ${reason}.`),
    ...rescued.map(keptOn),
  ];
  return { data, text: () => lines.join("\n") || "There is nothing to clean up." };
}

export async function remove(target: string, { force = false }): Promise<Reply> {
  const workspace = here();
  const worktree = worktreeNamed(workspace, target);
  const ref = await removeWorktree(workspace, worktree, force);
  const { path, branch } = worktree;
  const data = { removed: true, worktree_path: path, branch_name: branch, rescue_refs: ref ? [ref] : [] };
  return { data, text: () => `Removed ${path}. The branch ${branch} stays.${ref ? `\n${keptOn(ref)}` : ""}` };
}
