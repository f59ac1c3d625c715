// A plan that no commit holds, and the documents that it cites, are in a worktree only for whoever reads them. A check
// such as `prettier --check .` must see what a clone would.

import { rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileAt } from "../git/objects.ts";
import { literal, type Worktree } from "../git/worktree.ts";
import { decode } from "../plan/encoding.ts";
import { fingerprint } from "../plan/read.ts";
import { readIfPresent } from "../system/files.ts";
import { digest } from "../text/digest.ts";
import { type Copy, copyInto } from "./setup.ts";

interface Laid {
  path: string;
  isPlan: boolean;
  stamp: string | null;
}

export function addDocuments(worktree: Worktree, documents: Copy[]): void {
  if (documents.length === 0) return;
  const record = (stampOf: (laid: Omit<Laid, "stamp">) => string | null) => {
    const all = documents.map(({ to, kind }) => ({ path: to, isPlan: kind === "plan" }));
    writeFileSync(recordOf(worktree), JSON.stringify(all.map((laid) => ({ ...laid, stamp: stampOf(laid) }))));
  };
  record(() => null);
  copyInto(worktree, documents);
  record((laid) => stampOf(worktree, laid));
}

/** Those that an agent has changed. Ticking a box of the plan is no change. */
export function editedDocuments(worktree: Worktree): Laid[] {
  return laidIn(worktree).filter(
    (laid) => laid.stamp !== null && ![laid.stamp, null].includes(stampOf(worktree, laid)),
  );
}

/** Keep their edits first. */
export async function removeDocuments(worktree: Worktree): Promise<void> {
  const paths = laidIn(worktree).map(({ path }) => path);
  if (paths.length === 0) return;
  for (const path of paths) removeWithEmptyFolders(worktree.path, path);
  const tracked = await worktree.git.list(["ls-files", "-z", "--", ...paths.map(literal)]);
  if (tracked.length > 0) await worktree.git.attempt(["checkout-index", "--force", "--index", "--", ...tracked]);
  rmSync(recordOf(worktree));
}

/** A folder that was left behind would be taken for the setup's, which would then run again for every step. */
function removeWithEmptyFolders(root: string, path: string): void {
  rmSync(join(root, path), { force: true, recursive: true });
  try {
    for (let folder = dirname(path); folder !== "."; folder = dirname(folder)) rmdirSync(join(root, folder));
  } catch {
    // It holds something else.
  }
}

/** Whether a committed plan says something else in the worktree than in `commit`. */
export async function isPlanReworded({ git, path: root }: Worktree, commit: string, plan?: string): Promise<boolean> {
  const [before, now] = plan ? [await fileAt(git, commit, plan), readIfPresent(join(root, plan))] : [];
  return Boolean(before && now && !before.equals(now) && wordingOf(before) !== wordingOf(now));
}

/** What a plan says, apart from its ticks. */
export function wordingOf(plan: Uint8Array): string {
  return fingerprint(decode(plan).text);
}

function stampOf({ path: root }: Worktree, { path, isPlan }: Omit<Laid, "stamp">): string | null {
  const bytes = readIfPresent(join(root, path));
  return bytes && (isPlan ? wordingOf(bytes) : digest(bytes.toString("latin1")));
}

function laidIn(worktree: Worktree): Laid[] {
  return JSON.parse(readIfPresent(recordOf(worktree))?.toString() || "[]");
}

function recordOf({ gitDir }: Worktree): string {
  return join(gitDir, "pawl-documents");
}
