import { invariant } from "../errors.ts";
import type { Added } from "../machines/added-steps.ts";
import type { AddedStep } from "../machines/effects.ts";
import { isFinished, type StepState, type StepStatus, statusOf } from "../machines/states.ts";
import { NEW_STEP, type StepRecord } from "../machines/step-context.ts";
import type { Step } from "../plan/plan.ts";
import type { Database } from "./database.ts";

/** A step as the plan gives it. One that Pawl added says why. */
export type StepSpec = Step & {
  added?: Added;
  /** The items that it had when it was completed, if the plan has given it more since. */
  built?: string[];
};

export interface StoredStep {
  anchor: string;
  position: number;
  state: StepState;
  unmet: number;
  spec: StepSpec;
  record: StepRecord;
}

type Row = Omit<StoredStep, "spec" | "record"> & { spec: string; record: string };

const SELECT =
  "SELECT anchor, position, state, unmet, spec, record FROM steps JOIN step_details USING (task_id, anchor)";

function parse(row: Row): StoredStep {
  return { ...row, spec: JSON.parse(row.spec), record: { ...NEW_STEP, ...JSON.parse(row.record) } };
}

export function findStep(db: Database, taskId: number, anchor: string): StoredStep | null {
  const row = db.get<Row>(`${SELECT} WHERE task_id = ? AND anchor = ?`, taskId, anchor);
  return row ? parse(row) : null;
}

export function getStep(db: Database, taskId: number, anchor: string): StoredStep {
  const step = findStep(db, taskId, anchor);
  invariant(step, `step ${anchor} exists`);
  return step;
}

/** In the plan's order. */
export function listSteps(db: Database, taskId: number, status?: StepStatus): StoredStep[] {
  const rows = status
    ? db.all<Row>(`${SELECT} WHERE task_id = ? AND status = ? ORDER BY position`, taskId, status)
    : db.all<Row>(`${SELECT} WHERE task_id = ? ORDER BY position`, taskId);
  return rows.map(parse);
}

/** The steps of one kind that Pawl added, oldest first. */
export function listAddedSteps(db: Database, taskId: number, kind: AddedStep["kind"]): StoredStep[] {
  const sql = `${SELECT} WHERE task_id = ?1 AND anchor GLOB ?3 AND spec ->> '$.added.kind' = ?2 ORDER BY position`;
  return db.all<Row>(sql, taskId, kind, `${kind}-*`).map(parse);
}

/** The steps that completed last, oldest first. */
export function lastCompleted(db: Database, taskId: number, most: number): StoredStep[] {
  const recent = `SELECT step FROM events WHERE task_id = ?1 AND type = 'LANDED' ORDER BY id DESC LIMIT ?2`;
  const sql = `${SELECT} WHERE task_id = ?1 AND anchor IN (${recent}) AND +status = 'completed' ORDER BY finished_at`;
  return db.all<Row>(sql, taskId, most).map(parse);
}

/** The ready step at the head of the longest chain, since that chain bounds the whole run. */
export function nextReadyStep(db: Database, taskId: number): string | undefined {
  return db.value<string>(
    `SELECT anchor FROM steps INDEXED BY steps_by_chain WHERE task_id = ? AND status = 'pending' AND unmet = 0
     ORDER BY chain DESC, position LIMIT 1`,
    taskId,
  );
}

export function hasDependants(db: Database, taskId: number, anchor: string): boolean {
  return db.get("SELECT 1 FROM dependencies WHERE task_id = ? AND needs = ? LIMIT 1", taskId, anchor) !== undefined;
}

export function hasOpenSteps(db: Database, taskId: number): boolean {
  const open = "('pending', 'claimed', 'in_progress', 'waiting')";
  return db.get(`SELECT 1 FROM steps WHERE task_id = ? AND status IN ${open} LIMIT 1`, taskId) !== undefined;
}

/** Adds a pending step, or gives an existing one new text. Call `linkSteps` once they are all in. */
export function putStep(db: Database, taskId: number, spec: StepSpec, position: number, chain: number): void {
  db.run(
    `INSERT INTO steps (task_id, anchor, position, title, unmet, chain, state, status)
     VALUES (?1, ?2, ?3, ?4, 0, ?5, 'pending', 'pending')
     ON CONFLICT DO UPDATE SET position = ?3, title = ?4, chain = ?5`,
    taskId,
    spec.anchor,
    position,
    spec.title,
    chain,
  );
  db.run(
    "INSERT INTO step_details VALUES (?1, ?2, ?3, '{}') ON CONFLICT DO UPDATE SET spec = ?3",
    taskId,
    spec.anchor,
    JSON.stringify(spec),
  );
}

export function removeStep(db: Database, taskId: number, anchor: string): void {
  db.run("DELETE FROM steps WHERE task_id = ? AND anchor = ?", taskId, anchor);
}

/**
 * Rebuilds the dependencies from the steps' own text. Whatever waits for a skipped step waits for what that one would
 * have. Pending steps also wait for any unfinished added step, but a person's revision waits for all before it.
 * Among steps that land again, an added one keeps its place, since it builds on all that had landed before it.
 */
export function linkSteps(db: Database, taskId: number): void {
  db.run("DELETE FROM dependencies WHERE task_id = ?", taskId);
  db.run(
    `INSERT OR IGNORE INTO dependencies
     SELECT ?1, anchor, needed.value FROM step_details, json_each(spec, '$.dependsOn') AS needed WHERE task_id = ?1`,
    taskId,
  );
  db.run(
    `WITH RECURSIVE skipped AS (SELECT anchor FROM steps WHERE task_id = ?1 AND status = 'skipped'),
     through (step, needs) AS (
       SELECT step, needs FROM dependencies WHERE task_id = ?1 AND needs IN skipped AND +step NOT IN skipped
       UNION SELECT through.step, edge.needs FROM through CROSS JOIN dependencies AS edge INDEXED BY dependencies_by_step
       WHERE through.needs IN skipped AND edge.task_id = ?1 AND edge.step = through.needs)
     INSERT OR IGNORE INTO dependencies SELECT ?1, step, needs FROM through`,
    taskId,
  );
  db.run(
    `WITH added AS MATERIALIZED (
       SELECT anchor FROM steps JOIN step_details USING (task_id, anchor)
       WHERE task_id = ?1 AND status NOT IN ('completed', 'skipped') AND spec ->> '$.added.kind' != 'revise')
     INSERT OR IGNORE INTO dependencies SELECT ?1, steps.anchor, added.anchor FROM added, steps
     WHERE task_id = ?1 AND status = 'pending' AND steps.anchor NOT IN added`,
    taskId,
  );
  db.run(
    `WITH revisions AS MATERIALIZED (
       SELECT anchor, position FROM steps JOIN step_details USING (task_id, anchor)
       WHERE task_id = ?1 AND status = 'pending' AND spec ->> '$.added.kind' = 'revise')
     INSERT OR IGNORE INTO dependencies SELECT ?1, revisions.anchor, steps.anchor FROM revisions, steps
     WHERE task_id = ?1 AND steps.position < revisions.position AND status NOT IN ('completed', 'skipped')`,
    taskId,
  );
  db.run(
    `WITH replayed AS MATERIALIZED (
       SELECT anchor, record ->> '$.landingOrder' AS turn, spec -> '$.added' IS NOT NULL AS isAdded
       FROM steps JOIN step_details USING (task_id, anchor) WHERE task_id = ?1 AND status IN ('in_progress', 'waiting'))
     INSERT OR IGNORE INTO dependencies SELECT ?1, later.anchor, earlier.anchor FROM replayed AS later, replayed AS earlier
     WHERE earlier.turn < later.turn AND (earlier.isAdded OR later.isAdded)`,
    taskId,
  );
  db.run(
    `UPDATE steps SET unmet = (
       SELECT count(*) FROM dependencies AS edge INDEXED BY dependencies_by_step
       CROSS JOIN steps AS needed ON needed.task_id = ?1 AND needed.anchor = edge.needs
       WHERE edge.task_id = ?1 AND edge.step = steps.anchor AND needed.status NOT IN ('completed', 'skipped'))
     WHERE task_id = ?1`,
    taskId,
  );
}

/** Stores where a step now stands, and keeps its dependants' counts in step. */
export function saveStep(
  db: Database,
  taskId: number,
  before: StoredStep,
  state: StepState,
  record: StepRecord,
  at: number,
): void {
  const { anchor } = before;
  const { attempts, completion } = record;
  db.run(
    `UPDATE steps SET state = ?, status = ?, attempts = ?, proven = ?, commit_id = ?, finished_at = ?
     WHERE task_id = ? AND anchor = ?`,
    state,
    statusOf(state),
    attempts,
    completion?.passed.length ? 1 : 0,
    completion?.commit ?? null,
    isFinished(state) ? at : null,
    taskId,
    anchor,
  );
  db.run("UPDATE step_details SET record = ? WHERE task_id = ? AND anchor = ?", JSON.stringify(record), taskId, anchor);
  const change = Number(isFinished(before.state)) - Number(isFinished(state));
  if (change === 0) return;
  db.run(
    `UPDATE steps SET unmet = unmet + ?3
     WHERE task_id = ?1 AND anchor IN (SELECT step FROM dependencies WHERE task_id = ?1 AND needs = ?2)`,
    taskId,
    anchor,
    change,
  );
}

export function lastPosition(db: Database, taskId: number): number {
  return db.value<number>("SELECT max(position) FROM steps WHERE task_id = ?", taskId) ?? 0;
}

/** These steps and all that depend on them, however indirectly, in the order of `steps`. */
export function withDependants(steps: StoredStep[], anchors: string[]): StoredStep[] {
  const found = new Set(anchors);
  for (const anchor of found)
    for (const step of steps) if (step.spec.dependsOn.includes(anchor)) found.add(step.anchor);
  return steps.filter(({ anchor }) => found.has(anchor));
}
