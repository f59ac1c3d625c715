import type { ErrorCode } from "../error-codes.ts";
import { type Issue, PawlError } from "../errors.ts";
import type { Item, Section, Step } from "./plan.ts";

/** Replaces the characters from `start` up to `end`. */
export interface Edit {
  start: number;
  end: number;
  text: string;
}

/** A dependency as it was written: an anchor, or the `step-N` that a step's number gives. */
export interface Need {
  name: string;
  line: number;
}

/** A step as its format gives it, before substeps are flattened and dependencies resolved. */
export interface DraftStep extends Omit<Step, "dependsOn"> {
  /** As in `3`, `3.1` or `7a`, in lower case. */
  number: string | null;
  /** Null if it declares nothing, and empty if it declares that it is free. */
  needs: Need[] | null;
  /** What it waits for besides: the step before it, or every step before it. */
  follows: "previous" | "earlier" | null;
  parent: DraftStep | null;
  /** Its checklist sums up the substeps that are written inside it, so it comes after them. */
  encloses: boolean;
  /** The step whose group it verifies. */
  summarizes: DraftStep | null;
  /** What marks it as done in the plan's text. */
  ticks: Edit[];
  /** What takes those marks back. */
  unticks: Edit[];
}

/** What each format's reader gives. */
export interface Draft {
  format: string;
  title: string | null;
  steps: DraftStep[];
  sections: Section[];
  criteria?: Item[];
  /** The documents that this format keeps beside a plan. */
  siblings: string[];
  issues: Issue[];
}

export function draftStep(fields: Pick<Step, "anchor" | "title" | "line"> & Partial<DraftStep>): DraftStep {
  return {
    done: false,
    optional: false,
    verifyOnly: false,
    commit: null,
    tasks: [],
    tests: [],
    checkpoints: [],
    body: "",
    number: null,
    needs: null,
    follows: null,
    parent: null,
    encloses: false,
    summarizes: null,
    ticks: [],
    unticks: [],
    ...fields,
  };
}

export function anchorFor(number: string): string {
  return `step-${number.toLowerCase().replaceAll(".", "-")}`;
}

const SEVERITIES: Record<string, Issue["severity"]> = { E: "error", W: "warning" };

export function problem(code: string, line: number, message: string, suggestion: string): Issue {
  const severity = SEVERITIES[code.charAt(0)] ?? "info";
  return { code, severity, message, line, suggestion };
}

/** Ends the reading of a plan. `readPlan` gives it as that plan's only issue. */
export function refusal(code: ErrorCode, line: number, message: string, suggestion: string): PawlError {
  return new PawlError(code, message, { issues: [problem(code, line, message, suggestion)] });
}

const MAX_STEPS = 50_000;

/** Readers call this as soon as they know the count, so that the refusal is quick. */
export function limitSteps(count: number): void {
  if (count <= MAX_STEPS) return;
  throw refusal("E022", 1, "The plan has more than the limit of 50,000 steps.", "Split it into several plans.");
}
