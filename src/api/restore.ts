import type { Driver } from "../engine/driver.ts";
import type { TaskRef, Workspace } from "../engine/workspace.ts";
import { usageError } from "../errors.ts";
import { ask } from "../run/request.ts";
import { unlandedRefs } from "../run/worktrees.ts";
import { listRestorePoints } from "../store/restore-points.ts";
import type { Request } from "../store/tasks.ts";
import { shellWord } from "../text/phrases.ts";
import type { TaskData } from "./shapes.ts";
import { status } from "./status.ts";

/** `refs` hold the task's work that is not on its branch. */
type WithRefs = TaskData & { refs: string[] };

export function abandon(workspace: Workspace, task: TaskRef, text?: string): Promise<WithRefs> {
  return carryOut(workspace, workspace.driverFor(task), { type: "abandon", text });
}

export function restorePoints(workspace: Workspace, task: TaskRef) {
  const { db, taskId } = workspace.driverFor(task);
  return listRestorePoints(db, taskId).map(({ id, at, label, record }) => ({
    id,
    at: new Date(at).toISOString(),
    label,
    commit: record.tip,
  }));
}

/** `id` is a restore point's number, or the beginning of its commit. */
export async function restore(workspace: Workspace, task: TaskRef, id: string) {
  const driver = workspace.driverFor(task);
  const all = restorePoints(workspace, task);
  const point =
    all.find((each) => String(each.id) === id) ?? all.findLast(({ commit }) => id.length >= 7 && commit.startsWith(id));
  if (!point)
    throw usageError(
      `There is no checkpoint ${id}. See \`pawl checkpoints ${shellWord(driver.task.name)}\`.`,
      "CHECKPOINT_NOT_FOUND",
    );
  return { point, data: await carryOut(workspace, driver, { type: "restore", checkpoint: point.id }) };
}

async function carryOut(workspace: Workspace, driver: Driver, request: Request): Promise<WithRefs> {
  await ask(workspace, driver, request);
  return { ...status(workspace, driver.taskId), refs: await unlandedRefs(workspace, driver) };
}
