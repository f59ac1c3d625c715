import type { Git } from "./git.ts";
import { diff, mergeTrees, resolve, scratchCommit, treeOf } from "./objects.ts";

/** Each costs a merge, and the first few are the likely ones. */
const MOST_CANDIDATES = 30;

/**
 * Whether `target` has taken in the work up to `tip`: by a merge, a squash or a rebase, whatever became of it later.
 * A squash or a rebase shows as a commit of the target to which merging `tip` adds nothing. `except` does not count.
 */
export async function isMergedInto(git: Git, tip: string, target: string, except: string | null): Promise<boolean> {
  const fork = await git.ask(["merge-base", tip, target]);
  if (fork === tip) return true;
  if (!fork || fork === target) return false;
  const changed = async (from: string, to: string) =>
    (await diff(git, from, to, except ? [except] : [], ["--name-only", "--no-renames", "-z"]))
      .split("\0")
      .filter(Boolean);
  const own = new Set(await changed(fork, tip));
  const untouched = new Set(own);
  const log = [
    "log",
    "--first-parent",
    "--reverse",
    "--diff-merges=first-parent",
    "--name-only",
    "--no-renames",
    "--no-show-signature",
  ];
  const candidates = (await git.text([...log, "-z", "--format=%x01%H", `${fork}..${target}`]))
    .split("\x01")
    .flatMap((entry) => {
      const [commit = "", ...paths] = entry.split(/\0\n?/);
      for (const path of paths) untouched.delete(path);
      return untouched.size === 0 && paths.some((path) => own.has(path)) ? commit : [];
    });
  for (const commit of candidates.slice(0, MOST_CANDIDATES)) {
    if ((await changed(commit, (await mergeTrees(git, commit, tip)).tree)).length === 0) return true;
  }
  return false;
}

/** Whether `other` has what one commit changed, as after a cherry-pick: picking it again would add nothing but `except`. */
export async function hasChangeOf(git: Git, commit: string, other: string, except: string): Promise<boolean> {
  const parent = await resolve(git, `${commit}^`);
  if (!parent) return false;
  // Git before 2.40 cannot be given the base of a merge.
  const onto = await scratchCommit(git, await treeOf(git, other), parent, "Pick");
  const { tree } = await mergeTrees(git, onto, commit);
  return (await diff(git, onto, tree, [except], ["--name-only"])) === "";
}
