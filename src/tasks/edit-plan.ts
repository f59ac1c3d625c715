import { spawnSync } from "node:child_process";
import type { Driver } from "../engine/driver.ts";
import { PawlError } from "../errors.ts";

/** Opens the plan that waits for approval in the person's editor, and returns when they close it. */
export function editPlan({ task }: Driver, env: NodeJS.ProcessEnv): void {
  if (task.state !== "approving.waiting")
    throw new PawlError("NO_DECISION", `${task.name} has no plan that waits for approval.`);
  const editor = env.VISUAL || env.EDITOR || "vi";
  // As git does it: the variable may hold arguments, and the path stays one word.
  const { status } = spawnSync("/bin/sh", ["-c", `${editor} "$1"`, editor, task.plan.file], { stdio: "inherit", env });
  if (status !== 0)
    throw new PawlError(
      "EDITOR_FAILED",
      `The editor (${editor}) failed, so the plan was not approved. Set EDITOR, or edit ${task.plan.file} yourself.`,
    );
}
