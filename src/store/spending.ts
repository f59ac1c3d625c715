import type { Spending } from "../text/progress.ts";
import type { Database } from "./database.ts";
import type { Job } from "./jobs.ts";

export interface Usage {
  inputTokens: number;
  outputTokens: number;
  /** Null where the price is unknown. */
  costUsd: number | null;
  /** False on a subscription, where the cost is only an estimate. */
  billed: boolean;
}

const NOTHING: Spending = { inputTokens: 0, outputTokens: 0, billedUsd: 0, estimatedUsd: 0, unbilledTokens: 0 };

export function spendingOf(db: Database, taskId: number): Spending {
  const sql = `SELECT input_tokens AS inputTokens, output_tokens AS outputTokens, billed_usd AS billedUsd,
    estimated_usd AS estimatedUsd, unbilled_tokens AS unbilledTokens FROM spending WHERE task_id = ?`;
  return db.get<Spending>(sql, taskId) ?? NOTHING;
}

/** Adds to what a job has used, whatever has become of the job: nothing rewinds cost. */
export function addUsage(db: Database, taskId: number, jobId: number, usage: Usage): void {
  const { inputTokens, outputTokens, costUsd } = usage;
  const billed = usage.billed && costUsd !== null;
  db.write(() => {
    db.run(
      `UPDATE jobs SET input_tokens = input_tokens + ?1, output_tokens = output_tokens + ?2,
       cost_usd = coalesce(cost_usd + ?3, ?3, cost_usd), billed = max(billed, ?4) WHERE id = ?5`,
      inputTokens,
      outputTokens,
      costUsd,
      Number(billed),
      jobId,
    );
    db.run(
      `INSERT INTO spending VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET
       input_tokens = input_tokens + ?2, output_tokens = output_tokens + ?3, billed_usd = billed_usd + ?4,
       estimated_usd = estimated_usd + ?5, unbilled_tokens = unbilled_tokens + ?6`,
      taskId,
      inputTokens,
      outputTokens,
      billed ? costUsd : 0,
      billed ? 0 : (costUsd ?? 0),
      billed ? 0 : inputTokens + outputTokens,
    );
  });
}

const RECENT_JOBS = 200;

/**
 * The most that this agent was lately billed for such a job, in any task. One that was cut short counts double, so
 * that it is not cut at the same place again.
 */
export function likelyCostUsd(db: Database, { agent, kind }: Pick<Job, "agent" | "kind">): number {
  const sql = `SELECT max(cost_usd * iif(status = 'interrupted', 2, 1)) FROM jobs
    WHERE id > (SELECT max(id) FROM jobs) - ? AND agent = ? AND kind = ? AND billed`;
  return db.value<number | null>(sql, RECENT_JOBS, agent, kind) ?? 0;
}

/** What each step's jobs have cost, where any had a known price. */
export function costByStep(db: Database, taskId: number): Map<string, number> {
  const sql =
    "SELECT step, sum(cost_usd) AS usd FROM jobs WHERE task_id = ? AND step NOTNULL AND cost_usd > 0 GROUP BY step";
  return new Map(db.all<{ step: string; usd: number }>(sql, taskId).map(({ step, usd }) => [step, usd]));
}

export interface Attempt {
  agent: string;
  costUsd: number | null;
}

/** Who made each attempt at each step, oldest first. */
export function attemptsByStep(db: Database, taskId: number): Map<string, Attempt[]> {
  const sql = `SELECT step, json_group_array(json_object('agent', coalesce(agent, ''), 'costUsd', cost_usd)) AS list
    FROM (SELECT * FROM jobs WHERE task_id = ? AND kind = 'coder' AND status = 'done' ORDER BY id) GROUP BY step`;
  return new Map(db.all<{ step: string; list: string }>(sql, taskId).map(({ step, list }) => [step, JSON.parse(list)]));
}
