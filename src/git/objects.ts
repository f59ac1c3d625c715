import { cpSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, posix } from "node:path";
import { PawlError } from "../errors.ts";
import { oneLine } from "../text/inert.ts";
import type { Git } from "./git.ts";

const SIGNER_PATIENCE_MS = 15_000;

/** The object that a revision names, or null. A full hash is taken on trust: see `hasCommit`. */
export function resolve(git: Git, revision: string): Promise<string | null> {
  return git.ask(["rev-parse", "--verify", "--quiet", "--end-of-options", revision]);
}

/** False once git has pruned the commit. */
export async function hasCommit(git: Git, commit: string): Promise<boolean> {
  return (await git.objects.read(`${commit}^{commit}`)) !== null;
}

export async function treeOf(git: Git, commit: string): Promise<string> {
  return (await readCommit(git, commit)).tree;
}

export async function isAncestor(git: Git, ancestor: string, commit: string): Promise<boolean> {
  return ancestor === commit || (await git.ask(["merge-base", "--is-ancestor", ancestor, commit])) !== null;
}

/** A file as a commit or tree has it, or null. */
export async function fileAt(git: Git, revision: string, path: string): Promise<Buffer | null> {
  // Git ends when it is asked for a path outside the repository.
  if (/^\.\.(?:\/|$)/.test(posix.normalize(path))) return null;
  const object = await git.objects.read(`${revision}:${path}`);
  return object?.type === "blob" ? object.content : null;
}

export interface NewCommit {
  tree: string;
  parents: string[];
  message: string;
  sign?: boolean;
  /** Set to keep the author of a commit that is replayed. */
  author?: NodeJS.ProcessEnv;
}

/** Makes a commit without a worktree, and so without hooks. */
export async function commitTree(
  git: Git,
  { tree, parents, message, sign = false, author }: NewCommit,
): Promise<string> {
  const args = ["commit-tree", sign ? "-S" : "--no-gpg-sign", ...parents.flatMap((parent) => ["-p", parent]), tree];
  const result = await git.attempt(args, { input: message, env: author, timeoutMs: sign ? SIGNER_PATIENCE_MS : 0 });
  if (result.code === 0) return result.stdout.toString().trim();
  if (!sign) throw git.failure(args, result);
  const cause =
    result.code === null
      ? `did not answer in ${SIGNER_PATIENCE_MS / 1000}s`
      : `failed (${oneLine(result.stderr, 300)})`;
  const fix = "Unlock your key so that signing needs no prompt, or turn commit.gpgsign off. Then run the same command.";
  throw new PawlError("SIGNING_FAILED", `This repository signs its commits, and the signer ${cause}. ${fix}`);
}

/** A scratch commit is on no branch, so it needs neither the user's name nor the time. */
const NOBODY = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((who) => [
    [`GIT_${who}_NAME`, "Pawl"],
    [`GIT_${who}_EMAIL`, "pawl@localhost"],
    [`GIT_${who}_DATE`, "@0 +0000"],
  ]),
);

export function scratchCommit(git: Git, tree: string, parent: string, message: string): Promise<string> {
  return commitTree(git, { tree, parents: [parent], message: `${message}\n`, author: NOBODY });
}

/** A commit's tree, and what it needs in order to be made again on another parent. */
export async function readCommit(git: Git, commit: string): Promise<Pick<NewCommit, "tree" | "message" | "author">> {
  const object = await git.objects.read(`${commit}^{commit}`);
  const [, tree, headers = "", message = ""] =
    /^tree (\w+)(.*?)\n\n(.*)$/s.exec(object?.content.toString() ?? "") ?? [];
  if (!tree) throw git.failure(["cat-file"], { stderr: `there is no commit ${commit}` });
  const [, GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, date] = /\nauthor ([^<]*) <([^>]*)> ([^\n]*)/.exec(headers) ?? [];
  const author = { GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_AUTHOR_DATE: date && `@${date}` };
  return { tree, message: `${message.trimEnd()}\n`, author };
}

/** Merges two commits without a worktree. Where there are conflicts, the tree holds their markers. */
export async function mergeTrees(
  git: Git,
  ours: string,
  theirs: string,
): Promise<{ tree: string; conflicts: string[] }> {
  const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs];
  const result = await git.attempt(args);
  const [first, ...conflicts] = result.stdout.toString().split("\0").slice(0, -1).filter(Boolean);
  if (!first || (result.code !== 0 && result.code !== 1)) throw git.failure(args, result);
  // Whatever a merge driver prints comes before the tree's id.
  return { tree: first.slice(-(await treeOf(git, ours)).length), conflicts };
}

/** A tree like the given one, with one file's content replaced, or with null without that file. */
export async function withFile(git: Git, tree: string, path: string, content: Uint8Array | null): Promise<string> {
  const blob = content && (await git.text(["hash-object", "-w", "--stdin"], { input: content }));
  return editTree(git, tree, async (env) => {
    const mode = (await git.text(["ls-files", "--stage", "--", `:(literal)${path}`], { env })).slice(0, 6) || "100644";
    const change = blob ? ["--add", "--cacheinfo", `${mode},${blob},${path}`] : ["--force-remove", "--", path];
    await git.text(["update-index", ...change], { env });
  });
}

type IndexEnv = { GIT_INDEX_FILE: string };

/** The tree that `edit` makes of a commit or a tree, or of what a checkout has staged in its `index` file. */
export function editTree(
  git: Git,
  start: string | { index: string },
  edit: (env: IndexEnv) => Promise<unknown>,
): Promise<string> {
  return withScratchIndex(async (env) => {
    if (typeof start === "string") await git.text(["read-tree", start], { env });
    // Git goes by the index's own time to notice an edit that was made in the same second as the checkout.
    else if (existsSync(start.index)) cpSync(start.index, env.GIT_INDEX_FILE, { preserveTimestamps: true });
    await edit(env);
    return git.text(["write-tree"], { env });
  });
}

/** Lends an index of its own, so that no checkout's is touched. */
export async function withScratchIndex<T>(use: (env: IndexEnv) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), "pawl-index-"));
  try {
    return await use({ GIT_INDEX_FILE: join(folder, "index") });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export const MAX_DIFF_BYTES = 32 << 20;

/** With these, a user's settings cannot change what a patch looks like. */
export const PLAIN_DIFF = [
  "--no-color",
  "--no-ext-diff",
  "--no-textconv",
  "--src-prefix=a/",
  "--dst-prefix=b/",
  "--find-renames",
  "--no-relative",
  "--ignore-submodules=none",
  "--submodule=short",
];

/** The patch between two commits or trees, whatever the user's diff settings are. */
export function diff(
  git: Git,
  from: string,
  to: string,
  except: string[] = [],
  options: string[] = [],
): Promise<string> {
  const paths = except.map((path) => `:(top,literal,exclude)${path}`);
  return git.text(["diff", ...PLAIN_DIFF, ...options, from, to, "--", ":/", ...paths], { maxBytes: MAX_DIFF_BYTES });
}
