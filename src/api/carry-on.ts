import { whoPays } from "../agents/billing.ts";
import type { Driver } from "../engine/driver.ts";
import { changedSinceSeen } from "../engine/intent.ts";
import type { Workspace } from "../engine/workspace.ts";
import { EXIT, type ExitCode, type Issue, usageError } from "../errors.ts";
import type { Amendment } from "../machines/intent.ts";
import { asTaskName } from "../plan/name.ts";
import { type RunOptions, runTask } from "../run/local.ts";
import { namedAgentNotices } from "../run/notices.ts";
import { type PreflightOptions, preflight, type RunSettings, usesWorkers } from "../run/preflight.ts";
import { runDetached } from "../run/pull/start.ts";
import { keptAgainstUndo } from "../store/undone.ts";
import { shellWord, some } from "../text/phrases.ts";
import type { Context, Done } from "./command.ts";
import type { RunFlags, TaskData } from "./shapes.ts";
import { type TaskView, taskData, viewOf } from "./view.ts";

export type Observer = Omit<Context, "workspace">;

/** What a command that runs tasks was given. */
export type Flags = RunFlags & Observer & Pick<Amendment, "seenTip" | "pulled">;

export interface TaskRun extends Done<TaskData> {
  kind: "task";
  view: TaskView;
}

/** What the flags say of how a task is to be run. A roadmap's pull requests move it on only if they are followed. */
export function amendmentOf(flags: Flags): Amendment {
  const { pr, follow, all, once = false, merge = false, agent, jobs, temporal, seenTip, resetFlags: reset } = flags;
  const isFollowed = pr && (follow || all);
  if (follow && !pr) throw usageError("--follow needs --pr, as only a pull request can be followed.");
  if (once && !isFollowed) throw usageError("--once needs --pr and --follow.");
  if (merge && pr && !isFollowed) throw usageError("--merge cannot be used with --pr, unless --follow is given too.");
  // Whoever waits for a run has Pawl's own agents do it.
  const rest = { agent, jobs, temporal, squash: flags.squash, reset, pulled: flags.caller ? flags.pulled : false };
  if (pr) return { ...rest, delivery: "pr", follow: isFollowed ? { once, merge } : undefined };
  if (merge) return { ...rest, delivery: "merge", seenTip };
  return { ...rest, off: (["merge", "pr", "follow"] as const).filter((name) => flags[name] === false) };
}

export async function settingsFor(
  workspace: Workspace,
  flags: Flags,
  options: PreflightOptions = {},
): Promise<RunSettings> {
  return preflight(workspace, { amendment: amendmentOf(flags), ...options });
}

/** What to know of the settings before anything is spent. Workers pay with keys of their own. */
export function noticesOf({ env }: Workspace, { warnings, roster, config }: RunSettings): Issue[] {
  const names = usesWorkers(config) ? [] : [...new Set(Object.values(roster.roles).flat())];
  return [
    ...warnings.map((message): Issue => ({ code: "SETTINGS", severity: "warning", message })),
    ...whoPays(names, config.agents, env).map((message): Issue => ({ code: "BILLING", severity: "info", message })),
  ];
}

export function wasInterrupted({ signal, hasLeft }: Observer): boolean {
  return signal.aborted && !hasLeft?.();
}

/** The part of a run's options that comes from its observer. */
export function observedBy({ signal, linger, onTask }: Observer) {
  return { signal, linger, onTask: ({ task: { id, name } }: Driver) => onTask?.({ id, name }) };
}

/**
 * Carries a task on, for every face. It runs until the task ends, needs a person or is interrupted: here, or for a face
 * that does not wait, in a process of its own.
 */
export async function carryOn(
  workspace: Workspace,
  driver: Driver,
  settings: RunSettings,
  flags: Flags,
  { notices = [], ...options }: Partial<RunOptions> & { notices?: Issue[] } = {},
): Promise<TaskRun> {
  const { skip, yes, planOnly, caller } = flags;
  const { onTask, ...observed } = observedBy(flags);
  const issues = [...noticesOf(workspace, settings), ...namedAgentNotices(workspace, driver, settings), ...notices];
  if (caller) await runDetached(caller, driver, settings.amendment, yes);
  else {
    flags.onNotices?.([...issues]);
    onTask(driver);
    await runTask(workspace, driver, settings, { skip, yes, planOnly, ...observed, ...options });
  }
  const run = taskRun(workspace, driver);
  const failure = whyNotAsAsked(driver, flags);
  if (failure) return { ...run, exit: EXIT.failed, issues: [...issues, { ...failure, severity: "error" }] };
  return { ...run, issues, exit: caller ? EXIT.done : exitOf(run.view, wasInterrupted(flags), planOnly) };
}

/** Another command may have ended the task, or called its merge off. Or a person may have merged what was to be undone. */
function whyNotAsAsked({ db, taskId, task: { name, state, target, record } }: Driver, { merge, caller }: Flags) {
  if (state === "abandoned") return { code: "ABANDONED", message: `${name} was abandoned.` };
  if (!merge || caller || state !== "complete") return null;
  if (!record.merged && record.intent.delivery === "keep") {
    const { code, message } = changedSinceSeen(name);
    return { code, message };
  }
  const kept = record.merged ? keptAgainstUndo(db, taskId) : [];
  if (kept.length === 0) return null;
  const fix = `To have it taken out: pawl revise ${shellWord(name)} "…"`;
  return {
    code: "NOT_COMPLETE",
    message: `${target} got ${some(kept)} before its undo, and a merge cannot take that out. ${fix}`,
  };
}

export function taskRun(workspace: Workspace, { taskId }: Driver): TaskRun {
  const view = viewOf(workspace, taskId);
  const said = view.hasEnded || view.standing === "needs-you" ? view.headline : `${view.name} is running.`;
  return { kind: "task", view, data: taskData(view), said };
}

export function exitOf({ phase, standing }: TaskView, interrupted: boolean, planOnly = false): ExitCode {
  if (phase === "complete" || standing === "in-review") return EXIT.done;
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
