import type { Git } from "../git/git.ts";
import { fileAt, mergeTrees, withFile } from "../git/objects.ts";
import type { Tick } from "../plan/read.ts";
import { ticked } from "../plan/ticks.ts";

export interface PlanTicks {
  path: string | undefined;
  ticks: readonly Tick[];
  /** Write the ticks even where git could merge the plan. */
  always?: boolean;
}

/**
 * Merges `commit` with `onto`, without a worktree. Ticks on neighbouring lines conflict, so a plan that git cannot merge
 * is taken from `onto`, with the ticks written afresh.
 */
export async function mergeWithTicks(git: Git, onto: string, commit: string, { path, ticks, always }: PlanTicks) {
  const merged = await mergeTrees(git, onto, commit);
  const plan = path && (always || merged.conflicts.includes(path)) && (await fileAt(git, onto, path));
  if (!plan) return merged;
  const conflicts = merged.conflicts.filter((each) => each !== path);
  return { conflicts, tree: await withFile(git, merged.tree, path, ticked(plan, ticks)) };
}
