import { invariant } from "../errors.ts";
import { type AddedStep, derive, job } from "./effects.ts";
import { repairStep, type TaskContext } from "./task-context.ts";
import { ask, taskSetup } from "./task-setup.ts";

export const wantRepair = taskSetup.assign(({ event }) =>
  event.type === "VERIFIED" ? { wanted: repairStep(event.failed, event.evidence, event.unmet) } : {},
);

/** The checks have run on the tip. Those that were red and have now passed must keep passing. */
const noteChecked = taskSetup.assign(({ context, event }) => ({
  checkedTip: context.tip,
  red: context.red.filter((check) => event.type === "VERIFIED" && event.failed.includes(check)),
}));

const askForWantedStep = derive(({ wanted }: TaskContext) => {
  invariant(wanted, "a step is wanted");
  return { do: "addStep", step: wanted };
});

/** A person who asks for a step gets it, and renews the limit on them. */
export const addStepForPerson = [askForWantedStep, taskSetup.assign({ wanted: null, added: 1 })];

export const addAskedStep = {
  type: "effect",
  params: ({ event }: { event: { step: AddedStep } }) => ({ do: "addStep", step: event.step }) as const,
} as const;

export const executing = taskSetup.createStateConfig({
  initial: "entering",
  on: { REVISE: { actions: addAskedStep } },
  states: {
    entering: {
      tags: "transient",
      always: [
        { guard: "lacksBaseline", target: "baselining" },
        { guard: "unchecked", target: "verifying" },
        { target: "building" },
      ],
    },

    /** No agent is paid until this has shown that the checks work inside the boundary. */
    baselining: {
      entry: job("baseline"),
      on: {
        BASELINED: {
          target: "entering",
          actions: taskSetup.assign(({ context, event }) =>
            event.type === "BASELINED"
              ? {
                  baselined: [...context.baselined, ...event.checks],
                  redAtStart: [...context.redAtStart, ...event.failed],
                  red: [...context.red, ...event.failed],
                }
              : {},
          ),
        },
      },
    },

    /** Declared work is checked before anything is built on it. */
    verifying: {
      entry: job("verify"),
      on: {
        VERIFIED: [
          { guard: "regressed", target: "extending", actions: [noteChecked, wantRepair] },
          { target: "building", actions: noteChecked },
        ],
      },
    },

    building: {
      on: {
        STEPS_FINISHED: [
          { guard: "stillRed", target: "confirming" },
          { guard: "settled", target: "#task.finalizing" },
          { target: "#task.finalReviewing" },
        ],
      },
    },

    /** What was red at the start must be green by now. */
    confirming: {
      entry: job("verify"),
      on: {
        VERIFIED: [
          { guard: "failed", target: "extending", actions: wantRepair },
          { target: "building", actions: noteChecked },
        ],
      },
    },

    extending: {
      tags: "transient",
      always: [
        {
          guard: "mayAddStep",
          target: "entering",
          actions: [askForWantedStep, taskSetup.assign(({ context }) => ({ wanted: null, added: context.added + 1 }))],
        },
        { target: "waiting" },
      ],
    },
    waiting: {
      entry: ask("revisions"),
      on: { RETRY: { target: "entering", actions: addStepForPerson } },
    },

    /** Someone else moved the branch. */
    strayed: {
      entry: ask("stray"),
      on: {
        APPROVE: "adopting",
        RETRY: "undoing",
        RETURNED: [
          { guard: "wasComplete", target: "#task.complete", actions: taskSetup.assign({ stray: null }) },
          { target: "entering", actions: taskSetup.assign({ stray: null }) },
        ],
        DELIVERED: { target: "#task.complete", actions: taskSetup.assign({ merged: true, stray: null }) },
      },
    },
    adopting: {
      entry: job("adopt"),
      on: {
        VERIFIED: [
          {
            guard: "regressed",
            target: "strayed",
            actions: taskSetup.assign(({ context: { stray }, event }) => ({
              stray: stray && { ...stray, evidence: "evidence" in event ? event.evidence : "" },
            })),
          },
          {
            target: "entering",
            actions: [
              taskSetup.assign(({ context }) => ({ tip: context.stray?.commit ?? context.tip, stray: null })),
              noteChecked,
            ],
          },
        ],
      },
    },
    undoing: { entry: job("undo"), on: { UNDONE: { target: "entering", actions: taskSetup.assign({ stray: null }) } } },
  },
});
