import { existsSync, realpathSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { PawlError } from "../../errors.ts";
import { literal } from "../../git/worktree.ts";
import { decode } from "../../plan/encoding.ts";
import { readIfPresent, writeAtomically } from "../../system/files.ts";
import { commitToTarget, undoCutMoves } from "./commit.ts";
import { isCheckedOut, type Roadmap, type Target } from "./roadmap.ts";

export interface Change {
  path: string;
  message: string;
  /** Gives the new text, or null to delete the file. A file that is not there is empty. */
  edit(text: string): string | null;
  /** Whether it can be made later, and so is never mixed with the user's uncommitted edits. */
  canWait?: boolean;
}

/**
 * Changes one of the roadmap's files, in a commit of its own. Where that cannot be, it warns, and changes the user's
 * copy instead. False means that the change waits. The caller holds the roadmap's lock.
 */
export async function change(roadmap: Roadmap, { path, message, edit, canWait }: Change): Promise<boolean> {
  const edited = (bytes: Buffer | null) => {
    const { text, encode } = decode(bytes ?? new Uint8Array());
    const next = edit(text);
    return next === null ? null : Buffer.from(encode(next));
  };
  const file = join(roadmap.root, path);
  const obstacle =
    roadmap.target instanceof PawlError
      ? { why: roadmap.target.message, passes: false }
      : await commit(roadmap.target, path, message, edited);
  if (!obstacle) return true;
  if (obstacle.passes && canWait) {
    roadmap.warn("MARK_WAITS", `The marks in ${path} will be written later. ${obstacle.why}`);
    return false;
  }
  const before = readIfPresent(file);
  const next = edited(before);
  if (next && before ? next.equals(before) : next === before) return true;
  if (next) writeAtomically(file, next);
  else rmSync(file);
  roadmap.warn("NOT_COMMITTED", `${path} was changed, but not committed. ${obstacle.why}`);
  return true;
}

/** Gives null once it is committed, or else why not, and whether that may pass. */
async function commit(target: Target, path: string, message: string, edited: (bytes: Buffer | null) => Buffer | null) {
  const { workspace, branch } = target;
  const { git, root } = workspace.repository;
  await undoCutMoves(workspace);
  const isTracked = (await git.objects.read(`refs/heads/${branch}:${path}`)) !== null;
  const file = join(root, path);
  if (isLinked(file) || (!isTracked && (existsSync(file) || (await git.ask(["check-ignore", "--", path])))))
    return { why: `It is not a file that ${branch} holds.`, passes: false };
  if ((await isCheckedOut(target)) && (await git.text(["status", "--porcelain", "--", literal(path)])))
    return { why: "It has uncommitted edits of yours; commit them.", passes: true };
  try {
    await commitToTarget(target, path, message, edited);
    return null;
  } catch (error) {
    if (error instanceof PawlError && !error.code.startsWith("STORE")) return { why: error.message, passes: true };
    throw error;
  }
}

function isLinked(path: string): boolean {
  return existsSync(path) ? realpathSync(path) !== path : isLinked(dirname(path));
}
