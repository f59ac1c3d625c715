import { PawlError } from "../errors.ts";
import type { StepState } from "../machines/states.ts";
import { listEvents } from "../store/events.ts";
import { dropRestorePointsAfter, listRestorePoints } from "../store/restore-points.ts";
import { linkSteps, listSteps, removeStep } from "../store/steps.ts";
import { setOnTask } from "../store/tasks.ts";
import type { Driver } from "./driver.ts";
import type { Executor } from "./executor.ts";
import { untickInPlace } from "./plan-ticks.ts";

/** Abandons or restores the task, as was asked. The caller holds its lock, and no job is running. */
export async function carryOutRequest(driver: Driver, executor: Pick<Executor, "rewind">): Promise<void> {
  const { db, taskId } = driver;
  const { request, record } = driver.task;
  const done = () => setOnTask(db, taskId, "request", null);
  if (request?.type === "abandon") {
    return driver.together(() => {
      if (driver.toTask({ type: "ABANDON" })) {
        for (const { anchor, state } of listSteps(db, taskId))
          if (isUnderWay(state)) driver.toStep(anchor, { type: "RESET" });
      }
      if (request.text) driver.log({ type: "note", message: `abandoned because: ${request.text}` });
      done();
    });
  }
  const point = listRestorePoints(db, taskId).find(({ id }) => id === request?.checkpoint);
  if (!point || record.merged) return done();
  // The request stands until all has gone back, so a crash on the way repeats it.
  try {
    await executor.rewind(point.record.tip);
  } catch (error) {
    if (!(error instanceof PawlError) || error.code !== "BRANCH_BLOCKED") throw error;
    // A run goes on as it was. Whoever asked reads the refusal here.
    driver.log({ type: "warning", message: `not restored: ${error.message}`, data: { refused: error.message } });
    return done();
  }
  const later = listEvents(db, taskId, { after: point.eventId, types: ["LANDED", "DECLARE"] });
  const undone = new Set(later.flatMap(({ step }) => step ?? []));
  untickInPlace(driver, undone);
  driver.together(() => {
    for (const { anchor, state, spec } of listSteps(db, taskId)) {
      const goesBack = isUnderWay(state) || undone.has(anchor);
      if (goesBack) driver.toStep(anchor, { type: "RESET" });
      if (spec.added && (goesBack || state === "pending")) removeStep(db, taskId, anchor);
    }
    linkSteps(db, taskId);
    driver.toTask({ type: "RESTORE", record: point.record });
    dropRestorePointsAfter(db, taskId, point.id);
    done();
  });
}

function isUnderWay(state: StepState): boolean {
  return state !== "pending" && state !== "completed" && state !== "skipped";
}
