import type { ExitCode, Issue } from "../errors.ts";
import type { FindingKind } from "../proof/finding.ts";

// What the library takes and gives. The data is each command's JSON, so these names are a promise to programs.

/** `data` is what `--json` prints. Without `exit`, the command did what was asked. */
export interface Result<Data> {
  data: Data;
  issues?: Issue[];
  exit?: ExitCode;
}

export interface RunFlags {
  jobs?: number;
  merge?: boolean;
  /** When the task is merged, that makes one commit. */
  squash?: boolean;
  pr?: boolean;
  /** With `pr`, see the pull request through. `merge` then merges it on the forge, and `once` stops after a round. */
  follow?: boolean;
  once?: boolean;
  agent?: string;
  skip?: string[];
  yes?: boolean;
  dryRun?: boolean;
  temporal?: string;
  /** Forget what earlier runs were given of `jobs`, `merge`, `squash`, `pr`, `follow`, `agent` and `temporal`. */
  resetFlags?: boolean;
  /** For `run`. */
  name?: string;
  tag?: string;
  fresh?: boolean;
  /** Run a reading that is not certain, and have no planner write the plan out. */
  asRead?: boolean;
  all?: boolean;
  /** For `do`, which takes `name` too. */
  image?: string[];
  planOnly?: boolean;
  quick?: boolean;
  issue?: string | number;
  label?: string;
}

export interface TaskData {
  name: string;
  state: string;
  standing:
    | "merged"
    | "complete"
    | "abandoned"
    | "needs-you"
    | "running"
    | "waiting"
    | "in-review"
    | "claimed"
    | "stopped";
  branch: string;
  target: string;
  merged: boolean;
  pull_request: string | null;
  /** As it was when `follow` last looked. Null if it never has. */
  pull_request_status: {
    state: "open" | "queued" | "merged" | "closed";
    checks: "none" | "pending" | "passed" | "failed";
    waiting_for: string | null;
    rounds: number;
    /** The latest comments of people who are not obeyed. */
    ignored: { author: string; url: string; text: string }[];
  } | null;
  /** The address of the issue that the goal came from. */
  issue: string | null;
  plan: string;
  /** What a green outcome does not vouch for, with what matters most first. */
  caveats: { kind: string; step: string | null; text: string }[];
  steps: {
    anchor: string;
    title: string;
    status: string;
    proven: boolean;
    attempts: number;
    /** Who made each attempt. The cost is null where the price is unknown. */
    coders: { agent: string; cost_usd: number | null }[];
    commit: string | null;
    /** Null until the step is completed. `summary` says it in words. */
    evidence: Evidence | null;
    summary: string | null;
    findings: FindingData[];
  }[];
  criteria: {
    text: string;
    step: string | null;
    command: string | null;
    status: "proven" | "judged" | "manual" | "disputed" | "open" | "broken";
    /** What a reviewer's command for a judged one printed, without the change and with it. */
    demo?: Record<"command" | "before" | "after", string>;
  }[];
  demos: DemoData[];
  decisions: { id: number; step: string | null; kind: string; message: string; detail: string; commands: string[] }[];
  remote_jobs: {
    id: number;
    step: string | null;
    kind: string;
    status: string;
    agent: string | null;
    place: string | null;
  }[];
  usage: { input_tokens: number; output_tokens: number; cost_usd: number; estimated_usd: number };
  final_review: { verdict: string; summary: string; overridden: boolean } | null;
  gardener: { outcome: string; summary: string; files: string[] } | null;
}

type Evidence = "tested" | "checked" | "unchecked" | "declared";

export interface FindingData {
  kind: FindingKind;
  file: string | null;
  test: string | null;
  message: string;
}

/** A reviewer's demonstration, as Pawl ran it. `pictures` are the paths of those that it wrote. */
export interface DemoData extends Record<"before" | "after", { ending: string; output: string; pictures: string[] }> {
  criterion: string;
  command: string;
}

export interface ProveData {
  base: string;
  /** For uncommitted changes, a commit of them that is on no branch. */
  head: string;
  files: string[];
  evidence: Evidence;
  summary: string;
  /** A red one also says whether it is red on the base too, and whether Pawl guessed its command. */
  checks: { command: string; passed: boolean; red_on_base?: boolean; guessed?: boolean }[];
  /** Null if no test was seen to run. */
  tests: Record<"passed" | "failed" | "skipped" | "added", number> | null;
  findings: FindingData[];
  /** What could not be run or read. */
  notes: string[];
  /** With `review`. `reproduced` are the reviewer's commands that Pawl saw fail. */
  review?: {
    verdict: "approve" | "revise" | "needs-human" | "already-done";
    summary: string;
    findings: string[];
    reproduced?: { command: string; ending: string; output: string }[];
    demos?: DemoData[];
  };
}

export interface EventData {
  id: number;
  at: string;
  type: string;
  state: string;
  step: string | null;
  job: number | null;
  message: string;
  data: Record<string, unknown>;
}

export interface LogData {
  events: EventData[];
  jobs: {
    id: number;
    step: string | null;
    kind: string;
    status: string;
    agent: string | null;
    usage: { input_tokens: number; output_tokens: number; cost_usd: number | null };
  }[];
}

export interface CheckpointData {
  id: number;
  at: string;
  label: string;
  commit: string;
}

export interface PlanData {
  format: string;
  /** If not, `run` has the planner write the plan out as steps. */
  certain: boolean;
  title: string | null;
  steps: ({
    anchor: string;
    title: string;
    line: number;
    done: boolean;
    depends_on: string[];
    commit: string | null;
  } & Record<"tasks" | "tests" | "checkpoints", { text: string; done: boolean; command: string | null }[]>)[];
}

export interface UndoData extends TaskData {
  /** The steps that leave the branch, and those that land again. */
  undone: string[];
  replayed: string[];
  /** The history stays as it is, and added steps revert the commits. */
  reverted: boolean;
  /** These hold what was undone. */
  refs: string[];
}

export interface DiffData {
  base: string;
  head: string;
  files: string[];
  patch: string;
  /** Those of `files` for which the patch had no room. */
  left_out: string[];
}

/** `name` is a path, a branch or a ref. */
export interface Leftover {
  task: string;
  kind: "worktree" | "folder" | "branch" | "ref";
  name: string;
}

export interface CleanData {
  removed: Leftover[];
  kept: (Leftover & { reason: string })[];
  bytes: number;
  dry_run: boolean;
}
