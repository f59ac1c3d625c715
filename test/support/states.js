import { stepMachine } from "../../src/machines/step.ts";
import { taskMachine } from "../../src/machines/task.ts";

function leaves(node) {
  const children = Object.values(node.states);
  return children.length > 0 ? children.flatMap(leaves) : [node];
}

/** Every state that a machine can rest in, as `task.executing.building`, read from the machines' own graphs. */
export const STORED_STATES = [taskMachine, stepMachine]
  .flatMap((machine) => leaves(machine.root))
  .filter((node) => !node.tags.includes("transient"))
  .map((node) => node.id);
