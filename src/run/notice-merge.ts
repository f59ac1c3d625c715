import type { Driver } from "../engine/driver.ts";
import type { Workspace } from "../engine/workspace.ts";
import { tipOf } from "../git/branches.ts";
import { isMergedInto } from "../git/merged.ts";
import { isOneOf } from "../machines/states.ts";

/** A finished task that a person merged, squashed or rebased into its target is merged. */
export async function noticeMerge({ repository: { git } }: Workspace, driver: Driver): Promise<void> {
  const { state, record, target, base, plan } = driver.task;
  if (!isOneOf(state, "complete", "finalizing.waiting", "following.waiting") || record.merged || record.tip === base)
    return;
  const at = await tipOf(git, target);
  if (at && (await isMergedInto(git, record.tip, at, plan.path)))
    driver.toTask({ type: "DELIVERED", merged: true, pullRequest: null });
}
