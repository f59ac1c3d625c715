import { lstatSync, readFileSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { pathWithin } from "../../../system/files.ts";
import type { ToolContext } from "./context.ts";

const MOST_LINKS = 40;

/** The real path of something that exists in the worktree, or among the saved outputs. */
export function readable({ root, outputs }: ToolContext, path: string): string {
  const real = followLinks(resolve(root, path));
  if (pathWithin(outputs.folder, real) === null) requireInside(root, real, path);
  if (!statSync(real, { throwIfNoEntry: false })) throw new Error(`${path} does not exist.`);
  return real;
}

/** The real path of a file in the worktree, which need not exist yet. */
export function writable({ root }: ToolContext, path: string): string {
  const real = followLinks(resolve(root, path));
  requireInside(root, real, path);
  if (statSync(real, { throwIfNoEntry: false })?.isFile() === false) throw new Error(`${path} is not a regular file.`);
  return real;
}

/** The text of a file, or null unless it is really in the worktree. */
export function readInside(root: string, path: string): string | null {
  try {
    const real = realpathSync(join(root, path));
    return pathWithin(root, real) !== null && statSync(real).isFile() ? readFileSync(real, "utf8") : null;
  } catch {
    return null;
  }
}

/** A path for a program's arguments, so that what it prints is relative too. */
export function fromRoot({ root }: ToolContext, real: string): string {
  return (pathWithin(root, real) ?? real) || ".";
}

function requireInside(root: string, real: string, given: string): void {
  const inner = pathWithin(root, real);
  if (inner === null) throw new Error(`${given} leads outside the worktree. Use a path from the repository's root.`);
  if (/(?:^|\/)\.git(?:\/|$)/i.test(inner))
    throw new Error(`${given} belongs to git. Use the git tool to see history.`);
}

/** Like `realpath`, for a path whose end may not exist. A link to nothing is followed too, since a write would. */
function followLinks(path: string, links = 0): string {
  if (links > MOST_LINKS) throw new Error("That path has a loop of symbolic links.");
  const parent = dirname(path);
  if (parent === path) return path;
  const here = join(followLinks(parent, links), basename(path));
  if (!lstatSync(here, { throwIfNoEntry: false })?.isSymbolicLink()) return here;
  return followLinks(resolve(dirname(here), readlinkSync(here)), links + 1);
}
