import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { filesUnder } from "../system/files.ts";

const PATIENCE_MS = 1500;

/** Removes locks that others may take too, but only those that date from Pawl's work and that nobody touches for a while. */
export async function removeStaleLocks(paths: string[], isPawls: (modifiedAt: number) => boolean): Promise<void> {
  const modified = (path: string) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const suspects = paths.map((path) => ({ path, at: modified(path) })).filter(({ at }) => at > 0 && isPawls(at));
  if (suspects.length === 0) return;
  await sleep(PATIENCE_MS);
  for (const { path, at } of suspects) if (modified(path) === at) rmSync(path, { force: true });
}

/** Removes the locks that a power cut left on a task's refs, after a runner that began at `since` has died. */
export async function clearRefLocks(commonDir: string, task: string, branch: string, since: number): Promise<void> {
  const own = ["work", "rescue", "forge"].flatMap((kind) =>
    filesUnder(join(commonDir, "refs/pawl", kind, task), /\.lock$/),
  );
  for (const lock of own) rmSync(lock, { force: true });
  await removeStaleLocks([join(commonDir, `refs/heads/${branch}.lock`)], (at) => at >= since);
}

/** This lock stops every task, so any run removes it, if it dates from after a dead runner began. */
export function clearPackedRefsLock(commonDir: string, deadSince: () => number[]): Promise<void> {
  return removeStaleLocks([join(commonDir, "packed-refs.lock")], (at) => deadSince().some((since) => at >= since));
}
