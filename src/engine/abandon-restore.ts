import { PawlError } from "../errors.ts";
import type { Repository } from "../git/repository.ts";
import type { StepState } from "../machines/states.ts";
import { listEvents } from "../store/events.ts";
import { dropRestorePointsAfter, listRestorePoints } from "../store/restore-points.ts";
import { linkSteps, listSteps, removeStep } from "../store/steps.ts";
import { setOnTask } from "../store/tasks.ts";
import { rewindBranch } from "./branch.ts";
import type { Driver } from "./driver.ts";
import type { GoingBack } from "./executor.ts";
import { untickInPlace } from "./plan-ticks.ts";
import { undoStep } from "./undo-step.ts";

export function goingBackIn(repository: Repository, driver: Driver): GoingBack {
  return {
    rewind: (commit) => rewindBranch(repository, driver, commit),
    undo: (step) => undoStep(repository, driver, step),
  };
}

/** Abandons the task, restores it or undoes a step, as was asked. The caller holds its lock, and no job is running. */
export async function carryOutRequest(driver: Driver, executor: GoingBack): Promise<void> {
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
  if (!request || record.merged) return done();
  // The request stands until all has gone back, so a crash on the way repeats it.
  try {
    await (request.type === "undo" ? executor.undo(request.step) : restore(driver, executor, request.checkpoint));
  } catch (error) {
    if (!(error instanceof PawlError) || error.code !== "BRANCH_BLOCKED") throw error;
    // A run goes on as it was. Whoever asked reads the refusal here.
    const message = `not ${request.type === "undo" ? "undone" : "restored"}: ${error.message}`;
    driver.log({ type: "warning", message, data: { refused: error.message } });
    done();
  }
}

async function restore(driver: Driver, executor: GoingBack, checkpoint: number): Promise<void> {
  const { db, taskId } = driver;
  const done = () => setOnTask(db, taskId, "request", null);
  const point = listRestorePoints(db, taskId).find(({ id }) => id === checkpoint);
  if (!point) return done();
  await executor.rewind(point.record.tip);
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
