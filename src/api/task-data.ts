import type { Progress } from "../store/progress.ts";
import { commandFor } from "../text/commands.ts";

/** A task as `status`, `run` and `do` print it in JSON. These names are a promise to scripts. */
export function taskData({ task, phase, steps, decisions, spending, placed }: Progress) {
  const { name, record } = task;
  return {
    name,
    state: phase,
    branch: task.branch,
    target: task.target,
    merged: record.merged,
    pull_request: record.pullRequest,
    plan: task.plan.file,
    steps: steps.map(({ anchor, title, status, proven, attempts, commit }) => ({
      anchor,
      title,
      status,
      proven,
      attempts,
      commit,
    })),
    decisions: decisions.map((decision) => ({
      id: decision.id,
      step: decision.step,
      kind: decision.kind,
      message: decision.message,
      detail: decision.detail,
      commands: decision.options.map((option) => commandFor(name, decision, option)),
    })),
    remote_jobs: placed.map(({ id, step, kind, status, agent, place }) => ({ id, step, kind, status, agent, place })),
    usage: {
      input_tokens: spending.inputTokens,
      output_tokens: spending.outputTokens,
      cost_usd: Math.round((spending.billedUsd + spending.estimatedUsd) * 1e6) / 1e6,
      estimated_usd: Math.round(spending.estimatedUsd * 1e6) / 1e6,
    },
    final_review: record.review && {
      verdict: record.review.verdict,
      summary: record.review.summary,
      overridden: record.reviewOverridden,
    },
    gardener: record.garden && {
      outcome: record.garden.outcome,
      summary: record.garden.summary,
      files: record.garden.work?.files ?? [],
    },
  };
}
