import { spawnSync } from "node:child_process";
import type { TaskRef, Workspace } from "../engine/workspace.ts";
import { PawlError } from "../errors.ts";
import { readRunnablePlan } from "../plan-files/read.ts";
import type { Settling } from "../run/settle.ts";
import { instruct, settle, unskip } from "../run/settle.ts";
import type { Decision } from "../store/decisions.ts";
import type { TaskData } from "./shapes.ts";
import { status } from "./status.ts";

export interface Decided {
  /** The step that it was about, or else the task's own decision. Null for a skipped step that is built after all. */
  decision: Decision | null;
  data: TaskData;
}

/** Approves, retries or answers. Retrying a skipped step has it built after all. */
export function decide(workspace: Workspace, task: TaskRef, settling: Settling): Decided {
  const driver = workspace.driverFor(task);
  const { option, step } = settling;
  const { state, plan } = driver.task;
  // It may have been edited since it was drafted.
  if (option === "approve" && state === "approving.waiting") readRunnablePlan(plan.file, plan.path);
  const decision = option === "retry" && step && unskip(driver, step) ? null : settle(driver, settling);
  return { decision, data: status(workspace, driver.taskId) };
}

/** Gives every later job of a task, or of one step, an instruction. */
export function tell(workspace: Workspace, task: TaskRef, text: string, step?: string): TaskData {
  const driver = workspace.driverFor(task);
  instruct(driver, text, step);
  return status(workspace, driver.taskId);
}

/** Opens the plan that waits for approval in the person's editor, and returns when they close it. */
export function editPlan(workspace: Workspace, ref: TaskRef): void {
  const { env } = workspace;
  const { task } = workspace.driverFor(ref);
  if (task.state !== "approving.waiting")
    throw new PawlError("NO_DECISION", `${task.name} has no plan that waits for approval.`);
  const editor = env.VISUAL || env.EDITOR || "vi";
  // As git does it: the variable may hold arguments, and the path stays one word.
  const { status: code } = spawnSync("/bin/sh", ["-c", `${editor} "$1"`, editor, task.plan.file], {
    stdio: "inherit",
    env,
  });
  if (code !== 0)
    throw new PawlError(
      "EDITOR_FAILED",
      `The editor (${editor}) failed, so the plan was not approved. Set EDITOR, or edit ${task.plan.file} yourself.`,
    );
}
