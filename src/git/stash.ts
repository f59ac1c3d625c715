import { rmSync } from "node:fs";
import { join } from "node:path";
import { readIfPresent } from "../system/files.ts";
import type { Git } from "./git.ts";
import { fileAt } from "./objects.ts";
import { literal } from "./worktree.ts";

export interface StashEntry {
  commit: string;
  message: string;
  /** The branch that it was made on. Null for a detached HEAD, which all of Pawl's pooled worktrees have. */
  branch: string | null;
}

/** Newest first. Every worktree of a repository has the same stash. */
export async function listStash(git: Git): Promise<StashEntry[]> {
  return (await git.list(["stash", "list", "-z", "--format=%H%n%s%n%gs"])).map((entry) => {
    const [commit = "", subject = "", message = ""] = entry.split("\n");
    return { commit, message, branch: /^(?:WIP on|On) (\S+):/.exec(subject)?.[1] ?? null };
  });
}

/** The files that have gained what a stash entry holds, since the worktree was at `start`. */
export async function filesFromStash(git: Git, start: string, { commit }: StashEntry): Promise<string[]> {
  const lines = (bytes: Buffer | null) => bytes?.toString("latin1").split(/\r?\n/) ?? [];
  const found: string[] = [];
  for (const path of await git.list([
    "stash",
    "show",
    "--include-untracked",
    "--name-only",
    "--no-renames",
    "-z",
    commit,
  ])) {
    const [now, before] = [readIfPresent(join(git.cwd, path)), await fileAt(git, start, path)];
    if (isSame(now, before)) continue;
    const stashed = (await fileAt(git, commit, path)) ?? (await fileAt(git, `${commit}^3`, path));
    const old = new Set([...lines(before), ...lines(await fileAt(git, `${commit}^`, path))]);
    const [added, present] = [lines(stashed).filter((line) => !old.has(line)), new Set(lines(now))];
    if (isSame(now, stashed) || (added.length > 0 && added.every((line) => present.has(line)))) found.push(path);
  }
  return found;
}

/** Makes these files, and their place in the index, what `start` has. */
export async function revertFiles(git: Git, start: string, paths: string[]): Promise<void> {
  await git.text(["reset", "--quiet", start, "--", ...paths.map(literal)]);
  for (const path of paths) {
    if (await fileAt(git, start, path)) await git.text(["checkout", "--", literal(path)]);
    else rmSync(join(git.cwd, path), { force: true });
  }
}

function isSame(one: Buffer | null, other: Buffer | null): boolean {
  return one && other ? one.equals(other) : one === other;
}
