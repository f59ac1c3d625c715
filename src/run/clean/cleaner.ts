import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Workspace } from "../../engine/workspace.ts";
import { checkoutOf, tipOf } from "../../git/branches.ts";
import { isMergedInto } from "../../git/merged.ts";
import { bytesHeldOnlyBy, deleteRefs, rescueRef, setRef } from "../../git/refs.ts";
import type { TaskWorktree } from "../../git/task-worktrees.ts";
import { noteRescueOf, removeWorktree } from "../self-driven/worktree-removal.ts";

/** `name` is a path, a branch or a ref. */
export interface Leftover {
  task: string;
  kind: "worktree" | "folder" | "branch" | "ref";
  name: string;
}

/** A task's branch, and where its work should have gone. */
export interface Branch {
  task: string;
  branch: string;
  /** Null for the branch that is checked out. */
  target: string | null;
  /** Ticks in the plan are no work. */
  planPath: string | null;
}

export const UNLANDED = "it holds work that never landed";

/** Removes what tasks have left, and keeps the account of it. In a dry run it only keeps the account. */
export class Cleaner {
  readonly removed: Leftover[] = [];
  readonly kept: (Leftover & { reason: string })[] = [];
  readonly rescued: string[] = [];
  bytes = 0;
  readonly workspace: Workspace;
  readonly dryRun: boolean;
  readonly #unlanded: "keep" | "rescue" | "remove";
  readonly #gone = new Set<string>();
  readonly #refs: string[] = [];

  /** `unlanded` is what becomes of a branch whose work never landed. */
  constructor(workspace: Workspace, dryRun: boolean, unlanded: "keep" | "rescue" | "remove") {
    this.workspace = workspace;
    this.dryRun = dryRun;
    this.#unlanded = unlanded;
  }

  /** Notes what becomes of a thing, and gives whether it is to be removed now. */
  goes(leftover: Leftover, objection: string | null = null): boolean {
    const { kind, name } = leftover;
    if (objection && (objection !== UNLANDED || this.#unlanded === "keep")) {
      this.kept.push({ ...leftover, reason: objection });
      return false;
    }
    this.removed.push(leftover);
    this.#gone.add(name);
    if (kind === "branch") this.#refs.push(`refs/heads/${name}`);
    else if (kind === "ref") this.#refs.push(name);
    else this.bytes += bytesUnder(name);
    return !this.dryRun;
  }

  async worktree(worktree: TaskWorktree, objection: string | null = null): Promise<void> {
    if (!this.goes({ task: worktree.task, kind: "worktree", name: worktree.path }, objection)) return;
    const ref = await removeWorktree(this.workspace, worktree, true);
    if (ref) this.rescued.push(ref);
  }

  async branch(branch: Branch, objection: string | null = null): Promise<void> {
    const { repository } = this.workspace;
    const { task, branch: name } = branch;
    const tip = await tipOf(repository.git, name);
    if (!tip) return;
    const checkout = await checkoutOf(repository, name);
    let reason = objection ?? (checkout && !this.#gone.has(checkout) ? `it is checked out in ${checkout}` : null);
    if (!reason && !(await hasLanded(this.workspace, branch))) reason = UNLANDED;
    if (!this.goes({ task, kind: "branch", name }, reason) || !reason || this.#unlanded !== "rescue") return;
    const ref = await setRef(repository.git, rescueRef(task, tip), tip);
    noteRescueOf(this.workspace, task, ref, "what was on the branch");
    this.rescued.push(ref);
  }

  /** Deletes the branches and refs that were noted, together, since they share objects. Gives those that went. */
  async deleteRefs(): Promise<string[]> {
    const { git } = this.workspace.repository;
    const refs = this.#refs.splice(0);
    this.bytes += await bytesHeldOnlyBy(git, refs);
    if (this.dryRun) return [];
    await deleteRefs(git, refs);
    return refs;
  }
}

/** Whether the target has taken in all that the branch holds. */
export async function hasLanded({ repository: { git } }: Workspace, { branch, target, planPath }: Branch) {
  const tip = await tipOf(git, branch);
  const into = await git.ask(["rev-parse", "--verify", "--quiet", target ? `refs/heads/${target}` : "HEAD"]);
  return !tip || (into !== null && (await isMergedInto(git, tip, into, planPath)));
}

function bytesUnder(path: string): number {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  const names = stats?.isDirectory() ? readdirSync(path) : [];
  return names.reduce((sum, name) => sum + bytesUnder(join(path, name)), (stats?.blocks ?? 0) * 512);
}
