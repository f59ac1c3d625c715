import { oneLine } from "../text/inert.ts";
import type { Step } from "./plan.ts";

/** The steps as a Mermaid flowchart. The edges of `critical`, a path of anchors, are thick. */
export function mermaidOf(steps: readonly Step[], critical: readonly string[]): string {
  // Anchors may be Mermaid's own words, such as `end`, so nodes are numbered.
  const ids = new Map(steps.map(({ anchor }, index) => [anchor, `s${index + 1}`]));
  const before = new Map(critical.map((anchor, index) => [anchor, critical[index - 1]]));
  const nodes = steps.map(({ anchor, title, done, optional }) => {
    const label = oneLine(`${anchor}: ${title}`, 70).replace(/["#&<>`%\\]/g, (char) => `#${char.charCodeAt(0)};`);
    const unbuilt = optional ? ":::skipped" : "";
    return `  ${ids.get(anchor)}["${label}"]${done ? ":::done" : unbuilt}`;
  });
  const edges = steps.flatMap(({ anchor, dependsOn }) =>
    dependsOn.map(
      (needed) => `  ${ids.get(needed)} ${before.get(anchor) === needed ? "==>" : "-->"} ${ids.get(anchor)}`,
    ),
  );
  const styles = ["  classDef done stroke:#2da44e,stroke-width:2px", "  classDef skipped stroke-dasharray:4"];
  return ["flowchart TD", ...nodes, ...edges, ...styles].join("\n");
}
