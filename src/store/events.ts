import type { EventType } from "../machines/effects.ts";
import { type Phase, phaseOf, type TaskState } from "../machines/states.ts";
import type { StepEvent } from "../machines/step-context.ts";
import type { TaskEvent } from "../machines/task-context.ts";
import type { Database } from "./database.ts";

/** A line of the audit trail. */
export interface Entry {
  type: EventType;
  step: string | null;
  jobId: number | null;
  /** One line for a person. It may hold an agent's words, so a face shows it inert. */
  message: string;
  data: Record<string, unknown>;
}

export interface LoggedEvent extends Entry {
  id: number;
  at: number;
  /** The task's top-level state afterwards. */
  state: Phase;
}

/** What the entries that Pawl reads back hold. A machine's event holds its own fields. */
type Data<Type extends EventType> = Omit<Extract<StepEvent | TaskEvent | ReadBack, { type: Type }>, "type">;
type ReadBack =
  | { type: "rescue"; ref: string }
  | { type: "note"; cleaned?: string[] }
  | { type: "warning"; unconfined?: string }
  | { type: "artifact"; kind: string; summary: string };

/** A task's events of one type, with their fields. Oldest first. */
export function eventsOfType<Type extends EventType>(db: Database, taskId: number, type: Type, step?: string) {
  return listEvents(db, taskId, { types: [type], step }).map((event) => ({ ...event, data: event.data as Data<Type> }));
}

export function logEvent(
  db: Database,
  taskId: number,
  at: number,
  entry: Pick<Entry, "type" | "message"> & Partial<Entry>,
): void {
  db.run(
    "INSERT INTO events (task_id, at, type, state, step, job_id, message, data) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
    taskId,
    at,
    entry.type,
    phaseOf(db.value<TaskState>("SELECT state FROM tasks WHERE id = ?", taskId) ?? "created"),
    entry.step ?? null,
    entry.jobId ?? null,
    entry.message,
    JSON.stringify(entry.data ?? {}),
  );
}

export interface EventFilter {
  /** Only those after the event with this id. */
  after?: number;
  step?: string;
  types?: readonly EventType[];
  /** Only this many, from the end. */
  last?: number;
}

/** Oldest first. */
export function listEvents(
  db: Database,
  taskId: number,
  { after = 0, step, types, last = -1 }: EventFilter = {},
): LoggedEvent[] {
  const conditions = [
    ...(step === undefined ? [] : [{ sql: "AND step = ?", value: step }]),
    ...(types === undefined
      ? []
      : [{ sql: "AND type IN (SELECT value FROM json_each(?))", value: JSON.stringify(types) }]),
  ];
  const sql = `SELECT id, at, type, state, step, job_id AS jobId, message, data FROM events
    WHERE task_id = ? AND id > ? ${conditions.map(({ sql }) => sql).join(" ")} ORDER BY id DESC LIMIT ?`;
  return db
    .all<Omit<LoggedEvent, "data"> & { data: string }>(
      sql,
      taskId,
      after,
      ...conditions.map(({ value }) => value),
      last,
    )
    .reverse()
    .map((row) => ({ ...row, data: JSON.parse(row.data) }));
}

export function lastEventId(db: Database): number {
  return db.value<number>("SELECT max(id) FROM events") ?? 0;
}

/** The id of the last event that one of a task's machines took. Those are the ones in capitals. */
export function lastMachineEventId(db: Database, taskId: number): number {
  const sql = "SELECT id FROM events WHERE task_id = ? AND type GLOB '[A-Z]*' ORDER BY id DESC LIMIT 1";
  return db.value<number>(sql, taskId) ?? 0;
}
