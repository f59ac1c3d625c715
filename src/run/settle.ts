import type { Driver } from "../engine/driver.ts";
import { withdrawMerge } from "../engine/intent.ts";
import { revisionsToRedo } from "../engine/redo-revisions.ts";
import { requireStep } from "../engine/steps.ts";
import { PawlError, usageError } from "../errors.ts";
import type { Option, Settlement } from "../machines/effects.ts";
import { hasEnded, phaseOf } from "../machines/states.ts";
import { absences, setAvailable } from "../store/availability.ts";
import { type Decision, openDecisions } from "../store/decisions.ts";
import { addInstruction } from "../store/instructions.ts";
import { openJobs, setWaiting } from "../store/jobs.ts";
import { undoneByName } from "../store/requests.ts";
import { spendingOf } from "../store/spending.ts";
import { linkSteps, listAddedSteps, type StoredStep, withDependants } from "../store/steps.ts";
import { isOver, setOnTask } from "../store/tasks.ts";
import { type Undone, undoneSteps } from "../store/undone.ts";
import { commandFor, reviseHint } from "../text/commands.ts";
import { shellWord } from "../text/phrases.ts";

export interface Settling {
  option: Option;
  text?: string;
  /** Which decision, where several are open. */
  step?: string;
  id?: number;
}

const PAUSES: Decision["kind"][] = ["budget", "agents", "program", "boundary", "guess"];

/** Settles one open decision, from any process. A runner that is alive sees it within a moment. */
export function settle(driver: Driver, settling: Settling): Decision {
  return driver.db.write(() => {
    const decision = pick(driver, settling);
    const event = eventFor(decision, settling, driver.task.name);
    // Words go to a job that is tried again or that asked. Any others are for every job that follows.
    const isForOneJob =
      decision.options.includes("answer") || (event.type !== "APPROVE" && !PAUSES.includes(decision.kind));
    if (event.text && !isForOneJob) instruct(driver, event.text);
    if (PAUSES.includes(decision.kind)) unpause(driver, decision.kind, event.type === "APPROVE");
    else if (decision.step) driver.toStep(decision.step, event);
    else driver.toTask(event);
    return decision;
  });
}

function unpause(driver: Driver, kind: Decision["kind"], isApproved: boolean): void {
  if (kind === "budget" || kind === "agents") renew(driver, kind);
  else if (kind === "program")
    driver.toTask({ type: "UNPAUSE", ...(isApproved && { despite: driver.task.rules.missingPrograms }) });
  else tryBaseAgain(driver, isApproved ? kind : null);
}

function tryBaseAgain(driver: Driver, accepted: Decision["kind"] | null): void {
  setOnTask(driver.db, driver.taskId, "rules", { ...driver.task.rules, baseDoubt: undefined });
  driver.toTask({
    type: "UNPAUSE",
    ...(accepted === "boundary" && { acceptsBoundary: true }),
    ...(accepted === "guess" && { acceptsGuess: true }),
  });
}

/** Has a step that is skipped, or is being undone, be a part of the task after all. Gives all that come back: none for any other. */
export function bringBack(driver: Driver, step: string, guidance = ""): string[] {
  return driver.together(() => {
    const back = reinstate(driver, step);
    if (back.length === 0 || !guidance.trim()) return back;
    const { anchor, state } = driver.step(requireStep(driver, step));
    if (state === "completed") throw neverLeft(driver.task.name, anchor);
    instruct(driver, guidance, anchor);
    return back;
  });
}

function neverLeft(task: string, anchor: string): PawlError {
  const cause = `${anchor} has not been taken out yet, so no coder would read those words.`;
  const keep = `To keep it: pawl retry ${shellWord(task)} --step ${anchor}`;
  return new PawlError("STEP_ENDED", `${cause}\n${keep}\n${reviseHint(task)}`);
}

function reinstate(driver: Driver, step: string): string[] {
  const { db, taskId } = driver;
  const wanted = driver.step(requireStep(driver, step));
  const undone = undoneSteps(db, taskId);
  if (isOver(driver.task)) return [];
  if (wanted.state !== "skipped" && !undone.some((each) => each.step.anchor === wanted.anchor))
    return wanted.state === "pending" && wanted.record.undone !== undefined ? [wanted.anchor] : [];
  withdrawMerge(driver);
  const back = comingBack(undone, wanted, undoneByName(db, taskId));
  for (const anchor of back) {
    const revert = undone.find((each) => each.step.anchor === anchor)?.revert;
    if (revert && revert.state !== "completed") driver.toStep(revert.anchor, { type: "SKIP" });
    else driver.toStep(anchor, { type: "RESET" });
  }
  const redone = revisionsToRedo(
    back.map((anchor) => driver.step(anchor)),
    listAddedSteps(db, taskId, "revise"),
  );
  for (const { anchor } of redone) driver.toStep(anchor, { type: "RESET" });
  linkSteps(db, taskId);
  if (phaseOf(driver.task.state) !== "executing" || driver.task.state === "executing.waiting")
    driver.toTask({ type: "REOPEN" });
  return [...back, ...redone.map(({ anchor }) => anchor)];
}

/** A step, with the undone steps that it needs and those that were undone only because they need it. */
function comingBack(undone: Undone[], wanted: StoredStep, unwanted: string[]): string[] {
  const steps = [wanted, ...undone.map(({ step }) => step)];
  const dependantsOf = (some: string[]) => withDependants(steps, some).map(({ anchor }) => anchor);
  const dependants = dependantsOf([wanted.anchor]);
  const staying = dependantsOf(unwanted.filter((anchor) => anchor !== wanted.anchor && dependants.includes(anchor)));
  const anchors = new Set([wanted.anchor, ...dependants.filter((anchor) => !staying.includes(anchor))]);
  for (const anchor of anchors) {
    const needs = steps.find((step) => step.anchor === anchor)?.spec.dependsOn ?? [];
    for (const step of steps) if (needs.includes(step.anchor)) anchors.add(step.anchor);
  }
  return [...anchors];
}

/** Gives every later job of a task, or of one step, an instruction. */
export function instruct(driver: Driver, text: string, step?: string): void {
  const { name, state } = driver.task;
  if (!text.trim()) throw usageError(`Say what to tell it: pawl tell ${shellWord(name)} "…"`, "NO_TEXT");
  const hint = state === "abandoned" ? "" : ` ${reviseHint(name)}`;
  if (hasEnded(state)) throw new PawlError("TASK_ENDED", `${name} is ${state}, so it has no next job to tell.${hint}`);
  driver.db.write(() => {
    const anchor = step === undefined ? null : requireStep(driver, step);
    if (anchor && driver.step(anchor).state === "completed")
      throw new PawlError("STEP_ENDED", `${anchor} is completed, so it has no next job to tell.${hint}`);
    addInstruction(driver.db, driver.taskId, anchor, text);
    driver.log({ type: "note", step: anchor, message: `told: ${text}` });
  });
}

function pick(driver: Driver, { option, step, id }: Settling): Decision {
  const { name } = driver.task;
  const anchor = step === undefined ? undefined : requireStep(driver, step);
  const open = openDecisions(driver.db, driver.taskId).filter(
    (decision) => (anchor === undefined || decision.step === anchor) && (id === undefined || decision.id === id),
  );
  // The task's own decisions have no step to name them by, so they come first.
  const own = open.filter((decision) => decision.step === null && decision.options.includes(option));
  const [decision, ...others] = own.length > 0 ? own.slice(0, 1) : open;
  if (!decision && id !== undefined && openDecisions(driver.db, driver.taskId).length > 0)
    throw new PawlError("NO_DECISION", `That decision is no longer open. Look at what ${name} asks now.`);
  if (!decision && isOver(driver.task)) {
    const end = driver.task.record.merged ? `is merged. ${reviseHint(name)}` : "was abandoned.";
    throw new PawlError("NO_DECISION", `No decision is open: ${name} ${end}`);
  }
  if (!decision) {
    const isDone = driver.task.state === "complete" || (anchor && driver.step(anchor).state === "completed");
    const next = isDone ? reviseHint(name) : `See \`pawl status ${shellWord(name)}\`.`;
    throw new PawlError("NO_DECISION", `${anchor ?? name} is not waiting for a decision. ${next}`);
  }
  if (others.length === 0) return decision;
  const steps = open.flatMap((each) => each.step ?? []).join(", ");
  throw usageError(`Several steps are waiting. Pick one with --step: ${steps}.`, "WHICH_DECISION");
}

function eventFor(decision: Decision, { option, text }: Settling, task: string): Settlement {
  const words = text?.trim() || undefined;
  if (option === "answer" && !words) {
    throw usageError(`Give the answer: ${commandFor(task, decision, "answer")}`, "NO_TEXT");
  }
  // Words for something that asked no question are guidance for another try.
  const meant = option === "answer" && !decision.options.includes("answer") ? "retry" : option;
  if (!decision.options.includes(meant)) {
    const why =
      meant === "approve" ? "Approval overrides a review or the guard on tests, and never a red check or a limit." : "";
    const instead = decision.options.map((each) => `\`${commandFor(task, decision, each)}\``).join(" or ");
    throw new PawlError(
      "NOT_AN_OPTION",
      `Cannot ${option}: ${decision.message}. ${why} Use ${instead}.`.replace("  ", " "),
    );
  }
  return meant === "answer"
    ? { type: "ANSWER", text: words ?? "" }
    : { type: meant === "approve" ? "APPROVE" : "RETRY", text: words };
}

function renew(driver: Driver, limit: "budget" | "agents"): void {
  const { db, taskId, clock } = driver;
  if (limit === "budget") {
    const { billedUsd, unbilledTokens } = spendingOf(db, taskId);
    driver.toTask({ type: "UNPAUSE", renewedAt: { costUsd: billedUsd, tokens: unbilledTokens } });
    return;
  }
  for (const { agent } of absences(db, clock.now())) setAvailable(db, agent);
  for (const job of openJobs(db, taskId)) setWaiting(db, job.id, null);
  driver.toTask({ type: "UNPAUSE" });
}
