import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { PawlError } from "../errors.ts";
import { oneLine } from "../text/inert.ts";
import { Git } from "./git.ts";
import { gitDirOf } from "./locate.ts";
import { literal, NO_HOOKS, type Worktree } from "./worktree.ts";
import { removeFolder } from "./worktree-folders.ts";

const CLONE_MS = 30 * 60_000;

interface Submodule {
  name: string;
  path: string;
  commit: string;
}

/** Where the user has a repository's files, and the clones of its submodules. */
interface UsersSide {
  root: string;
  gitDir: string | null;
}

/** Those that this process has failed to fetch, so that it does not wait for them before every job. */
const unreachable = new Set<string>();

/**
 * Checks out the submodules that the index names, from the user's own clones where there are any, so that no network
 * is needed. One that the user has no clone of, and that cannot be fetched, stays as empty as it is for them. Gives a
 * notice for each of those, once.
 */
export function updateSubmodules({ git, repository }: Worktree): Promise<string[]> {
  return updateAll(git, { root: repository.root, gitDir: repository.commonDir });
}

async function updateAll(git: Git, users: UsersSide): Promise<string[]> {
  const notices: string[] = [];
  for (const submodule of await listSubmodules(git)) notices.push(...(await updateOne(git, submodule, users)));
  return notices;
}

async function updateOne(git: Git, submodule: Submodule, users: UsersSide): Promise<string[]> {
  const root = join(users.root, submodule.path);
  const stored = users.gitDir && join(users.gitDir, "modules", submodule.name);
  const clone = stored && existsSync(stored) ? stored : gitDirOf(root);
  const inner = new Git(join(git.cwd, submodule.path), git.env, [NO_HOOKS]);
  const key = `${root} ${submodule.commit}`;
  if (!clone && unreachable.has(key)) return [];
  try {
    if (!gitDirOf(inner.cwd)) await cloneInto(git, inner, submodule, clone);
    await checkOut(inner, submodule, clone);
  } catch (error) {
    if (clone || !(error instanceof PawlError)) throw error;
    await removeFolder(inner.cwd);
    mkdirSync(inner.cwd, { recursive: true });
    if (unreachable.has(key)) return [];
    unreachable.add(key);
    const cause = oneLine(error.message.split("\n")[0] ?? "", 300);
    return [`the submodule ${submodule.path} is left empty, as in your checkout: ${cause}`];
  }
  return updateAll(inner, { root, gitDir: clone });
}

async function listSubmodules(git: Git): Promise<Submodule[]> {
  if (!existsSync(join(git.cwd, ".gitmodules"))) return [];
  const settings = await git.ask(["config", "--file", ".gitmodules", "--null", "--get-regexp", "^submodule\\."]);
  const entries = [...(settings ?? "").matchAll(/submodule\.([^\n\0]+)\.path\n([^\0]+)/g)];
  const names = new Map(entries.map(([, name = "", path = ""]) => [path, name]));
  // Git refuses such a name too, since it would lead out of the folder of clones.
  const isSafe = (name: string) => !name.split("/").includes("..");
  return (await git.list(["ls-files", "--stage", "-z"])).flatMap((entry) => {
    const [, commit, path = ""] = /^160000 (\w+) 0\t(.*)$/s.exec(entry) ?? [];
    const name = names.get(path);
    return commit && name && isSafe(name) && !settings?.includes(`submodule.${name}.update\nnone`)
      ? { name, path, commit }
      : [];
  });
}

/** It does without `--init`, which would write to the settings that all worktrees share with the user. */
async function cloneInto(git: Git, inner: Git, { name, path }: Submodule, clone: string | null): Promise<void> {
  const local = clone ? [`submodule.${name}.url=${clone}`, "protocol.file.allow=always"] : [];
  const args = ["submodule", "update", "--checkout", "--force", "--no-fetch", "--quiet", "--", literal(path)];
  const outer = new Git(git.cwd, git.env, [NO_HOOKS, `submodule.${name}.active=true`, ...local]);
  const result = await outer.attempt(args, { timeoutMs: CLONE_MS });
  // It fails too if the clone lacks the commit, which is fetched next.
  if (!gitDirOf(inner.cwd)) throw outer.failure(args, result);
  // A step that moves it to a newer commit must find that where the user would.
  const origin = clone && (await git.ask(["config", "--file", join(clone, "config"), "remote.origin.url"]));
  if (origin) await inner.text(["config", "remote.origin.url", origin]);
}

async function checkOut(inner: Git, { path, commit }: Submodule, clone: string | null): Promise<void> {
  const isMissing = async () => (await inner.ask(["cat-file", "-e", `${commit}^{commit}`])) === null;
  // Some servers hand out only what a branch or a tag holds.
  const sources = [...(clone ? [[clone, commit]] : []), ["--tags", "origin"], ["origin", commit]];
  for (let source = sources.shift(); await isMissing(); source = sources.shift()) {
    if (!source) {
      const fix = `Fetch it in ${path} in your checkout, and run the same command again.`;
      throw new PawlError("GIT_FAILED", `The commit ${commit} of the submodule ${path} cannot be fetched. ${fix}`);
    }
    await inner.attempt(["fetch", "--quiet", "--no-recurse-submodules", ...source], { timeoutMs: CLONE_MS });
  }
  await inner.text(["checkout", "--quiet", "--detach", "--force", commit]);
  await inner.text(["clean", "--quiet", "-ffd"]);
}
