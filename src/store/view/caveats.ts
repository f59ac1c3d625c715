import { describeDropped } from "../../machines/verdict.ts";
import type { Look } from "../../text/looks.ts";
import { short } from "../../text/phrases.ts";
import { flakyChecks } from "../check-runs.ts";
import type { Database } from "../database.ts";
import { eventsOfType } from "../events.ts";
import type { Task } from "../tasks.ts";
import { undoneSteps } from "../undone.ts";
import type { Criterion } from "./criteria.ts";
import type { TaskFinding } from "./findings.ts";
import type { StepFacts, StepView } from "./steps.ts";

/** One kind of thing that a green outcome does not vouch for. In `text`, backticks mark code. */
export interface Caveat {
  kind: keyof typeof KINDS;
  title: string;
  meaning: string;
  items: { step: string | null; text: string; file?: string }[];
}

/** What matters most comes first. */
const KINDS = {
  broken: ["Broken", "Fails on the final tree"],
  red: ["Still red", "Red before any work, and must be green at the end"],
  unmerged: ["Not merged", "The task was merged without this. It stays on the task's branch"],
  "not-built": ["Not built", "Skipped, optional or undone"],
  assumed: ["Assumed", "The refiner chose this, where the goal did not say"],
  judged: ["Only judged", "No command proves this. It rests on a reviewer's word"],
  unjudged: ["Not shown", "No command shows this, and no reviewer approved it"],
  noted: ["Reviewer's notes", "Said by a reviewer who let the change through"],
  noticed: ["Noticed", "What running the tests showed"],
  weak: ["Weak evidence", "Shows that something was added, and not that it works"],
  overridden: ["Overridden", "A person approved in spite of this"],
  declared: ["Declared", "Marked as done, and not built or checked by Pawl"],
  unchecked: ["Unchecked", "Landed with no check that passed"],
  disputed: ["Disputed", "The reviewer agreed that the command is wrong"],
  manual: ["Check by hand", "Only a person can check this"],
  unseen: ["Not seen", "What Pawl could not run or read"],
  flaky: ["Flaky", "Passed only on a second run"],
  unconfined: ["Not confined", "Jobs ran with no sandbox, and could change whatever you can"],
  rescued: ["Rescued", "Work that did not land is kept on these refs"],
} as const;

const code = (text: string) => `\`${text}\``;
const ofTask = (texts: Iterable<string>) => [...new Set(texts)].map((text) => ({ step: null, text }));

export function caveatsOf(
  db: Database,
  task: Task,
  steps: StepFacts[],
  criteria: Criterion[],
  findings: TaskFinding[],
): Caveat[] {
  const { id, state, record, rules } = task;
  const done = steps.filter(({ view }) => view.status === "completed");
  const isDone = new Set([...done.map(({ view }) => view.anchor), ...(state === "complete" ? [null] : [])]);
  const declared = new Set(done.flatMap(({ view }) => (view.look === "declared" ? view.anchor : [])));
  const ofSteps = (pick: (step: StepView, facts: StepFacts) => string[], among = done) =>
    among.flatMap((facts) => pick(facts.view, facts).map((text) => ({ step: facts.view.anchor, text })));
  const looking = (wanted: Look) => ofSteps(({ look, title }) => (look === wanted ? [title] : []));
  const inStatus = (wanted: Criterion["status"]) =>
    criteria.flatMap(({ step, text, status }) => (status === wanted ? { step, text } : []));
  const skipped = steps.filter(({ view }) => view.status === "skipped");
  // An undone step that is still completed has reached the target without its revert.
  const unreverted = record.merged ? undoneSteps(db, id).filter(({ step }) => step.state === "completed") : [];
  const missed = [...(record.following?.missed ?? []), ...unreverted.map(({ revert }) => revert?.anchor)];
  const asOf = (commit?: string) =>
    commit && commit !== record.tip && done.length > 1
      ? `, as of commit ${code(short(commit))}. Other steps may have changed that`
      : "";

  const items: Record<Caveat["kind"], Caveat["items"]> = {
    broken: [...inStatus("broken").filter(({ step }) => step === null), ...ofSteps(({ broken }) => broken.map(code))],
    red: state === "complete" ? [] : ofTask(record.red.filter((check) => rules.checks.includes(check)).map(code)),
    unmerged: ofSteps(({ anchor, title }) => (missed.includes(anchor) ? [title] : [])),
    "not-built": ofSteps(({ title, label }) => [`${title} (${label})`], skipped),
    assumed: ofTask(record.planning?.assumptions ?? []),
    judged: inStatus("judged"),
    unjudged: inStatus("open").filter(({ step }) => isDone.has(step) && !declared.has(step ?? "")),
    noted: [
      ...ofTask(record.review?.verdict === "approve" ? record.review.findings : []),
      ...ofSteps(({ verdict }) => verdict?.findings ?? []),
    ],
    noticed: findings.map(({ step, message, file, commit }) => ({
      step,
      text: `${step ? "" : "The change "}${message}${asOf(commit)}`,
      file: file ?? undefined,
    })),
    weak: ofSteps(({ look, summary }) => (look === "weak" ? [summary ?? ""] : [])),
    overridden: [
      ...ofTask(record.reviewOverridden ? ["the final review"] : []),
      ...ofSteps(({ overridden }) => overridden),
    ],
    declared: looking("declared"),
    unchecked: looking("unchecked"),
    disputed: ofSteps(({ disputed }) => disputed.map(code)),
    manual: [
      ...ofSteps((_, { tasks }) => tasks.flatMap(({ manual, optional, text }) => (manual && !optional ? text : []))),
      ...inStatus("manual").filter(({ step }) => step === null || isDone.has(step)),
    ],
    unseen: ofTask([
      ...done.flatMap(({ view }) => view.notes),
      ...[record.review, ...done.map(({ view }) => view.verdict)].flatMap(
        (verdict) => verdict?.dropped?.map(describeDropped) ?? [],
      ),
    ]),
    flaky: ofTask(flakyChecks(db, id).map(code)),
    unconfined: ofTask(eventsOfType(db, id, "warning").flatMap(({ data }) => data.unconfined ?? [])),
    rescued: ofTask(rescuedRefs(db, id).map(code)),
  };
  return (Object.keys(KINDS) as Caveat["kind"][]).flatMap((kind) =>
    items[kind].length > 0 ? { kind, title: KINDS[kind][0], meaning: KINDS[kind][1], items: items[kind] } : [],
  );
}

function rescuedRefs(db: Database, taskId: number): string[] {
  const cleaned = new Set(eventsOfType(db, taskId, "note").flatMap(({ data }) => data.cleaned ?? []));
  return eventsOfType(db, taskId, "rescue").flatMap(({ data }) => (cleaned.has(data.ref) ? [] : data.ref));
}
