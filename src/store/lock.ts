import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf } from "../errors.ts";
import { Database } from "./database.ts";

export type Unlock = () => void;

const POLL_MS = 50;
/** Together these outlast a look by `isRunning`. */
const TASK_RETRIES = 4;

/**
 * Takes a named lock beside the store, or gives null if it is held. The lock is an open transaction on an empty
 * SQLite file, so the system releases it when its holder dies, and no child process inherits it. SQLite must not
 * wait for it: that stops this whole process, in which the holder may be.
 */
export function tryLock(store: Pick<Database, "path">, name: string): Unlock | null {
  const path = join(dirname(store.path), "locks", name);
  mkdirSync(dirname(path), { recursive: true });
  const file = new Database(path, { busyMs: 0 });
  try {
    file.exec("PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE");
    return () => file.close();
  } catch (error) {
    file.close();
    if (codeOf(error) === "STORE_BUSY") return null;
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
    await sleep(POLL_MS, undefined, { signal });
    unlock = tryEach();
  }
  try {
    return await work();
  } finally {
    unlock();
  }
}

/** Whoever holds this is the task's runner. */
export async function lockTask(store: Database, taskId: number): Promise<Unlock | null> {
  for (let retries = 0; ; retries++) {
    const unlock = tryLock(store, `task-${taskId}`);
    if (unlock || retries === TASK_RETRIES) return unlock;
    await sleep(POLL_MS);
  }
}

export function isRunning(store: Database, taskId: number): boolean {
  const unlock = tryLock(store, `task-${taskId}`);
  unlock?.();
  return unlock === null;
}
