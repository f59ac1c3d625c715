import type { Driver } from "../../engine/driver.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { messageOf } from "../../errors.ts";
import { type ItemState, withMark } from "../../roadmap/items.ts";
import { ROADMAP_FILE } from "../../roadmap/layout.ts";
import { owedMarks, setOwed } from "../../store/roadmap.ts";
import { isOver } from "../../store/tasks.ts";
import { change } from "./change.ts";
import { undoCutMoves } from "./commit.ts";
import { isForItem, taskOf } from "./item-task.ts";
import { pullTarget } from "./pull-target.ts";
import { Roadmap } from "./roadmap.ts";

/** Puts an item in a state. That holds from now on, although its mark may be written later. The caller holds the lock. */
export async function mark(roadmap: Roadmap, slug: string, state: ItemState): Promise<void> {
  if (!roadmap.workspace) return void (await write(roadmap, slug, state));
  setOwed(roadmap.workspace.db, slug, state);
  await writeMarks(roadmap);
}

/** Brings every mark in line with its item's state, one commit each. The caller holds the lock. */
export async function writeMarks(roadmap: Roadmap): Promise<void> {
  const { workspace } = roadmap;
  if (!workspace) return;
  await undoCutMoves(workspace);
  const { exists, lagging } = await roadmap.items();
  for (const { slug, state } of lagging) {
    const task = taskOf(roadmap, slug);
    if (state === "done" && task?.record.following) await pullTarget(roadmap.requireTarget(), task, roadmap.signal);
  }
  // A mark reaches the forge in the next pull request. Two that held different marks would conflict.
  if (workspace.tasks().some((task) => isForItem(task) && !isOver(task) && task.record.intent.follow)) return;
  // What is finished is marked first, so that the history reads in the order that things happened.
  for (const { slug, state } of lagging.toSorted((a, b) => Number(b.state === "done") - Number(a.state === "done"))) {
    if (!(await write(roadmap, slug, state))) return;
    setOwed(workspace.db, slug, null);
  }
  if (exists) for (const slug of owedMarks(workspace.db).keys()) setOwed(workspace.db, slug, null);
}

function write(roadmap: Roadmap, slug: string, state: ItemState): Promise<boolean> {
  const edit = (text: string) => withMark(text, slug, state);
  return change(roadmap, { path: ROADMAP_FILE, message: markMessage(slug, state), edit, canWait: true });
}

export function markMessage(slug: string, state: ItemState): string {
  return `roadmap(${slug}): mark ${state.replace("_", "-")}`;
}

/** Marks the item of a task that has merged, by whichever command. The merge stands whatever goes wrong here. */
export async function markMerged(workspace: Workspace, driver: Driver, signal: AbortSignal): Promise<void> {
  const { task } = driver;
  if (!task.record.merged || !isForItem(task)) return;
  const warn = (message: string) => driver.log({ type: "warning", message });
  try {
    const roadmap = await Roadmap.open(workspace, task.target);
    roadmap.onWarning = ({ message }) => warn(message);
    await roadmap.exclusively(() => writeMarks(roadmap), signal);
  } catch (error) {
    warn(`The mark in ${ROADMAP_FILE} will be written later. ${messageOf(error)}`);
  }
}
