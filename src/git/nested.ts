import { existsSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Git } from "./git.ts";
import { literal, type Worktree } from "./worktree.ts";

/**
 * Has the next `git add` take the files of each repository that was created or cloned inside a worktree, and not a bare
 * pointer to it. Git looks into a folder once the index has a path there, so each gets one that `git add` then drops.
 * `pointers` are those that the index already points to. Gives the folders.
 */
export async function openNestedRepositories(
  worktree: Worktree,
  pointers: string[],
  env?: NodeJS.ProcessEnv,
): Promise<string[]> {
  const { git } = worktree;
  for (const folder of pointers) {
    const entry = `100644,${await git.text(["hash-object", "-w", "--stdin"], { input: "" })},${folder}/.pawl-placeholder`;
    await git.text(["update-index", "--add", "--replace", "--cacheinfo", entry], { env });
  }
  const untracked = await git.list(["ls-files", "--others", "--exclude-standard", "-z"], { env });
  const found = (await worktree.withoutInstalled(untracked))
    .filter((path) => path.endsWith("/"))
    .map((path) => path.slice(0, -1));
  return found.length > 0 ? [...pointers, ...(await openNestedRepositories(worktree, found, env))] : pointers;
}

/** The submodules that hold edits or commits which exist only in this worktree, so that no commit of Pawl's can carry them. */
export async function editedSubmodules({ git, path: root }: Worktree): Promise<string[]> {
  const edited: string[] = [];
  for (const entry of (await git.ask(["ls-tree", "-r", "-d", "-z", "HEAD"]))?.split("\0") ?? []) {
    const [, recorded, path = ""] = /^160000 commit (\w+)\t(.*)$/s.exec(entry) ?? [];
    if (!recorded || !statSync(join(root, path), { throwIfNoEntry: false })?.isDirectory()) continue;
    // Git does not look into the folder of one that is not checked out.
    if (!existsSync(join(root, path, ".git"))) {
      // Once it is taken out of the index, the folder is a plain one.
      const isOne = (await git.text(["ls-files", "--stage", "--", literal(path)])).startsWith("160000");
      if (isOne && readdirSync(join(root, path)).length > 0) edited.push(path);
      continue;
    }
    const inner = new Git(join(root, path), git.env);
    if ((await inner.ask(["status", "--porcelain"])) || (await hasOwnCommits(inner, recorded))) edited.push(path);
  }
  return edited;
}

/** A commit that was fetched by its id or from an address is on no remote branch here, until those are fetched too. */
async function hasOwnCommits(inner: Git, recorded: string): Promise<boolean> {
  const findOne = () => inner.ask(["rev-list", "-1", "HEAD", "--not", "--remotes", "--tags", recorded]);
  if (!(await findOne())) return false;
  await inner.attempt(["fetch", "--quiet", "--no-recurse-submodules", "--tags", "origin"]);
  return Boolean(await findOne());
}

/** Writes what was done in a submodule to a patch beside it, where a rescue finds it. */
export async function spillSubmodule({ git, path: root }: Worktree, path: string): Promise<void> {
  const inner = new Git(join(root, path), git.env);
  const recorded = await git.text(["rev-parse", `HEAD:${path}`]);
  await inner.text(["add", "--all"]);
  writeFileSync(
    join(root, `${path}.patch`),
    await inner.bytes(["diff", "--cached", "--binary", "--no-ext-diff", recorded]),
  );
}
