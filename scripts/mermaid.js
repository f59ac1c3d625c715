import { stepMachine } from "../src/machines/step.ts";
import { taskMachine } from "../src/machines/task.ts";

const idOf = (node) => node.path.join("_");
const childrenOf = (node) => Object.values(node.states);
const descendantsOf = (node) => childrenOf(node).flatMap((child) => [child, ...descendantsOf(child)]);

function declare(node, indent) {
  if (node.tags.includes("transient") && node.always) return [`${indent}state ${idOf(node)} <<choice>>`];
  const line = `${indent}state "${node.key}" as ${idOf(node)}`;
  if (childrenOf(node).length === 0) return [line];
  const inside = childrenOf(node).flatMap((child) => declare(child, `${indent}  `));
  return [`${line} {`, ...inside, `${indent}  [*] --> ${idOf(node.initial.target[0])}`, `${indent}}`];
}

/** One arrow for each pair of states, labelled with its events, or with its guard where no event is needed. */
function arrowsFrom(node) {
  const labels = new Map();
  for (const { target, eventType, guard } of [...[...node.transitions.values()].flat(), ...(node.always ?? [])]) {
    if (!target) continue;
    const arrow = `${idOf(node)} --> ${idOf(target[0])}`;
    labels.set(arrow, new Set([...(labels.get(arrow) ?? []), eventType || (guard?.type ?? guard ?? "else")]));
  }
  return [...labels].map(([arrow, names]) => `  ${arrow}: ${[...names].join(", ")}`);
}

function diagramOf({ root }) {
  const anywhere = [...root.transitions.values()].flat().filter(({ target }) => target);
  return [
    "```mermaid",
    "stateDiagram-v2",
    ...childrenOf(root).flatMap((node) => declare(node, "  ")),
    `  [*] --> ${idOf(root.initial.target[0])}`,
    ...descendantsOf(root).flatMap(arrowsFrom),
    "```",
    "",
    `From other states too: ${anywhere.map(({ eventType, target }) => `\`${eventType}\` leads to \`${target[0].path.join(".")}\``).join(", ")}.`,
  ].join("\n");
}

/** A page with what lies between each `<!-- task -->` or `<!-- step -->` and `<!-- end -->` drawn afresh. */
export function withDiagrams(page) {
  const machines = { task: taskMachine, step: stepMachine };
  return page.replace(
    /(<!-- (task|step) -->\n)[\s\S]*?(<!-- end -->)/g,
    (_, start, name, end) => `${start}${diagramOf(machines[name])}\n${end}`,
  );
}
