import { existsSync, lstatSync, mkdirSync, readlinkSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isExecutable, pathWithin, readIfPresent, withoutLinks } from "../system/files.ts";
import { oneLine } from "../text/inert.ts";
import { shellWord, some } from "../text/phrases.ts";
import { Git } from "./git.ts";
import { gitDirOf } from "./locate.ts";
import { resolve } from "./objects.ts";
import { explainRefusal } from "./refusals.ts";
import type { Repository } from "./repository.ts";
import { removeStaleLocks } from "./stale-locks.ts";
import { isAnothers, worktreeRecords } from "./worktree-folders.ts";

export type Moved =
  | { moved: true }
  /** The branch was not where it was expected. */
  | { moved: false; at: string | null }
  /** Its checkout is in the way. Nothing there was touched. */
  | { moved: false; obstacle: string; files?: string[] };

export async function tipOf(git: Git, branch: string): Promise<string | null> {
  const ref = `refs/heads/${branch}`;
  // The reader finds nothing for a branch whose commit is damaged, and that is not a branch that is gone.
  return (await git.objects.read(ref))?.id ?? resolve(git, ref);
}

/** Whether a checkout is on this commit. `git` is that checkout's own. */
export async function isAt(git: Git, commit: string | null): Promise<boolean> {
  return (await git.objects.read("HEAD"))?.id === commit;
}

export function currentBranch(git: Git): Promise<string | null> {
  return git.ask(["symbolic-ref", "--quiet", "HEAD"]).then((ref) => ref?.replace(/^refs\/heads\//, "") ?? null);
}

/** The checkout that has a branch checked out. An agent that switched to it in a pooled worktree does not count. */
export async function checkoutOf(repository: Repository, branch: string): Promise<string | null> {
  const { git, poolFolder } = repository;
  const path = await git.text(["for-each-ref", "--format=%(worktreepath)", `refs/heads/${branch}`]);
  if (!path || !existsSync(path) || isAnothers(repository, path)) return null;
  return pathWithin(poolFolder, path) === null ? path : null;
}

/** Moves a branch from one commit to another, or not at all. Where it is checked out, it can only fast-forward. */
export async function moveBranch(
  repository: Repository,
  branch: string,
  from: string | null,
  to: string,
): Promise<Moved> {
  const { git } = repository;
  if (isBeingRebased(repository, branch))
    return { moved: false, obstacle: `${branch} is being rebased; finish or abort that` };
  const checkout = from && (await checkoutOf(repository, branch));
  if (from && checkout) return fastForward(repository, checkout, { branch, from, to });
  const args = ["update-ref", "-m", "pawl", `refs/heads/${branch}`, to, from ?? ""];
  const result = await git.attempt(args, { timeoutMs: LONGEST_MOVE_MS });
  const at = result.code === 0 ? to : await tipOf(git, branch);
  if (at === to) return { moved: true };
  if (at !== from) return { moved: false, at };
  throw git.failure(args, result);
}

type Move = Record<"branch" | "from" | "to", string>;

async function fastForward(repository: Repository, checkout: string, { branch, from, to }: Move): Promise<Moved> {
  const { git } = repository;
  if ((await tipOf(git, branch)) !== from) return { moved: false, at: await tipOf(git, branch) };
  const edited = await editedAndReplaced(new Git(checkout, git.env), from, to);
  if (edited.length > 0)
    return {
      moved: false,
      obstacle: `this replaces the submodule ${some(edited)} in ${checkout}, which holds files that are not committed; move them out of it`,
      files: edited,
    };
  const args = [
    "merge",
    "--ff-only",
    "--no-autostash",
    "--no-overwrite-ignore",
    "--no-verify-signatures",
    "--quiet",
    to,
  ];
  const startedAt = Date.now();
  const mover = new Git(checkout, git.env, [await hooksForMove(repository, checkout)]);
  const { stderr } = await mover.attempt(args, { timeoutMs: LONGEST_MOVE_MS });
  const at = await tipOf(git, branch);
  if (at === to) return { moved: true };
  if (at !== from) return { moved: false, at };
  const files = stderr.match(/(?<=^\t).+/gm) ?? undefined;
  if (!files && !REFUSED_AT_ONCE.test(stderr)) await undoHalfMove(repository, { branch, from, to, at: startedAt });
  return { moved: false, obstacle: describeObstacle(checkout, branch, files, stderr), files };
}

/**
 * A hook in the checkout would run what has just been merged, with all of the user's rights, as `post-merge` does with
 * `npm install`. Only the one that may veto a move stays, unless it is among the checkout's files. Gives git's setting.
 */
async function hooksForMove({ git, commonDir }: Repository, checkout: string): Promise<string> {
  const name = "reference-transaction";
  const folder = await new Git(checkout, git.env).text(["rev-parse", "--path-format=absolute", "--git-path", "hooks"]);
  const hook = withoutLinks(join(folder, name));
  const isUsersOwn = pathWithin(commonDir, hook) !== null || pathWithin(checkout, hook) === null;
  if (!isUsersOwn || !isExecutable(hook)) return "core.hooksPath=/dev/null";
  const own = join(commonDir, "pawl", "move-hooks");
  mkdirSync(own, { recursive: true });
  writeFileSync(join(own, name), `#!/bin/sh\nexec ${shellWord(join(folder, name))} "$@"\n`, { mode: 0o755 });
  return `core.hooksPath=${own}`;
}

/** The submodules with uncommitted work that a move takes away. Git deletes that work if a file takes their place. */
async function editedAndReplaced(git: Git, from: string, to: string): Promise<string[]> {
  if (!existsSync(join(git.cwd, ".gitmodules"))) return [];
  const changes = await git.text(["diff-tree", "-r", "-z", "--no-renames", "--diff-filter=DT", from, to]);
  const edited: string[] = [];
  for (const [, kind, path = ""] of changes.matchAll(/:160000 \d+ \w+ \w+ ([DT])\0([^\0]+)/g)) {
    const status = ["status", "--porcelain", "--untracked-files=normal", ...(kind === "T" ? ["--ignored"] : [])];
    const folder = join(git.cwd, path);
    if (gitDirOf(folder) && (await new Git(folder, git.env).text(status))) edited.push(path);
  }
  return edited;
}

/** No checkout has the branch while it is rebased, and an abort would undo the move. */
function isBeingRebased(repository: Repository, branch: string): boolean {
  const gitDirs = [repository.commonDir, ...worktreeRecords(repository).map(({ gitDir }) => gitDir)];
  const heads = gitDirs.flatMap((gitDir) =>
    ["rebase-merge", "rebase-apply"].map((kind) => join(gitDir, kind, "head-name")),
  );
  return heads.some((file) => readIfPresent(file)?.toString().trim() === `refs/heads/${branch}`);
}

function describeObstacle(checkout: string, branch: string, files: string[] | undefined, stderr: string): string {
  if (files) return `your uncommitted changes to ${some(files)} in ${checkout} are in the way; commit or stash them`;
  const cause = explainRefusal(stderr) || oneLine(stderr, 300) || "that would not be a fast-forward";
  return `${branch} is checked out in ${checkout} and cannot move there (${cause}); fix that, or switch branches`;
}

/**
 * Clears up after a fast-forward that was cut short, so that it can be run again. It takes away only what that
 * fast-forward wrote: its locks, and files that hold the whole or the beginning of their new content.
 */
export async function undoHalfMove(repository: Repository, move: Move & { at: number }): Promise<void> {
  const checkout = await checkoutOf(repository, move.branch);
  const gitDir = checkout && gitDirOf(checkout);
  const locks = gitDir ? ["index", "HEAD", "ORIG_HEAD"].map((name) => join(gitDir, `${name}.lock`)) : [];
  const isFromMove = (at: number) => at >= move.at - CLOCK_SLACK_MS && at <= move.at + LONGEST_MOVE_MS;
  await removeStaleLocks([...locks, join(repository.commonDir, `refs/heads/${move.branch}.lock`)], isFromMove);
  if (!checkout || (await tipOf(repository.git, move.branch)) !== move.from) return;

  const git = new Git(checkout, repository.git.env);
  const written: string[] = [];
  for (const path of await git.list(["diff", "--name-only", "--no-renames", "-z", move.from, move.to])) {
    const file = join(checkout, path);
    const stats = lstatSync(file, { throwIfNoEntry: false });
    if (stats && (stats.isDirectory() || !isFromMove(stats.mtimeMs))) continue;
    const content = stats?.isSymbolicLink() ? readlinkSync(file, "buffer") : readIfPresent(file);
    const { stdout: wanted } = await git.attempt(["cat-file", "--filters", `${move.to}:${path}`]);
    if (!content || wanted.subarray(0, content.length).equals(content)) written.push(path);
  }
  if (written.length > 0) await takeBackFiles(git, written);
}

/** Puts files back as the checkout's HEAD has them. */
async function takeBackFiles(git: Git, written: string[]): Promise<void> {
  const checkout = git.cwd;
  const pathspecs = ["--pathspec-from-file=-", "--pathspec-file-nul"];
  const only = (paths: string[]) => ({ input: paths.join("\0"), env: { GIT_LITERAL_PATHSPECS: "1" } });
  for (const path of written) rmSync(join(checkout, path), { force: true });
  await git.text(["reset", "--quiet", ...pathspecs], only(written));
  const missing = new Set(await git.list(["ls-files", "--deleted", "-z"]));
  const restorable = written.filter((path) => missing.has(path));
  if (restorable.length === 0) return;
  // A filter that cut the move short would fail here too. The file is then written as git stores it.
  const filters =
    (await git.ask(["config", "--name-only", "--get-regexp", "^filter\\..*\\.required$"]))?.split("\n") ?? [];
  const lenient = new Git(checkout, git.env, ["core.hooksPath=/dev/null", ...filters.map((key) => `${key}=false`)]);
  await lenient.text(["checkout", "--quiet", ...pathspecs], only(restorable));
}

/** File times are coarser than the clock. Whatever was written long after a move began is the user's. */
const CLOCK_SLACK_MS = 50;
/** Git says these before it writes a file. */
const REFUSED_AT_ONCE = /index\.lock|would be overwritten|unmerged|not concluded|unfinished|fast-forward/i;
const LONGEST_MOVE_MS = 5 * 60_000;
