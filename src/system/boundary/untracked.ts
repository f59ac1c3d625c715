// A command that reads the checkout's path finds its worktree there. These are the exceptions, which no commit holds.
import { existsSync, lstatSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { namesIn, pathWithin, withoutLinks } from "../files.ts";

/** The files and whole folders of a checkout that git does not track. */
export interface Untracked {
  checkout: string;
  paths: string[];
}

interface Entry {
  checkout: string;
  inner: string;
}

export const PACKAGES =
  /(?:^|\/)(?:node_modules|\.?venv|vendor|[^/]+\.egg-info|\.yarn|\.pnpm-store|\.tox|\.nox|\.bundle|deps|Pods|bower_components|_opam)(?:\/|$)|(?:^|\/)\.pnp\.\w+$/;
/** Each costs a mount. */
const MOST_SHOWN = 300;
/** Each also costs a link for all that lies beside it and above it. Bubblewrap takes 3,000 mounts and links in all. */
const MOST_LINKS = 2000;

export function isPythonEnvironment(folder: string): boolean {
  return ["pyvenv.cfg", "conda-meta"].some((name) => existsSync(join(folder, name)));
}

/**
 * A check gets the installed packages, what its command names, and what the setup has linked the worktree to. A setup,
 * whose `command` is null here, may fetch anything. Those nearest the top come first, for as long as there is room.
 */
export function neededOf(all: Untracked[], worktree: string, command: string | null): string[] {
  const links = readdirSync(worktree, { withFileTypes: true }).filter((entry) => entry.isSymbolicLink());
  const used = [process.execPath, ...links.map(({ name }) => withoutLinks(join(worktree, name)))];
  const isNeeded = ({ checkout, inner }: Entry) => {
    const [path, own] = [join(checkout, inner), join(worktree, inner)];
    if (command === null) return !inner.endsWith("__pycache__");
    if (PACKAGES.test(inner) || command.includes(path) || isPythonEnvironment(path)) return true;
    return (existsSync(own) && lstatSync(own).isSymbolicLink()) || used.some((each) => pathWithin(path, each) !== null);
  };
  const needed = all
    .flatMap(({ checkout, paths }) => paths.map((path) => ({ checkout, inner: path.replace(/\/$/, "") })))
    .filter(isNeeded)
    .sort((one, other) => one.inner.split("/").length - other.inner.split("/").length);
  return thoseThatFit(needed.slice(0, MOST_SHOWN), worktree).map(({ checkout, inner }) => join(checkout, inner));
}

function thoseThatFit(entries: Entry[], worktree: string): Entry[] {
  const linked = new Set<string>();
  let room = MOST_LINKS;
  return entries.filter(({ checkout, inner }) => {
    const above = foldersAbove(inner).filter((folder) => !linked.has(join(checkout, folder)));
    const linksIn = (folder: string) => new Set([checkout, worktree].flatMap((top) => namesIn(join(top, folder)))).size;
    const cost = above.reduce((sum, folder) => sum + linksIn(folder), 0);
    if (cost > room) return false;
    room -= cost;
    for (const folder of above) linked.add(join(checkout, folder));
    return true;
  });
}

function foldersAbove(path: string): string[] {
  return path === "." ? [] : [dirname(path), ...foldersAbove(dirname(path))];
}
