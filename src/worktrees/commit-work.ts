import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { CheckOptions } from "../checks/run.ts";
import { commitTree, fileAt, isAncestor, treeOf } from "../git/objects.ts";
import { setRef } from "../git/refs.ts";
import { updateSubmodules } from "../git/submodules.ts";
import { literal } from "../git/worktree.ts";
import { commitWithHooks } from "./hooks.ts";
import type { Edit, Refusal, WorkReport } from "./job-host.ts";
import type { LentWorktree } from "./pool.ts";
import { stage } from "./stage.ts";

export interface Committing {
  lent: LentWorktree;
  base: string;
  edit: Edit;
  /** Null for work that is only to be kept: it is committed without hooks. */
  message: string | null;
  hookOptions: CheckOptions;
  warn(text: string): void;
}

/** Puts earlier work, or a merge, into a worktree that holds `base`. Gives the files that are in conflict. */
export async function layOut({ worktree }: LentWorktree, base: string, edit: Edit): Promise<string[]> {
  const { git } = worktree;
  const { previous, merge, plan } = edit;
  const args = merge
    ? ["merge", "--no-commit", "--no-ff", "--no-verify-signatures", merge]
    : previous?.files.length && ["cherry-pick", "--no-commit", previous.commit];
  if (!args || previous?.base === base) return [];
  const result = await git.attempt(args);
  if (result.code !== 0 && result.code !== 1) throw git.failure(args, result);
  if (plan) await git.attempt(["checkout", plan.from, "--", literal(plan.path)]);
  const conflicts = await git.list(["diff", "--name-only", "--diff-filter=U", "-z"]);
  await updateSubmodules(worktree);
  return conflicts;
}

/** Makes one commit on `base` of all that an agent did, whether or not it made commits of its own. */
export async function commitWork(committing: Committing): Promise<Pick<WorkReport, "work" | "refusal">> {
  const { lent, base, edit, message, hookOptions, warn } = committing;
  const { git } = lent.worktree;
  if (!(await returnToBase(committing))) {
    const evidence =
      "HEAD was moved to a commit that does not follow from where the work began. Edit files, and leave git to Pawl.";
    const work = edit.previous ?? { base, commit: base, tree: await treeOf(git, base), files: [] };
    return { work, refusal: { kind: "agent", summary: "the agent left the step's history", evidence } };
  }
  const { staged, refusal: unfit } = await stage({ ...edit, ...lent, base, left: lent.slot.setup?.left ?? [], warn });
  const unstaged = unfit ?? (await refuseEditedCopies(lent, base));
  const files = staged.filter((path) => path !== edit.plan?.path);
  if (staged.length === 0 && !edit.merge)
    return { work: { base, commit: base, tree: await treeOf(git, base), files }, refusal: unstaged };

  if (edit.merge) writeFileSync(join(lent.worktree.gitDir, "MERGE_HEAD"), `${edit.merge}\n`);
  // The commit is signed when it lands, where a signer that hangs can be told from a hook that is slow.
  const refusal =
    unstaged ?? (message === null ? null : await commitWithHooks(lent.worktree, { message, sign: false }, hookOptions));
  if (message === null || refusal) {
    const parents = edit.merge ? [base, edit.merge] : [base];
    const snapshot = await commitTree(git, {
      tree: await git.text(["write-tree"]),
      parents,
      message: "Unfinished work\n",
    });
    await git.text(["update-ref", "--no-deref", "HEAD", snapshot]);
  }
  const commit = await lent.worktree.head();
  const [tree] = await Promise.all([treeOf(git, commit), setRef(git, edit.ref, commit)]);
  lent.worktree.dropUnfinished();
  lent.worktree.forgetMoves();
  return { work: { base, commit, tree, files }, refusal };
}

/** The worktree has the user's uncommitted version of such a document, so a commit would hold their changes too. */
async function refuseEditedCopies({ worktree, editedDocuments }: LentWorktree, base: string): Promise<Refusal | null> {
  for (const path of editedDocuments()) {
    if (!(await fileAt(worktree.git, base, path))) continue;
    const summary = `the step edits ${path}, which has uncommitted changes in your checkout; commit them, then retry`;
    return { kind: "denied", summary, evidence: `The edit to ${path} could not be committed.` };
  }
  return null;
}

/** Detaches HEAD at the base and leaves the files as they are. False if they belong to some other history. */
async function returnToBase({ lent, base, warn }: Committing): Promise<boolean> {
  const { worktree } = lent;
  if (worktree.hasMoved()) {
    const head = await worktree.git.ask(["rev-parse", "--verify", "--quiet", "HEAD"]);
    const branch = await worktree.git.ask(["symbolic-ref", "--quiet", "--short", "HEAD"]);
    if (branch) warn(`the agent switched to the branch ${branch}`);
    if (!head || !(await isAncestor(worktree.git, base, head))) return false;
    const loose = await worktree.looseCommits();
    const kept = await Promise.all(loose.map((commit) => isAncestor(worktree.git, commit, head)));
    if (kept.includes(false)) await lent.rescueCommits(loose);
  }
  if (worktree.detachedAt() !== base) await worktree.git.text(["update-ref", "--no-deref", "HEAD", base]);
  worktree.dropUnfinished();
  return true;
}
