import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { isAt, tipOf } from "../git/branches.ts";
import { Git } from "../git/git.ts";
import { findRepository } from "../git/locate.ts";
import type { Repository } from "../git/repository.ts";
import { literal } from "../git/worktree.ts";
import { inputsOf } from "../store/inputs.ts";
import { pathWithin } from "../system/files.ts";
import type { Driver } from "./driver.ts";

/**
 * Whether an edit may be taken from a file in the user's checkout, or written to it. It may on the branch that the
 * task was started from. On another branch the file may be an older version, so it counts only if git does not track
 * it, or if it holds uncommitted changes to the very version that that branch has.
 */
export async function isUsersCopy(
  { git: own, commonDir }: Repository,
  { db, task }: Driver,
  file: string,
): Promise<boolean> {
  const checkout = existsSync(dirname(file)) ? findRepository(dirname(file)) : null;
  const path = checkout?.commonDir === commonDir ? pathWithin(checkout.root, file) : null;
  if (!checkout || path === null) return existsSync(file);
  const git = checkout.root === own.cwd ? own : new Git(checkout.root, own.env);
  const origin = (await tipOf(git, inputsOf(db, task).branch)) ?? (await tipOf(git, task.target));
  if (origin === null || (await isAt(git, origin))) return true;
  const [here, there] = await Promise.all([`HEAD:${path}`, `${origin}:${path}`].map((name) => git.objects.read(name)));
  if (!existsSync(file) || here?.id !== there?.id) return false;
  return !here || (await git.ask(["diff", "--quiet", "HEAD", "--", literal(path)])) === null;
}
