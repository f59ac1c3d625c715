import type { Workspace } from "../../engine/workspace.ts";
import { EXIT, type Issue, PawlError } from "../../errors.ts";
import { listTaskWorktrees } from "../../git/task-worktrees.ts";
import { cleanUp, type LeftoverKind } from "../../run/clean/task-worktrees.ts";
import { openTask, refresh } from "../../run/self-driven/open.ts";
import { removeWorktree, worktreeNamed } from "../../run/self-driven/worktree-removal.ts";
import { setUpWorktree } from "../../run/self-driven/worktree-setup.ts";
import { groupSteps, type ListedStep } from "../../store/claims.ts";
import { progressOf } from "../../store/progress.ts";
import { planWarnings, resultAbout } from "./open.ts";

/** Makes or finds a plan's worktree, and says how far the task is. */
export async function setUpTaskWorktree(
  workspace: Workspace,
  plan: string,
  flags: { base?: string; skipValidation?: boolean; signal: AbortSignal },
) {
  const { open, changes } = await refresh(await openTask(workspace, plan, flags.base));
  const { db, taskId, clock, task } = open.driver;
  const { path, reused, warnings } = await setUpWorktree(open, flags.signal).catch((error: unknown) => {
    if (!flags.signal.aborted) throw error;
    throw new PawlError("INTERRUPTED", "Interrupted. The same command carries on.", { exit: EXIT.interrupted });
  });
  if (changes.length > 0) warnings.push(`The plan was edited (${changes.join("; ")}).`);
  if (flags.base && flags.base !== task.target)
    warnings.push(`${task.name} was started on ${task.target}, so --base ${flags.base} has no effect.`);
  const issues = [
    ...warnings.map((message): Issue => ({ code: "WORKTREE", severity: "warning", message })),
    ...(flags.skipValidation ? [] : planWarnings(open)),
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
    claimed_steps: anchors(steps.filter(({ state }) => state === "claimed.idle" || state === "claimed.working")),
    completed_steps: anchors(groups.completed),
    all_completed: counts.completed + counts.skipped === counts.total,
    reused,
    state_initialized: true,
    warnings: issues.map(({ message }) => message),
  };
  return { ...resultAbout(open, data, issues), counts };
}

export function listWorktrees({ repository }: Workspace) {
  return listTaskWorktrees(repository).map(({ task, branch, target, path }) => ({
    path,
    branch,
    plan_slug: task,
    base_branch: target,
  }));
}

export async function cleanUpWorktrees(
  workspace: Workspace,
  flags: Partial<Record<LeftoverKind | "all" | "dryRun", boolean>>,
) {
  const { all = false, dryRun = false } = flags;
  const asked = (["merged", "orphaned", "stale"] as const).filter((kind) => all || flags[kind]);
  const { removed, skipped, rescued } = await cleanUp(workspace, asked.length > 0 ? asked : ["merged"], dryRun);
  return {
    merged_removed: removed.merged,
    orphaned_removed: removed.orphaned,
    stale_branches_removed: removed.stale,
    skipped,
    rescue_refs: rescued,
    dry_run: dryRun,
  };
}

export async function removeTaskWorktree(workspace: Workspace, target: string, { force = false }) {
  const worktree = worktreeNamed(workspace, target);
  const ref = await removeWorktree(workspace, worktree, force);
  return { removed: true, worktree_path: worktree.path, branch_name: worktree.branch, rescue_refs: ref ? [ref] : [] };
}
