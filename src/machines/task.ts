import { assign, not } from "xstate";
import { amended } from "./intent.ts";
import { DEFAULT_RULES } from "./rules.ts";
import { finalizing, finalReviewing, gardening } from "./task-closing.ts";
import { newTask } from "./task-context.ts";
import { addAskedStep, executing } from "./task-executing.ts";
import { following, onWithdrawn } from "./task-following.ts";
import { approving, noteGoal, noteTooLarge, planning, refining } from "./task-planning.ts";
import { taskSetup } from "./task-setup.ts";

/** One task, from a goal or a plan to a delivered branch. State names are stored, so renaming one needs a migration. */
export const taskMachine = taskSetup.createMachine({
  id: "task",
  context: { ...newTask(""), given: { rules: DEFAULT_RULES } },
  initial: "created",
  states: {
    /** Left in the transaction that creates the task. */
    created: {
      tags: "transient",
      on: {
        PLAN_GIVEN: { target: "executing", actions: assign(({ event }) => ({ vetted: event.vetted ?? true })) },
        GOAL_GIVEN: [
          { guard: "quick", target: "planning.outlining", actions: noteGoal },
          { guard: "writtenOut", target: "planning.designing", actions: noteGoal },
          { target: "refining", actions: noteGoal },
        ],
      },
    },
    refining,
    planning,
    approving,
    executing,
    finalReviewing,
    gardening,
    finalizing,
    following,
    complete: {
      on: {
        DELIVER: { guard: "undelivered", target: "finalizing" },
        UNMERGED: {
          guard: not("unmerged"),
          actions: assign(({ context }) => ({ merged: false, intent: amended(context.intent, { delivery: "keep" }) })),
        },
        DELIVERED: { actions: assign(({ event }) => ({ merged: event.merged })) },
      },
    },
    abandoned: {
      on: { ABANDON: {}, REOPEN: {}, REVISE: {}, DECLARED: {}, STRAYED: {}, AMEND: {}, PAUSE: {}, WITHDRAWN: {} },
    },
  },
  on: {
    ADVANCED: {
      actions: assign(({ context, event }) => ({
        tip: event.tip,
        checkedTip: event.tip,
        final: event.final,
        freshTip: event.final ? event.tip : context.freshTip,
        red: context.red.filter((check) => !event.passed.includes(check)),
      })),
    },
    DECLARED: {
      guard: "unmerged",
      target: ".executing",
      actions: assign(({ event }) => ({ tip: event.tip, stray: null })),
    },
    STRAYED: {
      guard: "unmerged",
      target: ".executing.strayed",
      actions: assign(({ context: { stray }, event: { commit, wasComplete = stray?.wasComplete } }) => ({
        stray: { commit, evidence: "", wasComplete },
      })),
    },
    WITHDRAWN: onWithdrawn,
    TOO_LARGE: { guard: "small", target: ".planning", actions: noteTooLarge },
    REOPEN: { guard: "unmerged", target: ".executing", actions: assign({ stray: null }) },
    REVISE: { guard: "unmerged", target: ".executing", actions: addAskedStep },
    AMEND: { guard: "unmerged", actions: assign(({ event }) => ({ intent: event.intent })) },
    PAUSE: {
      actions: [
        assign(({ event }) => ({ pause: event.reason })),
        {
          type: "effect",
          params: ({ event: { reason, message } }) => ({
            do: "ask",
            standing: true,
            question: {
              kind: reason,
              // What follows the first paragraph is the evidence.
              message: message.split("\n\n")[0] ?? "",
              detail: message.split("\n\n").slice(1).join("\n\n"),
              options: reason === "budget" || reason === "agents" ? ["retry"] : ["retry", "approve"],
            },
          }),
        },
      ],
    },
    UNPAUSE: {
      actions: [
        assign(({ context, event }) => ({
          pause: null,
          renewedAt: event.renewedAt ?? context.renewedAt,
          despite: event.despite ?? context.despite,
          acceptsBoundary: event.acceptsBoundary ?? context.acceptsBoundary,
          acceptsGuess: event.acceptsGuess ?? context.acceptsGuess,
        })),
        { type: "effect", params: { do: "withdraw" } },
      ],
    },
    RESTORE: {
      guard: "unmerged",
      target: ".executing",
      actions: assign(({ context: { pause, renewedAt, intent, pullRequest, following }, event }) => ({
        ...event.record,
        // The branch has been taken back, whatever was on it.
        stray: null,
        pause,
        renewedAt,
        intent,
        pullRequest,
        // The step that the replies were to speak of may be gone. Their comments are then open again.
        following: following && { ...following, owed: [] },
      })),
    },
    ABANDON: {
      guard: "unmerged",
      target: ".abandoned",
      actions: [
        assign(({ context: { following } }) => ({
          pause: null,
          ...(following && { following: { ...following, waitingFor: "" } }),
        })),
        { type: "effect", params: { do: "withdraw" } },
      ],
    },
  },
});
