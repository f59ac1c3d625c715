import { whoPays } from "../agents/billing.ts";
import type { Driver } from "../engine/driver.ts";
import type { Workspace } from "../engine/workspace.ts";
import type { ExitCode, Issue } from "../errors.ts";
import { EXIT, usageError } from "../errors.ts";
import { asTaskName } from "../plan/name.ts";
import type { RunOptions } from "../run/local.ts";
import { runTask } from "../run/local.ts";
import { namedAgentNotices } from "../run/notices.ts";
import type { PreflightOptions, RunSettings } from "../run/preflight.ts";
import { preflight, usesWorkers } from "../run/preflight.ts";
import type { Progress } from "../store/progress.ts";
import { progressOf } from "../store/progress.ts";
import type { Result, RunFlags, TaskData } from "./shapes.ts";
import { taskData } from "./status.ts";

/** Whoever waits for a run in this process. */
export interface Observer {
  /** Aborting ends the running jobs. The same call carries on. */
  signal: AbortSignal;
  /** What to know before anything is spent. These are among the result's issues too. */
  onNotices?(issues: Issue[]): void;
  /** A plan that is about to start may have been misread, as the notices say. Nothing is spent until this settles. */
  onDoubt?(): Promise<void>;
  /** Called once for each task, before any of its jobs starts. */
  onTask?(task: { id: number; name: string }): void;
  /** Whether to stay when only a person can move a task on, because one is at hand. */
  linger?(): boolean;
  /** Whether the signal only means that the person has left a decision for later, which interrupts nothing. */
  hasLeft?(): boolean;
}

export interface TaskRun extends Result<TaskData> {
  kind: "task";
  taskId: number;
}

/** How the flags ask for a pull request to be followed. A roadmap moves on only by following. */
export function followOf({ pr, follow, all, once = false, merge = false }: RunFlags): RunSettings["follow"] {
  if (follow && !pr) throw usageError("--follow needs --pr, as only a pull request can be followed.");
  if (pr && (follow || all)) return { once, merge };
  if (once) throw usageError("--once needs --pr and --follow.");
  if (merge && pr) throw usageError("--merge cannot be used with --pr, unless --follow is given too.");
  return undefined;
}

export async function settingsFor(
  workspace: Workspace,
  flags: RunFlags,
  options: PreflightOptions = {},
): Promise<RunSettings> {
  const { agent, jobs, temporal } = flags;
  const follow = followOf(flags);
  if (jobs !== undefined && !(Number.isInteger(jobs) && jobs > 0))
    throw usageError("`jobs` must be a whole number, 1 or more.");
  const settings = await preflight(workspace, {
    agent,
    temporal,
    adjust: (config) => ({ ...config, jobs: jobs ?? config.jobs }),
    ...options,
  });
  return { ...settings, follow };
}

/** What to know of the settings before anything is spent. Workers pay with keys of their own. */
export function noticesOf({ env }: Workspace, { warnings, roster, config }: RunSettings): Issue[] {
  const names = usesWorkers(config) ? [] : [...new Set(Object.values(roster.roles).flat())];
  return [
    ...warnings.map((message): Issue => ({ code: "SETTINGS", severity: "warning", message })),
    ...whoPays(names, config.agents, env).map((message): Issue => ({ code: "BILLING", severity: "info", message })),
  ];
}

/** The warnings which say that a plan's steps may not be the ones that its writer meant. */
const DOUBTS = ["W024", "W025", "W026"];

export async function announce(flags: RunFlags & Observer, notices: Issue[], isNewPlan: boolean): Promise<void> {
  flags.onNotices?.([...notices]);
  if (isNewPlan && !flags.yes && notices.some(({ code }) => DOUBTS.includes(code))) await flags.onDoubt?.();
}

export function wasInterrupted({ signal, hasLeft }: Observer): boolean {
  return signal.aborted && !hasLeft?.();
}

/** The part of a run's options that comes from its observer. */
export function observedBy({ signal, linger, onTask }: Observer) {
  return { signal, linger, onTask: ({ task: { id, name } }: Driver) => onTask?.({ id, name }) };
}

/** Runs one task until it ends, needs a person or is interrupted. */
export async function runInForeground(
  workspace: Workspace,
  driver: Driver,
  settings: RunSettings,
  flags: RunFlags & Observer,
  { notices = [], ...options }: Partial<RunOptions> & { notices?: Issue[] } = {},
): Promise<TaskRun> {
  const { merge, pr, skip, yes, planOnly } = flags;
  const { onTask, ...observed } = observedBy(flags);
  const issues = [...noticesOf(workspace, settings), ...namedAgentNotices(workspace, driver, settings), ...notices];
  await announce(flags, issues, !options.planFile);
  onTask(driver);
  const delivery = pr ? "pr" : merge ? "merge" : "keep";
  await runTask(workspace, driver, settings, { delivery, skip, yes, planOnly, ...observed, ...options });
  const progress = progressOf(driver.db, driver.taskId);
  const exit = exitOf(progress, wasInterrupted(flags), planOnly);
  if (exit === EXIT.failed)
    issues.push({ code: "ABANDONED", severity: "error", message: `${progress.task.name} was abandoned.` });
  return { kind: "task", taskId: driver.taskId, data: taskData(workspace, progress), exit, issues };
}

export function exitOf({ phase, task }: Progress, interrupted: boolean, planOnly = false): ExitCode {
  if (phase === "complete" || task.state === "following.resting") return EXIT.done;
  if (phase === "abandoned") return EXIT.failed;
  if (interrupted) return EXIT.interrupted;
  return planOnly && phase === "approving" ? EXIT.done : EXIT.decision;
}

export function requireTaskName(name: string): string {
  if (name && name === asTaskName(name)) return name;
  throw usageError(
    `"${name}" cannot be a task's name. Use letters, digits and hyphens, as in --name ${asTaskName(name) || "my-task"}.`,
  );
}
