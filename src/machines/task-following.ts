import { plural } from "../text/phrases.ts";
import { job } from "./effects.ts";
import { type Following, NEW_FOLLOWING } from "./following.ts";
import { noteConsent, noteDelivered, noteObstacle } from "./task-closing.ts";
import type { TaskEvent } from "./task-context.ts";
import { addStepForPerson } from "./task-executing.ts";
import { ask, taskSetup } from "./task-setup.ts";

function update(change: (following: Following, event: TaskEvent) => Partial<Following>) {
  return taskSetup.assign(({ context: { following = NEW_FOLLOWING }, event }) => ({
    following: { ...following, ...change(following, event) },
  }));
}

const noteFollow = update(() => ({ hadRound: false }));

const noteLook = [
  update((_, event) => (event.type === "LOOKED" ? event.news : {})),
  taskSetup.assign(({ context, event }) => ({
    pullRequest: (event.type === "LOOKED" && event.opened) || context.pullRequest,
    // A person's word to adopt a rewritten branch holds for that one alone.
    consent: event.type === "LOOKED" && event.news.pushed ? undefined : context.consent,
  })),
];

const startRound = [
  update(({ rounds }, event) => ({
    ...(event.type === "DIVERGED" && { ...event.news, waitingFor: `Pawl's step "${event.step.title}"` }),
    rounds: rounds + 1,
    hadRound: true,
    idleSince: null,
  })),
  taskSetup.assign(({ event }) => (event.type === "DIVERGED" ? { wanted: event.step } : {})),
  ...addStepForPerson,
];

const noteLimit = taskSetup.assign(({ context, event }) => {
  const rounds = plural(context.following?.rounds ?? 0, "round");
  const title = event.type === "DIVERGED" ? event.step.title : "";
  const obstacle = `the pull request needs another step (${title}), but ${rounds} is the limit (limits.follow_rounds)`;
  return { obstacle, output: undefined, risk: undefined, consent: undefined };
});

const forgetRound = update(({ owed }, event) => ({
  owed: event.type === "WITHDRAWN" && event.keepsReplies ? owed : [],
  repaired: null,
  waitingFor: "",
}));

/** In any state. If the pull request is over, nothing is left to check, and the next look ends the task. */
export const onWithdrawn = [
  {
    guard: ({ event }: { event: TaskEvent }) => event.type === "WITHDRAWN" && event.isOver,
    target: ".following",
    actions: forgetRound,
  },
  { actions: forgetRound },
];

const renew = [
  update(() => ({ rounds: 0, hadRound: false, idleSince: null, downSince: null, queued: null })),
  noteConsent,
];

/** Sees a pull request through CI and review. What it calls for is a step like any other, and leads back here. */
export const following = taskSetup.createStateConfig({
  initial: "watching",
  // The first entry makes the record.
  entry: update(() => ({})),
  states: {
    watching: {
      entry: job("follow"),
      on: {
        FOLLOW: { actions: noteFollow },
        LOOKED: { actions: noteLook },
        RESTED: "resting",
        DIVERGED: [
          { guard: "mayStartRound", target: "#task.executing", actions: startRound },
          { target: "waiting", actions: noteLimit },
        ],
        BLOCKED: { target: "waiting", actions: noteObstacle },
      },
    },
    /** Between two runs of `follow --once`. */
    resting: { on: { FOLLOW: { target: "watching", actions: noteFollow } } },
    waiting: {
      entry: [update(() => ({ waitingFor: "your decision" })), ask("following")],
      on: {
        RETRY: { target: "watching", actions: renew },
        // It may have been merged meanwhile. If nothing has changed, the same decision opens again.
        FOLLOW: { target: "watching", actions: noteFollow },
      },
    },
  },
  on: {
    DELIVERED: { target: "#task.complete", actions: noteDelivered },
    DELIVER: [
      { guard: "stillFollowed" },
      { guard: "undelivered", target: "#task.finalizing" },
      { target: "#task.complete" },
    ],
  },
});
