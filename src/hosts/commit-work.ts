import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { commitTree, fileAt, isAncestor, treeOf } from "../git/objects.ts";
import { deleteRefs } from "../git/refs.ts";
import { updateSubmodules } from "../git/submodules.ts";
import { literal } from "../git/worktree.ts";
import { describeLeftOut } from "../machines/step-context.ts";
import type { CommandSite } from "./commands.ts";
import { editedDocuments, removeDocuments } from "./documents.ts";
import { runHooks } from "./hooks.ts";
import type { Edit, Refusal, WorkReport } from "./job-host.ts";
import { keepUncommittable } from "./left-out.ts";
import type { LentWorktree } from "./pool.ts";
import { restage, type Staging, stage } from "./stage.ts";

export interface Committing {
  lent: LentWorktree;
  base: string;
  edit: Edit;
  /** Null for work that is only to be kept: it is committed without hooks. */
  message: string | null;
  /** Where the hooks run. */
  site: CommandSite;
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
export async function commitWork(committing: Committing): Promise<Pick<WorkReport, "work" | "refusal" | "leftOut">> {
  const { lent, base, edit, message, warn } = committing;
  const { worktree } = lent;
  const { git } = worktree;
  const unchanged = async () => ({ base, commit: base, tree: await treeOf(git, base), files: [] });
  if (!(await returnToBase(committing))) {
    const evidence =
      "HEAD was moved to a commit that does not follow from where the work began. Edit files, and leave git to Pawl.";
    const refusal: Refusal = { kind: "agent", summary: "the agent left the step's history", evidence };
    return { work: edit.previous ?? (await unchanged()), refusal };
  }
  const leftOut = await keepUncommittable(lent, edit);
  const editedCopy = await refuseEditedCopies(lent, base);
  await removeDocuments(worktree);
  const kept = new Set<string>();
  const onLeftOut = async (paths: string[], why: string) => {
    const fresh = paths.filter((path) => !kept.has(path) && kept.add(path));
    if (fresh.length > 0) leftOut.push({ paths: fresh, why, ref: await lent.rescueFiles(fresh) });
  };
  const staging = { ...edit, ...lent, base, left: lent.slot.setup?.left ?? [], warn, onLeftOut };
  const first = await stage(staging);
  const hasChange = (staged: string[]) => staged.length > 0 || edit.merge !== null;
  const unfit = first.refusal ?? editedCopy;
  const judged =
    unfit || message === null || !hasChange(first.staged)
      ? { staged: first.staged, message: null, refusal: unfit }
      : await passHooks(committing, staging, first.staged, message);
  const { staged, refusal } = judged;
  for (const each of leftOut) warn(`left out of the commit: ${describeLeftOut({ ...each, ref: null })}`);
  if (!hasChange(staged) && hasChange(first.staged)) await deleteRefs(git, [edit.ref]);
  if (!hasChange(staged)) return { work: await unchanged(), refusal, leftOut };

  const tree = await git.text(["write-tree"]);
  const parents = edit.merge ? [base, edit.merge] : [base];
  // The commit is signed when it lands, where a signer that hangs can be told from a hook that is slow.
  const commit = await commitTree(git, { tree, parents, message: judged.message ?? "Unfinished work\n" });
  await git.text(["update-ref", "--no-deref", "--stdin"], {
    input: `update HEAD ${commit}\nupdate ${edit.ref} ${commit}\n`,
  });
  worktree.dropUnfinished();
  worktree.forgetMoves();
  return { work: { base, commit, tree, files: staged.filter((path) => path !== edit.plan?.path) }, refusal, leftOut };
}

/** A hook may stage more, so the rules on what may be committed apply again to what it leaves. */
async function passHooks({ site, base, edit }: Committing, staging: Staging, staged: string[], message: string) {
  if (edit.merge) writeFileSync(join(site.worktree.gitDir, "MERGE_HEAD"), `${edit.merge}\n`);
  const { branch, asked = [] } = edit;
  const verdict = await runHooks(site, { message, branch, asked, ref: edit.ref, hooksFrom: edit.merge ?? base });
  if (!verdict) return { staged, message, refusal: null };
  const outcome = "kind" in verdict ? { message: null, refusal: verdict } : { ...verdict, refusal: null };
  return { staged: await restage(staging), ...outcome };
}

/** The worktree has the user's uncommitted version of such a document, so a commit would hold their changes too. */
async function refuseEditedCopies({ worktree }: LentWorktree, base: string): Promise<Refusal | null> {
  for (const { path, isPlan } of editedDocuments(worktree)) {
    if (isPlan || !(await fileAt(worktree.git, base, path))) continue;
    const summary = `the step edits ${path}, which has uncommitted changes in your checkout; commit them, then retry`;
    return { kind: "denied", summary, evidence: `The edit to ${path} could not be committed.` };
  }
  return null;
}

/** Detaches HEAD at the base and leaves the files as they are. False if they belong to some other history. */
async function returnToBase({ lent, base }: Committing): Promise<boolean> {
  const { worktree } = lent;
  if (worktree.hasMoved()) {
    const head = await worktree.git.ask(["rev-parse", "--verify", "--quiet", "HEAD"]);
    if (!head || !(await isAncestor(worktree.git, base, head))) return false;
    const loose = await worktree.looseCommits();
    const kept = await Promise.all(loose.map((commit) => isAncestor(worktree.git, commit, head)));
    if (kept.includes(false)) await lent.rescueCommits(loose);
  }
  if (worktree.detachedAt() !== base) await worktree.git.text(["update-ref", "--no-deref", "HEAD", base]);
  worktree.dropUnfinished();
  return true;
}
