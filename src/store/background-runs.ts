import type { ErrorCode } from "../error-codes.ts";
import type { Database } from "./database.ts";

/** What a detached runner is for. If it is `pulled`, callers do its agents' jobs. */
export interface Purpose {
  do: "run" | "prepare" | "all";
  pulled: boolean;
  yes?: boolean;
}

/** Work that goes on in a detached runner, on behalf of MCP callers. It is named for its task. */
export interface BackgroundRun {
  name: string;
  purpose: Purpose;
  process: string | null;
  wantedBy: string | null;
  wantedAt: number;
  failure: { code: ErrorCode; message: string } | null;
}

type Row = Omit<BackgroundRun, "purpose" | "failure"> & { purpose: string; failure: string | null };

const SELECT =
  "SELECT name, purpose, process, wanted_by AS wantedBy, wanted_at AS wantedAt, failure FROM background_runs";

function parse(row: Row): BackgroundRun {
  return { ...row, purpose: JSON.parse(row.purpose), failure: JSON.parse(row.failure ?? "null") };
}

export function findBackgroundRun(db: Database, name: string): BackgroundRun | undefined {
  const row = db.get<Row>(`${SELECT} WHERE name = ?`, name);
  return row && parse(row);
}

export function listBackgroundRuns(db: Database): BackgroundRun[] {
  return db.all<Row>(`${SELECT} ORDER BY rowid`).map(parse);
}

export function saveBackgroundRun(db: Database, name: string, purpose: Purpose, process: string): void {
  const sql = `INSERT INTO background_runs (name, purpose, process) VALUES (?1, ?2, ?3)
    ON CONFLICT DO UPDATE SET purpose = ?2, process = ?3, is_due = 0, failure = NULL`;
  db.run(sql, name, JSON.stringify(purpose), process);
}

export function setDue(db: Database, name: string): void {
  db.run("UPDATE background_runs SET is_due = 1 WHERE name = ?", name);
}

/** Lets go of a background run, unless another round of it is due. Gives whether one is. */
export function endRound(db: Database, name: string): boolean {
  const sql =
    "UPDATE background_runs SET process = iif(is_due, process, NULL), is_due = 0 WHERE name = ? RETURNING process";
  return db.write(() => typeof db.value<string | null>(sql, name) === "string");
}

export function setWanted(db: Database, name: string, caller: string, at: number): void {
  db.jot(() => db.run("UPDATE background_runs SET wanted_by = ?, wanted_at = ? WHERE name = ?", caller, at, name));
}

export function setFailure(db: Database, name: string, failure: BackgroundRun["failure"]): void {
  db.run("UPDATE background_runs SET failure = ? WHERE name = ?", failure && JSON.stringify(failure), name);
}
