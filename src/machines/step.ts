import { assign, not, setup } from "xstate";
import { derive, effect, job } from "./effects.ts";
import { DEFAULT_RULES, MAX_REASKS } from "./rules.ts";
import { circling, isApprovable } from "./setback.ts";
import {
  afterCoding,
  afterOverride,
  afterReview,
  afterUndo,
  isDueToEscalate,
  limitReached,
  NEW_STEP,
  needsPerson,
  needsReview,
  nextCoder,
  objection,
  questionOf,
  recordFailure,
  reinstated,
  renewed,
  restarted,
  type StepContext,
  type StepEvent,
} from "./step-context.ts";

/**
 * One step, from pending to landed. State names are stored, so renaming one needs a migration.
 * A state tagged `transient` is left within the transition that enters it, and is never stored.
 */
export const stepMachine = setup({
  types: { context: {} as StepContext, events: {} as StepEvent },
  actions: {
    effect,
    renew: assign(({ context, event }) => renewed(context, "text" in event ? event.text : undefined)),
    override: assign(({ context }) => afterOverride(context)),
    claim: assign(({ event }) => (event.type === "CLAIM" ? { claim: event.claim } : {})),
    declare: assign(({ event }) =>
      event.type === "DECLARE"
        ? { completion: { how: "declared" as const, commit: event.commit, passed: [], reason: event.reason } }
        : {},
    ),
  },
  guards: {
    verifyOnly: ({ context }) => context.given.verifyOnly,
    wasDeclared: ({ context }) => context.completion?.how === "declared",
    setBack: ({ context }) => context.setback !== null,
    needsReview: ({ context }) => needsReview(context),
    objection: ({ context }) => objection(context, context.verdict) !== null,
    needsPerson: ({ context }) => needsPerson(context),
    limitReached: ({ context }) => limitReached(context) !== null,
    circling: ({ context }) => circling(context.failures) !== null,
    anotherCoder: ({ context }) => isDueToEscalate(context) && nextCoder(context) !== undefined,
    heldByGuard: ({ context }) => context.setback?.kind === "guard",
    approvable: ({ context }) => isApprovable(context.setback),
    hasVerdict: ({ event }) => event.type === "REVIEWED" && event.verdict !== null,
    mayAskAgain: ({ context }) => context.reasks < MAX_REASKS,
    onlyLacksVerdict: ({ context, event }) =>
      context.setback?.kind === "no-verdict" && !("text" in event && event.text),
  },
}).createMachine({
  id: "step",
  context: { ...NEW_STEP, given: { rules: DEFAULT_RULES, verifyOnly: false, mayBeEmpty: false, hasCriteria: false } },
  initial: "pending",
  on: {
    SKIP: ".skipped",
    UNDO: { target: ".skipped", actions: assign(({ context, event }) => afterUndo(context, event.commit)) },
    REPLAY: {
      target: ".landing",
      actions: assign(({ context, event: { work, order } }) => ({
        ...renewed(context, undefined),
        work,
        // The tests were counted on another tree.
        proof: context.proof && { ...context.proof, counts: null },
        completion: null,
        isReplayed: true,
        landingOrder: order,
      })),
    },
    RESET: { target: ".pending", actions: assign(({ context }) => restarted(context)) },
  },
  states: {
    pending: {
      on: {
        START: [{ guard: "verifyOnly", target: "building.ticking" }, { target: "building" }],
        CLAIM: { target: "claimed", actions: "claim" },
        DECLARE: { target: "completed", actions: "declare" },
      },
    },

    /** Held by an agent that drives itself. */
    claimed: {
      initial: "idle",
      states: { idle: { on: { BEGIN: "working" } }, working: {} },
      on: {
        CLAIM: { target: ".idle", actions: "claim" },
        HEARTBEAT: {
          actions: assign(({ context: { claim }, event }) => ({
            claim: claim && { ...claim, expiresAt: event.expiresAt },
          })),
        },
        RELEASE: { target: "pending", actions: assign({ claim: null }) },
        DECLARE: { target: "completed", actions: "declare" },
      },
    },

    building: {
      initial: "implementing",
      states: {
        implementing: {
          entry: job("coder"),
          on: {
            SAVED: {
              actions: assign(({ context, event }) => ({
                work: event.work,
                conflicted: context.conflicted || event.conflicted,
              })),
            },
          },
        },
        ticking: { entry: job("tick") },
        coded: {
          tags: "transient",
          always: [{ guard: "setBack", target: "#step.setBack" }, { target: "validating" }],
        },
        validating: {
          entry: job("check"),
          on: {
            CHECKED: {
              target: "#step.checked",
              actions: assign(({ context, event }) => ({
                setback: event.setback,
                proof: event.proof ?? null,
                disputes: context.disputes.filter(({ command }) => event.disputed.includes(command)),
              })),
            },
          },
        },
      },
      on: { CODED: { target: ".coded", actions: assign(({ context, event }) => afterCoding(context, event)) } },
    },

    checked: {
      tags: "transient",
      always: [
        { guard: "setBack", target: "setBack" },
        { guard: "needsReview", target: "reviewing" },
        { target: "reviewed" },
      ],
    },

    reviewing: {
      entry: job("reviewer"),
      on: {
        BOUNCED: { target: "setBack", actions: assign(({ event }) => ({ setback: event.setback })) },
        REVIEWED: [
          {
            guard: "hasVerdict",
            target: "reviewed",
            actions: assign(({ context, event }) => afterReview(context, event.verdict)),
          },
          {
            guard: "mayAskAgain",
            target: "reviewing",
            reenter: true,
            actions: assign(({ context }) => ({ reasks: context.reasks + 1 })),
          },
          {
            target: "waiting",
            actions: assign(({ event }) => ({
              setback: {
                kind: "no-verdict" as const,
                summary: "the reviewer gave no verdict",
                evidence: event.fault ?? "",
              },
            })),
          },
        ],
      },
    },

    reviewed: {
      tags: "transient",
      always: [
        {
          guard: "objection",
          target: "setBack",
          actions: assign(({ context }) => ({ setback: objection(context, context.verdict) })),
        },
        { target: "landing" },
      ],
    },

    landing: {
      entry: job("land"),
      on: {
        LANDED: {
          target: "completed",
          actions: assign(({ event: { commit, passed } }) => ({
            completion: { how: "landed" as const, commit, passed, reason: null },
            undone: undefined,
          })),
        },
        BOUNCED: { target: "setBack", actions: assign(({ event }) => ({ setback: event.setback })) },
      },
    },

    setBack: {
      tags: "transient",
      entry: assign(({ context }) => recordFailure(context)),
      always: [
        { guard: "needsPerson", target: "waiting" },
        { guard: "limitReached", target: "waiting" },
        {
          guard: "anotherCoder",
          target: "building",
          actions: assign(({ context }) => ({
            benched: [...context.benched, context.coder?.agent ?? ""],
            failures: [],
          })),
        },
        { guard: "circling", target: "waiting" },
        { target: "building" },
      ],
    },

    waiting: {
      entry: derive((context: StepContext) => ({ do: "ask", question: questionOf(context) })),
      on: {
        APPROVE: [
          { guard: "heldByGuard", target: "checked", actions: "override" },
          { guard: "approvable", target: "landing", actions: "override" },
        ],
        RETRY: [
          { guard: "onlyLacksVerdict", target: "reviewing", actions: ["renew", assign({ setback: null })] },
          { target: "building", actions: "renew" },
        ],
        ANSWER: { target: "building", actions: "renew" },
      },
    },

    skipped: {
      on: {
        SKIP: {},
        REINSTATE: {
          target: "completed",
          actions: assign(({ context, event }) => reinstated(context, event.commit, event.passed)),
        },
      },
    },
    /** A declaration may be corrected, as when its commit is found. What Pawl landed may not. */
    completed: {
      on: {
        SKIP: {},
        DECLARE: { guard: "wasDeclared", actions: "declare" },
        REWRITTEN: {
          actions: assign(({ context: { completion }, event: { commit } }) => ({
            completion: completion && { ...completion, commit },
          })),
        },
        PROVEN: {
          guard: not("wasDeclared"),
          actions: assign(({ context: { completion }, event: { passed } }) => ({
            completion: completion && { ...completion, passed },
          })),
        },
      },
    },
  },
});
