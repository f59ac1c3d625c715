import type { Position } from "../machines/decide.ts";
import type { Settlement } from "../machines/effects.ts";
import type { Intent } from "../machines/intent.ts";
import type { StepState, TaskState } from "../machines/states.ts";
import type { StepEvent, StepRecord } from "../machines/step-context.ts";
import type { TaskEvent, TaskRecord } from "../machines/task-context.ts";
import type { Reviewed } from "../machines/verdict.ts";
import { describeEvidence } from "../text/evidence.ts";
import { plural, short, some } from "../text/phrases.ts";
import { describePullRequest } from "../text/pull-request.ts";

/** A line for each type of event. */
type Lines<Event extends { type: string }, At> = {
  [Type in Event["type"]]: string | ((event: Event & { type: Type }, at: At) => string);
};

type AtStep = Position<StepState, StepRecord>;
type AtTask = Position<TaskState, TaskRecord>;

const SETTLEMENTS = { APPROVE: narrateSettlement, RETRY: narrateSettlement, ANSWER: narrateSettlement };

const STEP_LINES: Lines<StepEvent, AtStep> = {
  ...SETTLEMENTS,
  START: "started",
  CODED({ setback, coder, work }, at) {
    if (setback) return narrateSetback(at);
    return coder ? `changed ${plural(work.files.length, "file")}` : "has nothing to build";
  },
  SAVED: "the work so far is saved",
  CHECKED: (_, at) => (at.record.setback ? narrateSetback(at) : "checked"),
  REVIEWED: (event, at) => (event.verdict && at.record.setback ? narrateSetback(at) : narrateReview(event)),
  LANDED({ commit }, { record: { proof } }) {
    if (!commit) return "done, with nothing to commit";
    return `landed as ${short(commit)}${proof?.witness ? `: ${describeEvidence("tested", proof)}` : ""}`;
  },
  BOUNCED: (_, at) => narrateSetback(at),
  PROVEN: "passed the checks on the final tree",
  CLAIM: ({ claim }) => `claimed by ${claim.owner}`,
  BEGIN: "begun by its owner",
  HEARTBEAT: "its lease was renewed",
  RELEASE: "released",
  DECLARE: ({ reason }) => `declared done${reason ? `: ${reason}` : ""}`,
  SKIP: "skipped",
  UNDO: "undone",
  REINSTATE: "completed again, as its code is on the branch or the target",
  REWRITTEN: ({ commit }) => `a person rewrote its commit as ${short(commit)}`,
  REPLAY: ({ work }) => `${short(work.commit)} is to land with no agent`,
  RESET: "back to pending",
};

const TASK_LINES: Lines<TaskEvent, AtTask> = {
  ...SETTLEMENTS,
  PLAN_GIVEN: (_, { record }) => `started from ${short(record.tip)}`,
  GOAL_GIVEN: ({ goal }) => `started on the goal: ${goal}`,
  REFINED({ questions, size }) {
    if (questions.length > 0) return `the refiner has ${plural(questions.length, "question")}`;
    return `the goal is clear${size ? `, and ${size}` : ""}`;
  },
  TOO_LARGE: "the coder found the goal too large for one step, so it goes to planning",
  REPORTED: ({ summary }) => (summary ? "the report is in" : "no report came; going on without one"),
  DRAFTED: narratePlan,
  LOADED: narratePlan,
  REVIEWED: narrateReview,
  BASELINED: ({ failed }) =>
    failed.length > 0
      ? `red before any work: ${some(failed)}. Steps may land, and the task completes only once it is green`
      : "the checks pass before any work",
  VERIFIED: ({ failed }) =>
    failed.length > 0 ? `failing on the branch: ${some(failed)}` : "the branch passes the checks",
  ADVANCED: ({ tip }) => `the branch is at ${short(tip)}`,
  DECLARED: ({ tip }) => `the branch is at ${short(tip)}, which is not checked yet`,
  RETURNED: "the branch is back where Pawl left it",
  STRAYED: ({ commit }) => `someone else moved the branch to ${short(commit)}`,
  UNDONE: (_, { record }) => `the branch is back at ${short(record.tip)}`,
  STEPS_FINISHED: "every step is finished",
  REOPEN: "there is more to do",
  REVISE: ({ step }) => `a person asks for a step: ${step.title}`,
  GARDENED: ({ work, summary }) =>
    work ? `the gardener changed ${plural(work.files.length, "document")}` : `the gardener failed: ${summary}`,
  LANDED: ({ commit }) => `the gardener's commit landed as ${short(commit ?? "")}`,
  BOUNCED: ({ setback }) => `the gardener's commit was dropped: ${setback.summary}`,
  AMEND: ({ intent }) => describeIntent(intent),
  DELIVER: "to be delivered",
  UNMERGED: "no longer merged, as the target has lost its work",
  EDITED: "the plan was edited, so it needs your approval as it is now",
  DELIVERED({ merged, pullRequest }, { state }) {
    if (state === "following.watching") return "checked, and ready to be pushed";
    if (merged) return "merged";
    return pullRequest ? `pull request: ${pullRequest}` : "complete";
  },
  BLOCKED: ({ obstacle }) => obstacle,
  DIVERGED: ({ step }) =>
    step.kind === "sync"
      ? "a branch has moved, and merging it in needs a coder"
      : `another step is needed: ${step.title}`,
  FOLLOW: "following the pull request",
  LOOKED: ({ opened }, { record }) => `pull request: ${opened ?? describePullRequest(record)}`,
  WITHDRAWN: ({ isOver }) =>
    isOver ? "the pull request is no longer open" : "the pull request no longer needs that step",
  RESTED: "there is only waiting to do",
  PAUSE: ({ message }) => message,
  UNPAUSE: "no longer paused",
  RESTORE: (_, { record }) => `restored to ${short(record.tip)}`,
  ABANDON: (_, { record }) =>
    record.following?.state === "closed" ? "abandoned, as its pull request was closed" : "abandoned",
};

/** A step's event in one line, for the log and for progress. */
export const narrateStep = narrator(STEP_LINES);

export const narrateTask = narrator(TASK_LINES);

function narrator<Event extends { type: string }, At>(lines: Lines<Event, At>) {
  return (event: Event, at: At): string => {
    const line = lines[event.type as Event["type"]];
    return typeof line === "string" ? line : line(event, at);
  };
}

function narrateSetback({ state, record }: AtStep): string {
  const next = record.benched.includes(record.coder?.agent ?? "") ? "; on to the next coder" : "; back to the coder";
  return `${record.setback?.summary}${state === "building.implementing" ? next : ""}`;
}

function narratePlan({ type, problems }: { type: string; problems: string[] }): string {
  return problems.length > 0 ? `the plan is not valid: ${problems[0]}` : `the plan is ${type.toLowerCase()}`;
}

function describeIntent({ delivery, follow, agent, jobs, temporal }: Intent): string {
  const ending = { keep: "to stay on its branch", merge: "to be merged", pr: "to become a pull request" }[delivery];
  const rest = [
    follow && "followed",
    agent && `by ${agent}`,
    jobs && `${jobs} at a time`,
    temporal && `on ${temporal}`,
  ];
  return [ending, ...rest].filter(Boolean).join(", ");
}

function narrateReview({ verdict, fault }: Reviewed): string {
  if (!verdict) return `no verdict: ${fault}`;
  return `verdict: ${verdict.verdict}${verdict.summary ? `. ${verdict.summary}` : ""}`;
}

function narrateSettlement({ type, text }: Settlement): string {
  return `${{ APPROVE: "approved", RETRY: "told to retry", ANSWER: "answered" }[type]}${text ? `: ${text}` : ""}`;
}
