import type { Config } from "../config/config.ts";
import { spendingOf } from "../store/spending.ts";
import { dollars, grouped } from "../text/phrases.ts";
import type { Driver } from "./driver.ts";

export type Limits = Config["limits"];

/** Says which spending limit a task has reached since a person last renewed it, or gives null. */
export function overBudget({ db, taskId, task }: Driver, limits: Limits): string | null {
  const { billedUsd, unbilledTokens } = spendingOf(db, taskId);
  const { costUsd, tokens } = task.record.renewedAt;
  if (billedUsd > costUsd && billedUsd - costUsd >= limits.cost_usd) {
    return `the task has cost ${dollars(billedUsd)}, which reaches the limit of ${dollars(limits.cost_usd)} (limits.cost_usd)`;
  }
  if (unbilledTokens - tokens < limits.tokens) return null;
  const [used, limit] = [unbilledTokens, limits.tokens].map(grouped);
  return `the task has used ${used} tokens that are not billed by use, which reaches the limit of ${limit} (limits.tokens)`;
}

export function budgetLeftUsd({ db, taskId, task }: Driver, limits: Limits): number {
  return limits.cost_usd - (spendingOf(db, taskId).billedUsd - task.record.renewedAt.costUsd);
}
