// What an agent wrote and no commit takes is kept on a ref, and named to the reviewer.
import { lstatSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isCache } from "../git/not-work.ts";
import type { Worktree } from "../git/worktree.ts";
import { filesUnder, pathWithin } from "../system/files.ts";
import { some } from "../text/phrases.ts";
import { editedDocuments, isPlanReworded } from "./documents.ts";
import type { Edit } from "./job-host.ts";
import { ignoredPaths } from "./leftovers.ts";
import type { LentWorktree } from "./pool.ts";
import { TOOL_FOLDER } from "./setup.ts";
import { isWithin } from "./stage.ts";

/** What running the tests or the build leaves behind. Folders that may as well hold source, such as `build`, are not here. */
const OUTPUT =
  /(?:^|\/)(?:\.(?!github\/)[^/]+|dist|coverage|htmlcov|test-results|playwright-report)\/|\.(?:log|py[co]|[oad]|so|class|map|tsbuildinfo)$|(?:^|\/)\.(?:coverage|\w+cache)$/;
/** A rescue ref may be pushed, by a worker. */
const HOLDS_SECRETS = /(?:^|\/)\.env[^/]*$|\.(?:env|pem|key)$/;
const LARGEST_KEPT_BYTES = 1 << 20;
const MOST_KEPT = 500;

/** Call it just before an agent starts, so that what it writes can be told from what was there. */
export function noteStart(worktree: Worktree): void {
  writeFileSync(startOf(worktree), "");
}

/** Keeps an agent's edits to the plan and its documents, and the files that git ignores. Gives a line on each kind. */
export async function keepUncommittable(lent: LentWorktree, { plan }: Edit): Promise<string[]> {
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
  const ignored = await writtenAndIgnored(lent);
  const isFit = (path: string) =>
    !HOLDS_SECRETS.test(path) && lstatSync(join(worktree.path, path)).size < LARGEST_KEPT_BYTES;
  const kept = ignored.filter(isFit).slice(0, MOST_KEPT);
  const unkept = ignored.filter((path) => !kept.includes(path));
  const all = [...plans, ...cited, ...kept];
  const where = all.length > 0 ? `kept on ${await lent.rescueFiles(all)}` : "";
  const line = (paths: string[], why: string) => (paths.length > 0 ? `${some(paths, 10)}: ${why}` : []);
  return [
    line(plans, `Pawl alone writes the plan, so the edit is ${where}`),
    line(cited, `not committed in the user's checkout either, so the edit is ${where}`),
    line(kept, `ignored by git, and ${where}`),
    line(unkept, "ignored by git, and too large or too secret for a ref"),
  ].flat();
}

async function writtenAndIgnored({ worktree, copied, slot }: LentWorktree): Promise<string[]> {
  const startMs = statSync(startOf(worktree), { throwIfNoEntry: false })?.mtimeMs ?? Number.POSITIVE_INFINITY;
  const installed = (slot.setup?.left ?? []).filter((path) => path.endsWith("/"));
  const mayBeWork = (path: string) =>
    !TOOL_FOLDER.test(path) && !OUTPUT.test(path) && !isCache(path) && !isWithin([...copied, ...installed], path);
  const files = (await ignoredPaths(worktree))
    .filter(mayBeWork)
    .flatMap((path) => (path.endsWith("/") ? filesUnder(join(worktree.path, path), /./) : join(worktree.path, path)));
  return [...new Set(files)].flatMap((file) => {
    const [path, stats] = [pathWithin(worktree.path, file) ?? "", lstatSync(file, { throwIfNoEntry: false })];
    return stats?.isFile() && stats.ctimeMs >= startMs && mayBeWork(path) ? path : [];
  });
}

function startOf({ gitDir }: Worktree): string {
  return join(gitDir, "pawl-agent-started");
}
