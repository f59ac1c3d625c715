import { NEW_STEP, type StepRecord, upheldCommands } from "../machines/step-context.ts";
import { type Item, labelOf, type Step } from "../plan/plan.ts";
import { readPlan } from "../plan/read.ts";
import type { Finding } from "../proof/finding.ts";
import { type Evidence, evidenceLevel } from "../proof/proof.ts";
import { describeEvidence } from "../text/evidence.ts";
import type { Database } from "./database.ts";
import { getTask, planTextOf } from "./tasks.ts";

export interface StepEvidence {
  /** Null until the step is completed. `summary` says it in words. */
  evidence: Evidence | null;
  summary: string | null;
  /** Those of its latest work. */
  findings: Finding[];
}

/** A test, a checkpoint or an acceptance item, and what became of it. */
export interface Criterion {
  text: string;
  /** Null for the plan's own. */
  step: string | null;
  command: string | null;
  status: "proven" | "judged" | "manual" | "disputed" | "open" | "broken";
}

export function evidenceOfStep({
  completion,
  proof,
}: Pick<StepRecord, "completion" | "proof"> = NEW_STEP): StepEvidence {
  if (completion?.how === "declared")
    return { evidence: "declared", summary: describeEvidence("declared", null), findings: [] };
  const evidence = completion && evidenceLevel(proof, completion.passed.length > 0);
  return { evidence, summary: evidence && describeEvidence(evidence, proof), findings: proof?.findings ?? [] };
}

/** Gives any step's evidence by its anchor, from one query. */
export function evidenceByStep(db: Database, taskId: number): (anchor: string) => StepEvidence {
  const sql = `SELECT anchor, json_object('completion', record -> '$.completion', 'proof', record -> '$.proof') AS parts
    FROM step_details WHERE task_id = ? AND record != '{}'`;
  const rows = db.all<{ anchor: string; parts: string }>(sql, taskId);
  const records = new Map(rows.map(({ anchor, parts }) => [anchor, JSON.parse(parts)]));
  return (anchor) => evidenceOfStep(records.get(anchor));
}

const WITH_ITEMS = `SELECT anchor, spec -> '$.tests' AS tests, spec -> '$.checkpoints' AS checkpoints,
    spec -> '$.added' IS NOT NULL AS isAdded, record
  FROM steps JOIN step_details USING (task_id, anchor)
  WHERE task_id = ? AND (spec -> '$.tests' != '[]' OR spec -> '$.checkpoints' != '[]') ORDER BY position`;

/** The plan's own criteria, and then each step's. */
export function criteriaOfTask(db: Database, taskId: number): Criterion[] {
  const { record: task, plan } = getTask(db, taskId);
  const final = task.final?.tip === task.tip ? task.final : null;
  const steps = db
    .all<Record<"anchor" | "tests" | "checkpoints" | "record", string> & { isAdded: number }>(WITH_ITEMS, taskId)
    .map((row) => ({
      ...row,
      items: [...JSON.parse(row.tests), ...JSON.parse(row.checkpoints)] as Step["tests"],
      record: { ...NEW_STEP, ...JSON.parse(row.record) } as StepRecord,
    }));
  const disputed = new Set(steps.flatMap(({ record }) => (record.completion ? upheldCommands(record) : [])));
  const criterion = (item: Item, step: string | null, passed: string[], isApproved: boolean): Criterion => {
    const label = item.command && labelOf(item.command);
    const ofCommand = (name: string) => {
      if (passed.includes(name)) return final?.failed.includes(name) ? "broken" : "proven";
      return disputed.has(name) ? "disputed" : step === null && final?.failed.includes(name) ? "broken" : "open";
    };
    const status = item.manual ? "manual" : label ? ofCommand(label) : isApproved ? "judged" : "open";
    return { text: item.text, step, command: item.command?.run ?? null, status };
  };
  const own = plan.criteria ?? readPlan(planTextOf(db, taskId)).criteria;
  return [
    ...own.map((item) => criterion(item, null, final?.passed ?? [], task.review?.verdict === "approve")),
    ...steps.flatMap(({ anchor, items, isAdded, record: { completion, verdict } }) => {
      const isApproved = completion?.how === "landed" && /^(?:approve|already-done)$/.test(verdict?.verdict ?? "");
      return isAdded
        ? []
        : items
            .filter(({ optional }) => !optional)
            .map((item) => criterion(item, anchor, completion?.passed ?? [], isApproved));
    }),
  ];
}
