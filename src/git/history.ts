import type { Git } from "./git.ts";
import { mergeTrees, treeOf } from "./objects.ts";

/** Whether a commit holds all the work of an earlier tip: it follows from it, or is that tip rebased or squashed. */
export async function holdsWorkOf(git: Git, commit: string, tip: string): Promise<boolean> {
  // A rebase keeps each commit's author date and subject, even where a conflict changes its patch.
  const only = async (range: string) =>
    git.list(["log", "-z", "--no-merges", "--no-show-signature", "--format=%at %s", range, "--"]);
  const kept = new Set(await only(`${tip}..${commit}`));
  if ((await only(`${commit}..${tip}`)).every((each) => kept.has(each))) return true;
  const merged = await mergeTrees(git, commit, tip).catch(() => null);
  return merged?.conflicts.length === 0 && merged.tree === (await treeOf(git, commit));
}
