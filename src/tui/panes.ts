import { cut, type Row, widthOf } from "./lines.ts";
import type { Page, Rows, Snapshot } from "./snapshot.ts";
import { planPage, spreadOf } from "./task-pages.ts";

/** A box on the screen. Its size includes its border. */
export interface Pane {
  title: Row;
  /** At the right of its title. */
  note: string;
  rows: Row[];
  width: number;
  height: number;
  border: "quiet" | "focused" | "urgent";
}

/** Narrower terminals have one pane above the other. */
export const SIDE_BY_SIDE = 120;
/** The border and the padding. */
export const CHROME = { columns: 4, rows: 2 };

interface Side {
  page: Page;
  tabs: Page[];
  width: number;
  content: Rows;
}

/** How the person has arranged the two panes: which has the keys, what each shows, and how far it is scrolled. */
export class Panes {
  focus: "left" | "right" = "left";
  enlarged = false;
  showsPlan = false;
  showsSteps = false;
  /** The title of the right pane's page, once one has been picked. */
  #picked: string | null = null;
  #tabs: Page[] = [];
  readonly #offsets = new Map<string, number>();
  /** The focused pane as it was last drawn. */
  #focused = { key: "", offset: 0, last: 0, height: 1, isList: false, follows: false };

  get isOnList(): boolean {
    return this.#focused.isList;
  }

  get pageRows(): number {
    return Math.max(1, this.#focused.height - 1);
  }

  get hasTabs(): boolean {
    return this.#tabs.length > 1 && !this.showsPlan;
  }

  /** For when there is something new to look at. The plan stays open if it is being read. */
  reset(focus: "left" | "right"): void {
    this.#picked = null;
    this.focus = focus;
    for (const key of this.#offsets.keys()) if (!key.startsWith("Plan")) this.#offsets.delete(key);
  }

  turn(by: number): void {
    const at = Math.max(
      0,
      this.#tabs.findIndex(({ title }) => title === this.#picked),
    );
    this.#picked = this.#tabs.at((at + by) % this.#tabs.length)?.title ?? null;
    if (this.enlarged) this.focus = "right";
  }

  scroll(by: number): void {
    const pane = this.#focused;
    pane.offset = Math.max(0, Math.min(pane.last, pane.offset + by));
    if (pane.follows && pane.offset === pane.last) this.#offsets.delete(pane.key);
    else this.#offsets.set(pane.key, pane.offset);
  }

  arrange(snapshot: Snapshot, columns: number, height: number): Pane[] {
    const { left, right } = spreadOf(snapshot, this.showsSteps);
    const picked = right.find(({ title }) => title === this.#picked) ?? right[0] ?? left;
    this.#tabs = right;
    const isOnLeft = this.focus === "left";
    if (this.showsPlan) return [this.#draw(sideOf(planPage(snapshot), [], columns), height, true)];
    // Too low for two panes, it shows the one that has the keys.
    if (this.enlarged || (columns < SIDE_BY_SIDE && height < 8))
      return [this.#draw(isOnLeft ? sideOf(left, [], columns) : sideOf(picked, right, columns), height, true)];
    const [leftWidth, rightWidth] = widthsOf(columns);
    const [first, second] = [sideOf(left, [], leftWidth), sideOf(picked, right, rightWidth)];
    const top = columns < SIDE_BY_SIDE ? upperShare(first, second, height) : height;
    return [this.#draw(first, top, isOnLeft), this.#draw(second, top < height ? height - top : height, !isOnLeft)];
  }

  #draw({ page, tabs, width, content }: Side, outerHeight: number, isFocused: boolean): Pane {
    const { title, subject = "", follows = false, cursor } = page;
    const key = `${title} ${subject}`;
    const height = Math.max(1, outerHeight - CHROME.rows);
    const last = Math.max(0, content.length - height);
    let offset = this.#offsets.get(key) ?? (follows ? last : 0);
    if (cursor !== undefined) {
      const margin = Math.floor((height - 1) / 3);
      offset = Math.max(0, Math.min(cursor - margin, Math.max(offset, cursor + margin + 1 - height)));
      this.#offsets.set(key, offset);
    }
    offset = Math.min(offset, last);
    if (isFocused) this.#focused = { key, offset, last, height, isList: cursor !== undefined, follows };
    const note = last > 0 ? `${offset + 1}–${offset + height} of ${content.length}` : "";
    const rows = content.slice(offset, offset + height);
    return paneOf(titleOf(page, tabs), rows, width, {
      note,
      height: outerHeight,
      border: isFocused ? "focused" : "quiet",
    });
  }
}

/** A pane that is as high as its rows, unless it is told otherwise. */
export function paneOf(title: Row, rows: Row[], width: number, more: Partial<Pane> = {}): Pane {
  const fitting = cut(title, width - 6);
  const note = more.note && widthOf(fitting) + more.note.length + 10 <= width ? more.note : "";
  return { title: fitting, rows, width, height: rows.length + CHROME.rows, border: "quiet", ...more, note };
}

export function widthsOf(columns: number): [left: number, right: number] {
  return columns < SIDE_BY_SIDE ? [columns, columns] : [Math.floor(columns / 2), Math.ceil(columns / 2)];
}

function sideOf(page: Page, tabs: Page[], width: number): Side {
  return { page, tabs, width, content: page.rows(Math.max(1, width - CHROME.columns)) };
}

/** Half each, unless one needs less. A page that grows, or that changes with the selection, never gives way. */
function upperShare(upper: Side, lower: Side, height: number): number {
  const needs = ({ content }: Side) => Math.max(1, content.length) + CHROME.rows;
  const isSteady = upper.page.cursor === undefined && !lower.page.follows;
  return Math.min(needs(upper), Math.max(Math.floor(height / 2), isSteady ? height - needs(lower) : 0));
}

function titleOf(page: Page, tabs: Page[]): Row {
  if (tabs.length < 2) return [[page.title, "bold"]];
  const names = tabs.map(({ title }): Row[0] =>
    title === page.title ? [`[${title}]`, "bold"] : [` ${title} `, "dim"],
  );
  return page.subject ? [[`${page.subject} `, "cyan"], ...names] : names;
}
