import type { TaskRecord } from "../../machines/task-context.ts";
import type { Finding } from "../../proof/finding.ts";
import type { StepView } from "./steps.ts";

/** `step` is null for what was measured on the finished code. */
export type TaskFinding = Finding & { step: string | null };

/** What the proof noticed in the completed steps. Untested lines that were measured again take the place of the steps'. */
export function findingsOf({ final, tip }: TaskRecord, steps: StepView[]): TaskFinding[] {
  const { files = [], findings: latest = [] } = (final?.tip === tip && final.untested) || {};
  const isCurrent = ({ kind, file }: Finding) => kind !== "not-executed" || !files.includes(file ?? "");
  return [
    ...steps
      .filter(({ status }) => status === "completed")
      .flatMap(({ anchor: step, findings }) => findings.filter(isCurrent).map((finding) => ({ ...finding, step }))),
    ...latest.map((finding) => ({ ...finding, step: null })),
  ];
}
