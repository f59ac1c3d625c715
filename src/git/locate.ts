import { readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { PawlError, usageError } from "../errors.ts";
import { readIfPresent } from "../system/files.ts";

export interface Location {
  /** The top of the checkout that Pawl was started in, which may be a linked worktree. */
  root: string;
  /** The git directory that all of the repository's worktrees share. */
  commonDir: string;
}

/** Finds the repository around `cwd` without starting git, since agents call Pawl hundreds of times a task. */
export function findRepository(cwd: string): Location | null {
  for (let root = realpathSync(cwd); ; root = dirname(root)) {
    const gitDir = gitDirOf(root);
    if (gitDir) {
      const common = readIfPresent(join(gitDir, "commondir"))?.toString().trim() ?? ".";
      return { root, commonDir: realpathSync(resolve(gitDir, common)) };
    }
    if (dirname(root) === root) return null;
  }
}

export function locateRepository(cwd: string): Location {
  // Pawl relies on sh, process groups and signals. Only the commands for plans, which need no repository, do without.
  if (process.platform === "win32")
    throw new PawlError(
      "WINDOWS",
      "Pawl does not run on Windows itself. Run it in WSL (`wsl --install`), with the repository on WSL's own disk.",
    );
  const location = findRepository(cwd);
  if (location) return location;
  const message = `${cwd} is not in a git repository. Run Pawl inside one, or make one with \`git init\`.`;
  throw usageError(message, "NO_REPOSITORY");
}

/** The folder in a worktree's git directory that holds its throwaway repository, while it has one. */
export const THROWAWAY = "pawl-throwaway";
export const IN_THROWAWAY = new RegExp(`(?<=/worktrees/[^/]+)/${THROWAWAY}(?=/modules/|$)`);

/** The git directory of the checkout whose top is `root`, and never a throwaway one. Null if it has no sound one. */
export function gitDirOf(root: string): string | null {
  const entry = join(root, ".git");
  const stats = statSync(entry, { throwIfNoEntry: false });
  if (!stats) return null;
  const gitDir = stats.isFile()
    ? resolve(
        root,
        readFileSync(entry, "utf8")
          .replace(/^gitdir:/, "")
          .trim()
          .replace(IN_THROWAWAY, ""),
      )
    : entry;
  return statSync(join(gitDir, "HEAD"), { throwIfNoEntry: false }) ? gitDir : null;
}

/** Null where the git directory does not lie in a checkout, as a bare repository's does not. */
export function mainCheckoutOf(commonDir: string): string | null {
  return basename(commonDir) === ".git" ? dirname(commonDir) : null;
}
