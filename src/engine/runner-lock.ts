import { PawlError } from "../errors.ts";
import { clearPackedRefsLock, clearRefLocks } from "../git/stale-locks.ts";
import { isRunning, lockTask } from "../store/lock.ts";
import { forgetProcesses, recordedProcesses } from "../store/processes.ts";
import { type RunnerId, setOnTask } from "../store/tasks.ts";
import { isCommand } from "../system/installation.ts";
import { ownStart } from "../system/launch.ts";
import { awaitFamily, bootId, endFamily, identify, type ProcessId } from "../system/processes.ts";
import { stayAwake } from "../system/stay-awake.ts";
import { shellWord } from "../text/phrases.ts";
import { finishMove } from "./branch.ts";
import type { Driver } from "./driver.ts";
import type { Workspace } from "./workspace.ts";

/** How long a dead runner's git commands may take to finish their writes. */
const GIT_GRACE_MS = 10_000;

/**
 * Runs `work` as the task's runner, the one process that may start its jobs and move its refs. Whatever an earlier
 * runner left behind is dealt with first. If another is alive, it throws `TASK_RUNNING`.
 */
export async function asRunner<T>(workspace: Workspace, driver: Driver, work: () => Promise<T>): Promise<T> {
  const { db, taskId } = driver;
  const unlock = await lockTask(db, taskId);
  if (!unlock) throw alreadyRunning(driver);
  const allowSleep = stayAwake(workspace.env);
  try {
    const { runner, name, branch } = driver.task;
    if (runner) {
      await endLeftovers(runner, recordedProcesses(db, taskId));
      forgetProcesses(db, taskId);
      await clearRefLocks(workspace.repository.commonDir, name, branch, runner.since);
    }
    await clearPackedRefsLock(workspace.repository.commonDir, () =>
      workspace
        .tasks()
        .flatMap(({ id, runner }) => (runner && (id === taskId || !isRunning(db, id)) ? runner.since : [])),
    );
    setOnTask(db, taskId, "runner", ownId(workspace));
    await finishMove(workspace.repository, driver);
    const result = await work();
    setOnTask(db, taskId, "runner", null);
    return result;
  } finally {
    allowSleep();
    unlock();
  }
}

/** Whether a task has changed since this process's runner last looked at it, and no other runner has taken it up. */
export function needsRunnerAgain(driver: Driver): boolean {
  return driver.hasUnseenChange && !isRunning(driver.db, driver.taskId);
}

function alreadyRunning({ task: { name, runner } }: Driver): PawlError {
  const who = runner ? `process ${runner.pid}, since ${new Date(runner.since).toISOString()}` : "another process";
  return new PawlError(
    "TASK_RUNNING",
    `${name} is already being run by ${who}. Follow it with \`pawl watch ${shellWord(name)}\`.`,
  );
}

export function ownId({ tag, clock }: Workspace): RunnerId {
  return {
    pid: process.pid,
    started: ownStart(),
    boot: bootId(),
    mark: tag,
    since: clock.now(),
    isCommand: isCommand(),
  };
}

/** Ends what a dead runner or worker had started. `roots` are the processes that it recorded. */
export async function endLeftovers(runner: RunnerId, roots: ProcessId[]): Promise<void> {
  // A runner that is still alive let go of the task after an error, and had ended its jobs by then.
  if (runner.boot !== bootId() || identify(runner.pid)?.started === runner.started) return;
  const since = runner.started;
  await endFamily({ roots, tag: `${runner.mark}/job/`, since }, 3000);
  const git = { roots: [], tag: `${runner.mark}/git/`, since };
  await endFamily({ ...git, roots: await awaitFamily(git, GIT_GRACE_MS) }, 1000);
}
