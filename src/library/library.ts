import { resolve } from "node:path";
import { type Command, type Context, perform, unknownFlag, unlessFailed } from "../api/command.ts";
import { COMMANDS } from "../api/commands.ts";
import { eventData, followEvents, latestEventId } from "../api/log.ts";
import { showPlan } from "../api/plans.ts";
import type {
  CheckpointData,
  CleanData,
  DiffData,
  EventData,
  LogData,
  PlanData,
  ProveData,
  RunFlags,
  TaskData,
  UndoData,
} from "../api/shapes.ts";
import type { Workspace } from "../api/view.ts";
import { openWorkspace } from "../api/workspace.ts";
import { asPawlError, usageError } from "../errors.ts";

export interface Watching {
  /** Aborting ends the running jobs, and the call gives the task as it then stands. The same call carries on. */
  signal?: AbortSignal;
  /** Gets each event that `pawl log` will show. If it throws, the run is interrupted and the call throws that error. */
  onEvent?(event: EventData): unknown;
}

type OfStep = { step?: string };
/** The words are optional, and `step` picks one of several decisions. */
type Settle = (task: string, text?: string | OfStep, flags?: OfStep) => Promise<TaskData>;
type ProveFlags = { base?: string; mayWeaken?: string[]; review?: boolean; mutants?: boolean; signal?: AbortSignal };
type CleanFlags = { dryRun?: boolean; all?: boolean };
type WithRefs = TaskData & { refs: string[] };

/**
 * A repository. Each method takes its command's arguments and then its flags, and gives that command's JSON `data`.
 * Where the command would exit with 1 or 2, it throws an error with `issues`.
 */
export interface Pawl {
  run(planOrTask: string, flags?: RunFlags & Watching & { dryRun?: false }): Promise<TaskData>;
  run(planOrTask: string | undefined, flags: RunFlags & Watching): Promise<object>;
  do(goal: string | undefined, flags?: RunFlags & Watching & { dryRun?: false; label?: undefined }): Promise<TaskData>;
  do(goal: string | undefined, flags: RunFlags & Watching): Promise<object>;
  merge(
    task: string,
    flags?: Pick<RunFlags, "pr" | "squash" | "temporal" | "resetFlags"> & Watching,
  ): Promise<TaskData>;
  follow(
    task: string,
    flags?: Pick<RunFlags, "merge" | "squash" | "once" | "agent" | "temporal" | "resetFlags"> & Watching,
  ): Promise<TaskData>;
  prove(ref?: string, flags?: ProveFlags): Promise<ProveData>;
  prove(flags: ProveFlags): Promise<ProveData>;
  status(task: string): Promise<TaskData>;
  status(): Promise<{ tasks: TaskData[] }>;
  approve: Settle;
  retry: Settle;
  answer: Settle;
  tell(task: string, text: string, flags?: OfStep): Promise<TaskData>;
  revise(task: string, text: string): Promise<TaskData & { step: string }>;
  undo(task: string, flags: { step: string; signal?: AbortSignal }): Promise<UndoData>;
  abandon(task: string, text?: string): Promise<WithRefs>;
  checkpoints(task: string): Promise<{ checkpoints: CheckpointData[] }>;
  restore(task: string, id: number | string): Promise<WithRefs>;
  diff(task: string, flags?: OfStep): Promise<DiffData>;
  log(task: string, flags?: OfStep): Promise<LogData>;
  report(task: string, flags?: { out?: string }): Promise<TaskData & { file: string }>;
  clean(task?: string | CleanFlags, flags?: CleanFlags): Promise<CleanData>;
  /** Interrupts any run, waits for it to stop, and closes the store. */
  close(): Promise<void>;
}

export async function open({
  cwd = ".",
  env = process.env,
  ...others
}: {
  cwd?: string;
  env?: Record<string, string | undefined>;
} = {}): Promise<Pawl> {
  const [unknown] = Object.keys(others);
  if (unknown !== undefined) throw usageError(`open has no option "${unknown}". It takes cwd, env.`);
  const workspace = await (async () => openWorkspace(resolve(cwd), env))().catch(explain);
  const closing = new AbortController();
  const calls = new Set<Promise<unknown>>();
  const methodFor =
    (command: Command<never>) =>
    (...given: unknown[]) => {
      const done: Promise<unknown> = call(command, given, workspace, closing.signal).finally(() => calls.delete(done));
      calls.add(done);
      return done;
    };
  const offered = COMMANDS.filter(({ group }) => group !== "internal");
  const methods = Object.fromEntries(offered.map((command) => [command.name, methodFor(command)]));
  const close = async () => {
    closing.abort();
    await Promise.allSettled(calls);
    workspace.close();
  };
  return { ...methods, close } as Pawl;
}

/** How Pawl reads a plan. It needs no repository. */
export function readPlan(path: string): PlanData {
  return unlessFailed(showPlan(path)).data;
}

async function call(command: Command<never>, given: unknown[], workspace: Workspace, closing: AbortSignal) {
  if (closing.aborted) throw usageError(`${command.name} was called after close. Call open again.`);
  const { signal, onEvent, input } = inputOf(command, given);
  const listener = listen(workspace, onEvent);
  const context: Context = {
    workspace,
    signal: AbortSignal.any([closing, listener.failed, ...(signal ? [signal] : [])]),
    onTask: listener.onTask,
    drawReport: async (...data) => (await import("../web/report/page.ts")).reportPage(...data),
  };
  return unlessFailed(await perform(command, input, context).catch(explain).finally(listener.stop)).data;
}

/** The flags are the last thing given, and optional arguments before them may be left out. */
function inputOf(
  { name, args, flags }: Command<never>,
  given: unknown[],
): Watching & { input: Record<string, unknown> } {
  const values = given.slice(0, given.findLastIndex((value) => value !== undefined) + 1);
  const hasFlags = typeof values.at(-1) === "object";
  const { signal, onEvent, ...named } = ((hasFlags && values.pop()) || {}) as Watching & Record<string, unknown>;
  const unknown = Object.keys(named).find((key) => !Object.hasOwn(flags, key) || flags[key]?.internal);
  if (unknown !== undefined) throw unknownFlag(name, unknown, flags);
  const names = Object.keys(args);
  if (values.length > names.length)
    throw usageError(`${name} takes ${names.join(", ")}, and then its flags as an object.`);
  return { signal, onEvent, input: { ...named, ...Object.fromEntries(names.map((each, at) => [each, values[at]])) } };
}

/** `stop` throws whatever `onEvent` did. */
function listen(workspace: Workspace, onEvent: Watching["onEvent"]) {
  // Taken now, so that the events which make a new task are heard too.
  const after = latestEventId(workspace);
  const failure = new AbortController();
  const stops: (() => void)[] = [];
  const pending = new Set<Promise<unknown>>();
  const hear = (event: EventData) => {
    const heard: Promise<unknown> = (async () => failure.signal.aborted || onEvent?.(event))()
      .catch((error) => failure.abort(error))
      .finally(() => pending.delete(heard));
    pending.add(heard);
  };
  return {
    failed: failure.signal,
    onTask({ id }: { id: number }) {
      if (onEvent) stops.push(followEvents(workspace, id, (event) => hear(eventData(event)), { after }));
    },
    async stop() {
      for (const stop of stops) stop();
      // What has failed by now is thrown. A listener that is still at work may be waiting for this very call.
      await Promise.race([Promise.all(pending), new Promise(setImmediate)]);
      failure.signal.throwIfAborted();
    },
  };
}

function explain(error: unknown): never {
  throw asPawlError(error);
}
