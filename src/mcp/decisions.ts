import type { DecisionView } from "../api/view.ts";
import { clip } from "../text/clip.ts";

export const ASK_THE_USER = "Ask the user, and pass on what they say with decide. Do not decide for them.";

const MOST_DECISIONS = 10;

export function decisionsData(decisions: (DecisionView & { task: string })[]) {
  return decisions.slice(0, MOST_DECISIONS).map(({ id, task, step, kind, message, detail, options }) => ({
    id,
    task,
    step,
    kind,
    message,
    detail: clip(detail, 1500),
    options: [...options, "abandon"],
  }));
}

export function describeDecisions(decisions: ReturnType<typeof decisionsData>): string[] {
  return decisions.map(({ id, task, step, message, detail, options }) =>
    `Decision ${id}, for ${step ? `${step} of ` : ""}${task}, needs a person (${options.join(", ")}): ${message}\n${clip(detail, 500)}`.trim(),
  );
}
