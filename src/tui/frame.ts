import type { Controls } from "./controls.ts";
import { headerOf, taskStrip } from "./header.ts";
import { listed } from "./keys.ts";
import { cut, flow, type Row } from "./lines.ts";
import { CHROME, type Pane, paneOf, SIDE_BY_SIDE, widthsOf } from "./panes.ts";
import type { Session } from "./session.ts";
import type { Snapshot } from "./snapshot.ts";
import { gardeningPage, verdictPage } from "./task-pages.ts";

/** All that is on the screen, as plain data. */
export interface Frame {
  columns: number;
  header: Row[];
  panes: Pane[];
  stacked: boolean;
  /** A decision, a prompt or a confirmation. */
  dialog: Pane | null;
  footer: Row[];
}

const SMALLEST = { columns: 30, rows: 10 };
const MESSAGE_ROWS = 3;
const TYPING_KEYS = listed([
  { shown: "enter", does: "send", keys: {} },
  { shown: "esc", does: "other keys", keys: {} },
  { shown: "↑↓", does: "scroll", keys: {} },
  { shown: "tab", does: "pane", keys: {} },
  { shown: "ctrl-c", does: "quit", keys: {} },
]);
export function frameOf(session: Session, controls: Controls, { columns, rows }: typeof SMALLEST): Frame {
  const { snapshot, all, said, panes } = session;
  const width = columns - 2;
  const empty = { columns, panes: [], stacked: columns < SIDE_BY_SIDE, dialog: null };
  if (!snapshot || columns < SMALLEST.columns || rows < SMALLEST.rows) {
    const text = snapshot ? "The window is too small." : "No task has been run here yet. Waiting for one.";
    return { ...empty, header: [cut([[text]], width)], footer: listed(controls.generalKeys().slice(-1)) };
  }
  const header = [...(all.length > 1 ? [taskStrip(all, snapshot, width)] : []), ...headerOf(snapshot, width)];
  const dialog = dialogOf(session, controls, snapshot, columns);
  const footerOf = () => [
    ...(said ? snapshot.type.rows([said], width).slice(0, MESSAGE_ROWS) : []),
    ...flow(keysOf(session, controls), width),
  ];
  const arrange = (footer: Row[]) =>
    panes.arrange(snapshot, columns, Math.max(3, rows - header.length - (dialog?.height ?? 0) - footer.length));
  // The keys depend on what the panes show, and the panes' height on the rows that the keys take.
  const guess = footerOf();
  const arranged = arrange(guess);
  const footer = footerOf();
  return { ...empty, header, dialog, footer, panes: footer.length === guess.length ? arranged : arrange(footer) };
}

function keysOf({ confirming, prompt }: Session, controls: Controls): Row[] {
  if (!confirming) return prompt ? TYPING_KEYS : listed(controls.generalKeys());
  return listed([
    { shown: "y", does: `${confirming.does} it`, keys: {} },
    { shown: "n", does: "keep it", keys: {} },
  ]);
}

function dialogOf(
  { prompt, confirming }: Session,
  controls: Controls,
  snapshot: Snapshot,
  columns: number,
): Pane | null {
  const { decision, view, type } = snapshot;
  const width = columns - CHROME.columns;
  const wrapped = (text: string) => {
    const rows = type.rows([{ text }], width);
    const rest = rows.slice(MESSAGE_ROWS - 1).flatMap((row): Row => [...row, [" "]]);
    return rows.length > MESSAGE_ROWS ? [...rows.slice(0, MESSAGE_ROWS - 1), cut(rest, width)] : rows;
  };
  const box = (title: string, rows: Row[], note = "") =>
    paneOf([[type.phrase(title), "bold"]], rows, columns, { border: "urgent", note });
  if (confirming) {
    const [title = "", ...rest] = confirming.question.split(/(?<=\?) /);
    return box(title, wrapped(rest.join(" ")));
  }
  if (prompt && (!decision || prompt.asking.decision !== decision.id))
    return box(prompt.asking.label, [prompt.row(width)]);
  if (!decision) return null;
  const { decisions } = view;
  const controlRows: Row[] = prompt
    ? [[[`${prompt.asking.label} `, "bold"], ...prompt.row(width - prompt.asking.label.length - 1)]]
    : flow(listed(controls.decisionKeys()), width);
  return box(
    `${decision.step ?? view.name} needs you`,
    [...wrapped(decision.message), ...controlRows],
    decisions.length > 1 ? `${decisions.indexOf(decision) + 1} of ${decisions.length}` : "",
  );
}

/** The verdict and the gardener's results, whole, to stay in the terminal once the UI has gone. */
export function closingFrame(snapshot: Snapshot, columns: number): Frame {
  const pages = [verdictPage(snapshot), gardeningPage(snapshot)] as const;
  const widths = widthsOf(columns);
  const stacked = columns < SIDE_BY_SIDE;
  const panes = pages.map((page, index) => {
    const width = widths[index] ?? columns;
    const content = page.rows(width - CHROME.columns);
    return paneOf([[page.title, "bold"]], content.slice(0, content.length), width);
  });
  const height = Math.max(...panes.map((pane) => pane.height));
  const level = stacked ? panes : panes.map((pane) => ({ ...pane, height }));
  return { columns, header: headerOf(snapshot, columns - 2), panes: level, stacked, dialog: null, footer: [] };
}
