import type { TaskRef, Workspace } from "../engine/workspace.ts";
import { usageError } from "../errors.ts";
import { readPatch } from "../git/patches.ts";
import { learnSecrets } from "../run/secrets.ts";
import type { FileChange } from "../text/patch.ts";
import { filesOf } from "../text/shown-patch.ts";
import { startOf } from "./diff.ts";
import { type LineNote, lineNotesOf } from "./line-notes.ts";
import { patchOf, ticksOf } from "./patches.ts";
import { viewOf } from "./view.ts";

/** The difference between two commits, as it is shown. */
export interface Diff {
  base: string;
  commit: string;
  /** Null if git no longer has the commit. */
  files: FileChange[] | null;
  notes?: LineNote[];
}

const ROOM_CHARS = 4_000_000;

/** All that a task has changed. With `since`, an earlier tip, only what has changed in the task's files after that. */
export async function wholeChange(workspace: Workspace, task: TaskRef, since?: string): Promise<Diff> {
  await learnSecrets(workspace);
  const driver = workspace.driverFor(task);
  const commit = driver.task.record.tip;
  if (since !== undefined && !/^[\da-f]{40,64}$/.test(since)) throw usageError(`"${since}" is not a commit.`);
  const start = await startOf(workspace, driver);
  const base = since ?? start;
  const patch = await patchOf(workspace, driver.task, { base, commit, step: null });
  const files = patch === null ? null : filesOf(patch, ROOM_CHARS);
  const notes = await lineNotesOf(workspace, viewOf(workspace, task), { base, commit }, files ?? []);
  if (!since || !files) return { base, commit, files, notes };
  // The branch may have taken in the target's work meanwhile.
  const { git } = workspace.repository;
  const forked = (await git.ask(["merge-base", start, since])) ?? start;
  const ranges = [
    [start, commit],
    [forked, since],
  ] as const;
  const changes = await Promise.all(ranges.map(([from, to]) => readPatch(git, from, to, ticksOf(driver.task))));
  const own = new Set(changes.flatMap((change) => change.files));
  return { base, commit, files: files.filter(({ path }) => own.has(path)), notes };
}
