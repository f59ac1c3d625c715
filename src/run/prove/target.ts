import { resolve as resolvePath } from "node:path";
import { CONFIG_FILE, parseConfig } from "../../config/parse.ts";
import { usageError } from "../../errors.ts";
import { currentBranch } from "../../git/branches.ts";
import type { Git } from "../../git/git.ts";
import { editTree, fileAt, resolve, scratchCommit, treeOf } from "../../git/objects.ts";
import type { Repository } from "../../git/repository.ts";
import { decode } from "../../plan/encoding.ts";

/** What tools leave in a checkout is no part of its change, even where no rule ignores it. */
const LEFT_BY_TOOLS = ["node_modules", "__pycache__", ".venv", ".DS_Store"];
const USUAL_TARGETS = ["main", "master", "origin/HEAD", "origin/main", "origin/master", "trunk", "develop"];

export async function commitNamed(git: Git, revision: string): Promise<string> {
  const commit = await resolve(git, `${revision}^{commit}`);
  if (commit) return commit;
  const fix = revision === "HEAD" ? "Make a first commit." : "Check its spelling, or fetch it first.";
  throw usageError(`"${revision}" names no commit in this repository. ${fix}`, "NO_SUCH_REF");
}

/** The checkout with its uncommitted changes, as a commit on no branch. Neither its files nor its index are touched. */
export async function snapshot({ git, root }: Repository): Promise<string> {
  const head = await commitNamed(git, "HEAD");
  const index = resolvePath(root, await git.text(["rev-parse", "--git-path", "index"]));
  const tree = await editTree(git, { index }, async (env) => {
    await git.text(["add", "--update"], { env });
    // A pawl.toml that `pawl init` has just written is the user's own, and no part of the change.
    const excluded = [...LEFT_BY_TOOLS, `/${CONFIG_FILE}`].map((name) => `--exclude=${name}`);
    const input = await git.bytes(["ls-files", "-z", "--others", "--exclude-standard", ...excluded], { env });
    await git.text(["update-index", "--add", "-z", "--stdin"], { env, input });
  });
  return tree === (await treeOf(git, head)) ? head : scratchCommit(git, tree, head, "Uncommitted changes");
}

/** Where `head` left `given`, or else the target. On the target itself, that leaves only what is uncommitted. */
export async function chooseBase(
  git: Git,
  head: string,
  given: string | undefined,
): Promise<{ base: string; name: string }> {
  const name = given ?? (await targetOf(git));
  const base = await git.ask(["merge-base", await commitNamed(git, name), head]);
  if (base) return { base, name };
  const fix = "In a shallow clone, fetch the history first. Otherwise name another with --base.";
  throw usageError(`The change has no commit in common with ${name}. ${fix}`, "NO_BASE");
}

async function targetOf(git: Git): Promise<string> {
  for (const name of USUAL_TARGETS) {
    const commit = await resolve(git, `${name}^{commit}`);
    if (!commit) continue;
    // The change must not choose its own base, so `target` is read from the usual branch.
    const { target } = parseConfig(decode((await fileAt(git, commit, CONFIG_FILE)) ?? new Uint8Array()).text);
    if (!target) return name;
    return (await resolve(git, target)) ? target : `origin/${target}`;
  }
  const branches = (await git.text(["for-each-ref", "--format=%(refname:short)", "refs/heads"])).split("\n");
  if (branches.length === 1 && branches[0] && branches[0] === (await currentBranch(git))) return branches[0];
  throw usageError("Pawl cannot tell which branch this change is for. Name it with --base.", "NO_BASE");
}
