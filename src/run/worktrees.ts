import { noteRescue } from "../engine/branch.ts";
import type { Driver } from "../engine/driver.ts";
import type { Workspace } from "../engine/workspace.ts";
import { messageOf } from "../errors.ts";
import { deleteRefs, listRefs, newestRefsAt, refFolder } from "../git/refs.ts";
import { Worktree } from "../git/worktree.ts";
import { followRename } from "../git/worktree-folders.ts";
import { Pool, type PoolOptions } from "../hosts/pool.ts";
import { listSteps } from "../store/steps.ts";
import { slotRegistry } from "../store/worktrees.ts";

export function openPool(
  { repository }: Workspace,
  driver: Driver,
  options: Pick<PoolOptions, "habits" | "setup" | "laterSetup" | "copies">,
): Pool {
  followRename(repository, Worktree.isFinished);
  return new Pool({
    ...options,
    repository,
    ...watcherFor(driver),
    plan: driver.task.plan.path,
    registry: slotRegistry(driver.db, driver.taskId, repository.poolFolder),
    onRescue: (ref, user) => noteRescue(driver, ref, user || null, "what was left in a worktree"),
  });
}

/** Has what becomes of a task's worktrees told in its log. */
export function watcherFor(driver: Driver): Pick<PoolOptions, "task" | "onNotice"> {
  return {
    task: driver.task.name,
    onNotice: (message, ref) =>
      driver.log(ref ? { type: "rescue", message, data: { ref } } : { type: "warning", message }),
  };
}

/** Removes an ended task's worktrees, and the refs of the very commits that landed. A failure here fails no task. */
export async function tidyUp({ repository: { git } }: Workspace, driver: Driver, pool: Pool): Promise<void> {
  const { name, record } = driver.task;
  const landed = listSteps(driver.db, driver.taskId, "completed").flatMap(({ record: { completion, work } }) =>
    completion?.how === "landed" && work ? work.commit : [],
  );
  if (record.garden?.outcome === "landed" && record.garden.work) landed.push(record.garden.work.commit);
  try {
    await pool.drain();
    await deleteRefs(git, await newestRefsAt(git, refFolder("work", name), landed));
  } catch (error) {
    driver.log({
      type: "warning",
      message: `the task's worktrees and refs could not all be removed: ${messageOf(error)}`,
    });
  }
}

/** The refs that hold a task's work which is not on its branch. */
export async function unlandedRefs({ repository: { git } }: Workspace, { task }: Driver): Promise<string[]> {
  return [
    ...(await listRefs(git, refFolder("work", task.name))),
    ...(await listRefs(git, refFolder("rescue", task.name))),
  ];
}
