import type { Phase, StepState, StepStatus } from "../machines/states.ts";
import type { TaskRecord } from "../machines/task-context.ts";
import { dollars, grouped, plural } from "./phrases.ts";

export interface Spending {
  inputTokens: number;
  outputTokens: number;
  billedUsd: number;
  estimatedUsd: number;
  /** Tokens that no bill bounds: those on a subscription, or at an unknown price. */
  unbilledTokens: number;
}

export function describeSpending({
  inputTokens,
  outputTokens,
  billedUsd,
  estimatedUsd,
  unbilledTokens,
}: Spending): string {
  if (inputTokens + outputTokens + billedUsd + estimatedUsd === 0) return "no use was reported";
  const costs = [
    billedUsd > 0 || unbilledTokens === 0 ? dollars(billedUsd) : "",
    estimatedUsd > 0
      ? `an estimated ${dollars(estimatedUsd)} on a subscription`
      : unbilledTokens > 0
        ? "an unknown price"
        : "",
  ];
  const [input, output] = [inputTokens, outputTokens].map(grouped);
  return `${costs.filter(Boolean).join(" and ")}, for ${input} tokens in and ${output} out`;
}

const DOING: Partial<Record<StepState, string>> = {
  "building.implementing": "building",
  "building.ticking": "checking",
  "building.validating": "checking",
  "claimed.idle": "claimed",
  "claimed.working": "claimed",
};

/** A step's state in a word or two. */
export function labelOfStep(
  { status, state, proven }: { status: StepStatus; state: StepState; proven: boolean },
  hasLanded: boolean,
): string {
  if (status === "completed") return proven ? "proven" : hasLanded ? "landed unchecked" : "declared";
  return DOING[state] ?? state;
}

interface Headline {
  task: {
    name: string;
    branch: string;
    target: string;
    record: Pick<TaskRecord, "merged" | "pullRequest" | "following">;
  };
  phase: Phase;
  counts: Record<"total" | "completed" | "skipped", number>;
  decisions: unknown[];
}

export function headline({ task: { name, branch, target, record }, phase, counts, decisions }: Headline): string {
  if (record.merged) return `${name} is complete and merged into ${target}.`;
  if (phase === "complete")
    return `${name} is complete on ${branch}${record.pullRequest ? `, with the pull request ${record.pullRequest}` : ""}.`;
  if (phase === "following")
    return `${name} is following its pull request${decisions.length > 0 ? ", and needs you" : ""}.`;
  if (phase === "abandoned" && record.following?.state === "closed")
    return `${name} was abandoned, as its pull request was closed. What had landed is on ${branch}.`;
  if (phase === "abandoned") return `${name} was abandoned. What had landed is on ${branch}.`;
  const done =
    counts.total > 0 ? `, with ${counts.completed} of ${plural(counts.total - counts.skipped, "step")} done` : "";
  return `${name} is ${phase === "finalReviewing" ? "in its final review" : phase}${done}${decisions.length > 0 ? ", and needs you" : ""}.`;
}
