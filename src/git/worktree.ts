import { copyFileSync, existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join, resolve as resolvePath } from "node:path";
import { filesUnder, readIfPresent, writeIfChanged } from "../system/files.ts";
import { Gate } from "../system/gate.ts";
import { Git } from "./git.ts";
import { gitDirOf } from "./locate.ts";
import { openNestedRepositories, spillSubmodules } from "./nested.ts";
import { commitTree, withScratchIndex } from "./objects.ts";
import { rescueRef, setRef } from "./refs.ts";
import type { Repository } from "./repository.ts";

/** Git fails now and then when worktrees are added and removed at the same time. */
const administration = new Gate(1);
/** The user's hooks are for commits. They have no business in Pawl's own checkouts. */
const NO_HOOKS = "core.hooksPath=/dev/null";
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

/** Tools leave these unasked, and a young project may not ignore them yet. */
const ALWAYS_IGNORED = ["__pycache__/", ".DS_Store"];
const CLONE_MS = 30 * 60_000;

export interface WorktreeStatus {
  head: string;
  /** Tracked files that differ from HEAD. */
  changed: string[];
  untracked: string[];
}

/** One of Pawl's own worktrees. Its HEAD is detached, so that nothing done in it moves a branch. */
export class Worktree {
  readonly path: string;
  readonly gitDir: string;
  readonly git: Git;
  /** The same, with the user's hooks. */
  readonly withHooks: Git;
  readonly #excludes: string;

  private constructor(path: string, gitDir: string, { git: { env, objects } }: Repository) {
    this.path = path;
    this.gitDir = gitDir;
    this.#excludes = join(gitDir, "pawl-excludes");
    const settings = [`core.excludesFile=${this.#excludes}`, "rerere.enabled=false"];
    this.git = new Git(path, env, [...settings, NO_HOOKS], objects);
    this.withHooks = new Git(path, env, settings, objects);
  }

  /** The worktree at `path`, unless it is missing or was never finished. */
  static open(repository: Repository, path: string): Worktree | null {
    const gitDir = gitDirOf(path);
    return gitDir && existsSync(join(gitDir, "pawl-excludes")) ? new Worktree(path, gitDir, repository) : null;
  }

  /** A worktree that an agent which drives itself works in, whoever made it. Call `ignore` before using it. */
  static at(repository: Repository, path: string): Worktree {
    return new Worktree(path, gitDirOf(path) ?? "", repository);
  }

  /** It counts as finished once `ignore` has been called. */
  static async add(repository: Repository, path: string, commit: string): Promise<Worktree> {
    await Worktree.remove(repository, path);
    const git = new Git(repository.root, repository.git.env, [NO_HOOKS]);
    await administration.alone(() =>
      git.text(["worktree", "add", "--quiet", "--detach", "--no-checkout", path, commit]),
    );
    const worktree = Worktree.at(repository, path);
    await worktree.git.text(["reset", "--quiet", "--hard"]);
    return worktree;
  }

  /** Removes a worktree, whole or half made, and no other's record: `git worktree prune` would take the user's too. */
  static async remove({ commonDir }: Repository, path: string): Promise<void> {
    const records = join(commonDir, "worktrees");
    await administration.alone(async () => {
      for (const name of existsSync(records) ? readdirSync(records) : []) {
        const record = join(records, name);
        const owner = readIfPresent(join(record, "gitdir"))?.toString().trim();
        if (owner && resolvePath(record, owner) === join(path, ".git"))
          rmSync(record, { recursive: true, force: true });
      }
    });
    // Its scratch folder is only there after a crash.
    await Promise.all(
      [path, `${path}.scratch`].map((folder) => rm(folder, { recursive: true, force: true, maxRetries: 3 })),
    );
  }

  /** Has Pawl's git commands ignore these paths, beside what the repository and the user ignore. */
  ignore(userExcludes: string, paths: string[]): void {
    const patterns = paths.map((path) => `/${path.replace(/[\\*?[ ]/g, "\\$&")}`);
    writeIfChanged(this.#excludes, [...ALWAYS_IGNORED, readIfPresent(userExcludes) ?? "", ...patterns, ""].join("\n"));
  }

  async status(): Promise<WorktreeStatus> {
    const args = ["status", "--porcelain=v2", "--branch", "--no-renames", "--untracked-files=all", "-z"];
    const status: WorktreeStatus = { head: "", changed: [], untracked: [] };
    for (const entry of await this.git.list(args)) {
      const fields = entry.split(" ");
      if (fields[1] === "branch.oid") status.head = fields[2] ?? "";
      else if (fields[0] === "?") status.untracked.push(entry.slice(2));
      else if (fields[0] !== "#") status.changed.push(fields.slice(fields[0] === "u" ? 10 : 8).join(" "));
    }
    return status;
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

  /**
   * Puts the files as they are, and any commits that no ref holds, on a rescue ref. Gives its name.
   * Of the paths that are ignored or in `except`, it takes only those in `also`.
   */
  async rescue(task: string, parents: string[], except: string[], also: string[] = []): Promise<string> {
    await spillSubmodules(this);
    const tree = await withScratchIndex(async (env) => {
      if (existsSync(join(this.gitDir, "index"))) copyFileSync(join(this.gitDir, "index"), env.GIT_INDEX_FILE);
      await openNestedRepositories(this.git, [], env);
      await this.git.attempt(["add", "--all", "--ignore-errors"], { env });
      if (except.length > 0) await this.git.text(["reset", "--quiet", "HEAD", "--", ...except.map(literal)], { env });
      if (also.length > 0) await this.git.text(["add", "--force", "--", ...also.map(literal)], { env });
      return this.git.text(["write-tree"], { env });
    });
    const message = `Rescue what was left in a worktree of ${task}\n`;
    const commit = await commitTree(this.git, { tree, parents: [...new Set(parents)], message });
    return setRef(this.git, rescueRef(task, commit), commit);
  }

  /** Makes the files those of `commit`. What is ignored stays, so that builds stay warm. Rescue first. */
  async reset(commit: string, { clean }: { clean: boolean }): Promise<void> {
    this.dropUnfinished();
    await this.git.text(["checkout", "--quiet", "--detach", "--force", commit]);
    if (clean) await this.git.text(["clean", "--quiet", "-ffd"]);
  }

  dropUnfinished(): void {
    for (const name of UNFINISHED) rmSync(join(this.gitDir, name), { recursive: true, force: true });
  }

  /** Ties it to its repository again, if an agent removed or replaced `.git`. Git would otherwise look further up. */
  relink(): void {
    if (gitDirOf(this.path) === this.gitDir) return;
    rmSync(join(this.path, ".git"), { recursive: true, force: true });
    mkdirSync(this.path, { recursive: true });
    writeFileSync(join(this.path, ".git"), `gitdir: ${this.gitDir}\n`);
  }

  /** Only for a worktree in which nothing runs any more. */
  clearLocks(): void {
    for (const lock of filesUnder(this.gitDir, /\.lock$/)) rmSync(lock, { force: true });
  }

  /** Checks out the submodules, from the user's own clones where there are any, so that no network is needed. */
  async updateSubmodules({ commonDir }: Repository): Promise<void> {
    if (!existsSync(join(this.path, ".gitmodules"))) return;
    const keys = await this.git.ask(["config", "--file", ".gitmodules", "--name-only", "--get-regexp", "\\.url$"]);
    const settings = (keys?.split("\n") ?? []).flatMap((key) => {
      const clone = join(commonDir, "modules", key.slice("submodule.".length, -".url".length));
      return existsSync(clone) ? [`${key}=${clone}`, "protocol.file.allow=always"] : [];
    });
    const update = ["submodule", "update", "--init", "--recursive", "--force", "--quiet"];
    await new Git(this.path, this.git.env, [NO_HOOKS, ...settings]).text(update, { timeoutMs: CLONE_MS });
    await this.git.text(["submodule", "--quiet", "foreach", "--recursive", "git clean --quiet -ffd"]);
  }
}

export function literal(path: string): string {
  return `:(literal)${path}`;
}

export function isCache(path: string): boolean {
  return ALWAYS_IGNORED.some((name) => `/${path}/`.includes(`/${name.replace(/\/?$/, "/")}`));
}
