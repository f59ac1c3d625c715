import { resolve } from "node:path";
import * as decisions from "../api/decisions.ts";
import { doAny } from "../api/do-issue.ts";
import { follow } from "../api/follow.ts";
import type { Observer } from "../api/foreground.ts";
import { eventData, followEvents } from "../api/log.ts";
import { merge } from "../api/merge.ts";
import { showPlan } from "../api/plans.ts";
import { prove } from "../api/prove.ts";
import * as restoring from "../api/restore.ts";
import { run } from "../api/run.ts";
import { runAll } from "../api/run-all.ts";
import type { EventData, PlanData, ProveData, Result, RunFlags, TaskData } from "../api/shapes.ts";
import { noticeMerges, status, statusOfAll } from "../api/status.ts";
import { openWorkspace } from "../api/workspace.ts";
import type { Workspace } from "../engine/workspace.ts";
import type { ErrorCode } from "../error-codes.ts";
import { asPawlError, EXIT, PawlError } from "../errors.ts";
import type { Option } from "../machines/effects.ts";
import { lastEventId } from "../store/events.ts";

export interface Watching {
  /** Aborting ends the running jobs, and the call gives the task as it then stands. The same call carries on. */
  signal?: AbortSignal;
  /** Gets each event that `pawl log` will show. */
  onEvent?(event: EventData): void;
}

/** The words are optional, and `step` picks one of several decisions. */
type Settle = (task: string, text?: string | { step?: string }, flags?: { step?: string }) => Promise<TaskData>;

type ProveFlags = { base?: string; mayWeaken?: string[]; signal?: AbortSignal };

/**
 * A repository. Each method takes its command's arguments and then its flags, and gives that command's JSON `data`.
 * Where the command would exit with 1 or 2, it throws an error with `issues`.
 */
export interface Pawl {
  run(planOrTask: string, flags?: RunFlags & Watching & { dryRun?: false }): Promise<TaskData>;
  run(planOrTask: string | undefined, flags: RunFlags & Watching): Promise<object>;
  do(goal: string | undefined, flags?: RunFlags & Watching & { dryRun?: false; label?: undefined }): Promise<TaskData>;
  do(goal: string | undefined, flags: RunFlags & Watching): Promise<object>;
  status(task: string): Promise<TaskData>;
  status(): Promise<{ tasks: TaskData[] }>;
  approve: Settle;
  retry: Settle;
  answer: Settle;
  tell(task: string, text: string, flags?: { step?: string }): Promise<TaskData>;
  abandon(task: string, text?: string): Promise<TaskData & { refs: string[] }>;
  merge(task: string, flags?: Pick<RunFlags, "pr" | "temporal"> & Watching): Promise<TaskData>;
  follow(task: string, flags?: Pick<RunFlags, "merge" | "once" | "agent" | "temporal"> & Watching): Promise<TaskData>;
  prove(ref?: string, flags?: ProveFlags): Promise<ProveData>;
  prove(flags: ProveFlags): Promise<ProveData>;
  /** Interrupts any run, waits for it to stop, and closes the store. */
  close(): Promise<void>;
}

export async function open({
  cwd = ".",
  env = process.env,
}: {
  cwd?: string;
  env?: Record<string, string | undefined>;
} = {}): Promise<Pawl> {
  const workspace = await explained(() => openWorkspace(resolve(cwd), env));
  const closing = new AbortController();
  const calls = new Set<Promise<unknown>>();
  const call = <Data>(work: () => Data | Promise<Data>): Promise<Data> => {
    const done = explained(work).finally(() => calls.delete(done));
    calls.add(done);
    return done;
  };
  const running =
    <Subject>(
      command: (workspace: Workspace, subject: Subject, flags: RunFlags & Observer) => Promise<Result<object>>,
    ) =>
    (subject: Subject, { signal, onEvent, ...flags }: RunFlags & Watching = {}) =>
      call(async () => {
        const { onTask, stop } = listen(workspace, onEvent);
        const either = AbortSignal.any([closing.signal, ...(signal ? [signal] : [])]);
        return dataOf(await command(workspace, subject, { ...flags, signal: either, onTask }).finally(stop));
      });
  const settle =
    (option: Option): Settle =>
    (task, text, flags) =>
      call(
        () =>
          decisions.decide(workspace, task, { ...(typeof text === "string" ? { text } : text), ...flags, option }).data,
      );
  return {
    run: running<string | undefined>((workspace, subject, flags) =>
      flags.all && !subject ? runAll(workspace, flags) : run(workspace, subject, flags),
    ) as Pawl["run"],
    do: running(doAny) as Pawl["do"],
    follow: running(follow) as Pawl["follow"],
    merge: running(merge) as Pawl["merge"],
    status: ((task?: string) =>
      call(async () => {
        await noticeMerges(workspace, task);
        return task === undefined ? statusOfAll(workspace) : status(workspace, task);
      })) as Pawl["status"],
    approve: settle("approve"),
    retry: settle("retry"),
    answer: settle("answer"),
    tell: (task, text, { step } = {}) => call(() => decisions.tell(workspace, task, text, step)),
    abandon: (task, text) => call(() => restoring.abandon(workspace, task, text)),
    prove: (ref?: string | ProveFlags, flags?: ProveFlags) =>
      call(async () => {
        const { base, mayWeaken, signal } = (typeof ref === "object" ? ref : flags) ?? {};
        const either = AbortSignal.any([closing.signal, ...(signal ? [signal] : [])]);
        return dataOf(
          await prove(workspace, typeof ref === "string" ? ref : undefined, { base, mayWeaken, signal: either }),
        );
      }),
    async close() {
      closing.abort();
      await Promise.allSettled(calls);
      workspace.close();
    },
  };
}

/** How Pawl reads a plan. It needs no repository. */
export function readPlan(path: string): PlanData {
  return dataOf(showPlan(path));
}

function listen(workspace: Workspace, onEvent: Watching["onEvent"]) {
  // Taken now, so that the events which make a new task are heard too.
  const after = workspace.hasStore ? lastEventId(workspace.db) : 0;
  const stops: (() => void)[] = [];
  return {
    onTask({ id }: { id: number }) {
      if (onEvent) stops.push(followEvents(workspace, id, (event) => onEvent(eventData(event)), { after }));
    },
    stop() {
      for (const stop of stops) stop();
    },
  };
}

function dataOf<Data>({ data, exit, issues = [] }: Result<Data>): Data {
  if (exit !== EXIT.failed && exit !== EXIT.usage) return data;
  const { code = "FAILED", message = "It failed." } = issues.find(({ severity }) => severity === "error") ?? {};
  throw new PawlError(code as ErrorCode, message, { exit, issues });
}

async function explained<T>(work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw asPawlError(error);
  }
}
