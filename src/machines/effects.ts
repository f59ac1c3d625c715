import type { Command, Step } from "../plan/plan.ts";
import type { Role } from "../roles/roles.ts";
import type { LineComment } from "../text/comments.ts";
import type { Setback } from "./setback.ts";
import type { StepEvent } from "./step-context.ts";
import type { PauseReason, QUESTIONS, TaskEvent } from "./task-context.ts";

/** An agent in a role, or something that Pawl does itself. A machine waits for one job at a time. */
export type JobKind =
  | Role
  /** Commit the ticks of a step that only verifies. */
  | "tick"
  /** Run the guard and the checks on a step's commit. */
  | "check"
  | "land"
  /** Find out which checks are red before any work. */
  | "baseline"
  /** Run the checks on the branch's tip. */
  | "verify"
  /** Check, or rescue and take back, a commit that someone else put on the branch. */
  | "adopt"
  | "undo"
  /** Write a small goal down as a plan of one step. */
  | "outline"
  /** Read an approved plan into steps. */
  | "load"
  /** Merge, open a pull request, or leave the branch as it is. */
  | "deliver"
  /** Watch a pull request, push to it and answer it. */
  | "follow";

export type Option = "approve" | "retry" | "answer";

export interface Question extends Asking {
  kind: Setback["kind"] | keyof typeof QUESTIONS | PauseReason;
}

export interface Asking {
  message: string;
  /** Output, findings or a plan, for the person to decide by. */
  detail: string;
  /** What settles it. A task can always be abandoned as well. */
  options: Option[];
}

/** A step that Pawl adds to the plan's own. Steps that have not started wait for it, but a revision waits for them. */
export interface AddedStep {
  kind: "repair" | "review" | "sync" | "proof" | "revise" | "revert" | "ci" | "comments";
  title: string;
  /** What the coder is told, as Markdown. */
  brief: string;
  /** The whole first line of what a person asked for, which the title may cut. */
  firstLine?: string;
  /** Checks that must be green when it lands, even if they were red at the start. */
  checks: string[];
  /** The plan's acceptance commands that it must make pass. */
  criteria?: Command[];
  /** The commands with which the final reviewer showed a fault. */
  reproductions?: string[];
  /** A commit of the target branch that it merges in. */
  merge: string | null;
  /** What a person said of lines of the change, if that is what it is for. */
  comments?: LineComment[];
  /** The step whose commit it takes out. */
  reverts?: Pick<Step, "anchor" | "title" | "tag" | "boxes"> & { commit?: string };
}

/** What a transition asks for. The driver stores it in the same transaction as the new state. */
export type Effect =
  | { do: "job"; kind: JobKind }
  /** A `standing` decision stays open whatever the machine does next, until it is settled or withdrawn. */
  | { do: "ask"; question: Question; standing?: boolean }
  | { do: "withdraw" }
  | { do: "addStep"; step: AddedStep };

/** The one custom action of both machines. It is never run: the driver reads its parameters. */
export function effect(_: unknown, _effect: Effect): void {}

export function job(kind: JobKind) {
  return { type: "effect", params: { do: "job", kind } } as const;
}

/** An effect that is worked out from the machine's context. */
export function derive<Context>(describe: (context: Context) => Effect) {
  return { type: "effect", params: ({ context }: { context: Context }) => describe(context) } as const;
}

/** What a person sends to settle a decision. `unattended` marks an approval that only `--yes` gave. */
export type Settlement =
  | { type: "APPROVE"; text?: string; unattended?: boolean }
  | { type: "RETRY"; text?: string }
  | { type: "ANSWER"; text: string };

/** A machine's events are in capitals. `job` says that one has started, and `text` holds an agent's words. */
export type EventType =
  | StepEvent["type"]
  | TaskEvent["type"]
  | "job"
  | "prompt"
  | "tool"
  | "text"
  | "check"
  | "proof"
  | "decision"
  | "rescue"
  | "artifact"
  | "note"
  | "warning";
