import { setTimeout as sleep } from "node:timers/promises";
import type { Driver } from "../engine/driver.ts";
import { GitHistory } from "../engine/history.ts";
import { carryOutRequests, carryOutRevisions } from "../engine/requests.ts";
import { asRunner } from "../engine/runner-lock.ts";
import type { Workspace } from "../engine/workspace.ts";
import { codeOf, EXIT, PawlError } from "../errors.ts";
import { readHabits } from "../git/repository.ts";
import { hasEnded } from "../machines/states.ts";
import { addRequest, type Changed, type Request, resultOfRequest } from "../store/requests.ts";
import { reconcile } from "./reconcile.ts";
import { openPool, tidyUp } from "./worktrees.ts";

const POLL_MS = 100;
const STILL_OPEN = "Interrupted. The request stays open, and the task's run will carry it out.";

/** Has a request carried out: by the task's runner if one is alive, and otherwise here. A refusal is thrown. */
export async function ask(
  workspace: Workspace,
  driver: Driver,
  request: Request,
  signal?: AbortSignal,
): Promise<Changed> {
  const { db, taskId } = driver;
  const id = addRequest(db, taskId, request);
  for (; ; await sleep(POLL_MS)) {
    carryOutRevisions(driver);
    // After an abandon a runner tidies up and lets go, which is worth waiting for.
    const isOver = resultOfRequest(db, id) !== null && request.type !== "abandon";
    if (!isOver && !(await carryOutHere(workspace, driver)) && !signal?.aborted) continue;
    const result = resultOfRequest(db, id);
    if (!result && signal?.aborted) throw new PawlError("INTERRUPTED", STILL_OPEN, { exit: EXIT.interrupted });
    if (!result) continue;
    if ("changed" in result) return result.changed;
    const { code, message, exit } = result.refused;
    throw new PawlError(code, message, { exit });
  }
}

/** False if another process is the task's runner. */
async function carryOutHere(workspace: Workspace, driver: Driver): Promise<boolean> {
  const { repository } = workspace;
  const work = async () => {
    await reconcile(workspace, driver);
    await carryOutRequests(driver, new GitHistory(repository, driver));
    const pool = openPool(workspace, driver, { habits: await readHabits(repository), setup: [], copies: [] });
    await pool.recover();
    if (hasEnded(driver.task.state)) await tidyUp(workspace, driver, pool);
    return true;
  };
  return asRunner(workspace, driver, work).catch((error: unknown) => {
    if (codeOf(error) !== "TASK_RUNNING") throw error;
    return false;
  });
}
