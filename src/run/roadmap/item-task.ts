import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Workspace } from "../../engine/workspace.ts";
import { PawlError } from "../../errors.ts";
import { isPlanning } from "../../machines/states.ts";
import { PLANS_FOLDER } from "../../plan/name.ts";
import { fingerprint } from "../../plan/read.ts";
import { draftsFolder } from "../../plan-files/read.ts";
import type { Item, ItemState } from "../../roadmap/items.ts";
import { planPath, ROADMAP_FILE } from "../../roadmap/layout.ts";
import { isOver, type Task } from "../../store/tasks.ts";
import type { Roadmap } from "./roadmap.ts";

/** Where an item's plan is drafted. It reaches `todos/` only once it is sound. */
export function draftFile({ repository }: Workspace, slug: string): string {
  return join(draftsFolder(repository), "roadmap", `${slug}.md`);
}

/** Whether a task prepares or builds the item of its name. Any other task may happen to have that name. */
export function isForItem({ name, plan }: Task): boolean {
  return plan.path === planPath(name) || plan.path === `${PLANS_FOLDER}/roadmap/${name}.md`;
}

/** Whether a task only drafts an item's documents. One that has the item's plan written out goes on to build it. */
export function isPreparing(task: Task): boolean {
  return isForItem(task) && isPlanning(task.state) && !task.plan.draft;
}

/**
 * The item's task that a run of the roadmap carries on from, whichever branch is checked out now: the latest that is
 * unfinished or, in a checkout without a roadmap, the latest of all.
 */
export function itemUnderWay(workspace: Workspace): Task | undefined {
  const tasks = workspace.tasks().filter(isForItem);
  return (
    tasks.findLast((task) => !isOver(task)) ??
    (existsSync(join(workspace.repository.root, ROADMAP_FILE)) ? undefined : tasks.at(-1))
  );
}

export function taskOf({ workspace }: Roadmap, slug: string): Task | null {
  const task = workspace?.taskByName(slug);
  return task && isForItem(task) ? task : null;
}

/** The state that an item is in. Its task outranks its mark, which may not have been written yet. */
export async function stateOf(roadmap: Roadmap, item: Item, owed: ItemState | undefined): Promise<ItemState> {
  if (item.state === "done") return "done";
  const marked = owed ?? item.state;
  const task = taskOf(roadmap, item.slug);
  if (!task || isPreparing(task)) return marked;
  if (!isOver(task)) return "in_progress";
  if (!task.record.merged) return marked === "in_progress" ? "pending" : marked;
  const { target } = roadmap;
  if (!(target instanceof PawlError) && target.branch !== task.target) return marked;
  // A slug may be used again, for another plan. A merge of the earlier one does not finish that.
  const plan = await roadmap.text(task.plan.path);
  return (plan ? fingerprint(plan) === task.plan.fingerprint : marked === "in_progress") ? "done" : marked;
}
