import { existsSync } from "node:fs";
import { noteRescue } from "../../engine/branch.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { PawlError, usageError } from "../../errors.ts";
import { editedSubmodules } from "../../git/nested.ts";
import { rescue } from "../../git/rescue.ts";
import { listTaskWorktrees, type TaskWorktree } from "../../git/task-worktrees.ts";
import { Worktree } from "../../git/worktree.ts";
import { removeWorktreeFolder } from "../../git/worktree-folders.ts";
import { withLock } from "../../store/lock.ts";
import { didYouMean } from "../../text/nearest.ts";
import { some } from "../../text/phrases.ts";
import { checkoutAt } from "../declare-work.ts";
import { worktreeLock } from "./worktree-setup.ts";

/** The worktree that a task's name, its plan, its branch or the worktree's own path names. */
export function worktreeNamed(workspace: Workspace, given: string): TaskWorktree {
  const worktrees = listTaskWorktrees(workspace.repository);
  const folder = checkoutAt(workspace, given) ?? given;
  const found =
    worktrees.find(({ task, branch, path }) => task === given || branch === given || path === folder) ??
    worktrees.find(({ task }) => folder === given && task === workspace.findTask(given)?.name);
  if (found) return found;
  const hint = didYouMean(
    given,
    worktrees.map(({ task }) => task),
  );
  throw usageError(`\`pawl worktree setup\` made no worktree named "${given}".${hint}`, "NOT_FOUND");
}

/** Removes a worktree, and leaves its branch. Gives the rescue ref, if it held anything that no branch does. */
export function removeWorktree(workspace: Workspace, worktree: TaskWorktree, force: boolean): Promise<string | null> {
  return withLock(workspace.db, worktreeLock(worktree.task), async () => {
    const ref = existsSync(worktree.path) ? await keepWork(workspace, worktree, force) : null;
    await removeWorktreeFolder(workspace.repository, worktree.path);
    return ref;
  });
}

async function keepWork(workspace: Workspace, { task, path, uncommittable }: TaskWorktree, force: boolean) {
  const worktree = Worktree.open(workspace.repository, path);
  if (!worktree)
    throw new PawlError(
      "WORKTREE_DAMAGED",
      `${path} is no longer a git worktree, so its files cannot be rescued. Save what you need, and delete the folder.`,
    );
  const { head, changed, untracked } = await worktree.status();
  const dirty = [...changed, ...untracked, ...(await editedSubmodules(worktree))].filter(
    (file) => !uncommittable.includes(file),
  );
  if (dirty.length > 0 && !force) {
    const fix = "Commit them, or use --force, which keeps them on a rescue ref.";
    throw new PawlError("WORKTREE_DIRTY", `${path} has uncommitted changes to ${some(dirty)}. ${fix}`);
  }
  const loose = await worktree.looseCommits();
  if (dirty.length === 0 && loose.length === 0) return null;
  const ref = await rescue(worktree, { task, parents: [head, ...loose] });
  noteRescueOf(workspace, task, ref, "what was left in the task's worktree");
  return ref;
}

export function noteRescueOf(workspace: Workspace, name: string, ref: string, what: string): void {
  const task = workspace.findTask(name);
  if (task) noteRescue(workspace.driverFor(task.id), ref, null, what);
}
