import { type Command, type Plan, withoutCommands } from "../plan/plan.ts";
import type { Finding } from "../proof/finding.ts";
import type { Size } from "../roles/roles.ts";
import { bullets } from "../text/markdown.ts";
import { plural, short, some } from "../text/phrases.ts";
import type { Ceremony } from "./ceremony.ts";
import type { AddedStep, Asking, Settlement } from "./effects.ts";
import type { Following } from "./following.ts";
import { type Intent, NO_INTENT } from "./intent.ts";
import type { Rules } from "./rules.ts";
import type { Setback } from "./setback.ts";
import type { Work } from "./step-context.ts";
import { type Reviewed, reasonsOf, reproductionsIn, type Verdict } from "./verdict.ts";

export type PauseReason = "budget" | "agents" | "program" | "boundary" | "guess";

/** What a delivery would cost, and so needs a person's word. */
export type Risk = "dropped-commits" | "rewritten-branch";

/** The issue that a goal was taken from. */
export interface Origin {
  url: string;
  /** How a pull request names it, such as `#12`. */
  reference: string;
  title: string;
  /** Its author has write access. If not, a plan that is made from it runs no commands of its own. */
  isTrusted: boolean;
}

/** What is gathered on the way from a goal to a plan. */
export interface Planning extends Ceremony {
  goal: string;
  /** The person said that the goal is one step, so nothing waits for approval. */
  quick?: boolean;
  issue?: Origin;
  /** The text of a plan whose reading was not certain. The planner only writes it out as steps. */
  source?: string;
  images: string[];
  refined: string;
  /** What the refiner chose where the person did not say. */
  assumptions?: string[];
  questions: string[];
  answer: string;
  analysis: string;
  research: string;
  /** Why the last draft came back: the validator's findings, the critic's, or a person's words. */
  feedback: string;
  /** Everything that a person has said of the drafts. */
  guidance: string[];
  critique: Verdict | null;
  /** The last valid draft in brief, with every command that it will run. */
  outline: string;
  /** Of the text that the outline was made from. */
  fingerprint?: string;
  /** Why this plan needs a person, even under `--yes`. */
  doubt: string;
  drafts: number;
  /** Drafts in a row that were not valid, and critiques since a person last spoke. */
  invalidDrafts: number;
  critiques: number;
}

/** The labels of the commands that passed and failed on a final tree. */
export interface FinalRun {
  tip: string;
  passed: string[];
  failed: string[];
  /** The changed files that were measured there, and what no test runs in them. */
  untested?: { files: string[]; findings: Finding[] };
}

/** What is stored of a task. Its steps have records of their own. */
export interface TaskRecord {
  planning: Planning | null;
  /** A person handed the plan over or approved it, so its steps may ask for tests to be removed. */
  vetted: boolean;
  /** Where the branch belongs. Any other commit there is a `stray`. */
  tip: string;
  /** The last tip that Pawl has checked. It lags behind `tip` while declared work is unchecked. */
  checkedTip: string;
  /** The tip as it stood after the final review and the gardener. */
  settledTip: string | null;
  /** The last tip on which every check passed in a new worktree. */
  freshTip?: string;
  final?: FinalRun;
  stray: { commit: string; evidence: string; wasComplete?: boolean } | null;
  /** Checks whose result before any work is known, those of them that were red then, and those that still are. */
  baselined: string[];
  redAtStart: string[];
  red: string[];
  /** A step that is called for, and how many were added since a person last renewed the limit. */
  wanted: AddedStep | null;
  added: number;
  reasks: number;
  review: Verdict | null;
  reviewFault: string;
  reviewOverridden: boolean;
  garden: { summary: string; work: Work | null; outcome: "landed" | "unchanged" | "dropped" | "failed" } | null;
  /** Why no agent may start, and what had been spent when a person last renewed the budget. */
  pause: PauseReason | null;
  /** The missing programs in spite of which a person has said to go on. */
  despite?: string;
  /** A person has said to go on in spite of what the boundary keeps from the checks. */
  acceptsBoundary?: boolean;
  /** A person has said to go on with detected checks that are red before any work. */
  acceptsGuess?: boolean;
  renewedAt: { costUsd: number; tokens: number };
  intent: Intent;
  /** Why the delivery waits. A retry is consent to its `risk`, if it has one. */
  obstacle: string;
  /** What a hook or a server printed, if that is the obstacle. */
  output?: string;
  risk?: Risk;
  consent?: Risk;
  /** The findings that block the whole change, if they are the obstacle, and those that a person has accepted. */
  weakened?: string[];
  accepted?: string[];
  merged: boolean;
  pullRequest: string | null;
  following?: Following;
}

export type TaskContext = TaskRecord & { given: { rules: Rules; undone?: string[] } };

export type TaskEvent =
  | { type: "PLAN_GIVEN"; vetted?: boolean }
  | { type: "GOAL_GIVEN"; goal: string; images: string[]; quick?: boolean; issue?: Origin; source?: string }
  | { type: "REFINED"; summary: string; assumptions?: string[]; questions: string[]; size?: Size }
  | { type: "REPORTED"; summary: string; needsResearch?: boolean }
  | { type: "DRAFTED"; problems: string[]; doubt?: string; feedback?: string; outline: string; fingerprint?: string }
  /** A person has edited the plan that waits for their approval. */
  | { type: "EDITED"; outline: string; fingerprint: string }
  | { type: "LOADED"; problems: string[]; steps?: number }
  /** The coder of a small goal found that it needs a plan. */
  | { type: "TOO_LARGE"; findings: string }
  | Reviewed
  | { type: "BASELINED"; checks: string[]; failed: string[] }
  | { type: "VERIFIED"; failed: string[]; evidence: string; final?: FinalRun; unmet?: Command[] }
  /** Pawl moved the branch to a tree on which `passed` passed. `merged` is a commit of the target that it took in. */
  | { type: "ADVANCED"; tip: string; merged?: string; passed: string[]; final?: FinalRun }
  /** An agent that drives itself moved the branch. */
  | { type: "DECLARED"; tip: string }
  | { type: "STRAYED"; commit: string; wasComplete?: boolean }
  /** The branch is back where Pawl left it. */
  | { type: "RETURNED" }
  | { type: "UNDONE" }
  | { type: "STEPS_FINISHED" }
  /** There is more to do: the plan or the checks changed. */
  | { type: "REOPEN" }
  /** A person asks for a step, which no limit counts. */
  | { type: "REVISE"; step: AddedStep }
  | { type: "GARDENED"; summary: string; work: Work | null }
  | { type: "LANDED"; commit: string | null; passed: string[] }
  | { type: "BOUNCED"; setback: Setback }
  | { type: "AMEND"; intent: Intent }
  /** Finished work is to be delivered as the intent now says. */
  | { type: "DELIVER" }
  /** The target no longer has the work. */
  | { type: "UNMERGED" }
  | { type: "DELIVERED"; merged: boolean; pullRequest: string | null }
  | { type: "BLOCKED"; obstacle: string; output?: string; risk?: Risk; weakened?: string[] }
  /** The branch needs another step before it can be merged. `news` holds only once that step is added. */
  | { type: "DIVERGED"; step: AddedStep; news?: Partial<Following> }
  | { type: "FOLLOW" }
  /** What a look at the pull request found. `opened` is the address of one that is new. */
  | { type: "LOOKED"; news: Partial<Following>; opened?: string }
  | { type: "RESTED" }
  /** While a decision was open, the pull request ended, or stopped needing the step that was added for it. */
  | { type: "WITHDRAWN"; isOver: boolean; keepsReplies?: boolean }
  | { type: "PAUSE"; reason: PauseReason; message: string }
  | ({ type: "UNPAUSE" } & Partial<Pick<TaskRecord, "renewedAt" | "despite" | "acceptsBoundary" | "acceptsGuess">>)
  | { type: "RESTORE"; record: TaskRecord }
  | { type: "ABANDON" }
  | Settlement;

export function newTask(base: string): TaskRecord {
  return {
    planning: null,
    vetted: true,
    tip: base,
    checkedTip: base,
    settledTip: null,
    stray: null,
    baselined: [],
    redAtStart: [],
    red: [],
    wanted: null,
    added: 0,
    reasks: 0,
    review: null,
    reviewFault: "",
    reviewOverridden: false,
    garden: null,
    pause: null,
    renewedAt: { costUsd: 0, tokens: 0 },
    intent: NO_INTENT,
    obstacle: "",
    merged: false,
    pullRequest: null,
  };
}

export const NEW_PLANNING: Planning = {
  goal: "",
  images: [],
  refined: "",
  questions: [],
  answer: "",
  analysis: "",
  research: "",
  feedback: "",
  guidance: [],
  critique: null,
  outline: "",
  doubt: "",
  drafts: 0,
  invalidDrafts: 0,
  critiques: 0,
};

/** A plan as this task may run it. From a stranger's issue, its commands are only criteria for the reviewer. */
export function planFor({ planning }: Pick<TaskRecord, "planning">, plan: Plan): Plan {
  return planning?.issue?.isTrusted === false ? withoutCommands(plan) : plan;
}

export function lacksBaseline({ baselined, given }: TaskContext): boolean {
  return given.rules.checks.some((check) => !baselined.includes(check));
}

/** The steps that a person has undone, if a repair of the plan's own commands might only build them again. */
export function undoneInTheWay({ wanted, given }: TaskContext): string[] {
  return wanted?.criteria?.length ? (given.undone ?? []) : [];
}

export function repairStep(failed: string[], evidence: string, criteria?: Command[]): AddedStep {
  const brief = `These checks fail on the branch, and the task cannot go on until they pass. Fix the cause.\n\n${evidence}`;
  return {
    kind: "repair",
    title: `Make the checks pass: ${some(failed, 2)}`,
    brief,
    checks: failed,
    criteria,
    merge: null,
  };
}

export function proofStep(findings: string[]): AddedStep {
  const brief = `Each step passed alone. Compared with where the task began, the whole change:\n\n${bullets(findings)}\n\nPut those tests back as they were, and make the code pass them. If the plan asks for the new behaviour, have them test that instead.`;
  return { kind: "proof", title: "Restore the tests that the task weakened", brief, checks: [], merge: null };
}

export function reviewStep(review: Verdict | null, text = ""): AddedStep {
  const parts = [
    review && `The final review of the whole change found:\n\n${reasonsOf(review)}`,
    text && `A person says:\n\n${text}`,
  ];
  const brief = parts.filter(Boolean).join("\n\n");
  const reproductions = reproductionsIn(review);
  return { kind: "review", title: "Address the final review", brief, checks: [], merge: null, reproductions };
}

function planning(task: TaskContext): Planning {
  return task.planning ?? NEW_PLANNING;
}

function whyReviewWaits(review: Verdict | null, added: number): string {
  if (!review) return "the final reviewer gave no verdict";
  if (review.verdict === "revise")
    return `the final reviewer still asks for changes after ${plural(added, "added step")}`;
  return `the final reviewer asks for a person${review.summary ? `: ${review.summary}` : ""}`;
}

/** Every decision that a task can wait on, by its kind. */
export const QUESTIONS = {
  question: (task) => ({
    message: `the refiner asks: ${planning(task).questions.join(" ")}`,
    detail: bullets(planning(task).questions),
    options: ["answer", "approve"],
  }),
  "no-plan": (task) => ({
    message: `the planner gave no valid plan in ${plural(planning(task).invalidDrafts, "attempt")}`,
    detail: planning(task).feedback,
    options: ["retry"],
  }),
  plan: (task) => ({
    message: planning(task).doubt || "the plan is ready for your approval",
    detail: [planning(task).outline, planning(task).doubt && planning(task).feedback].filter(Boolean).join("\n\n"),
    options: ["approve", "retry"],
  }),
  stray: ({ stray, tip }) => ({
    message: stray?.evidence
      ? `commit ${short(stray.commit)}, which Pawl did not put on the branch, fails the checks or lacks landed work`
      : `the branch is at ${short(stray?.commit ?? "")}, but Pawl left it at ${short(tip)}`,
    detail: stray?.evidence || "Approve to have that commit checked and adopted. Retry to move it to a rescue ref.",
    options: ["approve", "retry"],
  }),
  revisions: (task) => {
    const { wanted, added } = task;
    const undone = some(undoneInTheWay(task));
    const message = undone
      ? `the plan's acceptance commands fail, and you undid ${undone}. Take them out of the plan, or bring that back with retry --step. A plain retry has a coder try without it`
      : `another step is needed (${wanted?.title}), but ${plural(added, "step")} added already is the limit`;
    return { message, detail: wanted?.brief ?? "", options: ["retry"] };
  },
  "final-review": ({ review, reviewFault, added }) => ({
    message: whyReviewWaits(review, added),
    detail: review ? reasonsOf(review) : reviewFault,
    options: ["approve", "retry"],
  }),
  delivery: ({ obstacle, output, weakened = [] }) => ({
    message: obstacle,
    detail: output ?? bullets(weakened),
    options: weakened.length > 0 ? ["approve", "retry"] : ["retry"],
  }),
  following: ({ obstacle, output, pullRequest }) => ({
    message: obstacle,
    detail: output ?? pullRequest ?? "",
    options: ["retry"],
  }),
} satisfies Record<string, (task: TaskContext) => Asking>;
