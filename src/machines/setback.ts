import { digest } from "../text/digest.ts";

/** Why a step is not moving forward. The evidence goes to its next coder, or to a person. */
export interface Setback {
  kind:
    | "agent"
    | "question"
    | "denied"
    | "hook"
    | "checks"
    | "guard"
    | "empty"
    | "review"
    | "needs-human"
    | "no-verdict"
    | "conflict"
    | "red-merge";
  /** One line that names the cause. */
  summary: string;
  evidence: string;
  /** For the person alone, if it comes to one. */
  advice?: string;
}

/** One failed attempt, reduced to what tells it apart from another. */
export interface Failure {
  kind: Setback["kind"];
  tree: string;
  symptom: string;
}

const SAME_TREE_LIMIT = 3;
const SAME_SYMPTOM_LIMIT = 4;
/** Durations, times, addresses, ports and worktree slots differ between two runs of one failure. Counts do not. */
const NOISE = /\d+\.\d+|\d+ ?m?s\b|\d\d:\d\d:\d\d|\b0x[\da-f]+|\b[\da-f]{7,}\b|:\d{5}\b|slot-\d+/g;

export function failureOf(setback: Setback, tree: string): Failure {
  return { kind: setback.kind, tree, symptom: digest(`${setback.summary}${setback.evidence}`.replace(NOISE, "")) };
}

/** Says how the attempts go round in circles, or gives null while they may be getting somewhere. */
export function circling(failures: readonly Failure[]): string | null {
  const last = failures.at(-1);
  if (!last || last.kind === "conflict" || last.kind === "red-merge") return null;
  if (failures.filter(({ tree }) => tree === last.tree).length >= SAME_TREE_LIMIT) {
    return `${SAME_TREE_LIMIT} attempts ended on the same tree`;
  }
  const recent = failures.slice(-SAME_SYMPTOM_LIMIT).filter(({ symptom }) => symptom === last.symptom);
  return recent.length === SAME_SYMPTOM_LIMIT ? `${SAME_SYMPTOM_LIMIT} attempts in a row failed the same way` : null;
}

/** These arise only once the checks are green, so approving one never approves a red check. */
export function isApprovable(setback: Setback | null): boolean {
  return ["guard", "review", "needs-human", "no-verdict"].includes(setback?.kind ?? "");
}
