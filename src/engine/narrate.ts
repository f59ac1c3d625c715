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

/** A step's event in one line, for the log and for progress. */
export function narrateStep(event: StepEvent, { state, record }: Position<StepState, StepRecord>): string {
  const next = record.benched.includes(record.coder?.agent ?? "") ? "; on to the next coder" : "; back to the coder";
  const setback = `${record.setback?.summary}${state === "building.implementing" ? next : ""}`;
  switch (event.type) {
    case "START":
      return "started";
    case "CODED":
      if (event.setback || !event.coder) return event.setback ? setback : "has nothing to build";
      return `changed ${plural(event.work.files.length, "file")}`;
    case "SAVED":
      return "the work so far is saved";
    case "CHECKED":
      return record.setback ? setback : "checked";
    case "REVIEWED":
      return event.verdict && record.setback ? setback : narrateReview(event);
    case "LANDED":
      if (!event.commit) return "done, with nothing to commit";
      return `landed as ${short(event.commit)}${record.proof?.witness ? `: ${describeEvidence("tested", record.proof)}` : ""}`;
    case "BOUNCED":
      return setback;
    case "PROVEN":
      return "proven by the checks on the final tree";
    case "CLAIM":
      return `claimed by ${event.claim.owner}`;
    case "BEGIN":
      return "begun by its owner";
    case "HEARTBEAT":
      return "its lease was renewed";
    case "RELEASE":
      return "released";
    case "DECLARE":
      return `declared done${event.reason ? `: ${event.reason}` : ""}`;
    case "SKIP":
      return "skipped";
    case "UNDO":
      return "undone";
    case "REINSTATE":
      return "completed again, as its code is on the branch or the target";
    case "REPLAY":
      return `${short(event.work.commit)} is to land with no agent`;
    case "RESET":
      return "back to pending";
    default:
      return narrateSettlement(event);
  }
}

export function narrateTask(event: TaskEvent, { state, record }: Position<TaskState, TaskRecord>): string {
  switch (event.type) {
    case "PLAN_GIVEN":
      return `started from ${short(record.tip)}`;
    case "GOAL_GIVEN":
      return `started on the goal: ${event.goal}`;
    case "REFINED":
      return event.questions.length > 0
        ? `the refiner has ${plural(event.questions.length, "question")}`
        : `the goal is clear${event.size ? `, and ${event.size}` : ""}`;
    case "TOO_LARGE":
      return "the coder found the goal too large for one step, so it goes to planning";
    case "REPORTED":
      return event.summary ? "the report is in" : "no report came; going on without one";
    case "DRAFTED":
    case "LOADED":
      return event.problems.length > 0
        ? `the plan is not valid: ${event.problems[0]}`
        : `the plan is ${event.type.toLowerCase()}`;
    case "REVIEWED":
      return narrateReview(event);
    case "BASELINED":
      return event.failed.length > 0
        ? `red before any work: ${some(event.failed)}. Steps may land, and the task completes only once it is green`
        : "the checks pass before any work";
    case "VERIFIED":
      return event.failed.length > 0 ? `failing on the branch: ${some(event.failed)}` : "the branch passes the checks";
    case "ADVANCED":
      return `the branch is at ${short(event.tip)}`;
    case "DECLARED":
      return `the branch is at ${short(event.tip)}, which is not checked yet`;
    case "STRAYED":
      return `someone else moved the branch to ${short(event.commit)}`;
    case "UNDONE":
      return `the branch is back at ${short(record.tip)}`;
    case "STEPS_FINISHED":
      return "every step is finished";
    case "REOPEN":
      return "there is more to do";
    case "REVISE":
      return `a person asks for a step: ${event.step.title}`;
    case "GARDENED":
      return event.work
        ? `the gardener changed ${plural(event.work.files.length, "document")}`
        : `the gardener failed: ${event.summary}`;
    case "LANDED":
      return `the gardener's commit landed as ${short(event.commit ?? "")}`;
    case "BOUNCED":
      return `the gardener's commit was dropped: ${event.setback.summary}`;
    case "AMEND":
      return describeIntent(event.intent);
    case "DELIVER":
      return "to be delivered";
    case "UNMERGED":
      return "no longer merged, as the target has lost its work";
    case "EDITED":
      return "the plan was edited, so it needs your approval as it is now";
    case "DELIVERED":
      if (state === "following.watching") return "checked, and ready to be pushed";
      return event.merged ? "merged" : event.pullRequest ? `pull request: ${event.pullRequest}` : "complete";
    case "BLOCKED":
      return event.obstacle;
    case "DIVERGED":
      return event.step.kind === "sync"
        ? "a branch has moved, and merging it in needs a coder"
        : `another step is needed: ${event.step.title}`;
    case "FOLLOW":
      return "following the pull request";
    case "LOOKED":
      return `pull request: ${event.opened ?? describePullRequest(record)}`;
    case "WITHDRAWN":
      return event.isOver ? "the pull request is no longer open" : "the pull request no longer needs that step";
    case "RESTED":
      return "there is only waiting to do";
    case "PAUSE":
      return event.message;
    case "UNPAUSE":
      return "no longer paused";
    case "RESTORE":
      return `restored to ${short(record.tip)}`;
    case "ABANDON":
      return record.following?.state === "closed" ? "abandoned, as its pull request was closed" : "abandoned";
    default:
      return narrateSettlement(event);
  }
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
