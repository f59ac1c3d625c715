import { PawlError } from "../../errors.ts";
import { moveBranch, tipOf } from "../../git/branches.ts";
import { commitTree, isAncestor, mergeTrees, treeOf } from "../../git/objects.ts";
import { readHabits } from "../../git/repository.ts";
import type { Task } from "../../store/tasks.ts";
import { some } from "../../text/phrases.ts";
import type { Target } from "./roadmap.ts";

/**
 * Brings an item that was merged on the forge into the user's own target, as `git pull` would, so that the next items
 * are built on it. The caller holds the roadmap's lock.
 */
export async function pullTarget({ workspace: { repository }, branch }: Target, { name, record }: Task): Promise<void> {
  const { git } = repository;
  const theirs = record.following?.state === "merged" && record.following.base;
  const ours = await tipOf(git, branch);
  if (!theirs || !ours || (await isAncestor(git, theirs, ours))) return;
  const behind = (why: string) =>
    new PawlError(
      "TARGET_BEHIND",
      `${name} is merged, but your ${branch} cannot follow: ${why}. Pull it, and carry on.`,
    );
  let to = theirs;
  if (!(await isAncestor(git, ours, theirs))) {
    // Commits that only we have went into the pull request, and came back squashed.
    const { tree, conflicts } = (await isAncestor(git, ours, record.tip))
      ? { tree: await treeOf(git, theirs), conflicts: [] }
      : await mergeTrees(git, ours, theirs);
    if (conflicts.length > 0) throw behind(`they conflict in ${some(conflicts)}`);
    const message = `roadmap(${name}): take in the merged pull request`;
    to = await commitTree(git, { tree, parents: [theirs, ours], message, sign: (await readHabits(repository)).sign });
  }
  const result = await moveBranch(repository, branch, ours, to);
  if (!result.moved) throw behind("obstacle" in result ? result.obstacle : "it has just moved");
}
