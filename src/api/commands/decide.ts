import type { Option } from "../../machines/effects.ts";
import { readRunnablePlan } from "../../plan-files/read.ts";
import { bringBack, settle } from "../../run/settle.ts";
import { openDecisions } from "../../store/decisions.ts";
import { some } from "../../text/phrases.ts";
import { about, type Context, command, type InputOf, TASK, taskNamed } from "../command.ts";

const SHARED = {
  group: "steer",
  args: { ...TASK, text: { kind: "words" } },
  flags: {
    step: { kind: "text", help: "which step, if several are waiting" },
    // So that a face which is out of date settles no decision but the one that it shows.
    decision: { kind: "count", internal: true },
  },
  carriesOn: true,
} as const;

const DONE: Record<Option, string> = { approve: "Approved", retry: "To be tried again", answer: "Answered" };

export const approve = command({
  ...SHARED,
  name: "approve",
  summary: "accept a plan, or override a review or the guard on tests",
  examples: ["pawl approve feature", "pawl approve feature --step step-3"],
  handle: (input, context) => decide("approve", input, context),
});

export const retry = command({
  ...SHARED,
  name: "retry",
  summary: "try again with renewed limits, or send a plan back",
  examples: ['pawl retry feature --step step-3 "the fixture is in test/data"'],
  control: {
    label: () => "Build this step after all",
    isOffered: ({ merged, phase }) => !merged && phase !== "abandoned",
    isOfferedOn: ({ status }) => status === "skipped",
  },
  handle: (input, context) => decide("retry", input, context),
});

export const answer = command({
  ...SHARED,
  name: "answer",
  summary: "answer an agent's question",
  examples: ['pawl answer feature "per API key, 100 a minute"'],
  handle: (input, context) => decide("answer", input, context),
});

async function decide(option: Option, input: InputOf<typeof SHARED.args & typeof SHARED.flags>, context: Context) {
  const { task, text, step } = input;
  // A caller speaks for a person who saw the plan as it was last shown, and not as it may have been edited since.
  const { db, taskId } = context.workspace.driverFor(task);
  const shown = context.caller && option === "approve" && openDecisions(db, taskId).find(({ kind }) => kind === "plan");
  const id = input.decision ?? (shown ? shown.id : undefined);
  const driver = await taskNamed(context, task);
  const { name, state, plan } = driver.task;
  // It may have been edited since it was drafted.
  if (option === "approve" && state === "approving.waiting")
    readRunnablePlan(plan.draft ?? plan.file, plan.draft ?? plan.path);
  const back = option === "retry" && step ? bringBack(driver, step, text) : [];
  if (back.length > 0) return about(context, driver, `To be built after all: ${some(back, 20)}.`);
  const decision = settle(driver, { option, text, step, id });
  const subject = decision.step ?? (decision.kind === "plan" ? "the plan" : name);
  return { ...about(context, driver, `${DONE[option]}: ${subject}.`), decision: decision.id };
}
