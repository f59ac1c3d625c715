import { assign, setup } from "xstate";
import type { Role } from "../roles/roles.ts";
import { isLeftOut } from "./ceremony.ts";
import { derive, effect } from "./effects.ts";
import { MAX_REASKS } from "./rules.ts";
import { lacksBaseline, QUESTIONS, type TaskContext, type TaskEvent, undoneInTheWay } from "./task-context.ts";
import type { Verdict } from "./verdict.ts";

/** The guards and actions that the parts of the task machine share. */
export const taskSetup = setup({
  types: { context: {} as TaskContext, events: {} as TaskEvent },
  actions: {
    effect,
    countReask: assign(({ context }) => ({ reasks: context.reasks + 1 })),
  },
  guards: {
    off: ({ context }, role: Role) => isLeftOut(role, context.given.rules, context.planning),
    quick: ({ event }) => event.type === "GOAL_GIVEN" && event.quick === true,
    writtenOut: ({ event }) => event.type === "GOAL_GIVEN" && event.source !== undefined,
    small: ({ context }) => context.planning?.size === "small",
    verdict: ({ event }, verdict: Verdict["verdict"]) =>
      event.type === "REVIEWED" && event.verdict?.verdict === verdict,
    mayAskAgain: ({ context, event }) => event.type === "REVIEWED" && !event.verdict && context.reasks < MAX_REASKS,
    mayAddStep: ({ context }) => context.added < context.given.rules.revisions && undoneInTheWay(context).length === 0,
    lacksBaseline: ({ context }) => lacksBaseline(context),
    unchecked: ({ context }) => context.tip !== context.checkedTip,
    stillRed: ({ context }) => context.red.some((check) => context.given.rules.checks.includes(check)),
    // A pull request has people for its final review, so each later step needs only its own.
    settled: ({ context: { tip, settledTip, following, intent, given } }) =>
      tip === settledTip || Boolean(following && intent.follow && !given.rules.off.includes("reviewer")),
    followed: ({ context, event }) =>
      Boolean(context.intent.follow) && !context.merged && !(event.type === "DELIVERED" && event.merged),
    mayStartRound: ({ context }) => (context.following?.rounds ?? 0) < context.given.rules.followRounds,
    failed: ({ event }) => event.type === "VERIFIED" && event.failed.length > 0,
    regressed: ({ context, event }) =>
      event.type === "VERIFIED" && event.failed.some((check) => !context.red.includes(check)),
    valid: ({ event }) => "problems" in event && event.problems.length === 0,
    wasComplete: ({ context }) => context.stray?.wasComplete === true,
    hasQuestions: ({ context, event }) =>
      event.type === "REFINED" && event.questions.length > 0 && context.given.rules.askQuestions,
    mayRedraft: ({ context }) => (context.planning?.invalidDrafts ?? 0) < context.given.rules.revisions,
    mayCritiqueAgain: ({ context, event }) =>
      event.type === "REVIEWED" &&
      event.verdict?.verdict === "revise" &&
      (context.planning?.critiques ?? 0) < context.given.rules.revisions,
    unattended: ({ context }) =>
      (!context.given.rules.askApproval || context.planning?.quick === true) && !context.planning?.doubt,
    wantsRevision: ({ context, event }) =>
      event.type === "REVIEWED" && event.verdict?.verdict === "revise" && context.added < context.given.rules.revisions,
    onlyLacksVerdict: ({ context, event }) => !context.review && !("text" in event && event.text),
    changedDocs: ({ event }) => event.type === "GARDENED" && (event.work?.files.length ?? 0) > 0,
    undelivered: ({ context }) => context.intent.delivery !== "keep" && !context.merged,
    stillFollowed: ({ context }) => context.intent.follow !== undefined,
    unmerged: ({ context }) => !context.merged,
  },
});

export function ask(kind: keyof typeof QUESTIONS) {
  return derive((task: TaskContext) => ({ do: "ask", question: { kind, ...QUESTIONS[kind](task) } }));
}

export function whenOff(role: Role, target: string) {
  return { guard: { type: "off", params: role }, target } as const;
}
