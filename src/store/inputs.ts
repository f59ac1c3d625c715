import type { SavedSettings } from "../config/config.ts";
import type { Database } from "./database.ts";
import type { Task } from "./tasks.ts";

/** Where a task's plan and settings come from, and the settings as they were last taken from there. */
export interface Inputs {
  /** The branch that was checked out when the task was started. */
  branch: string;
  settings: SavedSettings | null;
}

/** A task from before this was stored was most likely started from its target. */
export function inputsOf(db: Database, { id, target }: Task): Inputs {
  const row = db.get<{ branch: string; settings: string | null }>(
    "SELECT branch, settings FROM task_inputs WHERE task_id = ?",
    id,
  );
  return { branch: row?.branch ?? target, settings: JSON.parse(row?.settings ?? "null") };
}

/** The branch is stored once, and the settings each time. */
export function saveInputs(db: Database, taskId: number, { branch, settings }: Inputs): void {
  const sql = "INSERT INTO task_inputs VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET settings = ?3";
  db.run(sql, taskId, branch, settings && JSON.stringify(settings));
}
