import { plural } from "./phrases.ts";

/** How a step is drawn, in a terminal and on a page. Only one that was tested is green. */
export const LOOKS = {
  broken: { symbol: "✗", colour: "red", tone: "bad" },
  tested: { symbol: "✓", colour: "green", tone: "good" },
  weak: { symbol: "✓", colour: "yellow", tone: "unproven" },
  checked: { symbol: "✓", colour: null, tone: "unproven" },
  unchecked: { symbol: "○", colour: "yellow", tone: "wary" },
  declared: { symbol: "○", colour: "yellow", tone: "wary" },
  waiting: { symbol: "!", colour: "yellow", tone: "wary" },
  busy: { symbol: "▸", colour: "cyan", tone: "busy" },
  pending: { symbol: "·", colour: "dim", tone: "idle" },
  skipped: { symbol: "-", colour: "dim", tone: "idle" },
} as const;

export type Look = keyof typeof LOOKS;

const OF_DONE_STEPS = ["broken", "tested", "weak", "checked", "unchecked", "declared"] as const;

/** What is known of the steps that are done, such as "2 tested, 1 checked". */
export function describeLooks(counts: Partial<Record<Look, number>>): string {
  return OF_DONE_STEPS.flatMap((look) =>
    counts[look] ? `${counts[look]} ${look === "weak" ? "weakly tested" : look}` : [],
  ).join(", ");
}

export function describeDone({ completed, wanted, undone }: Record<"completed" | "wanted" | "undone", number>): string {
  return `${completed} of ${plural(wanted, "step")} done${undone > 0 ? ` and ${undone} undone` : ""}`;
}
