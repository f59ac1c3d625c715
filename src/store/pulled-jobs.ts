import type { JobKind } from "../machines/effects.ts";
import type { Database } from "./database.ts";
import type { JobStatus } from "./jobs.ts";

/** A job that is meant for a calling agent. Its id is the fencing token: a job that is lost comes back under another. */
export interface PulledJob {
  id: number;
  taskId: number;
  task: string;
  step: string | null;
  role: JobKind;
  agent: string;
  status: JobStatus;
  worktree: string;
  state: "offered" | "taken" | "reported" | "lost";
  caller: string | null;
  takenAt: number | null;
  expiresAt: number | null;
  reportedAt: number | null;
}

const SELECT = `SELECT job_id AS id, task_id AS taskId, tasks.name AS task, step, kind AS role, agent, status, worktree,
  pulled_jobs.state, caller, taken_at AS takenAt, taken_at + lease_ms AS expiresAt, pulled_jobs.ended_at AS reportedAt
  FROM pulled_jobs JOIN jobs ON jobs.id = job_id JOIN tasks ON tasks.id = task_id`;

export function findPulledJob(db: Database, id: number): PulledJob | undefined {
  return db.get<PulledJob>(`${SELECT} WHERE job_id = ?`, id);
}

/** Those whose job is still running, oldest first. */
export function openPulledJobs(db: Database): PulledJob[] {
  return db.all<PulledJob>(`${SELECT} WHERE status IN ('queued', 'running') ORDER BY job_id`);
}

/** What a caller last reported for a task. */
export function lastReported(db: Database, task: string, caller: string): PulledJob | undefined {
  const sql = `${SELECT} WHERE tasks.name = ? AND caller = ? AND pulled_jobs.state = 'reported' ORDER BY taken_at DESC`;
  return db.get<PulledJob>(sql, task, caller);
}

export function offer(db: Database, id: number, worktree: string, leaseMs: number, brief: object): void {
  const sql = "INSERT INTO pulled_jobs (job_id, worktree, state, lease_ms, brief) VALUES (?, ?, 'offered', ?, ?)";
  db.run(sql, id, worktree, Math.round(leaseMs), JSON.stringify(brief));
}

/** Takes an offer back, unless a caller has taken it. */
export function withdraw(db: Database, id: number): boolean {
  return db.run("DELETE FROM pulled_jobs WHERE job_id = ? AND state = 'offered'", id).changes > 0;
}

export function setTaken(db: Database, id: number, caller: string, at: number): void {
  db.run("UPDATE pulled_jobs SET state = 'taken', caller = ?, taken_at = ? WHERE job_id = ?", caller, at, id);
}

export function setReported(db: Database, id: number, result: object, at: number): void {
  const sql = "UPDATE pulled_jobs SET state = 'reported', result = ?, ended_at = ? WHERE job_id = ?";
  db.run(sql, JSON.stringify(result), at, id);
}

/** Ends a lease, unless its job has been reported. */
export function setLost(db: Database, id: number): void {
  db.run("UPDATE pulled_jobs SET state = 'lost' WHERE job_id = ? AND state = 'taken'", id);
}

export function partOfPulledJob<Part>(db: Database, id: number, column: "brief" | "result"): Part {
  return JSON.parse(db.value<string>(`SELECT ${column} FROM pulled_jobs WHERE job_id = ?`, id) ?? "null");
}

/** The audit trail has each prompt, so a closed job needs no copy. */
export function forgetClosedBriefs(db: Database): void {
  db.run(`UPDATE pulled_jobs SET brief = NULL
    WHERE brief IS NOT NULL AND (SELECT status FROM jobs WHERE id = job_id) <> 'running'`);
}

export function guestStateOf(db: Database, taskId: number, worktree: string): GuestState {
  const last = db.get<PulledJob>(`${SELECT} WHERE worktree = ? AND task_id = ? ORDER BY job_id DESC`, worktree, taskId);
  if (!last) return "own";
  if (last.status === "running") return "out";
  return last.state === "offered" || last.state === "reported" ? "spare" : "forfeited";
}

/** How many worktrees callers have ever failed to give back. It never goes down. */
export function countForfeits(db: Database): number {
  const sql = `SELECT count(*) FROM pulled_jobs JOIN jobs ON jobs.id = job_id
    WHERE state IN ('taken', 'lost') AND status <> 'running'`;
  return db.value<number>(sql) ?? 0;
}

/**
 * A guest is an agent that Pawl did not start, and so cannot stop. A worktree that one has had is no longer Pawl's
 * `own`, and no check runs in it: it is `out` with a guest, `spare` for the next, or `forfeited` and never lent again.
 */
export type GuestState = "own" | "out" | "spare" | "forfeited";
