import { chmodSync, existsSync, lstatSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { tempFolderOf, tempLinkOf } from "../system/boundary/temp.ts";
import { readIfPresent } from "../system/files.ts";
import { Gate } from "../system/gate.ts";
import { findRepository, gitDirOf } from "./locate.ts";
import type { Repository } from "./repository.ts";

/** Git fails now and then when worktrees are added and removed at the same time. */
export const administration = new Gate(1);

type GitDirectory = Pick<Repository, "commonDir">;

/** The linked worktrees that git has a record of, whether or not their folders are still there. */
export function worktreeRecords(repository: GitDirectory): { path: string; gitDir: string }[] {
  return allRecords(repository).filter(({ path }) => !isAnothers(repository, path));
}

/** Whether a linked worktree is another repository's. A copy of a repository has the records of the original's. */
export function isAnothers({ commonDir }: GitDirectory, path: string): boolean {
  const gitDir = gitDirOf(path);
  const isLinked = gitDir !== null && basename(dirname(gitDir)) === "worktrees";
  return isLinked && findRepository(path)?.commonDir !== commonDir;
}

function allRecords({ commonDir }: GitDirectory): { path: string; gitDir: string }[] {
  const records = join(commonDir, "worktrees");
  return (existsSync(records) ? readdirSync(records) : []).flatMap((name) => {
    const gitDir = join(records, name);
    const link = readIfPresent(join(gitDir, "gitdir"))?.toString().trim();
    return link ? { path: dirname(resolve(gitDir, link)), gitDir } : [];
  });
}

/** Removes a worktree, whole or half made, and no other's record: `git worktree prune` would take the user's too. */
export async function removeWorktreeFolder(repository: Repository, path: string): Promise<void> {
  // It is moved first, so that a crash leaves no half of it that could pass for somebody's work.
  const scratch = `${path}.scratch`;
  await removeFolder(scratch);
  if (existsSync(path)) renameSync(path, scratch);
  await administration.alone(async () => {
    for (const record of worktreeRecords(repository))
      if (record.path === path) rmSync(record.gitDir, { recursive: true, force: true });
  });
  for (const each of [scratch, tempFolderOf(path), tempLinkOf(path), `${path}.link`])
    if (each) await removeFolder(each);
}

/** Keeps a worktree's files as a plain folder beside the pool, and gives its path. Null if it holds none. */
export async function setAside(repository: Repository, path: string): Promise<string | null> {
  const hasFiles = existsSync(path) && readdirSync(path).some((name) => name !== ".git");
  const kept = join(`${dirname(path)}.kept`, `${new Date().toISOString().replace(/\W/g, "")}-${basename(path)}`);
  if (hasFiles) {
    mkdirSync(dirname(kept), { recursive: true });
    renameSync(path, kept);
    if (lstatSync(join(kept, ".git"), { throwIfNoEntry: false })?.isFile()) rmSync(join(kept, ".git"));
  }
  await removeWorktreeFolder(repository, path);
  return hasFiles ? kept : null;
}

/**
 * Ties Pawl's worktrees to a repository whose folder was renamed. Those of a repository that was copied stay with the
 * original, and the copy drops its records of them, which would keep their branches from being checked out.
 */
export function followRename(repository: Repository, isPawls: (gitDir: string) => boolean): void {
  for (const { path, gitDir } of allRecords(repository).filter((record) => isPawls(record.gitDir))) {
    const isLinked = lstatSync(join(path, ".git"), { throwIfNoEntry: false })?.isFile();
    if (isAnothers(repository, path)) rmSync(gitDir, { recursive: true, force: true });
    else if (isLinked && !gitDirOf(path)) writeFileSync(join(path, ".git"), `gitdir: ${gitDir}\n`);
  }
}

/** Removes a folder, even if it holds some that are read-only, as Go's module cache does. */
export async function removeFolder(path: string): Promise<void> {
  const remove = () => rm(path, { recursive: true, force: true, maxRetries: 3 });
  await remove().catch(() => {
    makeWritable(path);
    return remove();
  });
}

function makeWritable(path: string): void {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) return;
  chmodSync(path, 0o700);
  for (const name of readdirSync(path)) makeWritable(join(path, name));
}
