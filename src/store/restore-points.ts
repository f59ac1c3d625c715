import type { TaskRecord } from "../machines/task-context.ts";
import type { Database } from "./database.ts";
import { lastEventId } from "./events.ts";

/** A point to go back to: the task as it stood once its branch had come to rest on a commit. */
export interface RestorePoint {
  id: number;
  at: number;
  eventId: number;
  label: string;
  record: TaskRecord;
}

export function addRestorePoint(db: Database, taskId: number, label: string, at: number): void {
  db.run(
    "INSERT INTO checkpoints (task_id, at, event_id, label, record) SELECT id, ?, ?, ?, record FROM tasks WHERE id = ?",
    at,
    lastEventId(db),
    label,
    taskId,
  );
}

/** Oldest first. */
export function listRestorePoints(db: Database, taskId: number): RestorePoint[] {
  const sql = "SELECT id, at, event_id AS eventId, label, record FROM checkpoints WHERE task_id = ? ORDER BY id";
  return db
    .all<Omit<RestorePoint, "record"> & { record: string }>(sql, taskId)
    .map((row) => ({ ...row, record: JSON.parse(row.record) }));
}

export function dropRestorePointsAfter(db: Database, taskId: number, id: number): void {
  db.run("DELETE FROM checkpoints WHERE task_id = ? AND id > ?", taskId, id);
}
