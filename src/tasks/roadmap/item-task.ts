import { PawlError } from "../../errors.ts";
import { isPlanning } from "../../machines/states.ts";
import { decode } from "../../plan/encoding.ts";
import { fingerprint } from "../../plan/read.ts";
import { PLANS_FOLDER } from "../../plan-files/read.ts";
import type { Item, ItemState } from "../../roadmap/items.ts";
import { planPath } from "../../roadmap/layout.ts";
import { findTask, type Task } from "../../store/tasks.ts";
import { readIfPresent } from "../../system/files.ts";
import type { Roadmap } from "./roadmap.ts";

/** Where an item's plan is drafted. It reaches `todos/` only once it is sound. */
export function draftPath(slug: string): string {
  return `${PLANS_FOLDER}/roadmap/${slug}.md`;
}

/** Whether a task prepares or builds the item of its name. Any other task may happen to have that name. */
export function isForItem({ name, plan }: Task): boolean {
  return plan.path === planPath(name) || plan.path === draftPath(name);
}

export function taskOf({ workspace }: Roadmap, slug: string): Task | null {
  const task = workspace?.hasStore ? findTask(workspace.db, slug) : null;
  return task && isForItem(task) ? task : null;
}

export function isOver({ record, state }: Task): boolean {
  return record.merged || state === "abandoned";
}

/** The state that an item is in. Its task outranks its mark, which may not have been written yet. */
export function stateOf(roadmap: Roadmap, item: Item, owed: ItemState | undefined): ItemState {
  if (item.state === "done") return "done";
  const marked = owed ?? item.state;
  const task = taskOf(roadmap, item.slug);
  if (!task || isPlanning(task.state)) return marked;
  if (!isOver(task)) return "in_progress";
  if (!task.record.merged) return marked === "in_progress" ? "pending" : marked;
  const { target } = roadmap;
  if (!(target instanceof PawlError) && target.branch !== task.target) return marked;
  // A slug may be used again, for another plan. A merge of the earlier one does not finish that.
  const plan = readIfPresent(task.plan.file);
  return (plan ? fingerprint(decode(plan).text) === task.plan.fingerprint : marked === "in_progress") ? "done" : marked;
}
