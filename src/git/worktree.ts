import { appendFileSync, cpSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { filesUnder, pathWithin, readIfPresent, writeIfChanged } from "../system/files.ts";
import { readPatch } from "../text/patch.ts";
import { usersDrivers } from "./drivers.ts";
import { Git } from "./git.ts";
import { gitDirOf } from "./locate.ts";
import { CACHES, installedFolders, isAsCheckedOut } from "./not-work.ts";
import { PLAIN_DIFF } from "./objects.ts";
import type { Repository } from "./repository.ts";
import { administration, removeWorktreeFolder } from "./worktree-folders.ts";

/** A word of a time, a version or a hash: one with a digit, or a name such as "Jan" or "UTC". */
const STAMP = /\d|^g?[a-f]{7,}$|^[A-Z][A-Za-z]{1,8}$/;

/** The user's hooks are for commits. They have no business in Pawl's own checkouts. */
export const NO_HOOKS = "core.hooksPath=/dev/null";
/** What an agent can leave half done in a worktree's git directory. */
const UNFINISHED = [
  "MERGE_HEAD",
  "MERGE_MSG",
  "CHERRY_PICK_HEAD",
  "REVERT_HEAD",
  "sequencer",
  "rebase-merge",
  "rebase-apply",
];

/** A sparse checkout of the user's would hide files, and so tests. */
const WHOLE = "core.sparseCheckout=false";
/** It sits in the git directory, and marks a worktree that was finished. The lines after `INSTALLED` stay. */
const EXCLUDES = "pawl-excludes";
const INSTALLED = "# Installed here\n";

export interface WorktreeStatus {
  head: string;
  /** Tracked files that differ from HEAD. */
  changed: string[];
  untracked: string[];
}

/** A worktree that an agent or a check works in. In a pool its HEAD is detached, so that nothing done there moves a branch. */
export class Worktree {
  readonly repository: Repository;
  readonly path: string;
  readonly gitDir: string;
  readonly git: Git;
  /** The same, with the user's hooks. */
  readonly withHooks: Git;
  readonly #excludes: string;

  constructor(repository: Repository, path: string, gitDir = gitDirOf(path) ?? "") {
    const { env, objects } = repository.git;
    this.repository = repository;
    this.path = path;
    this.gitDir = gitDir;
    this.#excludes = join(gitDir, EXCLUDES);
    const settings = [`core.excludesFile=${this.#excludes}`, "rerere.enabled=false", "core.splitIndex=false"];
    // An agent that drives itself may have a sparse worktree of its own.
    const isPooled = pathWithin(repository.poolFolder, path) !== null;
    if (isPooled) settings.push(WHOLE);
    const drivers = isPooled ? () => usersDrivers(repository) : undefined;
    this.git = new Git(path, env, [...settings, NO_HOOKS], objects, drivers);
    this.withHooks = new Git(path, env, settings, objects, drivers);
  }

  /** The worktree at `path`, unless it is missing or was never finished. */
  static open(repository: Repository, path: string): Worktree | null {
    const gitDir = gitDirOf(path);
    return gitDir && Worktree.isFinished(gitDir) ? new Worktree(repository, path, gitDir) : null;
  }

  static isFinished(gitDir: string): boolean {
    return existsSync(join(gitDir, EXCLUDES));
  }

  /** It counts as finished once `ignore` has been called. */
  static async add(repository: Repository, path: string, commit: string): Promise<Worktree> {
    await removeWorktreeFolder(repository, path);
    const git = new Git(repository.root, repository.git.env, [NO_HOOKS, WHOLE]);
    await administration.alone(() =>
      git.text(["worktree", "add", "--quiet", "--detach", "--no-checkout", path, commit]),
    );
    const worktree = new Worktree(repository, path);
    // git-crypt looks for its key in the worktree's own git directory. Through a link, it would delete the user's.
    const keys = join(repository.commonDir, "git-crypt");
    if (existsSync(keys)) cpSync(keys, join(worktree.gitDir, "git-crypt"), { recursive: true, dereference: true });
    await worktree.git.text(["reset", "--quiet", "--hard"]);
    return worktree;
  }

  /** Has Pawl's git commands ignore these paths, beside what the repository and the user ignore. */
  ignore(userExcludes: string, paths: string[]): void {
    const installed = readIfPresent(this.#excludes)?.toString().split(INSTALLED)[1] ?? "";
    const lines = [...CACHES, readIfPresent(userExcludes) ?? "", patternsFor(paths)];
    writeIfChanged(this.#excludes, `${lines.join("\n")}${INSTALLED}${installed}`);
  }

  /** Ignores from now on the packages that have been installed among these untracked files. Gives the other files. */
  async withoutInstalled(untracked: string[]): Promise<string[]> {
    const folders = untracked.length > 0 ? await installedFolders(this.git, await this.head(), untracked) : [];
    if (folders.length > 0) appendFileSync(this.#excludes, patternsFor(folders));
    return untracked.filter((path) => !folders.some((folder) => path.startsWith(folder)));
  }

  async status(): Promise<WorktreeStatus> {
    const args = ["status", "--porcelain=v2", "--branch", "--no-renames", "--untracked-files=all", "-z"];
    const status: WorktreeStatus = { head: "", changed: [], untracked: [] };
    for (const entry of await this.git.list(args)) {
      const fields = entry.split(" ");
      const [kind, how, oid = "", , indexMode, fileMode, , blob = ""] = fields;
      const path = fields.slice(kind === "u" ? 10 : 8).join(" ");
      if (kind === "?") status.untracked.push(entry.slice(2));
      else if (kind === "#") status.head = how === "branch.oid" ? oid : status.head;
      else if (how !== ".M" || indexMode !== fileMode || !(await isAsCheckedOut(this.git, path, blob)))
        status.changed.push(path);
    }
    return { ...status, untracked: await this.withoutInstalled(status.untracked) };
  }

  /** The tracked files that differ from the index. Unlike `status`, it looks for no new ones. */
  async changedFiles(): Promise<string[]> {
    const isClean =
      (await this.git.attempt(["diff", "--quiet", "--no-ext-diff", "--ignore-submodules=untracked"])).code === 0;
    return isClean ? [] : (await this.status()).changed;
  }

  /** The changed files in which only one line is new, with a stamp such as a time. `isBare` if no more of it differs. */
  async stampedFiles(): Promise<{ path: string; isBare: boolean }[]> {
    const rest = (line: string) =>
      line.slice(1).replace(/[\w.:+-]+|\s/g, (word) => (STAMP.test(word) ? "" : word.trim()));
    return readPatch(await this.git.text(["diff", "-U0", ...PLAIN_DIFF])).flatMap(({ path, added, removed, runs }) => {
      const [old = "", now = ""] = runs.flatMap(({ kind, lines }) => (kind === "hunk" ? [] : lines));
      const isStamped = added === 1 && removed === 1 && /\d|[a-f]{7}/.test(now);
      return isStamped ? { path, isBare: rest(old) === rest(now) } : [];
    });
  }

  /** Where HEAD is, read without starting git. Null if it is on a branch, or the refs are not kept in files. */
  detachedAt(): string | null {
    return /^[\da-f]{40,}/.exec(readIfPresent(join(this.gitDir, "HEAD"))?.toString() ?? "")?.[0] ?? null;
  }

  async head(): Promise<string> {
    return this.detachedAt() ?? this.git.text(["rev-parse", "HEAD"]);
  }

  /** Whether HEAD has moved since `forgetMoves`, as far as can be told without starting git. */
  hasMoved(): boolean {
    return !this.detachedAt() || Boolean(readIfPresent(join(this.gitDir, "logs", "HEAD"))?.length);
  }

  forgetMoves(): void {
    // Git appends to a reflog that exists, whatever core.logAllRefUpdates says.
    mkdirSync(join(this.gitDir, "logs"), { recursive: true });
    writeIfChanged(join(this.gitDir, "logs", "HEAD"), "");
  }

  /** The commits that HEAD has been at since `forgetMoves`, and that no ref holds. */
  async looseCommits(): Promise<string[]> {
    if (!this.hasMoved()) return [];
    const visited = new Set((await this.git.ask(["rev-list", "--walk-reflogs", "HEAD"]))?.split("\n").filter(Boolean));
    if (visited.size === 0) return [];
    const loose = await this.git.text(["rev-list", "--stdin", "--not", "--branches", "--glob=refs/pawl"], {
      input: [...visited].join("\n"),
    });
    return loose.split("\n").filter((commit) => visited.has(commit));
  }

  /** Makes the tracked files those of `commit`. Rescue first. */
  async reset(commit: string): Promise<void> {
    this.dropUnfinished();
    await this.git.text(["checkout", "--quiet", "--detach", "--force", commit]);
  }

  /** Removes what is untracked, and gives those paths. What is ignored stays, so that builds stay warm. */
  async clean(): Promise<string[]> {
    const removed = (await this.git.text(["clean", "-ffd"])).match(/(?<=^Removing ).+/gm) ?? [];
    // A list of ignored files may have been among them.
    return removed.some((path) => path.includes(".gitignore")) ? [...removed, ...(await this.clean())] : removed;
  }

  /** Whether its folder was deleted. An agent may have made it again since, by writing a file. */
  async hasVanished(): Promise<boolean> {
    if (gitDirOf(this.path) === this.gitDir) return false;
    if (!existsSync(this.path) || !existsSync(this.gitDir)) return true;
    const names = await this.repository.git.list([
      "--git-dir",
      this.gitDir,
      "ls-tree",
      "--full-tree",
      "--name-only",
      "-z",
      "HEAD",
    ]);
    return names.filter((name) => existsSync(join(this.path, name))).length * 2 <= names.length;
  }

  dropUnfinished(): void {
    for (const name of UNFINISHED) rmSync(join(this.gitDir, name), { recursive: true, force: true });
  }

  /** Ties it to its repository again, if an agent removed or replaced `.git`. Git would otherwise look further up. */
  relink(): void {
    if (gitDirOf(this.path) === this.gitDir) return;
    rmSync(join(this.path, ".git"), { recursive: true, force: true });
    writeFileSync(join(this.path, ".git"), `gitdir: ${this.gitDir}\n`);
  }

  /** Only for a worktree in which nothing runs any more. */
  clearLocks(): void {
    for (const lock of filesUnder(this.gitDir, /\.lock$/)) rmSync(lock, { force: true });
  }
}

export function literal(path: string): string {
  return `:(literal)${path}`;
}

function patternsFor(paths: string[]): string {
  return paths.map((path) => `/${path.replace(/[\\*?[ ]/g, "\\$&")}\n`).join("");
}
