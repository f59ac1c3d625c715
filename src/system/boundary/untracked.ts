// A command that reads the checkout's path finds its worktree there. These are the exceptions, which no commit holds.
import { existsSync, lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { pathWithin, withoutLinks } from "../files.ts";

/** The files and whole folders of a checkout that git does not track. */
export interface Untracked {
  checkout: string;
  paths: string[];
}

export const PACKAGES =
  /(?:^|\/)(?:node_modules|\.?venv|vendor|[^/]+\.egg-info|\.yarn|\.pnpm-store|\.tox|\.nox|\.bundle|deps|Pods|bower_components|_opam)(?:\/|$)|(?:^|\/)\.pnp\.\w+$/;
/** Each costs a mount. */
const MOST_SHOWN = 300;

export function isPythonEnvironment(folder: string): boolean {
  return ["pyvenv.cfg", "conda-meta"].some((name) => existsSync(join(folder, name)));
}

/**
 * A check gets the installed packages, what its command names, and what the setup has linked the worktree to. A setup,
 * whose `command` is null here, may fetch anything.
 */
export function neededOf({ checkout, paths }: Untracked, worktree: string, command: string | null): string[] {
  const links = readdirSync(worktree, { withFileTypes: true }).filter((entry) => entry.isSymbolicLink());
  const used = [process.execPath, ...links.map(({ name }) => withoutLinks(join(worktree, name)))];
  const isNeeded = (inner: string) => {
    const [path, own] = [join(checkout, inner), join(worktree, inner)];
    if (command === null) return !inner.endsWith("__pycache__");
    if (PACKAGES.test(inner) || command.includes(path) || isPythonEnvironment(path)) return true;
    return (existsSync(own) && lstatSync(own).isSymbolicLink()) || used.some((each) => pathWithin(path, each) !== null);
  };
  return paths
    .map((path) => path.replace(/\/$/, ""))
    .filter(isNeeded)
    .sort((one, other) => one.split("/").length - other.split("/").length)
    .slice(0, MOST_SHOWN)
    .map((path) => join(checkout, path));
}
