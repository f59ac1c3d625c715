import { taskData } from "../../api/task-data.ts";
import type { Driver } from "../../engine/driver.ts";
import type { Option } from "../../machines/effects.ts";
import { readRunnablePlan } from "../../plan-files/read.ts";
import { isRunning } from "../../store/lock.ts";
import { progressOf } from "../../store/progress.ts";
import { editPlan } from "../../tasks/edit-plan.ts";
import { settle, tell, unskip } from "../../tasks/settle.ts";
import { carryOnCommand } from "../../text/commands.ts";
import { plural } from "../../text/phrases.ts";
import { here } from "../here.ts";
import { paint } from "../paint.ts";
import type { Reply } from "../reply.ts";

const DONE: Record<Option, string> = { approve: "Approved", retry: "To be tried again", answer: "Answered" };

export function settleWith(option: Option) {
  return (task: string, words: string[], { step, edit }: { step?: string; edit?: boolean }): Reply => {
    const workspace = here();
    const driver = workspace.driverFor(task);
    if (option === "retry" && step && unskip(driver, step)) return replyWith(driver, `To be built after all: ${step}.`);
    if (edit) editPlan(driver, workspace.env);
    const { state, plan } = driver.task;
    // It may have been edited since it was drafted.
    if (option === "approve" && state === "approving.waiting") readRunnablePlan(plan.file, plan.path);
    const decision = settle(driver, { option, text: words.join(" "), step });
    return replyWith(
      driver,
      `${DONE[option]}: ${decision.step ?? (decision.kind === "plan" ? "the plan" : driver.task.name)}.`,
    );
  };
}

export function tellTask(task: string, words: string[], { step }: { step?: string }): Reply {
  const driver = here().driverFor(task);
  tell(driver, words.join(" "), step);
  return replyWith(driver, `Every agent that starts${step ? " on that step" : ""} from now on will be told.`);
}

function replyWith({ db, taskId }: Driver, said: string): Reply {
  const progress = progressOf(db, taskId);
  const { decisions, task } = progress;
  const more = decisions.length > 0 ? ` Still open: ${plural(decisions.length, "decision")}.` : "";
  const next = () =>
    isRunning(db, taskId) ? "The run carries on." : `To carry on: ${paint("cyan", carryOnCommand(task))}`;
  return { data: taskData(progress), text: () => `${said}${more} ${next()}` };
}
