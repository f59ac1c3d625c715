import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PawlError } from "../errors.ts";
import { Database } from "./database.ts";

export type Unlock = () => void;

/**
 * Takes a named lock beside the store, or gives null if it is held. The lock is an open transaction on an empty
 * SQLite file, so the system releases it when its holder dies, and no child process inherits it.
 */
export function tryLock(store: Pick<Database, "path">, name: string, waitMs = 0): Unlock | null {
  const path = join(dirname(store.path), "locks", name);
  mkdirSync(dirname(path), { recursive: true });
  const file = new Database(path, { busyMs: waitMs });
  try {
    file.exec("PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE");
    return () => file.close();
  } catch (error) {
    file.close();
    if (error instanceof PawlError && error.code === "STORE_BUSY") return null;
    throw error;
  }
}

/** Waits for a lock, and holds it while `work` runs. */
export function withLock<T>(
  store: Pick<Database, "path">,
  name: string,
  work: () => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  return withAnyLock(store, [name], work, signal);
}

/** Waits for whichever of these locks is free first. */
export async function withAnyLock<T>(
  store: Pick<Database, "path">,
  names: string[],
  work: () => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const tryEach = () => names.reduce<Unlock | null>((held, name) => held ?? tryLock(store, name), null);
  let unlock = tryEach();
  while (!unlock) {
    await sleep(50, undefined, { signal });
    unlock = tryEach();
  }
  try {
    return await work();
  } finally {
    unlock();
  }
}

/** Whoever holds this is the task's runner. The wait outlasts a look by `isRunning`. */
export function lockTask(store: Database, taskId: number): Unlock | null {
  return tryLock(store, `task-${taskId}`, 200);
}

export function isRunning(store: Database, taskId: number): boolean {
  const unlock = tryLock(store, `task-${taskId}`);
  unlock?.();
  return unlock === null;
}
