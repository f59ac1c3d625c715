import { copyFileSync, existsSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf, PawlError, usageError } from "../errors.ts";
import type { Mark } from "./checklist.ts";
import { Database } from "./database.ts";

/** Where tugtool keeps its plans and its step state, from a repository's root. */
export const LEGACY_FOLDER = ".tugtool";
export const LEGACY_STORE = `${LEGACY_FOLDER}/state.db`;

/** A row of tugtool's `steps`, with the rows that belong to it. Times are ISO 8601. */
export interface LegacyStep {
  anchor: string;
  /** Only schema 3 has substeps. */
  parent_anchor?: string | null;
  title: string;
  status: string;
  claimed_by: string | null;
  claimed_at: string | null;
  lease_expires_at: string | null;
  heartbeat_at: string | null;
  completed_at: string | null;
  commit_hash: string | null;
  complete_reason: string | null;
  items: Mark[];
}

export interface LegacyArtifact {
  step_anchor: string;
  kind: string;
  summary: string;
  recorded_at: string;
}

export interface LegacyPlan {
  plan_path: string;
  plan_hash: string;
  phase_title: string | null;
  created_at: string;
  /** In the plan's order. */
  steps: LegacyStep[];
  /** Edges and artifacts may name a step that tugtool's own migration deleted. */
  edges: { step_anchor: string; depends_on: string }[];
  artifacts: LegacyArtifact[];
}

/** Reads a tugtool database from a copy, since merely opening one in WAL mode writes files beside it. */
export function readLegacyStore(file: string): LegacyPlan[] {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile())
    throw usageError(`There is no database ${file}. Name a ${LEGACY_STORE}.`, "NOT_FOUND");
  const folder = mkdtempSync(join(tmpdir(), "pawl-import-"));
  let db: Database | undefined;
  try {
    const copy = join(folder, "state.db");
    for (const suffix of ["", "-wal"]) if (existsSync(file + suffix)) copyFileSync(file + suffix, copy + suffix);
    db = new Database(copy);
    return readPlans(db);
  } catch (error) {
    const cause = error instanceof PawlError ? "it is damaged, or is no SQLite file" : messageOf(error);
    const fix = "It was left as it is. To go on without its state, move it aside.";
    throw new PawlError("E046", `${file} cannot be read as tugtool's step state of schema 3 or 4 (${cause}). ${fix}`);
  } finally {
    db?.close();
    rmSync(folder, { recursive: true, force: true });
  }
}

function readPlans(db: Database): LegacyPlan[] {
  const version = db.value<number>("SELECT version FROM schema_version");
  if (version !== 3 && version !== 4) throw new Error(`its schema is ${version}`);
  return db.all<LegacyPlan>("SELECT * FROM plans ORDER BY plan_path").map((plan) => {
    const rows = <Row>(table: string, order: string) =>
      db.all<Row>(`SELECT * FROM ${table} WHERE plan_path = ? ORDER BY ${order}`, plan.plan_path);
    const steps = new Map(
      rows<LegacyStep>("steps", "step_index").map((step) => [step.anchor, { ...step, items: [] as Mark[] }]),
    );
    for (const item of rows<Mark & { step_anchor: string }>("checklist_items", "ordinal"))
      steps.get(item.step_anchor)?.items.push(item);
    return {
      ...plan,
      steps: [...steps.values()],
      edges: rows("step_deps", "rowid"),
      artifacts: rows("step_artifacts", "id"),
    };
  });
}

export function wasImported(db: Database, path: string): boolean {
  return db.get("SELECT 1 FROM imported_plans WHERE path = ?", path) !== undefined;
}

/** The task counts as begun when its plan was. */
export function noteImport(db: Database, taskId: number, path: string, createdAt: number): void {
  db.run("INSERT INTO imported_plans VALUES (?)", path);
  db.run("UPDATE tasks SET created_at = min(created_at, ?) WHERE id = ?", createdAt, taskId);
}
