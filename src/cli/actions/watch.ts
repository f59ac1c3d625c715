import { setTimeout as sleep } from "node:timers/promises";
import { follow } from "../../engine/follow.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { EXIT } from "../../errors.ts";
import { type LoggedEvent, listEvents } from "../../store/events.ts";
import { isRunning } from "../../store/lock.ts";
import type { Task } from "../../store/tasks.ts";
import { learnSecrets } from "../../tasks/preflight.ts";
import { isProgress } from "../../text/events.ts";
import { loadUi } from "../../tui/load.ts";
import { eventLine } from "../event-line.ts";
import { here } from "../here.ts";
import { interruptible } from "../interrupt.ts";
import { print } from "../paint.ts";
import type { Reply } from "../reply.ts";
import { wantsUi } from "../terminal.ts";
import { status } from "./status.ts";

const POLL_MS = 200;
/** `run --all` lets go of one task a moment before it takes the next. */
const BETWEEN_TASKS_MS = 2000;
const RECENT_EVENTS = 30;

export async function watch(task: string | undefined, flags: { json?: boolean; plain?: boolean }): Promise<Reply> {
  const workspace = here();
  const name = task === undefined ? undefined : workspace.driverFor(task).task.name;
  const tasks = () => workspace.tasks().filter((each) => name === undefined || each.name === name);
  const out = flags.json ? process.stderr : process.stdout;
  const interrupted = await interruptible(async (signal, interrupt) => {
    if (wantsUi(flags)) await showUi(workspace, tasks, signal, interrupt);
    else await printLines(workspace, tasks, name === undefined, out, signal);
    return signal.aborted;
  });
  return { ...status(name, flags), exit: interrupted ? EXIT.interrupted : EXIT.done };
}

/** It stays until the person leaves, so that a task's end can be read. */
async function showUi(workspace: Workspace, tasks: () => Task[], signal: AbortSignal, interrupt: () => void) {
  const [Ui] = await Promise.all([loadUi(), learnSecrets(workspace)]);
  const watched = {
    taskIds: () => tasks().map(({ id }) => id),
    isRunning: (id: number) => isRunning(workspace.db, id),
  };
  let hasLeft = false;
  const ui = new Ui(workspace, watched, (how) => {
    hasLeft = true;
    if (how === "interrupted") interrupt();
  });
  while (!hasLeft && !signal.aborted) await sleep(POLL_MS / 4);
  await ui.close();
}

/** It ends once no runner is left, since nothing more will happen by itself. */
async function printLines(
  workspace: Workspace,
  tasks: () => Task[],
  isAll: boolean,
  out: NodeJS.WriteStream,
  signal: AbortSignal,
) {
  const stops = new Map<number, () => void>();
  const begin = ({ id, name }: Task) => {
    const { db } = workspace;
    const subject = (step: string | null) => (step && isAll ? `${name}/${step}` : (step ?? name));
    const say = (event: LoggedEvent) => isProgress(event) && print(out, eventLine(event, subject(event.step)));
    const [first] = listEvents(db, id, { last: RECENT_EVENTS });
    stops.set(id, follow({ db, taskId: id }, say, { after: (first?.id ?? 1) - 1 }));
  };
  for (let patienceMs = 0; !signal.aborted && out.writable; await sleep(POLL_MS)) {
    const running = tasks().filter(({ id }) => isRunning(workspace.db, id));
    for (const task of running) if (!stops.has(task.id)) begin(task);
    patienceMs = running.length > 0 ? (isAll ? BETWEEN_TASKS_MS : POLL_MS) : patienceMs - POLL_MS;
    if (patienceMs <= 0) break;
  }
  for (const stop of stops.values()) stop();
}
