import type { PawlError } from "../../errors.ts";
import type { Board, Entry } from "../../roadmap/board.ts";
import type { Task } from "../../store/tasks.ts";
import { type TaskView, taskViewOf } from "../../store/view/view.ts";
import { taskOf } from "./item-task.ts";
import type { Roadmap } from "./roadmap.ts";

export type Outcome =
  | "merged"
  /** It was done before the run. */
  | "done"
  | "failed"
  | "abandoned"
  | "needs_person"
  | "blocked"
  /** Its pull request is open, and waits for others. */
  | "in_review"
  | "not_prepared"
  /** The run ended before it did. */
  | "unfinished";

export interface ItemOutcome {
  entry: Entry;
  outcome: Outcome;
  view: TaskView | null;
  failure: PawlError | undefined;
}

/** What a run has made of each item, from the store and the roadmap as they now stand. */
export function outcomesOf(
  roadmap: Roadmap,
  before: Board,
  after: Board,
  failures: ReadonlyMap<string, PawlError>,
): ItemOutcome[] {
  const wereDone = new Set(before.entries.flatMap(({ slug, state }) => (state === "done" ? slug : [])));
  return after.entries.map((entry) => {
    const { slug } = entry;
    const task = wereDone.has(slug) ? null : taskOf(roadmap, slug);
    const { db, clock } = roadmap.requireTarget().workspace;
    const view = task && taskViewOf(db, task.id, clock.now());
    const failure = failures.get(slug);
    return { entry, outcome: outcomeOf(entry, task, view, failure), view, failure };
  });
}

function outcomeOf(
  { state, unmet }: ItemOutcome["entry"],
  task: Task | null | undefined,
  view: ItemOutcome["view"],
  failure?: PawlError,
): Outcome {
  if (state === "done") return task?.record.merged ? "merged" : "done";
  if (failure) return "failed";
  if (state === "pending" && task?.state === "abandoned") return "abandoned";
  if (view?.decisions.length) return "needs_person";
  if (task?.state === "following.resting") return "in_review";
  if (unmet.length > 0) return "blocked";
  return state === "pending" ? "not_prepared" : "unfinished";
}
