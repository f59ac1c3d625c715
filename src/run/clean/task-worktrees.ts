import type { Workspace } from "../../engine/workspace.ts";
import { PawlError } from "../../errors.ts";
import { ForgeError } from "../../forge/forge.ts";
import { openForge } from "../../forge/open.ts";
import { checkoutOf, tipOf } from "../../git/branches.ts";
import { listRefs } from "../../git/refs.ts";
import { listTaskWorktrees, type TaskWorktree } from "../../git/task-worktrees.ts";
import { heldSteps } from "../../store/claims.ts";
import { isRunning } from "../../store/lock.ts";
import { hasOpenSteps } from "../../store/steps.ts";
import type { Task } from "../../store/tasks.ts";
import { type Branch, Cleaner, hasLanded } from "./cleaner.ts";

/** A worktree whose task is merged, a worktree that has no pull request, or an ended task's branch without a worktree. */
export type LeftoverKind = "merged" | "orphaned" | "stale";

interface Found extends Branch {
  stored: Task | undefined;
  worktree: TaskWorktree | undefined;
}

type Verdict = { kind: LeftoverKind; keep?: never } | { keep: string; kind?: never };

/** Removes the worktrees of `pawl worktree setup`, and the branches, of the given kinds. */
export async function cleanUp(workspace: Workspace, kinds: LeftoverKind[], dryRun: boolean) {
  const cleaner = new Cleaner(workspace, dryRun, "rescue");
  const removed: Record<LeftoverKind, string[]> = { merged: [], orphaned: [], stale: [] };
  const skipped: [branch: string, reason: string][] = [];
  const worktrees = new Map(listTaskWorktrees(workspace.repository).map((worktree) => [worktree.branch, worktree]));
  const branches = kinds.includes("stale") ? await ownBranches(workspace) : [];
  for (const name of new Set([...worktrees.keys(), ...branches])) {
    const task = workspace.tasks().findLast(({ branch }) => branch === name);
    const worktree = worktrees.get(name);
    const found: Found = {
      stored: task,
      worktree,
      task: task?.name ?? name.replace(/^pawl\//, ""),
      branch: name,
      target: task?.target ?? worktree?.target ?? null,
      planPath: task?.plan.path ?? null,
    };
    const { keep, kind } = (await whyInUse(workspace, found)) ?? (await judge(workspace, found));
    const reason = kind && kinds.includes(kind) ? await remove(cleaner, found, kind) : keep;
    if (kind && reason === null) removed[kind].push(name);
    else skipped.push([name, reason ?? `only --${kind} removes it`]);
  }
  return { removed, skipped, rescued: cleaner.rescued };
}

/** Gives why it could not, or null. */
async function remove(cleaner: Cleaner, found: Found, kind: LeftoverKind): Promise<string | null> {
  try {
    if (found.worktree) await cleaner.worktree(found.worktree);
    if (kind !== "orphaned") await cleaner.branch(found);
    await cleaner.deleteRefs();
    return null;
  } catch (error) {
    if (!(error instanceof PawlError)) throw error;
    return error.message;
  }
}

/** People's own branches may share a `branch_prefix`, so outside `pawl/` only those of known tasks count. */
async function ownBranches(workspace: Workspace): Promise<string[]> {
  const known = new Set(workspace.tasks().map(({ branch }) => branch));
  const all = (await listRefs(workspace.repository.git, "refs/heads/")).map((ref) => ref.slice("refs/heads/".length));
  return all.filter((branch) => branch.startsWith("pawl/") || known.has(branch));
}

async function whyInUse(
  { db, clock, repository }: Workspace,
  { stored, branch, worktree }: Found,
): Promise<Verdict | null> {
  if (stored && isRunning(db, stored.id)) return { keep: "it is being run" };
  const held = stored && heldSteps(db, stored.id).find(({ expiresAt }) => expiresAt > clock.now());
  if (held) return { keep: `${held.anchor} is claimed by ${held.owner}` };
  return !worktree && (await checkoutOf(repository, branch)) ? { keep: "it is checked out" } : null;
}

async function judge(workspace: Workspace, found: Found): Promise<Verdict> {
  const { stored, branch, worktree } = found;
  const request = await pullRequestOf(workspace, branch, Boolean(stored?.record.pullRequest && !stored.record.merged));
  if (request === "open") return { keep: "its pull request is open" };
  if (await isMerged(workspace, found, request === "merged")) return { kind: worktree ? "merged" : "stale" };
  if (request === "unknown") return { keep: "gh cannot tell whether it has a pull request" };
  if (worktree) return { kind: "orphaned" };
  return stored?.state === "abandoned" ? { kind: "stale" } : { keep: "it is not merged or abandoned" };
}

async function isMerged(workspace: Workspace, found: Found, isMergedOnForge: boolean): Promise<boolean> {
  const { stored, branch, worktree } = found;
  if (stored?.record.merged) return true;
  if (stored && stored.state !== "abandoned" && hasOpenSteps(workspace.db, stored.id)) return false;
  const isUntouched = worktree && stored && (await tipOf(workspace.repository.git, branch)) === stored.base;
  return isMergedOnForge || (!isUntouched && hasLanded(workspace, found));
}

async function pullRequestOf({ repository, env, tag }: Workspace, branch: string, wasOpened: boolean) {
  const forge = openForge(repository, { env, owner: { tag: `${tag}/job`, record() {} } });
  try {
    return await forge.stateOfBranch(branch);
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error;
    if (error.kind === "uninstalled") return wasOpened ? "open" : null;
    return (await repository.git.ask(["remote"])) ? "unknown" : null;
  }
}
