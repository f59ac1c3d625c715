import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Git } from "./git.ts";
import type { Worktree } from "./worktree.ts";

/**
 * Has the next `git add` take the files of each repository that was created or cloned inside a worktree, and not a bare
 * pointer to it. Git looks into a folder once the index has a path there, so each gets one that `git add` then drops.
 * `pointers` are those that the index already points to. Gives the folders.
 */
export async function openNestedRepositories(git: Git, pointers: string[], env?: NodeJS.ProcessEnv): Promise<string[]> {
  for (const folder of pointers) {
    const entry = `100644,${await git.text(["hash-object", "-w", "--stdin"], { input: "" })},${folder}/.pawl-placeholder`;
    await git.text(["update-index", "--add", "--replace", "--cacheinfo", entry], { env });
  }
  const untracked = await git.list(["ls-files", "--others", "--exclude-standard", "-z"], { env });
  const found = untracked.filter((path) => path.endsWith("/")).map((path) => path.slice(0, -1));
  return found.length > 0 ? [...pointers, ...(await openNestedRepositories(git, found, env))] : pointers;
}

/** The submodules that hold edits or commits which exist only in this worktree, so that no commit of Pawl's can carry them. */
export async function editedSubmodules({ git, path: root }: Worktree): Promise<string[]> {
  if (!existsSync(join(root, ".gitmodules"))) return [];
  const edited: string[] = [];
  for (const entry of await git.list(["ls-tree", "-r", "-d", "-z", "HEAD"])) {
    const [, recorded, path = ""] = /^160000 commit (\w+)\t(.*)$/s.exec(entry) ?? [];
    if (!recorded || !existsSync(join(root, path, ".git"))) continue;
    const inner = new Git(join(root, path), git.env);
    const unshared = await inner.ask(["rev-list", "-1", "HEAD", "--not", "--remotes", "--tags", recorded]);
    if (unshared || (await inner.ask(["status", "--porcelain"]))) edited.push(path);
  }
  return edited;
}

/** Writes what was done in each edited submodule to a patch beside it, where a rescue finds it. */
export async function spillSubmodules(worktree: Worktree): Promise<void> {
  for (const path of await editedSubmodules(worktree)) {
    const inner = new Git(join(worktree.path, path), worktree.git.env);
    const recorded = await worktree.git.text(["rev-parse", `HEAD:${path}`]);
    await inner.attempt(["add", "--all"]);
    writeFileSync(
      join(worktree.path, `${path}.patch`),
      await inner.bytes(["diff", "--cached", "--binary", "--no-ext-diff", recorded]),
    );
  }
}
