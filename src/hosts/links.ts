// In a workspace, node_modules holds links to the project's own packages. Copied or linked from the user's checkout, those
// would lead to the user's code.
import { lstatSync, mkdirSync, readdirSync, realpathSync, rmSync, statSync, symlinkSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { pathWithin } from "../system/files.ts";

/** Makes `path` in the worktree a link to the worktree's own version of `target`, which lies in the checkout. */
export function linkInside(worktree: string, path: string, target: string): void {
  rmSync(path, { force: true, recursive: true });
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(relative(dirname(path), join(worktree, target)) || ".", path);
}

/** Where in the checkout a link leads. Null for anything else. */
export function targetIn(checkout: string, link: string): string | null {
  const isLink = lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink();
  return isLink && statSync(link, { throwIfNoEntry: false }) ? pathWithin(checkout, realpathSync(link)) : null;
}

/** Replaces a link to the user's node_modules by a folder of links, in which those to the project's packages lead to the worktree's. */
export function unshareModules(checkout: string, worktree: string, path: string): void {
  const link = join(worktree, path);
  if (!/(?:^|\/)node_modules\/?$/.test(path) || targetIn(checkout, link) === null) return;
  const users = realpathSync(link);
  rmSync(link);
  const fill = (from: string, to: string) => {
    mkdirSync(to);
    for (const name of readdirSync(from).filter((each) => !/^\.(?:cache|vite|tmp)/.test(each))) {
      const target = targetIn(checkout, join(from, name));
      if (target !== null && !/(?:^|\/)node_modules\//.test(target)) linkInside(worktree, join(to, name), target);
      else if (/^(?:@|\.bin$)/.test(name)) fill(join(from, name), join(to, name));
      else symlinkSync(join(from, name), join(to, name));
    }
  };
  fill(users, link);
}
