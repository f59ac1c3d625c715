import { existsSync } from "node:fs";
import { join } from "node:path";
import { readIfPresent, writeAtomically } from "../system/files.ts";
import { gitDirOf } from "./locate.ts";
import type { Repository } from "./repository.ts";
import { worktreeRecords } from "./worktree-folders.ts";

/** A worktree that was handed to an agent which drives itself. Unlike a pooled one, it has the task's branch checked out. */
export interface TaskWorktree {
  task: string;
  branch: string;
  target: string;
  path: string;
  /** Paths that are there for the work's sake, and must not be committed. */
  uncommittable: string[];
}

/** It sits in the worktree's git directory, so that it is found without git, and outlives the store. */
const LABEL = "pawl-task.json";

/** Those whose folder was deleted are listed too, since git still has a record of them. */
export function listTaskWorktrees(repository: Repository): TaskWorktree[] {
  return worktreeRecords(repository).flatMap(({ path, gitDir }) => {
    const label = readIfPresent(join(gitDir, LABEL))?.toString();
    return label ? { ...JSON.parse(label), path } : [];
  });
}

/** The task's worktree, if its folder is there. */
export function taskWorktree(repository: Repository, task: string): TaskWorktree | undefined {
  return listTaskWorktrees(repository).find((worktree) => worktree.task === task && gitDirOf(worktree.path));
}

/** The last thing to do before a worktree is handed over. One without a label was never finished. */
export function labelWorktree(gitDir: string, label: Omit<TaskWorktree, "path">): void {
  writeAtomically(join(gitDir, LABEL), JSON.stringify(label));
}

/** Beside the pool and not in it, since a branch that is checked out in the pool is moved without its files. */
export function newWorktreePath({ poolFolder }: Repository, task: string): string {
  const first = join(`${poolFolder}.tasks`, task);
  let path = first;
  // A folder that git does not know may hold somebody's work.
  for (let number = 2; existsSync(path) && !gitDirOf(path); number++) path = `${first}.${number}`;
  return path;
}
