import { commitMessage, defaultSubject } from "../git/message.ts";
import { commitTree } from "../git/objects.ts";
import { type Repository, readHabits } from "../git/repository.ts";
import { mergeWithTicks, type PlanTicks } from "../hosts/merge-ticks.ts";

interface Merge {
  /** The first is the one whose own history is to read straight through the merge. */
  parents: [first: string, second: string];
  title: string;
  task: string;
  plan?: PlanTicks;
  /** What the merge is to hold, where that is known already. */
  tree?: string;
}

/** Makes a merge commit of two tips, with no worktree, in the repository's habit. It moves no ref. */
export async function mergeTips(
  repository: Repository,
  { parents, title, task, plan = { path: undefined, ticks: [] }, tree: known }: Merge,
): Promise<{ commit: string; tree: string } | { conflicts: string[] }> {
  const { git } = repository;
  const { tree, conflicts } = known ? { tree: known, conflicts: [] } : await mergeWithTicks(git, ...parents, plan);
  if (conflicts.length > 0) return { conflicts };
  const { sign, conventional } = await readHabits(repository);
  const message = commitMessage(defaultSubject(title, "chore", conventional), task, null);
  return { tree, commit: await commitTree(git, { tree, parents, message, sign }) };
}
