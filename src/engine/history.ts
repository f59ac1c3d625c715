import { PawlError } from "../errors.ts";
import { checkoutOf, moveBranch, tipOf } from "../git/branches.ts";
import { lineTest } from "../git/lines.ts";
import { changedBetween, hasChangeOf, isMergedInto } from "../git/merged.ts";
import { commitMessage, defaultSubject, stepsNamedIn } from "../git/message.ts";
import { commitTree, isAncestor, resolve, scratchCommit, treeOf } from "../git/objects.ts";
import { rescueRef, setRef, workRef } from "../git/refs.ts";
import { type Repository, readHabits } from "../git/repository.ts";
import type { Work } from "../machines/step-context.ts";
import type { StoredStep } from "../store/steps.ts";
import { noteRescue } from "./branch.ts";
import type { Driver } from "./driver.ts";

const REVERTED = /(?<=^This reverts commit )[\da-f]{7,64}/gm;

/** A step with the commit that it has on the branch. */
export type Landed = StoredStep & { commit: string };

export function withCommits(steps: StoredStep[]): Landed[] {
  return steps.flatMap((step) =>
    step.record.completion?.commit ? { ...step, commit: step.record.completion.commit } : [],
  );
}

export interface BranchCommit {
  commit: string;
  /** The task's steps that its trailers name. */
  steps: string[];
  /** The commits that its message says it reverts. */
  reverted: string[];
}

/** All that undoing and restoring need of git, for one task. */
export interface History {
  /** Since the task's base, newest first. */
  commits(): Promise<BranchCommit[]>;
  isOnBranch(commit: string): Promise<boolean>;
  targetTip(): Promise<string | null>;
  /** By a merge, a squash or a rebase. */
  isOnTarget(commit: string): Promise<boolean>;
  /** Whether the one or the other has gained this one commit's change, with or without the commits before it. */
  isPicked(commit: string, onto: "branch" | "target"): Promise<boolean>;
  /** Whether `revert` leaves none of a commit's change. */
  isTakenOut(commit: string, revert: string): Promise<boolean>;
  /** Whether the branch has most of the lines that a commit added. */
  hasMostOf(commit: string): Promise<boolean>;
  /** The files that a commit changes, with both names of one that it renames. */
  filesOf(commit: string): Promise<string[]>;
  /** Whether the branch has a commit that Pawl did not put there. */
  hasStrayed(): Promise<boolean>;
  /** The branch's commits after `base`, oldest first. Null if they must stay, as when they were pushed. */
  rewritableSince(base: string): Promise<string[] | null>;
  /** A step's commit, as work that can land again. */
  workOf(step: Landed): Promise<Work>;
  /** The opposite of a step's commit, and the ref that keeps the commit itself. */
  oppositeOf(step: Landed): Promise<{ work: Work; ref: string }>;
  requireNotCheckedOut(): Promise<void>;
  /** Takes the branch back to a commit. Gives the refs that keep what it held. */
  rewind(commit: string): Promise<string[]>;
}

export class GitHistory implements History {
  constructor(
    private readonly repository: Repository,
    private readonly driver: Driver,
  ) {}

  async commits(): Promise<BranchCommit[]> {
    const { git } = this.repository;
    const { name, base, record } = this.driver.task;
    const args = [
      "log",
      "-z",
      "--topo-order",
      "--no-show-signature",
      "--format=%H%n%B",
      `${base}..${record.tip}`,
      "--",
    ];
    const entries = (await git.ask(args))?.split("\0").filter(Boolean) ?? [];
    // `git revert --reference` names a commit by a short id.
    const revertedBy = (message: string) =>
      Promise.all(message.match(REVERTED)?.map(async (id) => (await resolve(git, id)) ?? id) ?? []);
    return Promise.all(
      entries.map(async (entry) => ({
        commit: entry.slice(0, entry.indexOf("\n")),
        steps: stepsNamedIn(entry, name),
        reverted: await revertedBy(entry),
      })),
    );
  }

  isOnBranch(commit: string): Promise<boolean> {
    return isAncestor(this.repository.git, commit, this.driver.task.record.tip);
  }

  targetTip(): Promise<string | null> {
    return tipOf(this.repository.git, this.driver.task.target);
  }

  async isOnTarget(commit: string): Promise<boolean> {
    const at = await this.targetTip();
    return at !== null && isMergedInto(this.repository.git, commit, at, this.driver.task.plan.path);
  }

  async isPicked(commit: string, onto: "branch" | "target"): Promise<boolean> {
    const { git } = this.repository;
    const { base, plan, record } = this.driver.task;
    const at = onto === "branch" ? record.tip : await this.targetTip();
    if (at === null || at === base) return false;
    // A commit that only takes back an earlier step's work adds nothing to the base either.
    return (await hasChangeOf(git, commit, at, plan.path)) && !(await hasChangeOf(git, commit, base, plan.path));
  }

  async isTakenOut(commit: string, revert: string): Promise<boolean> {
    const { git } = this.repository;
    const parent = await resolve(git, `${commit}^`);
    const opposite = parent && (await scratchCommit(git, await treeOf(git, parent), commit, "Revert"));
    return opposite !== null && hasChangeOf(git, opposite, revert, this.driver.task.plan.path);
  }

  async hasMostOf(commit: string): Promise<boolean> {
    const { plan, record } = this.driver.task;
    return (await lineTest(this.repository.git, `${commit}^`, commit, plan.path))?.(record.tip) ?? false;
  }

  filesOf(commit: string): Promise<string[]> {
    return changedBetween(this.repository.git, `${commit}^`, commit, null);
  }

  async hasStrayed(): Promise<boolean> {
    const { git } = this.repository;
    const at = await tipOf(git, this.driver.task.branch);
    const { record, move } = this.driver.task;
    return at !== null && !move && !(await isAncestor(git, at, record.tip));
  }

  async rewritableSince(base: string): Promise<string[] | null> {
    const { git } = this.repository;
    const { tip, pullRequest } = this.driver.task.record;
    if (pullRequest || !(await isAncestor(git, base, tip))) return null;
    const later = (await git.text(["rev-list", "--reverse", `${base}..${tip}`])).split("\n");
    const isPushed =
      later[0] && (await git.text(["for-each-ref", "--count=1", `--contains=${later[0]}`, "refs/remotes"]));
    return isPushed ? null : later;
  }

  async workOf({ commit, record }: Landed): Promise<Work> {
    const { git } = this.repository;
    const base = await git.text(["rev-parse", `${commit}^`]);
    const files = record.work?.files ?? (await this.filesOf(commit));
    return { base, commit, tree: await treeOf(git, commit), files };
  }

  async oppositeOf(step: Landed): Promise<{ work: Work; ref: string }> {
    const { git } = this.repository;
    const { name } = this.driver.task;
    const { anchor, commit: base, spec } = step;
    const { conventional } = await readHabits(this.repository);
    const subject = defaultSubject(`Undo ${spec.title || anchor}`, "revert", conventional);
    const message = commitMessage(`${subject}\n\nThis reverts commit ${base}.`, name, null);
    const tree = await treeOf(git, `${base}^`);
    const commit = await commitTree(git, { tree, parents: [base], message });
    await setRef(git, workRef(name, `revert-${anchor}-0`), commit);
    const { files } = await this.workOf(step);
    return { work: { base, commit, tree, files }, ref: await this.#keep(base, anchor, "what was undone") };
  }

  async requireNotCheckedOut(): Promise<void> {
    const { branch } = this.driver.task;
    const checkout = await checkoutOf(this.repository, branch);
    if (!checkout) return;
    const fix = "Switch to another branch there, then run the same command.";
    throw new PawlError(
      "BRANCH_BLOCKED",
      `${branch} is checked out in ${checkout}, so Pawl cannot take it back. ${fix}`,
    );
  }

  async rewind(commit: string): Promise<string[]> {
    const { branch } = this.driver.task;
    const at = await tipOf(this.repository.git, branch);
    if (at === commit) return [];
    await this.requireNotCheckedOut();
    const refs = at ? [await this.#keep(at, null, "what was on the branch")] : [];
    if ((await moveBranch(this.repository, branch, at, commit)).moved) return refs;
    throw new PawlError("BRANCH_BLOCKED", `${branch} moved while Pawl was taking it back. Run the same command again.`);
  }

  async #keep(commit: string, step: string | null, what: string): Promise<string> {
    const ref = await setRef(this.repository.git, rescueRef(this.driver.task.name, commit), commit);
    noteRescue(this.driver, ref, step, what);
    return ref;
  }
}
