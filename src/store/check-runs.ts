import type { CheckResult } from "../checks/result.ts";
import type { Database } from "./database.ts";

export interface CheckRun extends CheckResult {
  jobId: number;
  step: string | null;
  tree: string;
}

type Row = Omit<CheckRun, "passed" | "flaky"> & { passed: number; flaky: number };

const SELECT = `SELECT job_id AS jobId, step, tree, label, passed, flaky, ending, output, duration_ms AS durationMs
  FROM check_runs`;

function parse(row: Row): CheckRun {
  return { ...row, passed: row.passed === 1, flaky: row.flaky === 1 };
}

export function addCheckRun(db: Database, taskId: number, run: CheckRun): void {
  db.run(
    `INSERT INTO check_runs (task_id, job_id, step, tree, label, passed, flaky, ending, output, duration_ms)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    taskId,
    run.jobId,
    run.step,
    run.tree,
    run.label,
    Number(run.passed),
    Number(run.flaky),
    run.ending,
    run.output,
    Math.round(run.durationMs),
  );
}

/** The latest run of each check on a tree. */
export function checkRunsOn(db: Database, taskId: number, tree: string): CheckRun[] {
  return latestRuns(db.all<Row>(`${SELECT} WHERE task_id = ? AND tree = ? ORDER BY id`, taskId, tree).map(parse));
}

export function latestRuns(runs: CheckRun[]): CheckRun[] {
  return [...new Map(runs.map((run) => [run.label, run])).values()];
}

/** Oldest first. */
export function listCheckRuns(db: Database, taskId: number): CheckRun[] {
  return db.all<Row>(`${SELECT} WHERE task_id = ? ORDER BY id`, taskId).map(parse);
}

export function flakyChecks(db: Database, taskId: number): string[] {
  const rows = db.all<{ label: string }>("SELECT DISTINCT label FROM check_runs WHERE task_id = ? AND flaky", taskId);
  return rows.map(({ label }) => label);
}
