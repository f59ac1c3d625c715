import { criticalPath, waves } from "../../plan/graph.ts";
import { mermaidOf } from "../../plan/mermaid.ts";
import type { Step } from "../../plan/plan.ts";
import { locatePlan, readRunnablePlan } from "../../plan-files/read.ts";
import { oneLine } from "../../text/inert.ts";
import { plural, some } from "../../text/phrases.ts";
import { paint, table } from "../paint.ts";
import type { Reply } from "../reply.ts";

export function planGraph(name: string, flags: { mermaid?: boolean }): Reply {
  const { steps, issues } = readRunnablePlan(locatePlan(name)).plan;
  const waveOf = waves(steps);
  const critical = criticalPath(steps);
  const mermaid = mermaidOf(steps, critical);
  const nodes = steps.map(({ anchor, title, done, dependsOn }) => {
    return { anchor, title, done, depends_on: dependsOn, wave: waveOf.get(anchor) };
  });
  return {
    data: { steps: nodes, critical_path: critical, mermaid },
    issues,
    text: () => (flags.mermaid ? mermaid : draw(steps, waveOf, critical)),
  };
}

/** One row a step, wave by wave, with a bracket around the steps that can be built side by side. */
function draw(steps: Step[], waveOf: Map<string, number>, critical: string[]): string {
  const onPath = new Set(critical);
  const placed = steps.map((step) => ({ step, wave: waveOf.get(step.anchor) ?? 0 })).sort((a, b) => a.wave - b.wave);
  const rows = placed.map(({ step, wave }, index) => {
    const [opens, closes] = [placed[index - 1]?.wave !== wave, placed[index + 1]?.wave !== wave];
    const bracket = opens ? (closes ? "─" : "┌") : closes ? "└" : "│";
    const state = step.done ? paint("green", " (done)") : step.optional ? paint("dim", " (not built)") : "";
    return [
      opens ? String(wave) : "",
      `${bracket} ${onPath.has(step.anchor) ? paint("cyan", `* ${step.anchor}`) : `  ${step.anchor}`}`,
      oneLine(step.title, 48) + state,
      step.dependsOn.length > 0 ? paint("dim", `← ${some(step.dependsOn, 4)}`) : "",
    ];
  });
  const length = `${critical.length} of ${plural(steps.length, "step")}`;
  return `${table(rows)}\n\n* Critical path (${length}): ${some(critical, 30).replaceAll(", ", " → ")}`;
}
