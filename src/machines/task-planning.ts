import { bullets } from "../text/markdown.ts";
import { plural } from "../text/phrases.ts";
import { job } from "./effects.ts";
import { NEW_PLANNING, type Planning, type TaskEvent } from "./task-context.ts";
import { ask, taskSetup, whenOff } from "./task-setup.ts";
import { reasonsOf } from "./verdict.ts";

/** The planner alone makes the plan: of a goal that has turned out to need more than one step, or from a person's file. */
const PLANNED = { size: "medium", quick: false } as const;

/** Folds an event into what is known of the plan so far. */
function noted(planning: Planning, event: TaskEvent): Partial<Planning> {
  switch (event.type) {
    case "REFINED":
      return { refined: event.summary, assumptions: event.assumptions, questions: event.questions, size: event.size };
    case "DRAFTED":
      return event.problems.length > 0
        ? { drafts: planning.drafts + 1, feedback: bullets(event.problems), invalidDrafts: planning.invalidDrafts + 1 }
        : {
            drafts: planning.drafts + 1,
            feedback: event.feedback ?? "",
            doubt: event.doubt ?? "",
            invalidDrafts: 0,
            outline: event.outline,
            fingerprint: event.fingerprint,
          };
    case "EDITED":
      return { outline: event.outline, fingerprint: event.fingerprint };
    case "LOADED":
      return { feedback: bullets(event.problems), doubt: "the plan's file has errors" };
    case "REVIEWED": {
      const { verdict: critique, fault = "" } = event;
      const doubts = {
        approve: "",
        "already-done": "",
        revise: `the critic still objects to the plan after ${plural(planning.critiques, "revision")}`,
        "needs-human": "the critic asks for a person to look at the plan",
      };
      const doubt = critique ? doubts[critique.verdict] : "the critic gave no verdict on the plan";
      return { critique, doubt, feedback: critique ? reasonsOf(critique) : fault, critiques: planning.critiques + 1 };
    }
    case "RETRY":
    case "ANSWER":
      return {
        guidance: event.text ? [...planning.guidance, event.text] : planning.guidance,
        invalidDrafts: 0,
        critiques: 0,
        ...(planning.size === "small" && PLANNED),
      };
    default:
      return {};
  }
}

function update(change: (planning: Planning, event: TaskEvent) => Partial<Planning>) {
  return taskSetup.assign(({ context, event }) => {
    const planning = context.planning ?? NEW_PLANNING;
    return { planning: { ...planning, ...change(planning, event) }, reasks: 0 };
  });
}

const note = update(noted);
const noteAnswer = update((_, event) => ({ answer: "text" in event ? (event.text ?? "") : "" }));
const noteAnalysis = update((_, event) =>
  event.type === "REPORTED" ? { analysis: event.summary, needsResearch: event.needsResearch } : {},
);
const noteResearch = update((_, event) => ({ research: "summary" in event ? event.summary : "" }));

/** A person may have written more steps into the plan before approving it. */
const noteLoaded = update(({ size }, event) =>
  size === "small" && event.type === "LOADED" && (event.steps ?? 1) > 1 ? PLANNED : {},
);

/** A quick goal that is the person's own words, and no issue's, may ask for what a plan that they hand over may. */
export const noteGoal = taskSetup.assign(({ event }) => {
  if (event.type !== "GOAL_GIVEN") return {};
  const { goal, images, issue, source, quick = false } = event;
  return {
    planning: {
      ...NEW_PLANNING,
      goal,
      images,
      issue,
      ...(quick && { quick, size: "small" as const }),
      ...(source !== undefined && { source, ...PLANNED }),
    },
    vetted: quick && !issue,
  };
});

export const noteTooLarge = taskSetup.assign(({ context, event }) => {
  const findings = "findings" in event ? event.findings : "";
  const feedback = `A coder began on this as one step, and found that it needs a plan.\n\n${findings}`;
  return {
    planning: { ...NEW_PLANNING, ...context.planning, size: "large" as const, quick: false, drafts: 0, feedback },
    vetted: false,
  };
});

export const refining = taskSetup.createStateConfig({
  initial: "asking",
  states: {
    asking: {
      entry: job("refiner"),
      always: whenOff("refiner", "#task.planning"),
      on: {
        REFINED: [
          { guard: "hasQuestions", target: "waiting", actions: note },
          { target: "#task.planning", actions: note },
        ],
      },
    },
    waiting: {
      entry: ask("question"),
      on: {
        ANSWER: { target: "#task.planning", actions: noteAnswer },
        APPROVE: { target: "#task.planning", actions: noteAnswer },
      },
    },
  },
});

export const planning = taskSetup.createStateConfig({
  initial: "analyzing",
  states: {
    analyzing: {
      entry: job("explorer"),
      always: whenOff("explorer", "researching"),
      on: { REPORTED: { target: "researching", actions: noteAnalysis } },
    },
    researching: {
      entry: job("researcher"),
      always: whenOff("researcher", "designing"),
      on: { REPORTED: { target: "designing", actions: noteResearch } },
    },
    designing: {
      entry: job("planner"),
      always: { guard: "small", target: "outlining" },
      on: {
        DRAFTED: [
          { guard: "valid", target: "critiquing", actions: note },
          { guard: "mayRedraft", target: "designing", reenter: true, actions: note },
          { target: "waiting", actions: note },
        ],
      },
    },
    outlining: {
      entry: job("outline"),
      on: {
        DRAFTED: [
          { guard: "valid", target: "#task.approving", actions: note },
          { target: "waiting", actions: note },
        ],
      },
    },
    critiquing: {
      entry: job("critic"),
      always: whenOff("critic", "#task.approving"),
      on: {
        REVIEWED: [
          { guard: "mayAskAgain", target: "critiquing", reenter: true, actions: "countReask" },
          { guard: "mayCritiqueAgain", target: "designing", actions: note },
          { target: "#task.approving", actions: note },
        ],
      },
    },
    waiting: { entry: ask("no-plan"), on: { RETRY: { target: "designing", actions: note } } },
  },
});

export const approving = taskSetup.createStateConfig({
  initial: "entering",
  states: {
    entering: {
      tags: "transient",
      always: [{ guard: "unattended", target: "loading" }, { target: "waiting" }],
    },
    waiting: {
      entry: ask("plan"),
      on: {
        APPROVE: {
          target: "loading",
          actions: taskSetup.assign(({ event }) => ({ vetted: !("unattended" in event && event.unattended) })),
        },
        RETRY: { target: "#task.planning.designing", actions: note },
        EDITED: { target: "waiting", reenter: true, actions: note },
      },
    },
    loading: {
      entry: job("load"),
      on: {
        LOADED: [
          { guard: "valid", target: "#task.executing", actions: noteLoaded },
          { target: "waiting", actions: note },
        ],
      },
    },
  },
});
