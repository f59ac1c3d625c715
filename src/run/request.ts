import { setTimeout as sleep } from "node:timers/promises";
import { carryOutRequest, goingBackIn } from "../engine/abandon-restore.ts";
import { requireNotCheckedOut } from "../engine/branch.ts";
import type { Driver } from "../engine/driver.ts";
import { asRunner } from "../engine/runner-lock.ts";
import type { Workspace } from "../engine/workspace.ts";
import { PawlError } from "../errors.ts";
import { readHabits } from "../git/repository.ts";
import { hasEnded } from "../machines/states.ts";
import { lastEventId, listEvents } from "../store/events.ts";
import { type Request, setOnTask } from "../store/tasks.ts";
import { shellWord } from "../text/phrases.ts";
import { openPool, tidyUp } from "./worktrees.ts";

/** Has a task abandoned or restored, or a step undone: by its runner if one is alive, and otherwise here. Returns once that is done. */
export async function ask(workspace: Workspace, driver: Driver, request: Request): Promise<void> {
  const { repository } = workspace;
  const { name, record, target } = driver.task;
  if (record.merged)
    throw new PawlError(
      "TASK_MERGED",
      `${name} is already merged into ${target}. To change it: pawl revise ${shellWord(name)} "…". To take it back, use \`git revert\`.`,
    );
  // A run ends its jobs before it goes back, so what can be refused beforehand is.
  if (request.type === "restore") await requireNotCheckedOut(repository, driver.task.branch);
  const after = lastEventId(driver.db);
  setOnTask(driver.db, driver.taskId, "request", request);
  await awaitRequest(workspace, driver);
  const refusal = listEvents(driver.db, driver.taskId, { after, types: ["warning"] }).find(({ data }) => data.refused);
  if (refusal) throw new PawlError("BRANCH_BLOCKED", String(refusal.data.refused));
}

async function awaitRequest(workspace: Workspace, driver: Driver): Promise<void> {
  const { repository } = workspace;
  for (;;) {
    try {
      return await asRunner(workspace, driver, async () => {
        await carryOutRequest(driver, goingBackIn(repository, driver)).catch((error: unknown) => {
          setOnTask(driver.db, driver.taskId, "request", null);
          throw error;
        });
        const pool = openPool(workspace, driver, { habits: await readHabits(repository), setup: [], copies: [] });
        await pool.recover();
        if (hasEnded(driver.task.state)) await tidyUp(workspace, driver, pool);
      });
    } catch (error) {
      if (!(error instanceof PawlError && error.code === "TASK_RUNNING")) throw error;
    }
    // After a restore the runner carries on. After an abandon it tidies up and lets go.
    if (!driver.task.request && !hasEnded(driver.task.state)) return;
    await sleep(100);
  }
}
