import { taskData } from "../api/task-data.ts";
import type { Driver } from "../engine/driver.ts";
import type { Workspace } from "../engine/workspace.ts";
import { EXIT, type ExitCode, type Issue } from "../errors.ts";
import { type RunOptions, runTask } from "../modes/local/run.ts";
import { type Progress, progressOf } from "../store/progress.ts";
import { type PreflightOptions, preflight, type RunSettings } from "../tasks/preflight.ts";
import { print } from "./paint.ts";
import { describeIssue, type Reply } from "./reply.ts";
import { type Showing, showProgress } from "./show-progress.ts";
import { summaryOf } from "./summary.ts";

/** The flags that `run` and `do` share. */
export interface RunFlags extends Showing {
  jobs?: number;
  merge?: boolean;
  pr?: boolean;
  agent?: string;
  skip?: string[];
  yes?: boolean;
  dryRun?: boolean;
  temporal?: string;
}

export function preflightFor(
  workspace: Workspace,
  { agent, jobs, temporal }: RunFlags,
  options: PreflightOptions = {},
): Promise<RunSettings> {
  return preflight(workspace, {
    agent,
    temporal,
    adjust: (config) => ({ ...config, jobs: jobs ?? config.jobs }),
    ...options,
  });
}

export function warningsOf({ warnings }: RunSettings): Issue[] {
  return warnings.map((message) => ({ code: "SETTINGS", severity: "warning", message }));
}

/** Runs one task in the foreground, and gives its closing summary. `notices` are said before it starts. */
export async function runAndReport(
  workspace: Workspace,
  driver: Driver,
  settings: RunSettings,
  flags: RunFlags,
  { notices = [], ...options }: Partial<RunOptions> & { notices?: Issue[] } = {},
): Promise<Reply> {
  const { merge, pr, skip, yes, planOnly, json } = flags;
  const issues = [...warningsOf(settings), ...notices];
  print(process.stderr, issues.map(describeIssue).join("\n"));
  const interrupted = await showProgress(workspace, flags, ({ show, signal, linger }) => {
    show(driver);
    const delivery = merge ? "merge" : pr ? "pr" : "keep";
    return runTask(workspace, driver, settings, { delivery, skip, yes, planOnly, signal, linger, ...options });
  });
  const progress = progressOf(driver.db, driver.taskId);
  const exit = exitOf(progress, interrupted, planOnly);
  if (exit === EXIT.failed)
    issues.push({ code: "ABANDONED", severity: "error", message: `${progress.task.name} was abandoned.` });
  const text = () => `\n${exit === EXIT.interrupted ? "Interrupted. " : ""}${summaryOf(driver)}`;
  return { data: taskData(progress), text, exit, issues: json ? issues : [] };
}

export function exitOf({ phase }: Progress, interrupted: boolean, planOnly = false): ExitCode {
  if (phase === "complete") return EXIT.done;
  if (phase === "abandoned") return EXIT.failed;
  if (interrupted) return EXIT.interrupted;
  return planOnly && phase === "approving" ? EXIT.done : EXIT.decision;
}
