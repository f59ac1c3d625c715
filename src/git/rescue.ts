import { existsSync } from "node:fs";
import { join } from "node:path";
import { PawlError } from "../errors.ts";
import { editedSubmodules, openNestedRepositories, spillSubmodule } from "./nested.ts";
import { commitTree, editTree } from "./objects.ts";
import { rescueRef, setRef } from "./refs.ts";
import { literal, type Worktree } from "./worktree.ts";

export interface Rescuing {
  task: string;
  /** The commits that the ref is to hold too. */
  parents: string[];
}

interface RescuingAll extends Rescuing {
  /** Paths to leave out. Of these, and of the ignored ones, those in `also` are taken all the same. */
  except?: string[];
  also?: string[];
}

/** Puts a worktree's files, as they are, on a rescue ref, and gives its name. It throws if it cannot take every file. */
export async function rescue(
  worktree: Worktree,
  { task, parents, except = [], also = [] }: RescuingAll,
): Promise<string> {
  const { git, gitDir, path: root } = worktree;
  for (const path of await editedSubmodules(worktree)) {
    if (!existsSync(join(root, path, ".git")))
      throw new PawlError("GIT_FAILED", `${path} is another repository, so git takes no file from there`);
    await spillSubmodule(worktree, path);
  }
  const tree = await editTree(git, { index: join(gitDir, "index") }, async (env) => {
    await openNestedRepositories(worktree, [], env);
    await git.text(["add", "--all"], { env });
    if (except.length > 0) await git.text(["reset", "--quiet", "HEAD", "--", ...except.map(literal)], { env });
    if (also.length > 0) await git.text(["add", "--force", "--", ...also.map(literal)], { env });
  });
  return keep(worktree, tree, { task, parents });
}

/** Puts only these files, and the parents, on a rescue ref. It is for a worktree that is in use, where the rest stays. */
export async function rescueOnly(worktree: Worktree, paths: string[], rescuing: Rescuing): Promise<string> {
  const { git } = worktree;
  const tree = await editTree(git, "HEAD", async (env) => {
    await git.text(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], {
      env,
      input: paths.map((path) => `${path}\0`).join(""),
    });
  });
  return keep(worktree, tree, rescuing);
}

async function keep({ git }: Worktree, tree: string, { task, parents }: Rescuing): Promise<string> {
  const message = `Rescue what was left in a worktree of ${task}\n`;
  const commit = await commitTree(git, { tree, parents: [...new Set(parents)], message });
  return setRef(git, rescueRef(task, commit), commit);
}
