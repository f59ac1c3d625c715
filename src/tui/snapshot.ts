import type { DecisionView, StepView, TaskView, Workspace } from "../api/view.ts";
import type { Row, Typesetter } from "./lines.ts";
import type { Sources } from "./sources.ts";

/** One task at one moment, with what the person is looking at. Everything on the screen is drawn from it. */
export interface Snapshot {
  workspace: Workspace;
  view: TaskView;
  now: number;
  step: StepView | undefined;
  /** The one that the keys settle. */
  decision: DecisionView | undefined;
  sources: Sources;
  type: Typesetter;
}

/** A list of rows, of which only those on the screen need be made. */
export interface Rows {
  length: number;
  slice(from: number, to: number): Row[];
}

/** What a pane can show. */
export interface Page {
  title: string;
  /** What it is about. Each title and subject has its own scroll position. */
  subject?: string;
  rows(width: number): Rows;
  /** It stays at its end as it grows, unless it has been scrolled. */
  follows?: boolean;
  /** In a list, the row that is selected. */
  cursor?: number;
}

/** A stopwatch's reading, such as 4:07 or 1:04:07. */
export function stopwatch(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const twoDigits = (count: number) => String(count).padStart(2, "0");
  return `${hours > 0 ? `${hours}:${twoDigits(minutes)}` : minutes}:${twoDigits(seconds % 60)}`;
}
