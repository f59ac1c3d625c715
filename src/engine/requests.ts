import { asPawlError, PawlError } from "../errors.ts";
import { revisionStep } from "../machines/added-steps.ts";
import { isPlanning, isUnderWay } from "../machines/states.ts";
import { type Changed, closeRequest, NO_CHANGE, nextRequest, type Request } from "../store/requests.ts";
import { listSteps } from "../store/steps.ts";
import { shellWord } from "../text/phrases.ts";
import type { Driver } from "./driver.ts";
import type { History } from "./history.ts";
import { withdrawMerge } from "./intent.ts";
import { planRestore, requireRestorePoint } from "./restore.ts";
import { planUndo, reconcileUndone, requireUndoable } from "./undo-step.ts";

/**
 * Carries out a task's open requests in order, and stores what came of each. The caller holds the task's lock. A request
 * stays open until all of it is stored, so a crash on the way repeats it.
 */
export async function carryOutRequests(driver: Driver, history: History, stopJobs = async () => {}): Promise<void> {
  const { db, taskId } = driver;
  for (let next = nextRequest(db, taskId); next; next = nextRequest(db, taskId)) {
    const { id, request } = next;
    // An event now would cancel the job that is moving a branch, and the move would then count for nothing.
    if (driver.task.move) return;
    try {
      // What can be refused is, before any paid job is ended for it. A revision ends none.
      await requireAllowed(driver, history, request);
      if (request.type !== "revise") await stopJobs().then(() => requireAllowed(driver, history, request));
      const apply = await prepare(driver, history, request);
      driver.together(() => {
        withdrawMerge(driver);
        closeRequest(db, id, { changed: { ...NO_CHANGE, ...apply() } });
      });
      await reconcileUndone(driver, history);
    } catch (thrown) {
      const { code, message } = asPawlError(thrown);
      if (code.startsWith("STORE")) throw thrown;
      closeRequest(db, id, { refused: { code, message } });
    }
  }
}

async function requireAllowed(driver: Driver, history: History, request: Request): Promise<void> {
  const { name, state, record, target, plan } = driver.task;
  if (record.merged) {
    const fix = `To change it: pawl revise ${shellWord(name)} "…". To take it back, use \`git revert\`.`;
    throw new PawlError("TASK_MERGED", `${name} is already merged into ${target}. ${fix}`);
  }
  if (request.type === "restore") {
    requireRestorePoint(driver, request.checkpoint);
    await history.requireNotCheckedOut();
  }
  if (request.type === "undo") await requireUndoable(driver, history, request.step);
  if (request.type === "revise" && state === "abandoned") {
    const fix = `To start again: pawl run ${shellWord(plan.path)} --fresh`;
    throw new PawlError("TASK_ENDED", `${name} was abandoned, so it takes no more steps. ${fix}`);
  }
  if (request.type === "revise" && isPlanning(state)) {
    const fix = `pawl ${state === "approving.waiting" ? "retry" : "tell"} ${shellWord(name)} "…"`;
    throw new PawlError("NO_STEPS", `${name} has no steps yet. To change its plan: ${fix}`);
  }
}

/** Does what a request needs of git, and gives what then tells the store. */
async function prepare(driver: Driver, history: History, request: Request): Promise<() => Partial<Changed>> {
  switch (request.type) {
    case "abandon":
      return () => abandon(driver, request.text);
    case "revise":
      return () => ({ added: [driver.addStep(revisionStep(request.text))] });
    case "restore":
      return planRestore(driver, history, request.checkpoint);
    case "undo":
      return planUndo(driver, history, request.step);
  }
}

function abandon(driver: Driver, reason: string | undefined): Partial<Changed> {
  driver.toTask({ type: "ABANDON" });
  for (const { anchor, state } of listSteps(driver.db, driver.taskId))
    if (isUnderWay(state)) driver.toStep(anchor, { type: "RESET" });
  if (reason) driver.log({ type: "note", message: `abandoned because: ${reason}` });
  return {};
}
