import type { Database } from "./database.ts";

/** Steps under an outside claim. There are few, however long the plan is. */
const HELD = `
  SELECT anchor, position, unmet, record ->> '$.claim.owner' AS owner, record ->> '$.claim.expiresAt' AS expiresAt
  FROM steps INDEXED BY steps_by_position CROSS JOIN step_details USING (task_id, anchor)
  WHERE task_id = ?1 AND status IN ('claimed', 'in_progress') AND state LIKE 'claimed.%'`;
const READY = "FROM steps INDEXED BY steps_by_position WHERE task_id = ?1 AND status = 'pending' AND unmet = 0";

export interface HeldStep {
  anchor: string;
  position: number;
  unmet: number;
  owner: string;
  expiresAt: number;
}

/** In the plan's order. */
export function heldSteps(db: Database, taskId: number): HeldStep[] {
  return db.all<HeldStep>(`${HELD} ORDER BY position`, taskId);
}

export function firstReadyStep(db: Database, taskId: number): { anchor: string; position: number } | undefined {
  return db.get(`SELECT anchor, position ${READY} ORDER BY position LIMIT 1`, taskId);
}

/** How many steps anyone could claim at the time `now`, and how many are not finished. */
export function countRemaining(db: Database, taskId: number, now: number): { ready: number; open: number } {
  const sql = `SELECT
    (SELECT count(*) ${READY}) + (SELECT count(*) FROM (${HELD}) WHERE unmet = 0 AND expiresAt <= ?2) AS ready,
    (SELECT count(*) FROM steps INDEXED BY steps_by_position
     WHERE task_id = ?1 AND status IN ('pending', 'claimed', 'in_progress', 'waiting')) AS open`;
  return db.get(sql, taskId, now) ?? { ready: 0, open: 0 };
}

export interface ListedStep {
  anchor: string;
  title: string;
  step_index: number;
}

export type StepGroups = Record<"ready" | "blocked" | "completed" | "skipped" | "expired_claim", ListedStep[]>;

/** SQLite builds the lists as JSON, which is several times quicker than handing over each row. */
const GROUPS = `
  WITH expired AS MATERIALIZED (SELECT anchor FROM (${HELD}) WHERE unmet = 0 AND expiresAt <= ?2)
  SELECT name, json_group_array(json_object('anchor', anchor, 'title', title, 'step_index', position)) AS steps
  FROM (
    SELECT anchor, title, position, CASE
      WHEN status = 'pending' THEN iif(unmet = 0, 'ready', 'blocked')
      WHEN status IN ('completed', 'skipped') THEN status
      ELSE iif(anchor IN expired, 'expired_claim', 'blocked') END AS name
    FROM steps WHERE task_id = ?1)
  GROUP BY name`;

/** Every step, by whether it can be claimed at the time `now`. One that somebody is working on counts as blocked. */
export function groupSteps(db: Database, taskId: number, now: number): StepGroups {
  const groups: StepGroups = { ready: [], blocked: [], completed: [], skipped: [], expired_claim: [] };
  for (const { name, steps } of db.all<{ name: keyof StepGroups; steps: string }>(GROUPS, taskId, now)) {
    groups[name] = (JSON.parse(steps) as ListedStep[]).sort((a, b) => a.step_index - b.step_index);
  }
  return groups;
}

/** When each finished step was finished. */
export function finishTimes(db: Database, taskId: number): Map<string, number> {
  const sql = "SELECT anchor, finished_at AS at FROM steps WHERE task_id = ? AND finished_at IS NOT NULL";
  return new Map(db.all<{ anchor: string; at: number }>(sql, taskId).map(({ anchor, at }) => [anchor, at]));
}

/** Whether an earlier task had this name, so that the history may hold its trailers. */
export function hasNamesake(db: Database, name: string): boolean {
  return db.get("SELECT 1 FROM tasks WHERE name = ? AND live IS NULL", name) !== undefined;
}
