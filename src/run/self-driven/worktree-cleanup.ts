import type { Workspace } from "../../engine/workspace.ts";
import { PawlError } from "../../errors.ts";
import { ForgeError } from "../../forge/forge.ts";
import { openForge } from "../../forge/open.ts";
import { checkoutOf, tipOf } from "../../git/branches.ts";
import { isAncestor } from "../../git/objects.ts";
import { listRefs, rescueRef, setRef } from "../../git/refs.ts";
import { listTaskWorktrees, type TaskWorktree } from "../../git/task-worktrees.ts";
import { heldSteps } from "../../store/claims.ts";
import { isRunning } from "../../store/lock.ts";
import { hasOpenSteps } from "../../store/steps.ts";
import { noteRescueOf, removeWorktree } from "./worktree-removal.ts";

/** A worktree whose task is merged, a worktree that has no pull request, or an ended task's branch without a worktree. */
export type Leftover = "merged" | "orphaned" | "stale";

export interface Cleaned {
  /** Branch names. */
  removed: Record<Leftover, string[]>;
  skipped: [branch: string, reason: string][];
  rescued: string[];
}

type Verdict = { leftover: Leftover; isInTarget?: boolean } | { keep: string };

/** Removes leftovers of the given kinds. Work that is in no target goes to a rescue ref first. */
export async function cleanUp(workspace: Workspace, kinds: Leftover[], dryRun: boolean): Promise<Cleaned> {
  const { repository } = workspace;
  const cleaned: Cleaned = { removed: { merged: [], orphaned: [], stale: [] }, skipped: [], rescued: [] };
  const worktrees = new Map(listTaskWorktrees(repository).map((worktree) => [worktree.branch, worktree]));
  const branches = kinds.includes("stale") ? await ownBranches(workspace) : [];
  for (const branch of new Set([...worktrees.keys(), ...branches])) {
    const worktree = worktrees.get(branch);
    const verdict = await judge(workspace, branch, worktree);
    if ("keep" in verdict) cleaned.skipped.push([branch, verdict.keep]);
    else if (!kinds.includes(verdict.leftover)) cleaned.skipped.push([branch, `only --${verdict.leftover} removes it`]);
    else {
      try {
        const refs = dryRun ? [] : [worktree && (await removeWorktree(workspace, worktree, true))];
        if (!dryRun && verdict.leftover !== "orphaned") refs.push(await deleteBranch(workspace, branch, verdict));
        cleaned.rescued.push(...refs.flatMap((ref) => ref || []));
        cleaned.removed[verdict.leftover].push(branch);
      } catch (error) {
        if (!(error instanceof PawlError)) throw error;
        cleaned.skipped.push([branch, error.message]);
      }
    }
  }
  return cleaned;
}

/** People's own branches may share a `branch_prefix`, so outside `pawl/` only those of known tasks count. */
async function ownBranches(workspace: Workspace): Promise<string[]> {
  const known = new Set(workspace.tasks().map(({ branch }) => branch));
  const all = (await listRefs(workspace.repository.git, "refs/heads/")).map((ref) => ref.slice("refs/heads/".length));
  return all.filter((branch) => branch.startsWith("pawl/") || known.has(branch));
}

async function judge(workspace: Workspace, branch: string, worktree: TaskWorktree | undefined): Promise<Verdict> {
  const { repository, clock } = workspace;
  const task = workspace.tasks().find((candidate) => candidate.branch === branch);
  if (task && isRunning(workspace.db, task.id)) return { keep: "it is being run" };
  const held = task && heldSteps(workspace.db, task.id).find(({ expiresAt }) => expiresAt > clock.now());
  if (held) return { keep: `${held.anchor} is claimed by ${held.owner}` };
  if (!worktree && (await checkoutOf(repository, branch))) return { keep: "it is checked out" };

  const target = task?.target ?? worktree?.target;
  const tip = await tipOf(repository.git, branch);
  const isInTarget = !tip || (await isAncestor(repository.git, tip, target ? `refs/heads/${target}` : "HEAD"));
  const isUnfinished = task && task.state !== "abandoned" && hasOpenSteps(workspace.db, task.id);
  const request = await pullRequestOf(workspace, branch, Boolean(task?.record.pullRequest && !task.record.merged));
  if (request === "open") return { keep: "its pull request is open" };
  const hasOwnWork = worktree && task ? tip !== task.base : true;
  const isMerged = task?.record.merged || (!isUnfinished && ((isInTarget && hasOwnWork) || request === "merged"));
  if (isMerged) return { leftover: worktree ? "merged" : "stale", isInTarget };
  if (request === "unknown") return { keep: "gh cannot tell whether it has a pull request" };
  if (worktree) return { leftover: "orphaned" };
  return task?.state === "abandoned" ? { leftover: "stale", isInTarget } : { keep: "it is not merged or abandoned" };
}

async function pullRequestOf({ repository, env, tag }: Workspace, branch: string, wasOpened: boolean) {
  const forge = openForge({ cwd: repository.root, env, owner: { tag: `${tag}/job`, record() {} } });
  try {
    return await forge.stateOfBranch(branch);
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error;
    if (error.kind === "uninstalled") return wasOpened ? "open" : null;
    return (await repository.git.ask(["remote"])) ? "unknown" : null;
  }
}

async function deleteBranch(workspace: Workspace, branch: string, { isInTarget = false }): Promise<string | null> {
  const { repository } = workspace;
  const name = workspace.tasks().findLast((task) => task.branch === branch)?.name ?? branch.replace(/^pawl\//, "");
  const tip = await tipOf(repository.git, branch);
  if (!tip || (await checkoutOf(repository, branch))) return null;
  const ref = isInTarget ? null : await setRef(repository.git, rescueRef(name, tip), tip);
  if (ref) noteRescueOf(workspace, name, ref, "what was on the branch");
  await repository.git.text(["update-ref", "-d", `refs/heads/${branch}`, tip]);
  return ref;
}
