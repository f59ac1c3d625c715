import { setTimeout as sleep } from "node:timers/promises";
import { status } from "../../api/commands/status.ts";
import { events, followEvents } from "../../api/log.ts";
import { learnSecrets } from "../../api/secrets.ts";
import { hasRunner, type LoggedEvent, tasks, viewOf, type Workspace } from "../../api/view.ts";
import { EXIT } from "../../errors.ts";
import { isProgress } from "../../text/events.ts";
import { loadUi } from "../../tui/load.ts";
import { typed } from "../define.ts";
import { eventLine } from "../event-line.ts";
import { here } from "../here.ts";
import { interruptible } from "../interrupt.ts";
import { print } from "../paint.ts";
import { examples, type Program, replying } from "../reply.ts";
import { showStatus } from "../show/status.ts";
import { PLAIN } from "../show-progress.ts";
import { wantsUi } from "../terminal.ts";

const POLL_MS = 200;

/** `run --all` lets go of one task a moment before it takes the next. */
const BETWEEN_TASKS_MS = 2000;

const RECENT_EVENTS = 30;

export function defineWatch(program: Program): void {
  program
    .command("watch")
    .description("the live view of a task, or of all of them")
    .argument("[task]")
    .option(...PLAIN)
    .addHelpText("after", examples("pawl watch", "pawl watch feature", "pawl watch feature --plain"))
    .action(
      replying(async (task, _, command) => {
        const flags = command.optsWithGlobals();
        const workspace = here();
        const name = task === undefined ? undefined : viewOf(workspace, task).name;
        const interrupted = await interruptible(async (signal, interrupt) => {
          if (wantsUi(flags)) await showUi(workspace, name, signal, interrupt);
          else await printLines(workspace, name, flags.json ? process.stderr : process.stdout, signal);
          return signal.aborted;
        });
        return {
          ...(await showStatus.reply(typed(status, workspace, { ...flags, task: name }))),
          exit: interrupted ? EXIT.interrupted : EXIT.done,
        };
      }),
    );
}

function watched(workspace: Workspace, only: string | undefined) {
  return tasks(workspace).filter(({ name }) => only === undefined || name === only);
}

/** It stays until the person leaves, so that a task's end can be read. */
async function showUi(workspace: Workspace, only: string | undefined, signal: AbortSignal, interrupt: () => void) {
  const [Ui] = await Promise.all([loadUi(), learnSecrets(workspace)]);
  const taskIds = () => watched(workspace, only).map(({ id }) => id);
  let hasLeft = false;
  const ui = new Ui(workspace, taskIds, (how) => {
    hasLeft = true;
    if (how === "interrupted") interrupt();
  });
  while (!hasLeft && !signal.aborted) await sleep(POLL_MS / 4);
  await ui.close();
}

/** It ends once no runner is left, since nothing more will happen by itself. */
async function printLines(
  workspace: Workspace,
  only: string | undefined,
  out: NodeJS.WriteStream,
  signal: AbortSignal,
) {
  const stops = new Map<number, () => void>();
  const begin = ({ id, name }: { id: number; name: string }) => {
    const subject = (step: string | null) => (step && !only ? `${name}/${step}` : (step ?? name));
    const say = (event: LoggedEvent) => isProgress(event) && print(out, eventLine(event, subject(event.step)));
    const [first] = events(workspace, id, { last: RECENT_EVENTS });
    stops.set(id, followEvents(workspace, id, say, { after: (first?.id ?? 1) - 1 }));
  };
  const mostPatienceMs = only ? POLL_MS : BETWEEN_TASKS_MS;
  for (let patienceMs = 0; !signal.aborted && out.writable; await sleep(POLL_MS)) {
    const running = watched(workspace, only).filter(({ id }) => hasRunner(workspace, id));
    for (const task of running) if (!stops.has(task.id)) begin(task);
    patienceMs = running.length > 0 ? mostPatienceMs : patienceMs - POLL_MS;
    if (patienceMs <= 0) break;
  }
  for (const stop of stops.values()) stop();
}
