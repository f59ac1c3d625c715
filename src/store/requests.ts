import type { ErrorCode } from "../error-codes.ts";
import type { ExitCode } from "../errors.ts";
import type { Revision } from "../machines/added-steps.ts";
import type { Database } from "./database.ts";

/** What a person asks of a task's runner. */
export type Request =
  | { type: "abandon"; text?: string }
  | { type: "restore"; checkpoint: number }
  | { type: "undo"; step: string }
  | ({ type: "revise" } & Revision);

/** The steps that a request changed, by their anchors. */
export interface Changed {
  added: string[];
  undone: string[];
  replayed: string[];
  /** These hold what it took off the branch. */
  refs: string[];
}

export type RequestResult = { changed: Changed } | { refused: { code: ErrorCode; message: string; exit: ExitCode } };

export const NO_CHANGE: Changed = { added: [], undone: [], replayed: [], refs: [] };

/** Gives its id. One that is open already, as after a crash, is not added twice. */
export function addRequest(db: Database, taskId: number, request: Request): number {
  const text = JSON.stringify(request);
  return db.write(
    () =>
      db.value<number>("SELECT id FROM requests WHERE task_id = ? AND request = ? AND result IS NULL", taskId, text) ??
      db.run("INSERT INTO requests (task_id, request) VALUES (?, ?)", taskId, text).id,
  );
}

/** The oldest that is open. */
export function nextRequest(db: Database, taskId: number): { id: number; request: Request } | undefined {
  const sql = "SELECT id, request FROM requests WHERE task_id = ? AND result IS NULL ORDER BY id LIMIT 1";
  const row = db.get<{ id: number; request: string }>(sql, taskId);
  return row && { id: row.id, request: JSON.parse(row.request) };
}

export function closeRequest(db: Database, id: number, result: RequestResult): void {
  db.run("UPDATE requests SET result = ? WHERE id = ?", JSON.stringify(result), id);
}

/** Null while it is open. */
export function resultOfRequest(db: Database, id: number): RequestResult | null {
  return JSON.parse(db.value<string | null>("SELECT result FROM requests WHERE id = ?", id) ?? "null");
}

/** The steps whose latest undo named them, unlike those that only went with another. */
export function undoneByName(db: Database, taskId: number): string[] {
  const sql = `SELECT request ->> 'step' AS named, each.value AS anchor
    FROM requests, json_each(result, '$.changed.undone') AS each WHERE task_id = ? ORDER BY requests.id`;
  const latest = new Map(db.all<{ named: string; anchor: string }>(sql, taskId).map((row) => [row.anchor, row.named]));
  return [...latest].flatMap(([anchor, named]) => (anchor === named ? anchor : []));
}
