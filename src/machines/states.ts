import type { StateValueFrom } from "xstate";
import type { stepMachine } from "./step.ts";
import type { taskMachine } from "./task.ts";

/** A state's dotted path, such as `building.validating`. */
type Path<Value> = Value extends string
  ? Value
  : { [Top in keyof Value & string]: `${Top}.${Value[Top] & string}` }[keyof Value & string];

type Top<State> = State extends `${infer Name}.${string}` ? Name : State;

export type TaskState = Path<StateValueFrom<typeof taskMachine>>;
export type StepState = Path<StateValueFrom<typeof stepMachine>>;

/** A task's top-level state. None is ever stored as `created`. */
export type Phase = Exclude<Top<TaskState>, "created">;

export type StepStatus = "pending" | "claimed" | "in_progress" | "waiting" | "skipped" | "completed";

export function phaseOf(state: TaskState): Phase {
  return state.split(".")[0] as Phase;
}

export function hasEnded(state: TaskState | Phase): boolean {
  return state === "complete" || state === "abandoned";
}

/** Whether the task is still on its way to a plan, and so has no steps. */
export function isPlanning(state: TaskState): boolean {
  return isOneOf(phaseOf(state), "refining", "planning", "approving");
}

export function statusOf(state: StepState): StepStatus {
  if (state === "claimed.idle") return "claimed";
  return state === "pending" || state === "waiting" || state === "skipped" || state === "completed"
    ? state
    : "in_progress";
}

/** Whether a step in this state no longer holds up its dependants. */
export function isFinished(state: StepState): boolean {
  return state === "completed" || state === "skipped";
}

export function isUnderWay(state: StepState): boolean {
  return state !== "pending" && !isFinished(state);
}

/** Unlike `includes` on a list of strings, it has the compiler check each name. */
export function isOneOf<Name extends string>(name: Name, ...names: NoInfer<Name>[]): boolean {
  return names.includes(name);
}
