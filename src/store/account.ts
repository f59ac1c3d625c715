import { criteriaOf, manualChecksOf } from "../plan/plan.ts";
import { labelOfStep } from "../text/progress.ts";
import { flakyChecks } from "./check-runs.ts";
import type { Database } from "./database.ts";
import { listEvents } from "./events.ts";
import { type Progress, progressOf, type StepProgress } from "./progress.ts";
import { costByStep } from "./spending.ts";
import { listSteps } from "./steps.ts";

/** What can be said of one step, and on whose word. */
export interface StepAccount extends StepProgress {
  statusLabel: string;
  /** The checks that passed on the tree that landed. */
  passed: string[];
  /** Criteria that only a reviewer judged, and commands that the reviewer agreed were wrong. */
  judged: string[];
  disputed: string[];
  /** What a person approved it in spite of. */
  overridden: string[];
  costUsd: number | undefined;
}

export interface Account {
  progress: Progress;
  steps: StepAccount[];
  /** What only a person can check. */
  manual: string[];
  flaky: string[];
  /** The refs that hold work which did not land. */
  rescued: string[];
}

/** What was proven and what was not, for the closing summary, the report and a pull request. */
export function accountOf(db: Database, taskId: number): Account {
  return db.read(() => {
    const progress = progressOf(db, taskId);
    const stored = new Map(listSteps(db, taskId, "completed").map((step) => [step.anchor, step]));
    const costs = costByStep(db, taskId);
    const accountFor = (step: StepProgress): StepAccount => {
      const completed = stored.get(step.anchor);
      const hasLanded = completed?.record.completion?.how === "landed";
      return {
        ...step,
        statusLabel: labelOfStep(step, hasLanded),
        passed: completed?.record.completion?.passed ?? [],
        judged: hasLanded ? criteriaOf(completed.spec) : [],
        disputed: hasLanded ? completed.record.disputes.map(({ command }) => command) : [],
        overridden: hasLanded ? completed.record.overridden : [],
        costUsd: costs.get(step.anchor),
      };
    };
    const manual = [...stored.values()].flatMap(({ anchor, spec }) =>
      manualChecksOf(spec).map((text) => `${anchor}: ${text}`),
    );
    const rescued = new Set(listEvents(db, taskId, { types: ["rescue"] }).map(({ data }) => String(data.ref)));
    return {
      progress,
      steps: progress.steps.map(accountFor),
      manual,
      flaky: flakyChecks(db, taskId),
      rescued: [...rescued],
    };
  });
}
