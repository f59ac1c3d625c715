import type { Driver } from "../engine/driver.ts";
import { follow } from "../engine/follow.ts";
import type { Workspace } from "../engine/workspace.ts";
import type { RunOptions } from "../modes/local/run.ts";
import { openDecisions } from "../store/decisions.ts";
import { openJobs } from "../store/jobs.ts";
import { isProgress } from "../text/events.ts";
import { loadUi } from "../tui/load.ts";
import { eventLine } from "./event-line.ts";
import { interruptible } from "./interrupt.ts";
import { print } from "./paint.ts";
import { wantsUi } from "./terminal.ts";

export interface Showing {
  json?: boolean;
  plain?: boolean;
  planOnly?: boolean;
}

/** What a run gets from whoever is watching it. */
export interface Viewer extends Pick<RunOptions, "signal" | "linger"> {
  /** Shows a task's progress from now on. */
  show(driver: Driver): void;
}

type Work = (viewer: Viewer) => Promise<void>;

/** Shows progress while `work` runs tasks. Gives whether it was interrupted. */
export function showProgress(workspace: Workspace, showing: Showing, work: Work): Promise<boolean> {
  return interruptible((signal, interrupt) =>
    wantsUi(showing) ? withUi(workspace, showing, work, signal, interrupt) : withLines(work, signal),
  );
}

async function withLines(work: Work, signal: AbortSignal): Promise<boolean> {
  const stops: (() => void)[] = [];
  const show = (driver: Driver) => {
    const { name } = driver.task;
    const subject = (step: string | null) =>
      (step && stops.length > 1 ? `${name}/${step}` : (step ?? name)).padEnd(name.length);
    stops.push(
      follow(driver, (event) => isProgress(event) && print(process.stderr, eventLine(event, subject(event.step)))),
    );
  };
  try {
    await work({ signal, show });
  } finally {
    for (const stop of stops) stop();
  }
  return signal.aborted;
}

async function withUi(
  workspace: Workspace,
  { planOnly }: Showing,
  work: Work,
  signal: AbortSignal,
  interrupt: () => void,
): Promise<boolean> {
  const Ui = await loadUi();
  const shown = new Set<number>();
  const isAsking = () => [...shown].some((id) => openDecisions(workspace.db, id).length > 0);
  const isWorking = () =>
    [...shown].some((id) => openJobs(workspace.db, id).some(({ status }) => status === "running"));
  let ui: InstanceType<typeof Ui> | undefined;
  let onlyLeft = false;
  const quit = (how: "asked" | "interrupted") => {
    // To leave a decision for later interrupts nothing.
    if (!signal.aborted) onlyLeft = how === "asked" && isAsking() && !isWorking();
    interrupt();
  };
  const show = ({ taskId }: Driver) => {
    shown.add(taskId);
    ui ??= new Ui(workspace, { taskIds: () => [...shown], isRunning: () => true }, quit);
  };
  try {
    await work({ signal, show, linger: () => !planOnly && isAsking() });
  } finally {
    await ui?.close();
  }
  return signal.aborted && !onlyLeft;
}
