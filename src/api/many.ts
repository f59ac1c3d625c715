import { loadConfig } from "../config/config.ts";
import { JobLimit } from "../engine/job-limit.ts";
import type { Workspace } from "../engine/workspace.ts";
import { EXIT, type ExitCode, type Issue, PawlError } from "../errors.ts";
import { CheckGate } from "../hosts/check-gate.ts";
import { type Observer, type TaskRun, wasInterrupted } from "./carry-on.ts";
import type { Result, RunFlags, TaskData } from "./shapes.ts";
import type { TaskView } from "./view.ts";

// For commands that run several tasks which have nothing to do with each other.

export interface ManyRuns extends Result<{ tasks: TaskData[] }> {
  kind: "tasks";
  views: TaskView[];
}

export type Attempt = TaskRun | { kind: "failed"; issues: Issue[] };

/** What stops one task does not stop the others. One that another process is running is no failure. */
export async function attempt(label: string, run: () => Promise<TaskRun>): Promise<Attempt> {
  try {
    return await run();
  } catch (error) {
    if (!(error instanceof PawlError) || error.code.startsWith("STORE")) throw error;
    const severity = error.code === "TASK_RUNNING" ? "warning" : "error";
    const issues = error.issues.map((issue): Issue => ({ ...issue, severity, message: `${label}: ${issue.message}` }));
    return { kind: "failed", issues };
  }
}

export function sharedLimits({ repository }: Workspace, { jobs }: RunFlags) {
  const config = loadConfig(repository.root);
  return {
    jobLimit: new JobLimit(jobs ?? config.jobs),
    checkGate: new CheckGate(repository.commonDir, config.check_jobs),
  };
}

/** A later run of a task stands for the earlier ones. A failure outranks a decision. */
export function manyRuns(attempts: Attempt[], observer: Observer): ManyRuns {
  const runs = [
    ...new Map(attempts.flatMap((run) => (run.kind === "task" ? [[run.view.id, run] as const] : []))).values(),
  ];
  const issues = [...new Map(attempts.flatMap((run) => run.issues ?? []).map((each) => [each.message, each])).values()];
  const exit = wasInterrupted(observer) ? EXIT.interrupted : exitOf(runs, issues);
  const data = { tasks: runs.map((run) => run.data) };
  return { kind: "tasks", views: runs.map(({ view }) => view), data, issues, exit };
}

function exitOf(runs: TaskRun[], issues: Issue[]): ExitCode {
  if (issues.some(({ severity }) => severity === "error")) return EXIT.failed;
  return runs.some(({ exit }) => exit === EXIT.decision) ? EXIT.decision : EXIT.done;
}
