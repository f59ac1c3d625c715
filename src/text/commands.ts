import type { Option } from "../machines/effects.ts";
import type { TaskRecord } from "../machines/task-context.ts";
import { shellWord } from "./phrases.ts";

interface Task {
  name: string;
  record: Pick<TaskRecord, "delivery">;
  rules: { temporal?: string; follow?: { merge: boolean } };
}

interface Decision {
  step: string | null;
  kind: string;
}

/** The command that settles a decision in one way. */
export function commandFor(task: string, { step, kind }: Decision, option: Option): string {
  const text =
    option === "answer" ? ' "<your answer>"' : option === "retry" && kind === "plan" ? ' "<what to change>"' : "";
  return `pawl ${option} ${shellWord(task)}${step ? ` --step ${step}` : ""}${text}`;
}

/** The command that carries a task on to the end that was last asked for. */
export function carryOnCommand({ name, record, rules }: Task, delivery = record.delivery): string {
  if (rules.follow && delivery === "pr")
    return `pawl follow ${shellWord(name)}${rules.follow.merge ? " --merge" : ""}${temporalFlag(rules)}`;
  return `pawl run ${shellWord(name)}${delivery === "keep" ? "" : ` --${delivery}`}${temporalFlag(rules)}`;
}

export function mergeCommand({ name, rules }: Task): string {
  return `pawl merge ${shellWord(name)}${temporalFlag(rules)}`;
}

/** Without it, a run that was on workers would carry on here. */
export function temporalFlag({ temporal }: { temporal?: string }): string {
  return temporal ? ` --temporal ${shellWord(temporal)}` : "";
}

/** For whatever refuses a task or a step because it is done. */
export function reviseHint(task: string): string {
  return `To ask for a change, use \`pawl revise ${shellWord(task)} "…"\`.`;
}
