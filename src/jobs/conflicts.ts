import { tickOf } from "../engine/plan-ticks.ts";
import { mergeWithTicks } from "../hosts/merge-ticks.ts";
import type { Setback } from "../machines/setback.ts";
import type { StoredStep } from "../store/steps.ts";
import { some } from "../text/phrases.ts";
import { tickedPlan } from "./briefing.ts";
import type { JobServices } from "./context.ts";

export function conflictSetback(files: string[]): Setback {
  return {
    kind: "conflict",
    summary: `it conflicts with what has landed, in ${some(files)}`,
    evidence: "Your work has been put on the branch's new tip. Make it fit with what landed before it.",
  };
}

/** A change that already conflicts with the tip cannot land as it is, so checking or reviewing it would be wasted. */
export async function conflictWithTip(services: JobServices, { spec, record }: StoredStep): Promise<Setback | null> {
  const { tip } = services.driver.task.record;
  const { work } = record;
  if (!work || work.base === tip || work.commit === work.base) return null;
  const plan = { path: tickedPlan(services)[0], ticks: [tickOf(spec)] };
  const { conflicts } = await mergeWithTicks(services.repository.git, tip, work.commit, plan);
  return conflicts.length > 0 ? conflictSetback(conflicts) : null;
}
