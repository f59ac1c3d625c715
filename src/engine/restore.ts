import { usageError } from "../errors.ts";
import { traitsOf } from "../machines/added-steps.ts";
import { isUnderWay } from "../machines/states.ts";
import { listEvents } from "../store/events.ts";
import type { Changed } from "../store/requests.ts";
import { dropRestorePointsAfter, listRestorePoints, type RestorePoint } from "../store/restore-points.ts";
import { linkSteps, listSteps, removeStep, type StoredStep } from "../store/steps.ts";
import { undoneSteps } from "../store/undone.ts";
import { shellWord } from "../text/phrases.ts";
import type { Driver } from "./driver.ts";
import type { History } from "./history.ts";
import { untickInPlace } from "./plan-ticks.ts";
import { requireOffTarget } from "./undo-step.ts";

/** `id` is a restore point's number, or the beginning of its commit. */
export function requireRestorePoint({ db, taskId, task }: Driver, id: number | string): RestorePoint {
  const [all, given] = [listRestorePoints(db, taskId), String(id)];
  const point =
    all.find((each) => String(each.id) === given) ??
    all.findLast(({ record }) => given.length >= 7 && record.tip.startsWith(given));
  if (point) return point;
  const message = `There is no checkpoint ${id}. See \`pawl checkpoints ${shellWord(task.name)}\`.`;
  throw usageError(message, "CHECKPOINT_NOT_FOUND");
}

export async function requireRestorable(driver: Driver, history: History, id: number): Promise<void> {
  for (const anchor of doneSince(driver, requireRestorePoint(driver, id)))
    await requireOffTarget(driver, history, anchor);
  await history.requireNotCheckedOut();
}

function doneSince({ db, taskId }: Driver, point: RestorePoint): Set<string> {
  const later = listEvents(db, taskId, { after: point.eventId, types: ["LANDED", "DECLARE"] });
  return new Set(later.flatMap(({ step }) => step ?? []));
}

/** The commits that steps had on the branch at a restore point, for those that have been started anew since. */
function commitsAt({ db, taskId }: Driver, point: RestorePoint): Map<string, string> {
  const commits = new Map<string, string>();
  const types = ["LANDED", "UNDO", "REINSTATE", "REWRITTEN", "REPLAY", "RESET"] as const;
  const resets = listEvents(db, taskId, { after: point.eventId, types: ["RESET"] });
  // An edit to the plan may have put other work under the same anchor.
  const replaced = new Set(resets.flatMap(({ step, data }) => (data.isReplaced ? step : [])));
  for (const { step } of resets) {
    if (!step || replaced.has(step)) continue;
    const last = listEvents(db, taskId, { step, types }).findLast(({ id }) => id <= point.eventId);
    if (last?.type !== "UNDO" && typeof last?.data.commit === "string") commits.set(step, last.data.commit);
  }
  return commits;
}

/** Takes the branch back to a restore point. Gives what then tells the store. A step that was undone stays so. */
export async function planRestore(driver: Driver, history: History, id: number): Promise<() => Partial<Changed>> {
  const { db, taskId } = driver;
  const point = requireRestorePoint(driver, id);
  const refs = await history.rewind(point.record.tip);
  const lost = doneSince(driver, point);
  const undone = new Map(undoneSteps(db, taskId).map(({ step, commit }) => [step.anchor, commit]));
  const earlier = commitsAt(driver, point);
  untickInPlace(driver, lost);

  const takeBack = ({ anchor, state, spec }: StoredStep) => {
    const commit = earlier.get(anchor);
    if (commit) {
      // An undone step is completed again as soon as its code is found on the branch.
      driver.toStep(anchor, { type: "RESET" });
      return void driver.toStep(anchor, { type: "UNDO", commit });
    }
    const goesBack = isUnderWay(state) || lost.has(anchor);
    if (state === "skipped" || !(goesBack || state === "pending")) return;
    if (undone.has(anchor)) return void driver.toStep(anchor, { type: "UNDO", commit: undone.get(anchor) ?? null });
    if (goesBack) driver.toStep(anchor, { type: "RESET" });
    if (!traitsOf(spec).isPlanned) removeStep(db, taskId, anchor);
  };
  return () => {
    for (const step of listSteps(db, taskId)) takeBack(step);
    linkSteps(db, taskId);
    driver.toTask({ type: "RESTORE", record: point.record });
    dropRestorePointsAfter(db, taskId, point.id);
    return { refs };
  };
}
