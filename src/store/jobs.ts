import type { JobKind } from "../machines/effects.ts";
import type { Database } from "./database.ts";

export type JobStatus = "queued" | "running" | "done" | "interrupted" | "unavailable" | "cancelled";

export interface Job {
  id: number;
  taskId: number;
  /** Null for a job of the task's own. */
  step: string | null;
  kind: JobKind;
  status: JobStatus;
  agent: string | null;
  place: string | null;
  waitingSince: number | null;
  queuedAt: number;
  startedAt: number | null;
  endedAt: number | null;
  inputTokens: number;
  outputTokens: number;
  costUsd: number | null;
  /** Whether that cost is billed, and no estimate. */
  billed: 0 | 1;
}

const SELECT = `SELECT id, task_id AS taskId, step, kind, status, agent, place, waiting_since AS waitingSince,
  queued_at AS queuedAt, started_at AS startedAt, ended_at AS endedAt, input_tokens AS inputTokens,
  output_tokens AS outputTokens, cost_usd AS costUsd, billed FROM jobs`;
const OPEN = "status IN ('queued', 'running')";

export function findJob(db: Database, id: number): Job | undefined {
  return db.get<Job>(`${SELECT} WHERE id = ?`, id);
}

/** Queued and running jobs, oldest first. */
export function openJobs(db: Database, taskId: number): Job[] {
  return db.all<Job>(`${SELECT} INDEXED BY open_jobs WHERE task_id = ? AND ${OPEN} ORDER BY id`, taskId);
}

export function listJobs(db: Database, taskId: number): Job[] {
  return db.all<Job>(`${SELECT} WHERE task_id = ? ORDER BY id`, taskId);
}

/** The jobs that ran somewhere other than the runner's own machine, oldest first. */
export function placedJobs(db: Database, taskId: number): Job[] {
  return db.all<Job>(`${SELECT} WHERE task_id = ? AND place IS NOT NULL ORDER BY id`, taskId);
}

/** The agents that did the last few jobs of this kind for this step. */
export function lastAgents(db: Database, taskId: number, { step, kind }: Job, count: number): string[] {
  const sql = `SELECT agent FROM jobs WHERE task_id = ? AND step IS ? AND kind = ? AND status = 'done' ORDER BY id DESC LIMIT ?`;
  return count === 0 ? [] : db.all<{ agent: string }>(sql, taskId, step, kind, count).map(({ agent }) => agent);
}

export function queueJob(db: Database, job: Pick<Job, "taskId" | "step" | "kind" | "waitingSince">, at: number): void {
  db.run(
    "INSERT INTO jobs (task_id, step, kind, status, waiting_since, queued_at) VALUES (?, ?, ?, 'queued', ?, ?)",
    job.taskId,
    job.step,
    job.kind,
    job.waitingSince,
    at,
  );
}

export function setRunning(db: Database, id: number, agent: string | null, at: number): void {
  db.run("UPDATE jobs SET status = 'running', agent = ?, started_at = ? WHERE id = ?", agent, at, id);
}

export function setWaiting(db: Database, id: number, since: number | null): void {
  db.run("UPDATE jobs SET waiting_since = ? WHERE id = ?", since, id);
}

export function setPlace(db: Database, id: number, place: string): void {
  db.run("UPDATE jobs SET place = ? WHERE id = ?", place, id);
}

/** Notes that a worker's update has been taken in. False if it had been already. */
export function recordUpdate(db: Database, id: number, source: string, number: number): boolean {
  const sql = "INSERT INTO worker_updates VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET number = ?3 WHERE number < ?3";
  return db.run(sql, id, source, number).changes > 0;
}

export function closeJob(db: Database, id: number, status: JobStatus, at: number): void {
  db.run("UPDATE jobs SET status = ?, ended_at = ? WHERE id = ?", status, at, id);
}

/** Cancels the job of one machine: a step's, or with null the task's own. */
export function cancelJobOf(db: Database, taskId: number, step: string | null, at: number): void {
  db.run(
    `UPDATE jobs SET status = 'cancelled', ended_at = ? WHERE task_id = ? AND step IS ? AND ${OPEN}`,
    at,
    taskId,
    step,
  );
}
