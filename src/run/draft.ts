import { existsSync } from "node:fs";
import { loadConfig } from "../config/config.ts";
import type { Driver } from "../engine/driver.ts";
import type { Workspace } from "../engine/workspace.ts";
import { PawlError } from "../errors.ts";
import { describeDraft } from "../jobs/planning.ts";
import { planFor } from "../machines/task-context.ts";
import { outlineOf } from "../plan/outline.ts";
import { fingerprint, readPlan } from "../plan/read.ts";
import { errorsOf, readPlanFile } from "../plan-files/read.ts";
import { planTextOf, setOnTask, stepsFileOf } from "../store/tasks.ts";
import { bullets } from "../text/markdown.ts";

/** An approval is for the plan that was shown. If its file has been edited since, the person is asked anew. */
export function noticeEdit({ repository: { root } }: Workspace, driver: Driver): void {
  const [{ record }, file] = [driver.task, stepsFileOf(driver.task)];
  if (!existsSync(file)) return;
  try {
    const { text, plan } = readPlanFile(file);
    if (fingerprint(text) === record.planning?.fingerprint) return;
    const errors = errorsOf(plan).map(({ line, message }) => `${line ? `Line ${line}: ` : ""}${message}`);
    const shown =
      errors.length > 0
        ? `The plan cannot run as it stands:\n${bullets(errors)}`
        : outlineOf(planFor(record, plan), loadConfig(root));
    const outline = describeDraft(root, driver.task, plan, shown);
    driver.toTask({ type: "EDITED", outline, fingerprint: fingerprint(text) });
  } catch (error) {
    // A plan or settings that cannot be read cannot be approved or run either, and that says why.
    if (!(error instanceof PawlError)) throw error;
  }
}

/** The plan's own criteria are stored with a task, so that showing it needs no parse. This is for one that lacks them. */
export function storeCriteria(driver: Driver): void {
  const { db, taskId } = driver;
  const { criteria } = readPlan(planTextOf(db, taskId));
  db.write(() => setOnTask(db, taskId, "plan", { ...driver.task.plan, criteria }));
}
