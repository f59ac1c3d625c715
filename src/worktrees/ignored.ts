import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, parse } from "node:path";
import { isCache } from "../git/not-work.ts";
import type { Worktree } from "../git/worktree.ts";
import { readIfPresent } from "../system/files.ts";
import { plural } from "../text/phrases.ts";
import { TOOL_FOLDER } from "./setup.ts";

// A worktree keeps its ignored files, so that builds stay warm. But one that an agent wrote is in no commit, and a
// check that passed by it would prove nothing. So those are noted, and are out of sight while checks run.

const MOST_NAMED = 20;

export function ignoredPaths({ git }: Worktree): Promise<string[]> {
  return git.list(["ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z"]);
}

/** Notes the ignored paths that have appeared since `before`, other than installed packages. */
export async function noteAgentsIgnored(worktree: Worktree, before: string[]): Promise<void> {
  const isKnown = (path: string) =>
    before.some((known) => known.startsWith(path) || (known.endsWith("/") && path.startsWith(known)));
  const added = (await ignoredPaths(worktree)).filter((path) => !isKnown(path) && !TOOL_FOLDER.test(path));
  if (added.length > 0) save(worktree, [...noted(worktree), ...added]);
}

/** Runs `work` without the noted paths. They come back afterwards, unless it has made its own, as a build does. */
export async function withoutAgentsIgnored<T>(worktree: Worktree, work: () => Promise<T>): Promise<T> {
  const listed = noted(worktree);
  if (listed.length === 0) return work();
  const ignored = await ignoredPaths(worktree);
  const paths = listed.filter((path) => ignored.includes(path));
  const [root, aside] = [worktree.path, `${worktree.path}.scratch`];
  rmSync(aside, { recursive: true, force: true });
  for (const path of paths) move(root, aside, path);
  try {
    return await work();
  } finally {
    const missing = paths.filter((path) => !existsSync(join(root, path)));
    for (const path of missing) move(aside, root, path);
    save(worktree, missing);
    rmSync(aside, { recursive: true, force: true });
  }
}

/**
 * Names the ignored files that warm worktrees have and a new one lacks, for whoever repairs a check that failed there.
 * Those that its output mentions come first, and packages last.
 */
export async function describeLacking(fresh: Worktree, warm: Worktree[], output: string): Promise<string> {
  const lacking = new Map<string, string>();
  for (const { git, path: root } of warm) {
    for (const path of await git
      .list(["ls-files", "--others", "--ignored", "--exclude-standard", "-z"])
      .catch(() => []))
      if (!isCache(path) && !existsSync(join(fresh.path, path))) lacking.set(path, join(root, path));
  }
  const rank = (path: string) => (TOOL_FOLDER.test(path) ? 2 : 0) + (output.includes(parse(path).name) ? 0 : 1);
  const first = [...lacking.keys()]
    .map((path) => ({ path, rank: rank(path) }))
    .sort((a, b) => a.rank - b.rank)
    .slice(0, MOST_NAMED);
  const intro = "This ran in a new worktree, with the setup run afresh, as in a fresh clone.";
  if (first.length === 0) return intro;
  return [
    `${intro} It lacked ${plural(lacking.size, "ignored file")} that the steps' worktrees have. If the check needs one, commit it with \`git add --force\` or a change to .gitignore, or have it built.`,
    ...first.map(({ path }) => `- ${path}, at ${lacking.get(path)}`),
  ].join("\n");
}

function move(from: string, to: string, path: string): void {
  if (!existsSync(join(from, path))) return;
  mkdirSync(dirname(join(to, path)), { recursive: true });
  renameSync(join(from, path), join(to, path));
}

function noted({ gitDir }: Worktree): string[] {
  return readIfPresent(join(gitDir, "pawl-ignored"))?.toString().split("\0").filter(Boolean) ?? [];
}

function save({ gitDir }: Worktree, paths: string[]): void {
  writeFileSync(join(gitDir, "pawl-ignored"), [...new Set(paths)].join("\0"));
}
