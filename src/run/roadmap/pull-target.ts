import { evidenceOf, failedLabels } from "../../checks/result.ts";
import { mergeTips } from "../../engine/merge-tips.ts";
import { moveTarget } from "../../engine/target-gate.ts";
import { PawlError } from "../../errors.ts";
import { tipOf } from "../../git/branches.ts";
import { isAncestor, treeOf } from "../../git/objects.ts";
import type { Task } from "../../store/tasks.ts";
import { some } from "../../text/phrases.ts";
import { checkAlone } from "../lone-checks.ts";
import { termsFor } from "../preflight.ts";
import { configFor } from "../settings-source.ts";
import { storeAndMove } from "./commit.ts";
import type { Target } from "./roadmap.ts";

/**
 * Brings an item that was merged on the forge into the user's own target, as `git pull` would, so that the next items
 * are built on it. The caller holds the roadmap's lock.
 */
export async function pullTarget({ workspace, branch }: Target, task: Task, signal?: AbortSignal): Promise<void> {
  const { name, record } = task;
  const { repository } = workspace;
  const { git } = repository;
  const theirs = record.following?.state === "merged" && record.following.base;
  const ours = await tipOf(git, branch);
  if (!theirs || !ours || (await isAncestor(git, theirs, ours))) return;
  const behind = (why: string, fix = "Pull it, and carry on.") =>
    new PawlError("TARGET_BEHIND", `${name} is merged, but your ${branch} cannot follow: ${why}. ${fix}`);
  let to = theirs;
  if (!(await isAncestor(git, ours, theirs))) {
    // Commits that only we have went into the pull request, and came back squashed.
    const tree = (await isAncestor(git, ours, record.tip)) ? await treeOf(git, theirs) : undefined;
    const title = `roadmap(${name}): take in the merged pull request`;
    const merge = await mergeTips(repository, { parents: [theirs, ours], title, task: name, tree });
    if ("conflicts" in merge) throw behind(`they conflict in ${some(merge.conflicts)}`);
    to = merge.commit;
  }
  const { config } = await configFor(workspace, task);
  const run = async (checks: string[]) => {
    const results = await checkAlone(workspace, config, termsFor(config, task), {
      base: ours,
      head: to,
      checks,
      signal,
    });
    return failedLabels(results).length > 0 ? results : null;
  };
  const result = await moveTarget(repository, {
    target: branch,
    from: ours,
    to,
    checking: { config, earlier: record.final, run },
    move: () => storeAndMove(workspace, { path: null, branch, from: ours, to }),
  });
  if (!result || result.moved) return;
  if (!("red" in result)) throw behind("obstacle" in result ? result.obstacle : "it has just moved");
  const failed = some(failedLabels(result.red).map((label) => `\`${label}\``));
  const fix = `Pull it, make the checks pass, and carry on.\n\n${evidenceOf(result.red)}`;
  throw behind(`${failed} would fail there`, fix);
}
