// What an agent wrote and no commit takes is kept on a ref, and named to the reviewer.

import { existsSync, lstatSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isCache } from "../git/not-work.ts";
import { literal, type Worktree } from "../git/worktree.ts";
import type { LeftOut } from "../machines/step-context.ts";
import type { Slot } from "../store/worktrees.ts";
import { filesUnder, pathWithin, readIfPresent } from "../system/files.ts";
import { editedDocuments, isPlanReworded } from "./documents.ts";
import type { Edit } from "./job-host.ts";
import { ignoredPaths } from "./leftovers.ts";
import { TOOL_FOLDER } from "./setup.ts";
import { isWithin } from "./stage.ts";

/** What tools leave behind, wherever it is. */
const LITTER =
  /(?:^|\/)(?:node_modules|\.?venv|[^/]+\.egg-info|\.(?:[\w-]*cache|next|nuxt|svelte-kit|turbo|nx|gradle|tox|nox|nyc_output|hypothesis|yarn|idea|terraform)|\.husky\/_)\/|(?<!(?:fixtures?|testdata)_*\/.*)\.log$|\.(?:py[co]|[oad]|so|class|map|tsbuildinfo)$|(?:^|\/)\.(?:coverage|\w+cache)$/;
/** These are a build's at the top of a project. Anywhere else, as in `src/coverage`, they may as well hold source. */
const OUTPUT_FOLDER = /^(.*?)(?<![^/])(?:dist|target|vendor|coverage|htmlcov|test-results|playwright-report)\//;
const MANIFESTS = [
  "package.json",
  "Cargo.toml",
  "pom.xml",
  "go.mod",
  "pyproject.toml",
  "composer.json",
  "Gemfile",
  "build.sbt",
];
/** A rescue ref may be pushed, by a worker. */
const HOLDS_SECRETS = /(?:^|\/)\.env[^/]*$|\.(?:env|pem|key)$/;
const LARGEST_KEPT_BYTES = 1 << 20;
const MOST_KEPT = 500;
const EDITED_COPY = "pawl-edited-copy";

interface Keeping {
  worktree: Worktree;
  slot: Slot;
  copied: string[];
  documents: { to: string }[];
  rescueFiles(paths: string[]): Promise<string>;
  noteRemoved(paths: string[]): void;
}

/** Call it just before an agent starts, so that what it writes can be told from what was there. */
export function noteStart(worktree: Worktree, { setup }: Slot): void {
  // A coder may well build these again, and they are none of its work.
  const built = (setup?.built ?? []).filter((path) => !OUTPUT_FOLDER.test(path));
  writeFileSync(startOf(worktree), built.flatMap((path) => filesAt(worktree.path, path)).join("\0"));
}

/** Keeps an agent's edits to the plan and its documents, and the files that git ignores. */
export async function keepUncommittable(lent: Keeping, { plan }: Edit): Promise<LeftOut[]> {
  const { worktree } = lent;
  const isPlanEdited =
    plan &&
    (await isPlanReworded(worktree, await worktree.head(), plan.path)) &&
    (await isPlanReworded(worktree, plan.from, plan.path));
  const documents = editedDocuments(worktree);
  const plans = [
    ...(isPlanEdited ? [plan.path] : []),
    ...documents.filter((each) => each.isPlan).map(({ path }) => path),
  ];
  const cited = documents.filter((each) => !each.isPlan).map(({ path }) => path);
  const { kept, unkept } = await writtenAndIgnored(worktree, [...lent.copied, ...installedIn(lent.slot)]);
  const all = [...plans, ...cited, ...kept];
  const ref = all.length > 0 ? await lent.rescueFiles(all) : null;
  const copied = lent.copied.filter((path) => !lent.documents.some(({ to }) => to === path));
  const copies = editedCopies(worktree, copied).filter((path) => copied.includes(path));
  noteEnd(worktree, copied);
  // No check may pass by them, and the reviewer must not take them for a part of the change.
  for (const path of kept) rmSync(join(worktree.path, path));
  lent.noteRemoved(kept);
  const kinds: LeftOut[] = [
    { paths: plans, why: "Pawl alone writes the plan", ref },
    { paths: cited, why: "not committed in the user's checkout either", ref },
    { paths: kept, why: "ignored by git", ref, isIgnored: true },
    { paths: copies, why: "a copy of the user's own file, which only they can change", ref: null },
    { paths: unkept, why: "ignored by git, and too large or too secret for a ref", ref: null },
  ];
  return kinds.filter(({ paths }) => paths.length > 0);
}

/** These may hold secrets, so they are only named. Installed packages are not looked through. */
function editedCopies(worktree: Worktree, copied: string[]): string[] {
  const { path: root, repository } = worktree;
  const startMs = statSync(startOf(worktree), { throwIfNoEntry: false })?.mtimeMs;
  if (startMs === undefined) return [];
  const editedAt = (path: string): string[] => {
    const file = join(root, path);
    const stats = lstatSync(file, { throwIfNoEntry: false });
    if (stats?.isDirectory() && !TOOL_FOLDER.test(`${path}/`))
      return readdirSync(file).flatMap((name) => editedAt(join(path, name)));
    const isWritten = stats?.isFile() && stats.ctimeMs > startMs;
    return isWritten && !readIfPresent(join(repository.root, path))?.equals(readFileSync(file)) ? [path] : [];
  };
  return copied.flatMap(editedAt);
}

/** Gives a coder the ignored files that an earlier attempt wrote. Their ref may have been cleaned away since. */
export async function restoreIgnored({ git }: Worktree, earlier: LeftOut[]): Promise<void> {
  for (const { paths, ref } of earlier.filter(({ isIgnored }) => isIgnored)) {
    const args = ["restore", "--worktree", `--source=${ref}`, "--pathspec-from-file=-", "--pathspec-file-nul"];
    await git.attempt(args, { input: paths.map(literal).join("\0") });
  }
}

export function installedIn({ setup }: Slot): string[] {
  return setup?.left.filter((path) => path.endsWith("/")) ?? [];
}

/** The ignored files that an agent has written since `noteStart`, other than those in `except`. */
export async function writtenAndIgnored(
  worktree: Worktree,
  except: string[],
): Promise<Record<"kept" | "unkept", string[]>> {
  const { path: root } = worktree;
  const startMs = statSync(startOf(worktree), { throwIfNoEntry: false })?.mtimeMs;
  if (startMs === undefined) return { kept: [], unkept: [] };
  const isOutput = (path: string) => {
    const parent = OUTPUT_FOLDER.exec(path)?.[1];
    return parent === "" || (parent !== undefined && MANIFESTS.some((name) => existsSync(join(root, parent, name))));
  };
  const mayBeWork = (path: string) =>
    !LITTER.test(path) && !isOutput(path) && !isCache(path) && !isWithin(except, path);
  const files = (await ignoredPaths(worktree)).filter(mayBeWork).flatMap((path) => filesAt(root, path));
  const built = new Set(readFileSync(startOf(worktree), "utf8").split("\0"));
  const written = [...new Set(files)].flatMap((file) => {
    const [path, stats] = [pathWithin(root, file) ?? "", lstatSync(file, { throwIfNoEntry: false })];
    return stats?.isFile() && stats.ctimeMs >= startMs && mayBeWork(path) && !built.has(file)
      ? { path, size: stats.size }
      : [];
  });
  const fit = written.filter(({ path, size }) => !HOLDS_SECRETS.test(path) && size < LARGEST_KEPT_BYTES);
  const kept = new Set(fit.slice(0, MOST_KEPT).map(({ path }) => path));
  return { kept: [...kept], unkept: written.flatMap(({ path }) => (kept.has(path) ? [] : path)) };
}

/** Call it once what the agent wrote is kept. */
export function noteEnd(worktree: Worktree, copied: string[]): void {
  if (editedCopies(worktree, copied).length > 0) writeFileSync(join(worktree.gitDir, EDITED_COPY), "");
  rmSync(startOf(worktree), { force: true });
}

/** A copy is put back with its old date, so no build tool would notice. Any build that is kept here may hold the edit. */
export function hadEditedCopy({ gitDir }: Worktree): boolean {
  return existsSync(join(gitDir, EDITED_COPY));
}

function filesAt(root: string, path: string): string[] {
  return path.endsWith("/") ? filesUnder(join(root, path), /./) : [join(root, path)];
}

function startOf({ gitDir }: Worktree): string {
  return join(gitDir, "pawl-agent-started");
}
