import type { Added } from "../../machines/added-steps.ts";
import type { StepState } from "../../machines/states.ts";
import { NEW_STEP, type StepRecord, upheldCommands } from "../../machines/step-context.ts";
import type { Verdict } from "../../machines/verdict.ts";
import type { Item } from "../../plan/plan.ts";
import type { Finding } from "../../proof/finding.ts";
import { type Evidence, evidenceLevel, isWeak, type Proof } from "../../proof/proof.ts";
import { answerTo, type LineComment } from "../../text/comments.ts";
import { describeEvidence } from "../../text/evidence.ts";
import type { Look } from "../../text/looks.ts";
import type { Database } from "../database.ts";
import type { StepProgress } from "../progress.ts";
import { type Attempt, attemptsByStep, costByStep } from "../spending.ts";

/** What can be said of one step, and on whose word. */
export interface StepView extends Omit<StepProgress, "state"> {
  look: Look;
  /** Its state in a word or two. */
  label: string;
  /** The attempt that it is on, counting one that has not ended. */
  attempt: number;
  /** Null until the step is completed. `summary` says it in words. */
  evidence: Evidence | null;
  summary: string | null;
  /** Why it is not done, or why it was declared done. */
  reason: string | null;
  /** These four are of its latest work. */
  findings: Finding[];
  tests: Proof["counts"];
  notes: string[];
  verdict: Verdict | null;
  /** The commands that passed on the tree that landed. Those that fail on the final tree are `broken` instead. */
  passed: string[];
  broken: string[];
  /** Commands that the reviewer agreed were wrong. */
  disputed: string[];
  /** What a person approved it in spite of. */
  overridden: string[];
  /** Who holds it, if an agent that drives itself does, and its last coder. */
  owner: string | null;
  coder: string | null;
  coders: Attempt[];
  costUsd: number;
  /** The comments on lines that it was added for. Its coder's `answer` is empty until it is completed. */
  comments: (LineComment & { answer: string })[];
}

/** A step's view, with the items of the plan that are about it. */
export interface StepFacts {
  view: StepView;
  tasks: Item[];
  criteria: Item[];
}

type Details = [anchor: string, [Item[], Item[], Item[], Added | null], record: Partial<StepRecord>];

/** SQLite builds the list as JSON, which is quicker than handing over each row. The condition is that of `details_to_show`. */
const DETAILS = `
  SELECT json_group_array(json_array(anchor, json_extract(spec, '$.tasks', '$.tests', '$.checkpoints', '$.added'), json(record)))
  FROM step_details WHERE task_id = ?
  AND (record != '{}' OR spec -> 'tests' != '[]' OR spec -> 'checkpoints' != '[]' OR spec ->> 'added' IS NOT NULL)`;

/** Shared, since a long plan has thousands of empty lists. */
const NONE: never[] = [];

const DOING: Partial<Record<StepState, string>> = {
  "building.implementing": "building",
  "building.ticking": "checking",
  "building.validating": "checking",
  "claimed.idle": "claimed",
  "claimed.working": "claimed",
  waiting: "needs you",
};

/** `failing` are the commands that fail on the final tree. `idle` says why no step of Pawl's is being worked on, if none is. */
export function stepFactsOf(
  db: Database,
  taskId: number,
  steps: StepProgress[],
  { failing, idle }: { failing: string[]; idle: string | null },
): StepFacts[] {
  const rows: Details[] = JSON.parse(db.value<string>(DETAILS, taskId) ?? "[]");
  const details = new Map(rows.map((row) => [row[0], row]));
  const [costs, coders] = [costByStep(db, taskId), attemptsByStep(db, taskId)];
  return steps.map((step) => {
    const row = details.get(step.anchor);
    const record = row && "attempts" in row[2] ? { ...NEW_STEP, ...row[2] } : NEW_STEP;
    const view = viewOfStep(step, record, failing);
    view.coders = coders.get(step.anchor) ?? NONE;
    view.costUsd = costs.get(step.anchor) ?? 0;
    if (idle && view.look === "busy" && !view.owner) Object.assign(view, { look: "pending", label: idle });
    return row ? withWhatWasAsked(view, row[1], record) : { view, tasks: NONE, criteria: NONE };
  });
}

function withWhatWasAsked(
  view: StepView,
  [tasks, tests, checkpoints, added]: Details[1],
  record: StepRecord,
): StepFacts {
  const summaries = view.status === "completed" ? (record.summaries ?? NONE) : NONE;
  view.comments = added?.comments?.map((each, at) => ({ ...each, answer: answerTo(at + 1, summaries) })) ?? NONE;
  return { view, tasks, criteria: added ? NONE : [...tests, ...checkpoints] };
}

function viewOfStep(step: StepProgress, record: StepRecord, failing: string[]): StepView {
  const { anchor, title, status, state, proven, attempts, commit } = step;
  const { completion, proof } = record;
  const hasLanded = completion?.how === "landed";
  const commands = completion?.passed ?? NONE;
  const broken = commands.filter((label) => failing.includes(label));
  const evidence = completion && (hasLanded ? evidenceLevel(proof, commands.length > 0) : "declared");
  const look = broken.length > 0 ? "broken" : lookOf(step, evidence, proof);
  return {
    anchor,
    title,
    status,
    proven,
    attempts,
    commit,
    look,
    label: labelOf(look, state, record),
    attempt: attempts + Number(state === "building.implementing"),
    evidence,
    summary: evidence && describeEvidence(evidence, proof),
    reason: completion ? completion.reason : (record.setback?.summary ?? null),
    findings: proof?.findings ?? NONE,
    tests: proof?.counts ?? null,
    notes: proof?.notes ?? NONE,
    verdict: record.verdict,
    passed: commands.filter((label) => !failing.includes(label)),
    broken,
    disputed: hasLanded ? upheldCommands(record) : NONE,
    overridden: hasLanded ? record.overridden : NONE,
    owner: record.claim?.owner ?? null,
    coder: record.coder?.agent ?? null,
    coders: NONE,
    comments: NONE,
    costUsd: 0,
  };
}

function lookOf({ status }: StepProgress, evidence: Evidence | null, proof: Proof | null): Look {
  if (evidence) return evidence === "tested" && isWeak(proof) ? "weak" : evidence;
  return status === "pending" || status === "skipped" || status === "waiting" ? status : "busy";
}

function labelOf(look: Look, state: StepState, { undone }: StepRecord): string {
  if (look === "weak") return "weakly tested";
  if (look === "skipped" && undone) return "undone";
  return state === "completed" ? look : (DOING[state] ?? state);
}
