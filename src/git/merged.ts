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
  const own = new Set(await changedBetween(git, fork, tip, except));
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
  for (const commit of candidates.slice(0, MOST_CANDIDATES))
    if (await addsNothing(git, commit, tip, except)) return true;
  return false;
}

/** Whether `other` has what one commit changed, as after a cherry-pick: picking it again would add nothing but `except`. */
export async function hasChangeOf(git: Git, commit: string, other: string, except: string): Promise<boolean> {
  const parent = await resolve(git, `${commit}^`);
  if (!parent) return false;
  // Git before 2.40 cannot be given the base of a merge.
  const onto = await scratchCommit(git, await treeOf(git, other), parent, "Pick");
  return addsNothing(git, onto, commit, except);
}

async function addsNothing(git: Git, ours: string, theirs: string, except: string | null): Promise<boolean> {
  const { tree, conflicts } = await mergeTrees(git, ours, theirs);
  // A conflict over a binary or a deleted file leaves no mark in the tree.
  return conflicts.every((path) => path === except) && (await changedBetween(git, ours, tree, except)).length === 0;
}

/** Both names of a renamed file count. */
export async function changedBetween(git: Git, from: string, to: string, except: string | null): Promise<string[]> {
  const names = await diff(git, from, to, except ? [except] : [], ["--name-only", "--no-renames", "-z"]);
  return names.split("\0").filter(Boolean);
}
