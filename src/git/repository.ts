import { existsSync, lstatSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { PawlError, usageError } from "../errors.ts";
import { pawlHome } from "../system/environment.ts";
import { isExecutable, pathWithin, readIfPresent, withoutLinks } from "../system/files.ts";
import { digest } from "../text/digest.ts";
import { oneLine } from "../text/inert.ts";
import { currentBranch, tipOf } from "./branches.ts";
import { Git } from "./git.ts";
import type { Location } from "./locate.ts";
import { isConventional } from "./message.ts";
import { commitTree } from "./objects.ts";

export interface Repository extends Location {
  /** Git, in the user's checkout. */
  git: Git;
  /** Where its pooled worktrees are: outside the checkout, where tools that look upwards cannot find the user's files. */
  poolFolder: string;
}

export function openRepository(location: Location, env: NodeJS.ProcessEnv): Repository {
  const name = basename(location.commonDir) === ".git" ? dirname(location.commonDir) : location.commonDir;
  const folder = `${basename(name).replace(/[^\w.-]+/g, "-")}-${digest(location.commonDir).slice(0, 8)}`;
  // Git reports real paths.
  const poolFolder = withoutLinks(join(pawlHome(env), "worktrees", folder));
  return { ...location, git: new Git(location.root, env), poolFolder };
}

/** What Pawl needs to know of how a repository makes commits. */
export interface Habits {
  sign: boolean;
  /** `core.hooksPath`, where each worktree must generate its own: it is relative, and git does not track it. */
  hooksPath: string | null;
  /** The user's own list of ignored files. */
  excludesFile: string;
  conventional: boolean;
  /** The latest subjects in its log, as examples for agents. */
  subjects: string[];
}

/** The roadmap's commits look conventional whatever the repository's habit is, and soon outnumber its own. */
const NOT_ROADMAP = ["--invert-grep", "--extended-regexp", "--grep=^(roadmap\\(.*\\): |deps: .* dependencies.json$)"];

export async function readHabits({ git, root }: Repository): Promise<Habits> {
  const [settings, subjects] = await Promise.all([
    git.ask(["config", "--null", "--get-regexp", "^(commit\\.gpgsign|core\\.(hookspath|excludesfile))$"]),
    git.ask(["log", "--no-merges", "--no-show-signature", "--format=%an%x00%s", "-200", ...NOT_ROADMAP]),
  ]);
  const values = new Map(settings?.split("\0").map((entry) => [entry.split("\n")[0], entry.split("\n")[1] ?? "true"]));
  const home = git.env.HOME ?? "";
  const [hooksPath, excludesFile] = ["core.hookspath", "core.excludesfile"].map((key) =>
    values.get(key)?.replace(/^~/, home),
  );
  const isGenerated =
    hooksPath &&
    !isAbsolute(hooksPath) &&
    !(await git.ask(["ls-files", "--", ...GUARDING_HOOKS.map((name) => join(hooksPath, name))]));
  // Bots have habits of their own.
  const byPeople = subjects?.split("\n").filter((line) => !/(?:\[bot\]|\bbot)\0/i.test(line)) ?? [];
  const recent = byPeople.slice(0, 20).map((line) => line.slice(line.indexOf("\0") + 1));
  const linted = ["commitlint.config.js", "commitlint.config.mjs", ".commitlintrc", ".commitlintrc.json"];
  return {
    sign: /^(?:true|yes|on|1)$/i.test(values.get("commit.gpgsign") ?? ""),
    hooksPath: isGenerated ? hooksPath : null,
    excludesFile: excludesFile ?? join(git.env.XDG_CONFIG_HOME || join(home, ".config"), "git", "ignore"),
    subjects: recent.slice(0, 10).flatMap((subject) => oneLine(subject, 120) || []),
    conventional: isConventional(recent) || linted.some((name) => existsSync(join(root, name))),
  };
}

/** Those that can refuse or change a commit. */
export const GUARDING_HOOKS = ["pre-commit", "prepare-commit-msg", "commit-msg"];

/** Which of these hooks a commit in the user's checkout runs. */
export async function installedHooks({ git, root }: Repository, names = GUARDING_HOOKS): Promise<string[]> {
  const folder = resolve(root, await git.text(["rev-parse", "--git-path", "hooks"]));
  return names.filter((name) => isExecutable(join(folder, name)));
}

/** The commands by which the user's hooks start: each one's text, and its path in the checkout if it is a link to there. */
export async function installedHookTexts(repository: Repository): Promise<string[]> {
  const folder = resolve(repository.root, await repository.git.text(["rev-parse", "--git-path", "hooks"]));
  return GUARDING_HOOKS.map((name) => join(folder, name))
    .filter(isExecutable)
    .flatMap((path) => {
      const inner = lstatSync(path).isSymbolicLink() && pathWithin(repository.root, withoutLinks(path));
      return [readIfPresent(path)?.subarray(0, 100_000).toString() ?? "", inner ? `./${inner}` : ""];
    });
}

export async function requireRecentGit(git: Git): Promise<string> {
  const version = /\d+\.\d+[.\d]*/.exec(await git.text(["--version"]))?.[0] ?? "0.0";
  const [major = 0, minor = 0] = version.split(".").map(Number);
  if (major > 2 || (major === 2 && minor >= 38)) return version;
  throw new PawlError("GIT_TOO_OLD", `Pawl needs git 2.38 or later, and found ${version}. Upgrade git.`);
}

export async function requireIdentity(git: Git): Promise<void> {
  const identities = await Promise.all(
    ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"].map((name) => git.ask(["var", name])),
  );
  if (identities.every(Boolean)) return;
  const fix = 'Set it with `git config --global user.name "…"` and `git config --global user.email "…"`.';
  throw new PawlError("NO_IDENTITY", `Git has no identity to commit with. ${fix}`);
}

/** Signs a throwaway commit, so that a locked key stops a run before it starts and not in the night. */
export async function requireSigner(git: Git): Promise<void> {
  const tree = await git.text(["mktree"], { input: "" });
  await commitTree(git, { tree, parents: [], message: "Can this be signed?", sign: true });
}

/** The branch that a new task is to merge into, and its tip. */
export async function chooseTarget(
  git: Git,
  configured: string | undefined,
): Promise<{ target: string; base: string }> {
  const target = configured ?? (await currentBranch(git));
  if (!target) {
    const fix = "Switch to a branch with `git switch`, or set `target` in pawl.toml.";
    throw new PawlError("DETACHED_HEAD", `HEAD is detached, so Pawl cannot tell which branch to build on. ${fix}`);
  }
  const base = await tipOf(git, target);
  if (base) return { target, base };
  if (configured) {
    throw usageError(
      `There is no branch "${target}" to build on. Create it, or name another as \`target\`.`,
      "NO_TARGET",
    );
  }
  const fix = 'Make a first one, such as `git commit --allow-empty -m "Start"`.';
  throw new PawlError("NO_COMMIT", `The branch ${target} has no commit yet. ${fix}`);
}
