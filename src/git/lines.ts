import type { Git } from "./git.ts";
import { diff, fileAt } from "./objects.ts";

/** Of a larger commit, only this many files are compared. */
const MOST_FILES = 200;

/** Gives a test of whether another commit has most of the lines that this one added. `except` does not count. */
export async function lineTest(git: Git, commit: string, except: string) {
  const linesAt = async (revision: string, path: string) =>
    new Set((await fileAt(git, revision, path))?.toString().match(/\w.*\S|\w/g));
  // `pawl clean --all` may have let the commit go.
  const names = await diff(git, `${commit}^`, commit, [except], ["--name-only", "-z"]).catch(() => "");
  const added = new Map<string, string[]>();
  for (const path of names.split("\0").filter(Boolean).slice(0, MOST_FILES)) {
    const before = await linesAt(`${commit}^`, path);
    added.set(
      path,
      [...(await linesAt(commit, path))].filter((line) => !before.has(line)),
    );
  }
  return async (other: string): Promise<boolean> => {
    let balance = 0;
    for (const [path, lines] of added) {
      const there = await linesAt(other, path);
      for (const line of lines) balance += there.has(line) ? 1 : -1;
    }
    return balance > 0;
  };
}
