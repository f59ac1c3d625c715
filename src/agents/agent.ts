import type { Role } from "../roles/roles.ts";
import type { Usage } from "../store/spending.ts";
import type { Boundary, JobReach } from "../system/boundary/boundary.ts";
import type { Owner } from "../system/launch.ts";
import type { Confinement } from "../system/sandbox.ts";

/** One job for an agent. */
export interface AgentRequest {
  role: Role;
  task: string;
  step: string | null;
  /** From 1. */
  attempt: number;
  /** All that the agent needs to know. It does not say how to hand the result over: each kind adds that itself. */
  prompt: string;
  /** Absolute paths of images that go with the prompt. */
  images: string[];
  /** The worktree. */
  cwd: string;
  /** An empty folder outside the worktree, which is removed after the job. */
  scratch: string;
  /** For the agent's own process. It holds its provider's keys, `PORT` and `PAWL_SLOT`. */
  env: NodeJS.ProcessEnv;
  /** For the agent's own process too, unless that has its commands confined. It keeps it only from what is guarded. */
  confinement: Confinement | null;
  /** For the commands that the agent runs. They are confined as the checks are, and get no key. */
  commands: JobReach;
  boundary: Pick<Boundary, "keyNames" | "whyNoSandbox" | "guarded" | "writable" | "caches" | "closedSockets">;
  /** The folders that `git add` writes to, for a client that has a sandbox of its own. */
  staging: string[];
  /** It may run commands although its role edits nothing. Whatever they write is thrown away. */
  runsCommands?: boolean;
  /** The beginnings of the commands that a coder may run besides the everyday ones: the checks, the step's own and `allow`. */
  allow: string[];
  /** This agent's conversation from the step's last attempt, to carry on if it can. */
  session: string | null;
  /** How long a client may show no sign of life. */
  silenceMs: number;
  owner: Owner;
  /** Aborted on an interruption or a limit. The agent then ends all that it started and returns, with any outcome. */
  signal: AbortSignal;
  /** Reports progress for the log. The caller clips and redacts it. */
  onActivity(activity: Activity): void;
  /**
   * Reports use since the last report, as soon as it is known. False means that the job may spend no more: an agent
   * that has more to do then stops, with the outcome `paused`.
   */
  onUsage(usage: Usage): boolean;
  /** What the job may still be billed, for an agent that learns its cost only at the end and can limit it itself. */
  budgetUsd?(): number;
}

export type Activity =
  | { type: "tool"; tool: string; input: string; output?: string; error?: boolean }
  | { type: "text"; text: string }
  /** `unconfined` says why jobs have no sandbox, in the warning which says that. */
  | { type: "warning"; text: string; unconfined?: string };

export type AgentOutcome =
  /**
   * `result` is the role's JSON, not yet validated, or undefined if there was none.
   * `refused` says in words each thing that the agent was not let do, and `denied` holds the `allow` entries that its
   * commands lacked.
   */
  | { kind: "finished"; result: unknown; session?: string; refused?: string[]; denied?: string[] }
  /** It spends an attempt. `detail` goes to the next one. */
  | { kind: "failed"; reason: string; detail?: string; session?: string }
  /** A usage limit or an outage, which spends no attempt. `until` is null for a limit that names no time. */
  | { kind: "unavailable"; until: number | null; reason: string }
  | { kind: "paused" }
  /** Trying again is no use, as with a wrong key or a missing program. `reason` names the fix. */
  | { kind: "unusable"; reason: string };

/** Whatever goes wrong is an outcome: an agent does not throw. */
export type Agent = (request: AgentRequest) => Promise<AgentOutcome>;

/** The provider, the network or the client is down. It may be back at any moment, so the pause is the engine's to choose. */
export function outage(reason: string, now = Date.now()): Extract<AgentOutcome, { kind: "unavailable" }> {
  return { kind: "unavailable", until: now, reason };
}
