import type { Issue } from "../errors.ts";

/** What a command must do to pass. */
export type Expectation =
  | { kind: "exit"; code: number }
  | { kind: "failure" }
  /** A search that prints nothing. */
  | { kind: "no-matches" }
  /** The number that it prints or, with `ofLines`, how many lines it prints. */
  | { kind: "count"; count: number; orMore?: boolean; ofLines?: boolean };

/** A shell command and how to judge it. */
export interface Command {
  run: string;
  /** The folder to run it in, from the repository's root. */
  directory?: string;
  expect: Expectation;
  /** What it adds to the worktree or its temporary folder goes when it ends. */
  leavesNothing?: boolean;
}

export interface Item {
  text: string;
  done: boolean;
  line: number;
  /** Null unless Pawl will run it. Any other test or checkpoint is a criterion for the reviewer. */
  command: Command | null;
  /** Only a person can check it. It never blocks. */
  manual: boolean;
  /** Cancelled, deferred or optional: listed, and neither built nor checked. */
  optional?: boolean;
}

export interface Step {
  /** Safe as a file name and as part of a git ref. */
  anchor: string;
  title: string;
  line: number;
  done: boolean;
  /** Cancelled, deferred or optional: listed, not built, and blocking nothing. */
  optional: boolean;
  /** It calls a coder only if its checks fail. */
  verifyOnly: boolean;
  dependsOn: string[];
  commit: string | null;
  /** The coder that it names. */
  agent?: string;
  tasks: Item[];
  tests: Item[];
  checkpoints: Item[];
  /** The list of a Task Master file that it is in. Other lists may have steps just like it. */
  tag?: string;
  /** In a plan that the planner wrote out, the names of the boxes in the user's file that it ticks. */
  boxes?: string[];
  /** The step as Markdown, for the agents. */
  body: string;
}

/** A part of the document that is not a step. */
export interface Section {
  title: string;
  anchor: string | null;
  /** Its heading's level, or 7 without one. */
  level: number;
  text: string;
  /** The steps that it gives the detail of. Empty if it is about the whole plan. */
  about: string[];
}

export interface Plan {
  format: string;
  /** The reading accounts for all that looks like work or progress. Only then is it run as it is. */
  certain: boolean;
  title: string | null;
  steps: Step[];
  sections: Section[];
  /** The plan's own acceptance criteria, which hold for the final tree. */
  criteria: Item[];
  /**
   * Paths of the documents and images that it cites or sits beside, from its own folder or the root. They may not
   * exist. One that ends in `/` stands for the files in that folder beside the plan.
   */
  documents: string[];
  /** An error among these is broken structure, and blocks a run. */
  issues: Issue[];
}

/** A step that no plan's text gave. */
export function newStep(fields: Pick<Step, "anchor" | "title"> & Partial<Step>): Step {
  const lists = { dependsOn: [], tasks: [], tests: [], checkpoints: [] };
  return { line: 0, done: false, optional: false, verifyOnly: false, commit: null, body: "", ...lists, ...fields };
}

export function commandsOf(step: Step): Command[] {
  return verifications(step).flatMap((item) => item.command ?? []);
}

export function acceptanceCommandsOf({ criteria }: Plan): Command[] {
  return criteria.flatMap((item) => item.command ?? []);
}

export function withoutCommands(plan: Plan): Plan {
  const plain = (items: Item[]) => items.map((item) => ({ ...item, command: null }));
  const steps = plan.steps.map((step) => ({ ...step, tests: plain(step.tests), checkpoints: plain(step.checkpoints) }));
  return { ...plan, steps, criteria: plain(plan.criteria) };
}

/** What the reviewer judges. */
export function criteriaOf(step: Step): string[] {
  return verifications(step).flatMap((item) => (item.command || item.manual ? [] : item.text));
}

export function manualChecksOf(step: Step): string[] {
  return [...step.tasks, ...verifications(step)].flatMap((item) => (item.manual && !item.optional ? item.text : []));
}

function verifications(step: Step): Item[] {
  return [...step.tests, ...step.checkpoints].filter((item) => !item.optional);
}

/** A command that passes by exiting 0, as every configured check does. */
export function plainCommand(run: string): Command {
  return { run, expect: { kind: "exit", code: 0 } };
}

/** A reviewer writes each command for a clean checkout, so none may meet what another left. */
export function reviewersCommand(run: string): Command {
  return { ...plainCommand(run), leavesNothing: true };
}

/** How a command is named in output and in the store. Two commands with one label are the same check. */
export function labelOf({ run, directory, expect }: Command): string {
  const notes = [directory ? `in ${directory}` : "", outcomeOf(expect)].filter(Boolean);
  return notes.length > 0 ? `${run} (${notes.join(", ")})` : run;
}

function outcomeOf(expect: Expectation): string {
  switch (expect.kind) {
    case "exit":
      return expect.code === 0 ? "" : `must exit ${expect.code}`;
    case "failure":
      return "must fail";
    case "no-matches":
      return "must find nothing";
    case "count":
      return `must count ${expect.count}${expect.orMore ? " or more" : ""}`;
  }
}

export function itemsOf({ tasks, tests, checkpoints }: Pick<Step, "tasks" | "tests" | "checkpoints">): Item[] {
  return [...tasks, ...tests, ...checkpoints];
}

/** The warnings which say that a plan's steps may not be the ones that its writer meant. Task Master's other tags are no doubt. */
export function doubtsOf({ format, issues }: Pick<Plan, "format" | "issues">): Issue[] {
  return format === "taskmaster" ? [] : issues.filter(({ code }) => ["W024", "W025", "W026"].includes(code));
}
