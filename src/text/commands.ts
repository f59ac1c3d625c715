import type { Option } from "../machines/effects.ts";
import type { Intent } from "../machines/intent.ts";
import { shellWord } from "./phrases.ts";

interface Task {
  name: string;
  record: { intent: Intent };
}

interface Decision {
  step: string | null;
  kind: string;
}

/** The command that settles a decision in one way. */
export function commandFor(task: string, { step, kind }: Decision, option: Option): string {
  const text = { approve: "", answer: ' "<your answer>"', retry: kind === "plan" ? ' "<what to change>"' : "" }[option];
  return `pawl ${option} ${shellWord(task)}${step ? ` --step ${step}` : ""}${text}`;
}

/** The command that carries a task on. It names what the task is to end in, which is stored in any case. */
export function carryOnCommand({ name, record: { intent } }: Task, delivery = intent.delivery): string {
  if (intent.follow && delivery === "pr")
    return `pawl follow ${shellWord(name)}${intent.follow.merge ? " --merge" : ""}`;
  return `pawl run ${shellWord(name)}${delivery === "keep" ? "" : ` --${delivery}`}`;
}

/** For whatever refuses a task or a step because it is done. */
export function reviseHint(task: string): string {
  return `To ask for a change, use \`pawl revise ${shellWord(task)} "…"\`.`;
}
