import { isFinished } from "../machines/states.ts";
import { type Undone, undoneSteps } from "../store/undone.ts";
import type { Driver } from "./driver.ts";
import type { History } from "./history.ts";

/** An undone step is skipped exactly while neither the branch nor the target has its code, however they came by it. */
export async function reconcileUndone(driver: Driver, history: History): Promise<void> {
  const { db, taskId } = driver;
  for (const undone of undoneSteps(db, taskId)) {
    const { step, commit } = undone;
    const { tip } = driver.task.record;
    const isThere = await hasCodeOf(history, undone);
    driver.together(() => {
      const isCurrent = driver.task.record.tip === tip && driver.step(step.anchor).state === step.state;
      if (!isCurrent || isThere === (step.state === "completed")) return;
      driver.toStep(step.anchor, isThere ? { type: "REINSTATE" } : { type: "UNDO", commit });
    });
  }
}

async function hasCodeOf(history: History, { commit, revert }: Undone): Promise<boolean> {
  if (!commit) return false;
  const isReverted = revert !== undefined && isFinished(revert.state);
  if (!isReverted && (await history.isOnBranch(commit))) return true;
  if (await history.isPicked(commit)) return true;
  const opposite = revert?.record.completion?.commit;
  return (await history.isOnTarget(commit)) && !(opposite && (await history.isOnTarget(opposite)));
}
