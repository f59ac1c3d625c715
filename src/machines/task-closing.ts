import { job } from "./effects.ts";
import { reviewStep, type TaskEvent, type TaskRecord } from "./task-context.ts";
import { addStepForPerson, wantRepair } from "./task-executing.ts";
import { ask, taskSetup, whenOff } from "./task-setup.ts";

const noteReview = taskSetup.assign(({ event }) =>
  event.type === "REVIEWED" ? { review: event.verdict, reviewFault: event.fault ?? "", reasks: 0 } : {},
);

const wantRevision = taskSetup.assign(({ context, event }) => ({
  wanted: reviewStep(context.review, "text" in event ? event.text : ""),
}));

export const finalReviewing = taskSetup.createStateConfig({
  initial: "reviewing",
  entry: taskSetup.assign({ review: null, reviewOverridden: false, reasks: 0 }),
  states: {
    reviewing: {
      entry: job("final-reviewer"),
      always: whenOff("final-reviewer", "#task.gardening"),
      on: {
        REVIEWED: [
          { guard: { type: "verdict", params: "approve" }, target: "#task.gardening", actions: noteReview },
          { guard: "wantsRevision", target: "#task.executing.extending", actions: [noteReview, wantRevision] },
          { guard: "mayAskAgain", target: "reviewing", reenter: true, actions: "countReask" },
          { target: "waiting", actions: noteReview },
        ],
      },
    },
    waiting: {
      entry: ask("final-review"),
      on: {
        APPROVE: { target: "#task.gardening", actions: taskSetup.assign({ reviewOverridden: true }) },
        RETRY: [
          { guard: "onlyLacksVerdict", target: "reviewing" },
          { target: "#task.executing", actions: [wantRevision, ...addStepForPerson] },
        ],
      },
    },
  },
});

function gardenAfter(garden: TaskRecord["garden"], event: TaskEvent): TaskRecord["garden"] {
  if (event.type === "GARDENED") {
    return { summary: event.summary, work: event.work, outcome: event.work ? "unchanged" : "failed" };
  }
  if (garden && event.type === "BOUNCED") {
    return { ...garden, outcome: "dropped", summary: `${garden.summary} (${event.setback.summary})`.trim() };
  }
  return garden && { ...garden, outcome: "landed" };
}

const noteGarden = taskSetup.assign(({ context, event }) => ({ garden: gardenAfter(context.garden, event) }));

/** Whatever becomes of the gardener's work, the task goes on. */
export const gardening = taskSetup.createStateConfig({
  initial: "writing",
  states: {
    writing: {
      entry: job("gardener"),
      always: whenOff("gardener", "#task.finalizing"),
      on: {
        GARDENED: [
          { guard: "changedDocs", target: "landing", actions: noteGarden },
          { target: "#task.finalizing", actions: noteGarden },
        ],
      },
    },
    landing: {
      entry: job("land"),
      on: {
        LANDED: { target: "#task.finalizing", actions: noteGarden },
        BOUNCED: { target: "#task.finalizing", actions: noteGarden },
      },
    },
  },
});

export const noteDelivered = taskSetup.assign(({ context, event }) =>
  event.type === "DELIVERED"
    ? { merged: event.merged, pullRequest: event.pullRequest ?? context.pullRequest, settledTip: context.tip }
    : {},
);

export const noteObstacle = taskSetup.assign(({ event }) => {
  if (event.type !== "BLOCKED") return {};
  const { obstacle, output, weakened, risk } = event;
  return { obstacle, output, weakened, risk, consent: undefined };
});

export const noteConsent = taskSetup.assign(({ context }) => ({ consent: context.risk }));

const acceptWeakened = taskSetup.assign(({ context: { accepted = [], weakened = [] } }) => ({
  accepted: [...accepted, ...weakened],
}));

/** Whoever lets a waiting merge go on means the work as it stands. */
const mergeAsSeen = taskSetup.assign(({ context: { intent } }) =>
  intent.delivery === "merge" ? { intent: { ...intent, asSeen: true } } : {},
);

const noteFinalRun = taskSetup.assign(({ event }) => ("final" in event ? { final: event.final } : {}));

export const finalizing = taskSetup.createStateConfig({
  initial: "checking",
  entry: taskSetup.assign(({ context }) => ({ settledTip: context.tip })),
  states: {
    checking: {
      entry: job("verify"),
      on: {
        VERIFIED: [
          { guard: "failed", target: "#task.executing.extending", actions: [noteFinalRun, wantRepair] },
          { target: "delivering", actions: noteFinalRun },
        ],
      },
    },
    delivering: {
      entry: [job("deliver"), taskSetup.assign(({ context }) => ({ freshTip: context.tip }))],
      on: {
        DELIVER: "checking",
        DELIVERED: [
          { guard: "followed", target: "#task.following", actions: noteDelivered },
          { target: "#task.complete", actions: noteDelivered },
        ],
        BLOCKED: { target: "waiting", actions: noteObstacle },
        DIVERGED: {
          target: "#task.executing.extending",
          actions: taskSetup.assign(({ event }) => ("step" in event ? { wanted: event.step } : {})),
        },
      },
    },
    waiting: {
      entry: ask("delivery"),
      on: {
        APPROVE: { target: "checking", actions: [acceptWeakened, mergeAsSeen] },
        DELIVERED: { target: "#task.complete", actions: noteDelivered },
        RETRY: { target: "checking", actions: [noteConsent, mergeAsSeen] },
        DELIVER: "checking",
      },
    },
  },
});
