import type { Workspace } from "../../engine/workspace.ts";
import type { Issue } from "../../errors.ts";
import { readPlanFile } from "../../plan-files/read.ts";
import { type OpenTask, openTask } from "../../run/self-driven/open.ts";
import { type Caller, callerOf } from "../../run/self-driven/ownership.ts";
import { listEvents } from "../../store/events.ts";

/** The step that a verb is about, and who is asking. */
export interface Owned {
  plan: string;
  step: string;
  worktree: string;
  token?: string;
}

export async function openAs(
  workspace: Workspace,
  { plan, ...owner }: Omit<Owned, "step">,
): Promise<{ open: OpenTask; caller: Caller }> {
  const caller = callerOf(workspace, owner);
  return { open: await openTask(workspace, plan), caller };
}

/** A verb's result. The one that made the task also says what went wrong in taking over its earlier state. */
export function resultAbout<Data extends object>(open: OpenTask, data: Data, issues: Issue[] = []) {
  return {
    task: open.driver.task.name,
    data: { plan_path: open.driver.task.plan.path, ...data },
    issues: [...(open.isNew ? importWarnings(open) : []), ...issues],
  };
}

export function planWarnings({ file, hash, driver }: OpenTask): Issue[] {
  const { path, tag } = driver.task.plan;
  return hash === null ? [] : readPlanFile(file, path, tag).plan.issues;
}

export function importWarnings({ driver: { db, taskId } }: Pick<OpenTask, "driver">): Issue[] {
  const warnings = listEvents(db, taskId, { types: ["warning"] }).filter(({ step }) => step === null);
  return warnings.map(({ message }) => ({ code: "IMPORT", severity: "warning", message }));
}
