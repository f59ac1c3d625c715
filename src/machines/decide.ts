import { type AnyStateMachine, type StateValue, transition } from "xstate";
import type { Effect } from "./effects.ts";
import type { StepState, TaskState } from "./states.ts";
import { stepMachine } from "./step.ts";
import type { StepEvent, StepGiven, StepRecord } from "./step-context.ts";
import { taskMachine } from "./task.ts";
import type { TaskContext, TaskEvent, TaskRecord } from "./task-context.ts";

/** A machine at rest. `state` is a dotted path, such as `building.validating`. */
export interface Position<State, Record> {
  state: State;
  record: Record;
}

export interface Decided<State, Record> extends Position<State, Record> {
  effects: Effect[];
}

/** Where an event takes a step, or null if the step does not take that event in its present state. */
export function decideStep(
  from: Position<StepState, StepRecord>,
  given: StepGiven,
  event: StepEvent,
): Decided<StepState, StepRecord> | null {
  return decide(stepMachine, from, given, event);
}

export function decideTask(
  from: Position<TaskState, TaskRecord>,
  given: TaskContext["given"],
  event: TaskEvent,
): Decided<TaskState, TaskRecord> | null {
  return decide(taskMachine, from, given, event);
}

function decide<State extends string, Record>(
  machine: AnyStateMachine,
  from: Position<State, Record>,
  given: object,
  event: StepEvent | TaskEvent,
): Decided<State, Record> | null {
  const [top = "", inner] = from.state.split(".");
  const before = machine.resolveState({ value: inner ? { [top]: inner } : top, context: { ...from.record, given } });
  if (!before.can(event)) return null;
  const [after, actions] = transition(machine, before, event);
  const { given: _, ...record } = after.context;
  const state = pathOf(after.value) as State;
  const effects = actions.map((action) => action.params as unknown as Effect);
  return { state, record, effects: withoutPassedJobs(effects, machine, state) };
}

/** A role that is turned off is entered and left in one transition. Only the state that the machine rests in has a job. */
function withoutPassedJobs(effects: Effect[], machine: AnyStateMachine, state: string): Effect[] {
  const entry: unknown[] = machine.getStateNodeById(`${machine.id}.${state}`).entry;
  const isOwn = (effect: Effect) => entry.some((action) => (action as { params?: unknown }).params === effect);
  return effects.filter((effect) => effect.do !== "job" || isOwn(effect));
}

function pathOf(value: StateValue | undefined): string {
  if (typeof value !== "object") return value ?? "";
  return Object.entries(value)
    .map(([name, inner]) => `${name}.${pathOf(inner)}`)
    .join();
}
