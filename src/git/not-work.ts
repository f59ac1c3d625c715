// What can differ from a commit in a worktree, and yet is nobody's work.
import { lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Git } from "./git.ts";

/** Tools leave these unasked, and a young project may not ignore them yet. */
export const CACHES = ["__pycache__/", ".DS_Store"];
const INSTALLED = /^(?:.*?\/)??node_modules\/|^.+\/(?=pyvenv\.cfg$)/;
const LARGEST_COMPARED_BYTES = 64 << 20;

export function isCache(path: string): boolean {
  return CACHES.some((name) => `/${path}/`.includes(`/${name.replace(/\/?$/, "/")}`));
}

/** The `node_modules` folders and the virtualenvs that these files lie in, unless the commit has them already. */
export async function installedFolders(git: Git, commit: string, files: string[]): Promise<string[]> {
  const folders = [...new Set(files.flatMap((path) => INSTALLED.exec(path)?.[0] ?? []))];
  const known = await Promise.all(folders.map((folder) => git.objects.read(`${commit}:${folder}`)));
  return folders.filter((_, index) => !known[index]);
}

/**
 * Whether a file is just what a checkout of this blob writes. Git still calls it modified if the blob is not in the form
 * that its attributes ask for, as when a file with CRLF is marked `text`.
 */
export async function isAsCheckedOut(git: Git, path: string, blob: string): Promise<boolean> {
  const stats = lstatSync(join(git.cwd, path), { throwIfNoEntry: false });
  const stored = stats?.isFile() && stats.size < LARGEST_COMPARED_BYTES && (await git.objects.read(blob))?.content;
  if (!stored) return false;
  const bytes = readFileSync(join(git.cwd, path));
  if (bytes.equals(stored)) return true;
  const [mine, theirs] = [bytes, stored].map((each) => each.toString("latin1").replaceAll("\r", ""));
  return mine === theirs && (await git.bytes(["cat-file", "--filters", `--path=${path}`, blob])).equals(bytes);
}
