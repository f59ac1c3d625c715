import { invariant, type PawlError, usageError } from "../errors.ts";
import type { Rules } from "../machines/rules.ts";
import type { TaskState } from "../machines/states.ts";
import type { StepEvent } from "../machines/step-context.ts";
import type { TaskEvent, TaskRecord } from "../machines/task-context.ts";
import type { Item } from "../plan/plan.ts";
import type { ProcessId } from "../system/processes.ts";
import { didYouMean } from "../text/nearest.ts";
import type { Database } from "./database.ts";

export interface PlanFile {
  /** The user's copy, by its absolute path. */
  file: string;
  /** Its path in a worktree. */
  path: string;
  /** Ticks go into each step's commit if the plan is committed and unmodified, and otherwise into the user's copy. */
  ticks: "branch" | "in-place";
  /** It was given from outside the repository, so it does not move with that. */
  isOutside?: true;
  fingerprint: string;
  /** Where the planner has written it out as steps, if its reading was not certain. The steps are then that file's. */
  draft?: string;
  /** The plan's own criteria, so that showing them needs no parse. A task of an older Pawl lacks them. */
  criteria?: Item[];
  /** Which list of a Task Master file. */
  tag?: string;
}

/** The file that a task's steps are read from, and that a person edits to change them. */
export function stepsFileOf({ plan }: Task): string {
  return plan.draft ?? plan.file;
}

export interface RunnerId extends ProcessId {
  boot: string;
  /** The tag on every process that it starts. */
  mark: string;
  since: number;
  /** It is the `pawl` command, and no program that uses the library, so a signal only interrupts the run. */
  isCommand?: boolean;
}

/** What a job ends in: an event for the machine that asked for it, or for the task. */
export type Outcome = { job: number; event: StepEvent | TaskEvent } | { job: null; event: TaskEvent };

/** Stored before a ref moves. If the ref is later found at `to`, the outcomes hold. */
export interface Move {
  branch: string;
  from: string;
  to: string;
  at: number;
  outcomes: Outcome[];
}

export interface Task {
  id: number;
  name: string;
  state: TaskState;
  record: TaskRecord;
  rules: Rules;
  title: string;
  branch: string;
  target: string;
  base: string;
  plan: PlanFile;
  runner: RunnerId | null;
  move: Move | null;
  createdAt: number;
  updatedAt: number;
}

const JSON_COLUMNS = ["record", "rules", "plan", "runner", "move"] as const;
type Row = Omit<Task, (typeof JSON_COLUMNS)[number]> & Record<(typeof JSON_COLUMNS)[number], string | null>;

const SELECT = `SELECT id, name, state, record, rules, title, branch, target, base, plan, runner, move,
  created_at AS createdAt, updated_at AS updatedAt FROM tasks`;

function parse(row: Row): Task {
  const parsed = JSON_COLUMNS.map((column) => [column, JSON.parse(row[column] ?? "null")]);
  return { ...row, ...Object.fromEntries(parsed) };
}

export function getTask(db: Database, id: number): Task {
  const row = db.get<Row>(`${SELECT} WHERE id = ?`, id);
  invariant(row, `task ${id} exists`);
  return parse(row);
}

export function findTask(db: Database, name: string): Task | null {
  const row = db.get<Row>(`${SELECT} WHERE name = ? AND live`, name);
  return row ? parse(row) : null;
}

/** Oldest first. */
export function listTasks(db: Database): Task[] {
  return db.all<Row>(`${SELECT} WHERE live ORDER BY id`).map(parse);
}

export function unknownTask(name: string, known: string[]): PawlError {
  const hint = didYouMean(name, known) || ' None has been run here yet: start one with `pawl do "<what you want>"`.';
  return usageError(`There is no task named "${name}".${hint}`, "TASK_NOT_FOUND");
}

type NewTask = Omit<Task, "id" | "runner" | "move" | "updatedAt">;

/** The task of this name keeps its history, and gives up the name. */
export function freeName(db: Database, name: string): void {
  db.run("UPDATE tasks SET live = NULL WHERE name = ?", name);
}

export function insertTask(db: Database, task: NewTask): number {
  freeName(db, task.name);
  return db.run(
    `INSERT INTO tasks (name, state, record, rules, title, branch, target, base, plan, created_at, updated_at)
     VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?10)`,
    task.name,
    task.state,
    JSON.stringify(task.record),
    JSON.stringify(task.rules),
    task.title,
    task.branch,
    task.target,
    task.base,
    JSON.stringify(task.plan),
    task.createdAt,
  ).id;
}

export function savePosition(db: Database, id: number, state: TaskState, record: TaskRecord, at: number): void {
  db.run("UPDATE tasks SET state = ?, record = ?, updated_at = ? WHERE id = ?", state, JSON.stringify(record), at, id);
}

type Setting = "rules" | "plan" | "runner" | "move";

export function setOnTask<Column extends Setting>(db: Database, id: number, column: Column, value: Task[Column]): void {
  db.run(`UPDATE tasks SET ${column} = ? WHERE id = ?`, value === null ? null : JSON.stringify(value), id);
}

export function saveTarget(db: Database, id: number, target: string): void {
  db.run("UPDATE tasks SET target = ? WHERE id = ?", target, id);
}

export function savePlanText(db: Database, id: number, title: string, text: string): void {
  db.run("UPDATE tasks SET title = ? WHERE id = ?", title, id);
  db.run("INSERT OR REPLACE INTO plan_texts VALUES (?, ?)", id, text);
}

/** The plan as it was last taken from the user's copy. Empty until a planner has written one. */
export function planTextOf(db: Database, id: number): string {
  return db.value<string>("SELECT text FROM plan_texts WHERE task_id = ?", id) ?? "";
}

/** Whether a text stands in some task's plan or goal. */
export function isInAPlan(db: Database, text: string): boolean {
  const sql = `SELECT 1 FROM plan_texts WHERE instr(text, ?1)
    UNION ALL SELECT 1 FROM tasks WHERE instr(record ->> '$.planning.goal', ?1) LIMIT 1`;
  return db.get(sql, text) !== undefined;
}

/** Whether it is merged or abandoned, so that its name may go to another. */
export function isOver({ record, state }: Task): boolean {
  return record.merged || state === "abandoned";
}

/** The task, if a run would carry it on and not start a new one. */
export function unfinished(task: Task | null | undefined): Task | null {
  return task && !isOver(task) ? task : null;
}
