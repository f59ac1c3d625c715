import type { Issue } from "../errors.ts";
import type { Completed } from "../modes/self-driven/complete.ts";
import { type OpenTask, openTask } from "../modes/self-driven/open.ts";
import { type Caller, callerOf } from "../modes/self-driven/ownership.ts";
import { listEvents } from "../store/events.ts";
import { shellWord, short } from "../text/phrases.ts";
import { here } from "./here.ts";
import type { Reply } from "./reply.ts";

export interface OwnerFlags {
  worktree: string;
  token?: string;
}

export function openHere(plan: string): Promise<OpenTask> {
  return openTask(here(), plan);
}

export async function openAs(plan: string, flags: OwnerFlags): Promise<{ open: OpenTask; caller: Caller }> {
  const workspace = here();
  const caller = callerOf(workspace, flags);
  return { open: await openTask(workspace, plan), caller };
}

/** A `state` verb's reply. The one that made the task also says what went wrong in taking over its earlier state. */
export function replyAbout(open: OpenTask, data: object, said: string | (() => string), issues: Issue[] = []): Reply {
  return {
    data: { plan_path: open.driver.task.plan.path, ...data },
    text: typeof said === "string" ? () => said : said,
    issues: [...(open.isNew ? importWarnings(open) : []), ...issues],
  };
}

export function importWarnings({ driver: { db, taskId } }: Pick<OpenTask, "driver">): Issue[] {
  const warnings = listEvents(db, taskId, { types: ["warning"] }).filter(({ step }) => step === null);
  return warnings.map(({ message }) => ({ code: "IMPORT", severity: "warning", message }));
}

export function describeCompletion({ driver }: OpenTask, { anchor, commit, allStepsCompleted }: Completed): string {
  const next = ` That was the last step. To check the branch and merge it: pawl merge ${shellWord(driver.task.name)}`;
  return `${anchor} is declared done${commit ? `, as ${short(commit)}` : ""}.${allStepsCompleted ? next : ""}`;
}
