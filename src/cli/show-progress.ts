import type { Observer } from "../api/carry-on.ts";
import { followEvents } from "../api/log.ts";
import type { Result } from "../api/shapes.ts";
import { viewOf, type Workspace } from "../api/view.ts";
import type { Issue } from "../errors.ts";
import { isProgress } from "../text/events.ts";
import { loadUi } from "../tui/load.ts";
import { eventLine } from "./event-line.ts";
import { interruptible } from "./interrupt.ts";
import { paint, print } from "./paint.ts";
import { describeIssue } from "./reply.ts";
import { wantsUi } from "./terminal.ts";

export const PLAIN = ["--plain", "print lines of progress, even on a terminal"] as const;

export interface Showing {
  json?: boolean;
  plain?: unknown;
  planOnly?: unknown;
}

export function sayProgress(message: string): void {
  print(process.stderr, paint("dim", `${message}…`));
}

/** Shows progress while `work` runs tasks. The issues that were printed at the start are not printed again. */
export async function showProgress<Ran extends Result<object>>(
  workspace: Workspace,
  showing: Showing,
  work: (observer: Observer) => Promise<Ran>,
): Promise<Ran> {
  let said: Issue[] = [];
  const result = await interruptible(async (signal, interrupt) => {
    const { close, ...view } = wantsUi(showing) ? await ui(workspace, showing, signal, interrupt) : lines(workspace);
    const onNotices = (issues: Issue[]) => {
      said = showing.json ? [] : issues;
      print(process.stderr, issues.map(describeIssue).join("\n"));
      view.onNotices?.(issues);
    };
    return work({ ...view, signal, onNotices }).finally(close);
  });
  return { ...result, issues: result.issues?.filter((issue) => !said.includes(issue)) };
}

type View = Omit<Observer, "signal"> & { close(): unknown };

function lines(workspace: Workspace): View {
  const stops: (() => void)[] = [];
  return {
    onTask({ id, name }) {
      const subject = (step: string | null) =>
        (step && stops.length > 1 ? `${name}/${step}` : (step ?? name)).padEnd(name.length);
      stops.push(
        followEvents(
          workspace,
          id,
          (event) => isProgress(event) && print(process.stderr, eventLine(event, subject(event.step))),
        ),
      );
    },
    close() {
      for (const stop of stops) stop();
    },
  };
}

async function ui(
  workspace: Workspace,
  { planOnly }: Showing,
  signal: AbortSignal,
  interrupt: () => void,
): Promise<View> {
  const Ui = await loadUi();
  const shown: number[] = [];
  const isAsking = () => shown.some((id) => viewOf(workspace, id).decisions.length > 0);
  const isWorking = () => shown.some((id) => viewOf(workspace, id).jobs.some(({ status }) => status === "running"));
  let screen: InstanceType<typeof Ui> | undefined;
  let notices: Issue[] = [];
  let hasLeft = false;
  const quit = (how: "asked" | "interrupted") => {
    if (!signal.aborted) hasLeft = how === "asked" && isAsking() && !isWorking();
    interrupt();
  };
  return {
    onNotices(issues) {
      notices = issues;
    },
    onTask({ id }) {
      shown.push(id);
      if (screen) return;
      screen = new Ui(workspace, () => shown, quit);
      screen.repeat(notices.map(({ message }) => message));
    },
    linger: () => !planOnly && isAsking(),
    hasLeft: () => hasLeft,
    close: () => screen?.close(),
  };
}
