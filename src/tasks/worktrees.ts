import { noteRescue } from "../engine/branch.ts";
import type { Driver } from "../engine/driver.ts";
import type { Workspace } from "../engine/workspace.ts";
import { deleteRefs, listRefs, workRef } from "../git/refs.ts";
import { listSteps } from "../store/steps.ts";
import { slotRegistry } from "../store/worktrees.ts";
import { Pool, type PoolOptions } from "../worktrees/pool.ts";

export function openPool(
  { repository }: Workspace,
  driver: Driver,
  options: Pick<PoolOptions, "habits" | "setup" | "laterSetup" | "copies">,
): Pool {
  return new Pool({
    ...options,
    repository,
    task: driver.task.name,
    plan: driver.task.plan.path,
    registry: slotRegistry(driver.db, driver.taskId, repository.poolFolder),
    onRescue: (ref, user) => noteRescue(driver, ref, user || null, "what was left in a worktree"),
  });
}

/** Removes an ended task's worktrees, and the refs of work that has landed. Those of any other work stay. */
export async function tidyUp({ repository: { git } }: Workspace, driver: Driver, pool: Pool): Promise<void> {
  await pool.drain();
  const { name, record } = driver.task;
  const landed = new Set(
    listSteps(driver.db, driver.taskId, "completed").flatMap((step) =>
      step.record.completion?.how === "landed" ? step.anchor : [],
    ),
  );
  if (record.garden?.outcome === "landed") landed.add("gardener");
  const prefix = workRef(name, "");
  const refs = await listRefs(git, prefix);
  await deleteRefs(
    git,
    refs.filter((ref) => landed.has(ref.slice(prefix.length).replace(/-\d+$/, ""))),
  );
}

/** The refs that hold a task's work which is not on its branch. */
export async function unlandedRefs({ repository: { git } }: Workspace, { task }: Driver): Promise<string[]> {
  return [...(await listRefs(git, workRef(task.name, ""))), ...(await listRefs(git, `refs/pawl/rescue/${task.name}/`))];
}
