import type { Proof } from "../proof/proof.ts";
import { duration, plural, some } from "../text/phrases.ts";
import { isSameCommand } from "../text/shell.ts";
import type { Question, Settlement } from "./effects.ts";
import type { Rules } from "./rules.ts";
import { circling, type Failure, failureOf, isApprovable, type Setback } from "./setback.ts";
import { type Reviewed, reasonsOf, reproductionsIn, type Verdict } from "./verdict.ts";

/** An agent's work, as one commit on `base`. With nothing to commit, `commit` is `base`. */
export interface Work {
  base: string;
  commit: string;
  tree: string;
  /** The paths that changed. Ticks in the plan do not count. */
  files: string[];
}

export interface Dispute {
  command: string;
  reason: string;
}

/** A step's last coder: its name, its conversation, and what it said. */
export interface Coder {
  agent: string;
  session: string | null;
  summary: string;
  /** All that this coder and those before it were not let do. */
  refused?: string[];
  /** The `allow` entries that this coder's commands lacked. */
  denied?: string[];
  /** What this coder and those before it wrote and no commit holds, and where it is kept. */
  leftOut?: LeftOut[];
}

/** Files that an agent wrote, and that no commit holds. */
export interface LeftOut {
  paths: string[];
  why: string;
  /** The ref that keeps them, if one does. */
  ref: string | null;
  /** Git ignores them, so the step's next attempt gets them back. */
  isIgnored?: boolean;
}

export function describeLeftOut({ paths, why, ref }: LeftOut): string {
  return `${some(paths, 10)}: ${why}${ref ? `; kept on ${ref}` : ""}`;
}

/** The hold that an agent which drives itself has on a step. */
export interface Claim {
  owner: string;
  token: string;
  claimedAt: number;
  expiresAt: number;
}

/** What is stored of a step. */
export interface StepRecord {
  /** Coder runs that came to an end. */
  attempts: number;
  /** What has been used since a person last renewed the limits. */
  spent: { attempts: number; ms: number };
  failures: Failure[];
  /** Coders that have been replaced, because they failed too often or went round in circles. */
  benched: string[];
  work: Work | null;
  coder: Coder | null;
  /** What each attempt said that it did. Each builds on the one before. */
  summaries?: string[];
  message: string | null;
  disputes: Dispute[];
  /** Commands with which its reviewers showed a fault. They must pass, like the step's own. */
  reproductions?: string[];
  /** The step has met a conflict, so its change is searched for markers. */
  conflicted: boolean;
  setback: Setback | null;
  /** What people have said to this step's coder. */
  guidance: string[];
  /** What running showed of the present work. */
  proof: Proof | null;
  verdict: Verdict | null;
  reasks: number;
  /** What a person approved in spite of, for the present work. */
  overridden: string[];
  claim: Claim | null;
  completion: Completion | null;
  /** Its work was on the branch before, or reverts some that was. It lands after the steps that it depends on. */
  isReplayed?: boolean;
  /** Its place among the steps that land again. */
  landingOrder?: number;
  /** A person has undone it, and it has not been completed since. `commit` is what it had landed as. */
  undone?: { commit: string | null; was?: Omit<StepRecord, "undone"> };
}

export interface Completion {
  /** `declared` is somebody's word: a box that was already ticked, or an agent that drives itself. */
  how: "landed" | "declared";
  commit: string | null;
  /** The checks that passed on the tree that landed. */
  passed: string[];
  reason: string | null;
}

/** What the driver supplies beside the record. */
export interface StepGiven {
  rules: Rules;
  verifyOnly: boolean;
  /** It may complete with no file changed: it merges the target in, or its result is judged again afterwards. */
  mayBeEmpty: boolean;
  hasCriteria: boolean;
}

export type StepContext = StepRecord & { given: StepGiven };

export interface Coded {
  type: "CODED";
  work: Work;
  conflicted: boolean;
  /** Null where no agent ran, which spends no attempt. */
  coder: StepRecord["coder"];
  elapsedMs: number;
  message: string | null;
  disputes: Dispute[];
  setback: Setback | null;
}

export type StepEvent =
  | { type: "START" }
  | { type: "SKIP" }
  | { type: "UNDO"; commit: string | null }
  /** It was undone, and its code is on the branch or on the target all the same. */
  | { type: "REINSTATE"; commit: string; passed: string[]; isOnTarget?: boolean }
  /** A person amended or rebased its commit. */
  | { type: "REWRITTEN"; commit: string }
  /** This commit is to land with no agent, unless it conflicts or fails the checks. */
  | { type: "REPLAY"; work: Work; order: number }
  | Coded
  /** A coder was stopped through no fault of its own. The next one carries on from its work. */
  | { type: "SAVED"; work: Work; conflicted: boolean }
  /** `disputed` names the disputed commands that failed. They count only once the reviewer has spoken. */
  | { type: "CHECKED"; setback: Setback | null; disputed: string[]; proof?: Proof }
  | Reviewed
  | { type: "LANDED"; commit: string | null; passed: string[] }
  | { type: "BOUNCED"; setback: Setback }
  /** It landed while every check was still red, and these have now passed on the final tree. */
  | { type: "PROVEN"; passed: string[] }
  | Settlement
  | { type: "CLAIM"; claim: Claim }
  | { type: "BEGIN" }
  | { type: "HEARTBEAT"; expiresAt: number }
  | { type: "RELEASE" }
  | { type: "DECLARE"; commit: string | null; reason: string | null }
  /** Back to the beginning, for a step whose text changed or that lies after a restored checkpoint. */
  | { type: "RESET"; isReplaced?: true };

export const NEW_STEP: StepRecord = {
  attempts: 0,
  spent: { attempts: 0, ms: 0 },
  failures: [],
  benched: [],
  work: null,
  coder: null,
  summaries: [],
  message: null,
  disputes: [],
  reproductions: [],
  conflicted: false,
  setback: null,
  guidance: [],
  proof: null,
  verdict: null,
  reasks: 0,
  overridden: [],
  claim: null,
  completion: null,
};

type Update = Partial<StepRecord>;

/** A step at its beginning. Its attempts still count. */
export function restarted({ attempts }: StepRecord): Update {
  return { ...NEW_STEP, attempts, isReplayed: undefined, landingOrder: undefined };
}

/** What a completed step was is kept, in case its code comes back. */
export function afterUndo({ given: _, undone, ...step }: StepContext, commit: string | null): Update {
  return { ...restarted(step), undone: { commit, was: step.completion ? step : undone?.was } };
}

/** What was kept of it holds only if it was of this commit, since a step may have been built more than once. */
export function reinstated({ undone }: StepContext, commit: string, passed: string[]): Update {
  const was = undone?.was?.completion?.commit === commit ? undone.was : {};
  return { completion: { how: "landed", commit, passed, reason: null }, ...was, undone: undefined };
}

/** New work voids whatever was said of the old. */
export function afterCoding(step: StepContext, event: Coded): Update {
  const runs = event.coder ? 1 : 0;
  return {
    attempts: step.attempts + runs,
    spent: { attempts: step.spent.attempts + runs, ms: step.spent.ms + event.elapsedMs },
    work: event.work,
    coder: event.coder,
    summaries: [...new Set([...summariesOf(step), event.coder?.summary ?? ""])].filter(Boolean),
    message: event.message ?? step.message,
    disputes: event.disputes.length > 0 ? event.disputes : step.disputes,
    conflicted: step.conflicted || event.conflicted,
    setback: event.setback,
    proof: null,
    verdict: null,
    reasks: 0,
    overridden: [],
  };
}

export function afterReview({ reproductions = [] }: StepContext, verdict: Verdict | null): Update {
  return { verdict, reproductions: [...new Set([...reproductions, ...reproductionsIn(verdict)])] };
}

/** A review that a person overrides takes its commands with it. */
export function afterOverride({ overridden, setback, verdict, reproductions = [] }: StepContext): Update {
  return {
    overridden: [...overridden, setback?.summary ?? ""],
    setback: null,
    reproductions: reproductions.filter((command) => !reproductionsIn(verdict).includes(command)),
  };
}

/** A record from before there was a list has only its last coder's summary. */
function summariesOf({ summaries, coder }: StepRecord): string[] {
  return summaries ?? (coder?.summary ? [coder.summary] : []);
}

/** What a step's coders say that it does, over all its attempts. */
export function summaryOfWork(step: StepRecord): string {
  return summariesOf(step).join(" Then: ");
}

export function recordFailure({ setback, work, failures, coder }: StepContext): Update {
  return setback && work && coder ? { failures: [...failures, failureOf(setback, work.tree)] } : {};
}

export function renewed(step: StepContext, text: string | undefined): Update {
  const asked = step.setback?.kind === "question" ? `You asked:\n${step.setback.evidence}\n\nThe answer:\n` : "";
  const guidance = text ? [...step.guidance, asked + text] : step.guidance;
  // A step that has been handed on does not go back to the coder that could not do it.
  const benched = step.given.rules.escalateAfter ? step.benched : [];
  return { spent: NEW_STEP.spent, failures: [], benched, reasks: 0, guidance };
}

/** Every reason for which a change that passed its checks may not land. Null means that it may. */
export function objection(step: StepContext, verdict: Verdict | null): Setback | null {
  if (verdict?.verdict === "needs-human") {
    return { kind: "needs-human", summary: "the reviewer asks for a person", evidence: reasonsOf(verdict) };
  }
  const rejected = step.disputes.map(({ command }) => command).filter((command) => !isUpheld(command, verdict));
  if (rejected.length > 0) {
    const evidence = `No reviewer agreed that the command is wrong, so it must pass.\n\n${verdict ? reasonsOf(verdict) : ""}`;
    return { kind: "checks", summary: `check failed: ${some(rejected)}`, evidence };
  }
  if (verdict?.verdict === "revise") {
    return { kind: "review", summary: "the reviewer asked for changes", evidence: reasonsOf(verdict) };
  }
  if (
    step.work?.files.length === 0 &&
    !step.given.verifyOnly &&
    !step.given.mayBeEmpty &&
    verdict?.verdict !== "already-done"
  ) {
    const evidence = "No file changed, and no reviewer found the step to be done already.";
    return { kind: "empty", summary: "the coder changed nothing", evidence };
  }
  return null;
}

/** The disputed commands that the reviewer agreed are wrong. */
export function upheldCommands({ disputes, verdict }: StepRecord): string[] {
  return disputes.map(({ command }) => command).filter((command) => isUpheld(command, verdict));
}

function isUpheld(command: string, verdict: Verdict | null): boolean {
  return verdict?.upheld.some((quoted) => isSameCommand(quoted, command)) ?? false;
}

export function needsReview({ given, work, disputes }: StepContext): boolean {
  const onlyVerified = given.verifyOnly && work?.files.length === 0;
  return !given.rules.off.includes("reviewer") && (!onlyVerified || given.hasCriteria || disputes.length > 0);
}

export function isDueToEscalate({ failures, given }: StepContext): boolean {
  return circling(failures) !== null || failures.length >= (given.rules.escalateAfter ?? Infinity);
}

export function nextCoder({ given, benched, coder }: StepContext): string | undefined {
  return given.rules.coders.find((name) => name !== coder?.agent && !benched.includes(name));
}

/** Whether another attempt is no use, because only a person can help. */
export function needsPerson({ setback, failures, given, attempts }: StepContext): boolean {
  switch (setback?.kind) {
    case "question":
    case "denied":
    case "needs-human":
    case "no-verdict":
      return true;
    case "guard":
      return failures.filter(({ kind }) => kind === "guard").length > 1;
    case "review":
      return given.verifyOnly && attempts === 0;
    default:
      return false;
  }
}

export function limitReached({ spent, given: { rules } }: StepContext): string | null {
  if (spent.attempts >= rules.attempts) return `the limit of ${plural(rules.attempts, "attempt")} is reached`;
  return spent.ms >= rules.stepMs ? `its coders have worked for ${duration(spent.ms)}, which is the limit` : null;
}

export function questionOf(step: StepContext): Question {
  const { kind = "agent", summary = "", evidence = "", advice } = step.setback ?? {};
  const refusals = describeRefusals(step);
  if (kind === "question")
    return { kind, message: `${summary} ${refusals}`.trim(), detail: evidence, options: ["answer", "retry"] };
  const why = needsPerson(step) ? null : (limitReached(step) ?? circling(step.failures));
  const options: Question["options"] = isApprovable(step.setback) ? ["retry", "approve"] : ["retry"];
  const isEmpty = kind === "no-verdict" && step.work?.files.length === 0 && !step.given.verifyOnly;
  const cause = `${isEmpty ? "the coder changed nothing, and " : ""}${summary}${why ? `; ${why}` : ""}`;
  const message = [cause, advice, refusals].filter(Boolean).join(". ");
  return { kind, message, detail: evidence, options };
}

/** A refusal may be the real cause of a red check, or of a coder's question. */
function describeRefusals({ coder, setback }: StepContext): string {
  if (!coder?.refused?.length) return "";
  const { refused, denied = [] } = coder;
  const fix = denied.length > 0 && setback?.kind !== "denied" ? `; to let it, ${allowAdvice(denied)}` : "";
  return `The coder was not allowed to ${refused.join(", or ")}${fix}`;
}

export function allowAdvice(entries: string[]): string {
  return `add ${some(entries.map((entry) => JSON.stringify(entry)))} to \`allow\` in pawl.toml`;
}
