import { criteriaOf, manualChecksOf } from "../plan/plan.ts";
import { labelOfStep } from "../text/progress.ts";
import { flakyChecks } from "./check-runs.ts";
import type { Database } from "./database.ts";
import { listEvents } from "./events.ts";
import { type Criterion, criteriaOfTask, evidenceByStep, type StepEvidence } from "./evidence.ts";
import { type Progress, progressOf, type StepProgress } from "./progress.ts";
import type { Attempt } from "./spending.ts";
import { attemptsByStep, costByStep } from "./spending.ts";
import { listSteps } from "./steps.ts";

/** What can be said of one step, and on whose word. */
export interface StepAccount extends StepProgress, StepEvidence {
  statusLabel: string;
  /** The checks that passed on the tree that landed. Those that fail on the final tree are `broken` instead. */
  passed: string[];
  broken: string[];
  /** Criteria that only a reviewer judged, and commands that the reviewer agreed were wrong. */
  judged: string[];
  disputed: string[];
  /** What a person approved it in spite of. */
  overridden: string[];
  costUsd: number | undefined;
  coders: Attempt[];
}

export interface Account {
  progress: Progress;
  steps: StepAccount[];
  criteria: Criterion[];
  /** What the proof could not run or read. */
  notes: string[];
  /** What only a person can check. */
  manual: Pick<Criterion, "step" | "text">[];
  flaky: string[];
  /** The refs that hold work which did not land. */
  rescued: string[];
  /** Why some jobs ran with no sandbox, if any did. */
  unconfined: string[];
}

/** What was proven and what was not, for the closing summary, the report and a pull request. */
export function accountOf(db: Database, taskId: number): Account {
  return db.read(() => {
    const progress = progressOf(db, taskId);
    const stored = new Map(listSteps(db, taskId, "completed").map((step) => [step.anchor, step]));
    const costs = costByStep(db, taskId);
    const coders = attemptsByStep(db, taskId);
    const evidenceOf = evidenceByStep(db, taskId);
    const { final, tip } = progress.task.record;
    const failing = final?.tip === tip ? final.failed : [];
    const accountFor = (step: StepProgress): StepAccount => {
      const completed = stored.get(step.anchor);
      const hasLanded = completed?.record.completion?.how === "landed";
      const passed = completed?.record.completion?.passed ?? [];
      return {
        ...step,
        ...evidenceOf(step.anchor),
        statusLabel: labelOfStep(step, hasLanded),
        passed: passed.filter((label) => !failing.includes(label)),
        broken: passed.filter((label) => failing.includes(label)),
        judged: hasLanded ? criteriaOf(completed.spec) : [],
        disputed: hasLanded ? completed.record.disputes.map(({ command }) => command) : [],
        overridden: hasLanded ? completed.record.overridden : [],
        costUsd: costs.get(step.anchor),
        coders: coders.get(step.anchor) ?? [],
      };
    };
    const manual = [...stored.values()].flatMap(({ anchor, spec }) =>
      manualChecksOf(spec).map((text) => ({ step: anchor, text })),
    );
    const criteria = criteriaOfTask(db, taskId);
    const ownManual = criteria.flatMap(({ step, status, text }) =>
      step === null && status === "manual" ? { step, text } : [],
    );
    const notes = new Set([...stored.values()].flatMap(({ record }) => record.proof?.notes ?? []));
    const rescued = new Set(listEvents(db, taskId, { types: ["rescue"] }).map(({ data }) => String(data.ref)));
    for (const { data } of listEvents(db, taskId, { types: ["note"] }))
      for (const ref of (data.cleaned as string[] | undefined) ?? []) rescued.delete(ref);
    return {
      progress,
      steps: progress.steps.map(accountFor),
      criteria,
      notes: [...notes],
      manual: [...manual, ...ownManual],
      flaky: flakyChecks(db, taskId),
      rescued: [...rescued],
      unconfined: [
        ...new Set(
          listEvents(db, taskId, { types: ["warning"] }).flatMap(
            ({ data }) => (data.unconfined as string | undefined) ?? [],
          ),
        ),
      ],
    };
  });
}
