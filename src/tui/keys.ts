import type { Row } from "./lines.ts";
import type { Session } from "./session.ts";
import type { Snapshot } from "./snapshot.ts";
import { isClosing } from "./task-pages.ts";

/** Keys and their entry in the list of keys, so that the two cannot disagree. */
export interface Binding {
  /** Null for another way to do something that is listed. */
  does: string | null;
  /** By default, the first key. */
  shown?: string;
  keys: Partial<Record<string, () => unknown>>;
}

export function listed(bindings: Binding[]): Row[] {
  return bindings.flatMap(({ does, shown, keys }): Row[] =>
    does === null
      ? []
      : [
          [
            [shown ?? Object.keys(keys)[0] ?? "", "bold"],
            [` ${does}`, "dim"],
          ],
        ],
  );
}

/** The keys that only change what is shown. */
export function lookingKeys(session: Session, { view }: Snapshot): Binding[] {
  const { panes } = session;
  const move = (by: number) => () => (panes.isOnList ? session.selectStep(by) : panes.scroll(by));
  const [up, down, back, on] = [move(-1), move(1), move(-panes.pageRows), move(panes.pageRows)];
  const [start, end] = [move(Number.NEGATIVE_INFINITY), move(Number.POSITIVE_INFINITY)];
  const set = (change: Partial<typeof panes>) => () => Object.assign(panes, change);
  const [before, next] = [() => panes.turn(-1), () => panes.turn(1)];
  const stepBack = () => {
    if (panes.showsPlan) panes.showsPlan = false;
    else if (panes.enlarged) panes.enlarged = false;
    else session.followTheWork();
  };
  const bindings: (Binding | false)[] = [
    { shown: "↑↓", does: panes.isOnList ? "select" : "scroll", keys: { up, down, k: up, j: down } },
    { does: null, keys: { pageup: back, b: back, pagedown: on, space: on, home: start, g: start, end, G: end } },
    !panes.showsPlan && {
      does: panes.isOnList ? "scroll" : "pane",
      keys: { tab: set({ focus: panes.focus === "left" ? "right" : "left" }) },
    },
    panes.hasTabs && { shown: "←→", does: "view", keys: { left: before, h: before, right: next, l: next } },
    !panes.showsPlan && {
      does: panes.enlarged ? "unzoom" : "zoom",
      keys: { z: set({ enlarged: !panes.enlarged }) },
    },
    { does: panes.showsPlan ? "close the plan" : "plan", keys: { p: set({ showsPlan: !panes.showsPlan }) } },
    isClosing(view) && {
      does: panes.showsSteps ? "verdict" : "steps",
      keys: { s: set({ showsSteps: !panes.showsSteps, showsPlan: false, focus: "left" }) },
    },
    session.all.length > 1 && { does: "next task", keys: { t: () => session.nextTask() } },
    { does: null, keys: { escape: stepBack } },
  ];
  return bindings.filter((binding) => binding !== false);
}
