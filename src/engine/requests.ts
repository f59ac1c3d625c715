import { asPawlError, PawlError } from "../errors.ts";
import { revisionStep } from "../machines/added-steps.ts";
import { isPlanning, isUnderWay } from "../machines/states.ts";
import { type Changed, closeRequest, NO_CHANGE, nextRequest, type Request } from "../store/requests.ts";
import { listSteps } from "../store/steps.ts";
import type { Task } from "../store/tasks.ts";
import { shellWord } from "../text/phrases.ts";
import type { Driver } from "./driver.ts";
import type { History } from "./history.ts";
import { withdrawMerge } from "./intent.ts";
import { reconcileSteps } from "./reconcile-steps.ts";
import { planRestore, requireRestorable } from "./restore.ts";
import { planUndo, requireUndoable } from "./undo-step.ts";

type GoingBack = Exclude<Request, { type: "revise" }>;

/**
 * Carries out a task's open requests in order, and stores what came of each. The caller holds the task's lock. A request
 * stays open until all of it is stored, so a crash on the way repeats it.
 */
export async function carryOutRequests(driver: Driver, history: History, stopJobs = async () => {}): Promise<void> {
  for (;;) {
    const next = carryOutRevisions(driver);
    if (!next) return;
    const { id, request } = next;
    try {
      // What can be refused is, before any paid job is ended for it.
      await requireAllowed(driver, history, request);
      await stopJobs();
      await requireAllowed(driver, history, request);
      conclude(driver, id, await prepare(driver, history, request));
    } catch (thrown) {
      refuse(driver, id, thrown);
    }
    await reconcileSteps(driver, history);
  }
}

/**
 * Carries out the revisions at the head of the queue, which any process may do: they end no job and move no branch.
 * Gives the request that comes next, if it can be carried out now.
 */
export function carryOutRevisions(driver: Driver): { id: number; request: GoingBack } | null {
  const { db, taskId } = driver;
  return db.write(() => {
    // An event now would cancel the job that is moving a branch, and the move would then count for nothing.
    for (let next = nextRequest(db, taskId); next && !driver.task.move; next = nextRequest(db, taskId)) {
      const { id, request } = next;
      if (request.type !== "revise") return { id, request };
      const refusal = whyNoRevision(driver);
      if (refusal) refuse(driver, id, refusal);
      else conclude(driver, id, () => ({ added: [driver.addStep(revisionStep(request))] }));
    }
    return null;
  });
}

function conclude(driver: Driver, id: number, apply: () => Partial<Changed>): void {
  driver.together(() => {
    withdrawMerge(driver);
    closeRequest(driver.db, id, { changed: { ...NO_CHANGE, ...apply() } });
  });
}

function refuse({ db }: Driver, id: number, thrown: unknown): void {
  const { code, message, exit } = asPawlError(thrown);
  if (code.startsWith("STORE")) throw thrown;
  closeRequest(db, id, { refused: { code, message, exit } });
}

function alreadyMerged({ name, target }: Task): PawlError {
  const fix = `To change it: pawl revise ${shellWord(name)} "…". To take it back, use \`git revert\`.`;
  return new PawlError("TASK_MERGED", `${name} is already merged into ${target}. ${fix}`);
}

function whyNoRevision({ task }: Driver): PawlError | null {
  const { name, state, record, plan } = task;
  if (record.merged) return alreadyMerged(task);
  if (state === "abandoned") {
    const fix = `To start again: pawl run ${shellWord(plan.path)} --fresh`;
    return new PawlError("TASK_ENDED", `${name} was abandoned, so it takes no more steps. ${fix}`);
  }
  const fix = `pawl ${state === "approving.waiting" ? "retry" : "tell"} ${shellWord(name)} "…"`;
  return isPlanning(state) ? new PawlError("NO_STEPS", `${name} has no steps yet. To change its plan: ${fix}`) : null;
}

async function requireAllowed(driver: Driver, history: History, request: GoingBack): Promise<void> {
  if (driver.task.record.merged) throw alreadyMerged(driver.task);
  if (request.type === "undo") await requireUndoable(driver, history, request.step);
  if (request.type === "restore") await requireRestorable(driver, history, request.checkpoint);
}

/** Does what a request needs of git, and gives what then tells the store. */
async function prepare(driver: Driver, history: History, request: GoingBack): Promise<() => Partial<Changed>> {
  if (request.type === "abandon") return () => abandon(driver, request.text);
  return request.type === "undo"
    ? planUndo(driver, history, request.step)
    : planRestore(driver, history, request.checkpoint);
}

function abandon(driver: Driver, reason: string | undefined): Partial<Changed> {
  driver.toTask({ type: "ABANDON" });
  for (const { anchor, state } of listSteps(driver.db, driver.taskId))
    if (isUnderWay(state)) driver.toStep(anchor, { type: "RESET" });
  if (reason) driver.log({ type: "note", message: `abandoned because: ${reason}` });
  return {};
}
