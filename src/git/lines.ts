import type { Git } from "./git.ts";
import { diff, fileAt } from "./objects.ts";

/** Of a larger commit, only this many files are compared. */
const MOST_FILES = 200;
/** Fewer lines than this may be in another file by chance. */
const FEWEST_MOVED = 4;

/** Gives a test of whether a commit has most of the lines that `to` has and `from` lacks, even in a renamed file. Null if there are none. */
export async function lineTest(git: Git, from: string, to: string, except: string) {
  const linesAt = async (revision: string, path: string) =>
    new Set((await fileAt(git, revision, path))?.toString().match(/\w.*\S|\w/g));
  // `pawl clean --all` may have let the commit go.
  const names = await diff(git, from, to, [except], ["--name-only", "-z"]).catch(() => "");
  const added = new Map<string, string[]>();
  for (const path of names.split("\0").filter(Boolean).slice(0, MOST_FILES)) {
    const before = await linesAt(from, path);
    added.set(
      path,
      [...(await linesAt(to, path))].filter((line) => !before.has(line)),
    );
  }
  if ([...added.values()].every((lines) => lines.length === 0)) return null;
  return async (other: string): Promise<boolean> => {
    const renamed = await renamesBetween(git, to, other);
    let balance = 0;
    for (const [path, lines] of added) {
      const name = (lines.length >= FEWEST_MOVED && renamed.get(path)) || path;
      // If `to` itself renamed the file, a commit without that has it under the old name.
      const [there, before] = [await linesAt(other, name), name === path ? null : await linesAt(from, name)];
      for (const line of lines) balance += there.has(line) && !before?.has(line) ? 1 : -1;
    }
    return balance > 0;
  };
}

/** Each file's new name. It must be nearly the same, since two files that follow one pattern are half alike. */
async function renamesBetween(git: Git, from: string, to: string): Promise<Map<string, string>> {
  const list = await diff(git, from, to, [], ["--name-status", "-z", "--find-renames=90%", "--diff-filter=R"]);
  return new Map([...list.matchAll(/R\d+\0([^\0]+)\0([^\0]+)\0/g)].map(([, old = "", now = ""]) => [old, now]));
}
