import { createHash } from "node:crypto";
import type { Database } from "./database.ts";
import type { Task } from "./tasks.ts";

/** The hash of bytes that are known to be the task's plan, give or take ticks and line ends. */
export function knownHash(db: Database, { id, plan }: Task): string | undefined {
  return db.value<string>("SELECT hash FROM plan_hashes WHERE task_id = ? AND fingerprint = ?", id, plan.fingerprint);
}

export function rememberHash(db: Database, { id, plan }: Task, hash: string): void {
  db.jot(() => db.run("INSERT OR REPLACE INTO plan_hashes VALUES (?, ?, ?)", id, hash, plan.fingerprint));
}

export function hashOf(bytes: Uint8Array): string {
  return createHash("sha256").update(bytes).digest("hex");
}
