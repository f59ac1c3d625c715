// A run's result belongs to its tree. So what earlier checks, or an agent, left in a reused worktree goes before checks
// run, unless its own tool can tell when it is out of date.

import { existsSync, readdirSync } from "node:fs";
import { dirname, join, parse, resolve } from "node:path";
import { isCache } from "../git/not-work.ts";
import type { Worktree } from "../git/worktree.ts";
import { removeFolder } from "../git/worktree-folders.ts";
import { tempFolderOf } from "../system/boundary/temp.ts";
import { PACKAGES } from "../system/boundary/untracked.ts";
import { filesUnder } from "../system/files.ts";
import { plural } from "../text/phrases.ts";
import { TOOL_FOLDER } from "./setup.ts";
import { isWithin } from "./stage.ts";

const INCREMENTAL =
  /(?:^|\/)(?:\.gradle|\.build|_build|\.zig-cache|\.dart_tool|dist-newstyle|\.stack-work|\.mypy_cache)\/?$/;
/** A folder with one of these belongs to a tool that compares it with the sources, as Cargo and CMake do. */
const MARKS = [".rustc_info.json", "CMakeCache.txt", ".ninja_log", "pyvenv.cfg", "conda-meta"];
const SOUND_IN_TEMP = /^(?:\.pawl-.*|jest_\w+|tsx-\w+|(?:node|v8)-compile-cache.*)$/;
const MOST_NAMED = 20;

/** A folder that holds only ignored files is left out, in favour of those. */
export async function ignoredPaths({ git }: Worktree): Promise<string[]> {
  const paths = await git.list(["ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z"]);
  return paths.filter((path, index) => !(path.endsWith("/") && paths[index + 1]?.startsWith(path)));
}

/** The ignored paths that hold neither packages nor a build that stays sound from tree to tree. */
export async function outputsIn(worktree: Worktree): Promise<string[]> {
  const has = (...parts: string[]) => existsSync(join(worktree.path, ...parts));
  return (await ignoredPaths(worktree)).flatMap((path) => {
    if (PACKAGES.test(path) || INCREMENTAL.test(path) || MARKS.some((name) => has(path, name))) return [];
    const isGradles =
      /(?:^|\/)build\/$/.test(path) && ["", ".kts"].some((end) => has(dirname(path), `build.gradle${end}`));
    // Gradle runs no test while it has their results.
    return isGradles ? [`${path}test-results/`].filter((results) => has(results)) : path;
  });
}

/** The outputs that another command may need, which a linter's cache is not. */
export async function buildsIn(worktree: Worktree): Promise<string[]> {
  return (await outputsIn(worktree)).filter((path) => !/(?:^|\/)\.\w+cache\b/.test(path));
}

/** Removes the outputs, or else `paths`, and the temporary files, but for those in `kept`. */
export async function removeOutputs(worktree: Worktree, kept: string[], paths?: string[]): Promise<void> {
  const outputs = (paths ?? (await outputsIn(worktree))).filter(
    (path) => !isWithin(kept, path) && !kept.some((each) => isWithin([path], each)),
  );
  // TypeScript would take its outputs to be there still.
  const records = [".cache", ".tmp"].flatMap((name) =>
    filesUnder(join(worktree.path, "node_modules", name), /\.tsbuildinfo$/),
  );
  const temporary = temporaryFiles(worktree).filter((path) => !kept.includes(path));
  await Promise.all(
    [...temporary, ...outputs.map((path) => join(worktree.path, path.replace(/\/$/, ""))), ...records].map(
      removeFolder,
    ),
  );
}

/** The paths in a worktree's temporary folder, but for Pawl's own and the caches that go by a file's content. */
export function temporaryFiles({ path }: Worktree): string[] {
  const folder = tempFolderOf(path);
  return folder ? readdirSync(folder).flatMap((name) => (SOUND_IN_TEMP.test(name) ? [] : join(folder, name))) : [];
}

/** Gives a function that removes the untracked, ignored and temporary paths which have appeared since. */
export async function watchAdditions(worktree: Worktree): Promise<() => Promise<void>> {
  const list = async () => {
    const untracked = await worktree.git.list(["ls-files", "--others", "--directory", "-z"]);
    return [...untracked.map((path) => resolve(worktree.path, path)), ...temporaryFiles(worktree)];
  };
  const before = new Set(await list());
  return async () => {
    await Promise.all((await list()).filter((path) => !before.has(path)).map(removeFolder));
  };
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
