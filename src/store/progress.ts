import { hasEnded, type Phase, phaseOf, type StepState, type StepStatus } from "../machines/states.ts";
import type { Spending } from "../text/progress.ts";
import type { Database } from "./database.ts";
import { type Decision, openDecisions } from "./decisions.ts";
import { type Job, placedJobs } from "./jobs.ts";
import { spendingOf } from "./spending.ts";
import { getTask, type Task } from "./tasks.ts";

export interface StepProgress {
  anchor: string;
  title: string;
  status: StepStatus;
  state: StepState;
  /** Pawl landed it, and at least one check passed on the tree that landed. */
  proven: boolean;
  attempts: number;
  commit: string | null;
}

/** The steps of each status. Those that are `undone` are among the skipped, and are `wanted` with all that are not skipped. */
export type Counts = Record<StepStatus | "total" | "undone" | "wanted", number>;

export interface Progress {
  task: Task;
  phase: Phase;
  /** It is complete or abandoned. */
  hasEnded: boolean;
  steps: StepProgress[];
  counts: Counts;
  decisions: Decision[];
  spending: Spending;
  /** The jobs that ran on a worker, or with a calling agent. */
  placed: Job[];
}

/** SQLite builds the list as JSON, which is several times quicker than handing over each row. */
const STEPS = `
  SELECT json_group_array(json_array(anchor, title, status, state, proven, attempts, commit_id))
  FROM (SELECT * FROM steps WHERE task_id = ? ORDER BY position)`;

type Row = [
  anchor: string,
  title: string,
  StepStatus,
  StepState,
  proven: number,
  attempts: number,
  commit: string | null,
];

function stepOf([anchor, title, status, state, proven, attempts, commit]: Row): StepProgress {
  return { anchor, title, status, state, proven: proven === 1, attempts, commit };
}

const UNDONE = `SELECT count(*) FROM steps JOIN step_details USING (task_id, anchor)
  WHERE task_id = ? AND status = 'skipped' AND record ->> '$.undone' IS NOT NULL`;

/** Where a task stands. Every count in its view comes from here. */
export function progressOf(db: Database, taskId: number): Progress {
  return db.read(() => {
    const task = getTask(db, taskId);
    const steps: StepProgress[] = JSON.parse(db.value<string>(STEPS, taskId) ?? "[]").map(stepOf);
    const counts = {
      total: steps.length,
      pending: 0,
      claimed: 0,
      in_progress: 0,
      waiting: 0,
      skipped: 0,
      completed: 0,
      undone: db.value<number>(UNDONE, taskId) ?? 0,
      wanted: 0,
    };
    for (const { status } of steps) counts[status]++;
    counts.wanted = counts.total - counts.skipped + counts.undone;
    const decisions = openDecisions(db, taskId);
    const spending = spendingOf(db, taskId);
    return {
      task,
      phase: phaseOf(task.state),
      hasEnded: hasEnded(task.state),
      steps,
      counts,
      decisions,
      spending,
      placed: placedJobs(db, taskId),
    };
  });
}
