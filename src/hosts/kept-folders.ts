// Installed packages stay from tree to tree, but only as the setup left them. What a check or an agent has put among them
// may be its tree's own code, as after `pip install .`.
import { execFile } from "node:child_process";
import { existsSync, lstatSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Worktree } from "../git/worktree.ts";
import { removeFolder } from "../git/worktree-folders.ts";
import { isPythonEnvironment, PACKAGES } from "../system/boundary/untracked.ts";
import { readIfPresent } from "../system/files.ts";
import { ignoredPaths } from "./leftovers.ts";
import { isWithin } from "./stage.ts";

/** Tox installs the sources anew for each run. The others are their tools' notes, or go by a file's content. */
const SOUND = [".tox", "__pycache__", ".lock", "install-state.gz", "babel-loader"];

/** Notes what the kept folders hold. `kept` are those of the setup's outputs that stay. */
export async function noteKept(worktree: Worktree, kept: string[]): Promise<void> {
  writeFileSync(recordOf(worktree), JSON.stringify(await entriesOf(worktree, kept)));
}

export function isKeptNoted(worktree: Worktree): boolean {
  return existsSync(recordOf(worktree));
}

/**
 * Removes what has been added to them since, and whole packages that were written over. The user's, which are `copied`
 * afresh, stay. Gives whether any did, since the setup must then install them again.
 */
export async function restoreKept(worktree: Worktree, kept: string[], copied: string[]): Promise<boolean> {
  const record = readIfPresent(recordOf(worktree))?.toString();
  if (!record) return false;
  const noted = new Set<string>(JSON.parse(record));
  const remove = async (paths: string[]) => {
    for (const path of paths) await removeFolder(join(worktree.path, path));
  };
  const entries = await entriesOf(worktree, kept);
  const isUsers = (path: string) =>
    (isWithin(copied, path) || copied.some((copy) => isWithin([path], copy))) &&
    existsSync(join(worktree.repository.root, path));
  const isSound = (path: string) => path.split("/").some((name) => SOUND.includes(name));
  await remove(entries.filter((path) => !noted.has(path) && !isUsers(path) && !isSound(path)));
  const installed = entries.filter((path) => noted.has(path) && packagesAt(worktree, path) && !isWithin(copied, path));
  const outermost = installed.filter((path) => !noted.has(path.replace(/\/?[^/]+$/, "")));
  const changed: string[] = [];
  for (const path of outermost) if (await isWrittenOver(worktree, path)) changed.push(packagesAt(worktree, path));
  await remove(outermost.filter((path) => changed.includes(packagesAt(worktree, path))));
  return changed.length > 0;
}

/** The folder of installed packages that a path is or lies in. Empty if there is none. */
function packagesAt({ path: root }: Worktree, path: string): string {
  const match = PACKAGES.exec(path);
  if (match) return path.slice(0, match.index + match[0].length).replace(/\/$/, "");
  return isPythonEnvironment(join(root, path)) ? path : "";
}

/** The kept paths and what lies directly in them. Many tools share a `.cache`, so that is listed too. */
async function entriesOf(worktree: Worktree, kept: string[]): Promise<string[]> {
  const listed = (path: string): string[] => {
    const full = join(worktree.path, path);
    const names = lstatSync(full, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(full) : [];
    return [path, ...names.flatMap((name) => (name === ".cache" ? listed(join(path, name)) : join(path, name)))];
  };
  return (await ignoredPaths(worktree))
    .filter((path) => packagesAt(worktree, path) || kept.includes(path))
    .flatMap((path) => listed(path.replace(/\/$/, "")));
}

/** A file's status changes too when another worktree links to it from a shared store. */
async function isWrittenOver(worktree: Worktree, path: string): Promise<boolean> {
  const record = recordOf(worktree);
  const sound = SOUND.flatMap((name) => ["-name", name, "-prune", "-o"]);
  const newer = ["!", "-type", "d", "(", "-newer", record, "-o", "-links", "1", "-cnewer", record, ")"];
  const args = [join(worktree.path, path), ...sound, ...newer, "-print", "-quit"];
  // What cannot be searched is not known to be as it was.
  return promisify(execFile)("find", args, { env: { PATH: `/usr/bin:/bin:${process.env.PATH}` } }).then(
    ({ stdout }) => stdout !== "",
    () => true,
  );
}

function recordOf({ gitDir }: Worktree): string {
  return join(gitDir, "pawl-kept");
}
