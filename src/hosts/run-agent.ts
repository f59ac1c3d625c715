import { mkdirSync } from "node:fs";
import type { AgentOutcome, AgentRequest } from "../agents/agent.ts";
import { createAgent } from "../agents/create.ts";
import type { AgentConfig } from "../agents/kinds.ts";
import { variablesFor } from "../agents/variables.ts";
import type { Worktree } from "../git/worktree.ts";
import { removeFolder } from "../git/worktree-folders.ts";
import type { Boundary, Place } from "../system/boundary/boundary.ts";
import { afterAwake } from "../system/clock.ts";
import { requireSpace } from "../system/disk.ts";
import { findProgram } from "../system/files.ts";
import { withPort } from "../system/ports.ts";
import { duration } from "../text/phrases.ts";
import { jobPlaceOf, stagingFolders } from "./boundary.ts";
import type { CommandSettings } from "./commands.ts";
import type { JobHandle, WorkOrder } from "./job-host.ts";

export interface AgentSettings extends CommandSettings {
  task: string;
  silenceMs: number;
}

/**
 * Claude Code and Codex take a repository of its own for a project that they have never seen, to which the user's rules
 * for this one do not apply. A step that only verifies has no agent.
 */
export function needsLinkedWorktree({ agent }: Pick<WorkOrder, "agent">): boolean {
  return agent === null || agent.kind === "claude" || agent.kind === "codex";
}

export function isRunningReviewer({ ifRunning }: Pick<WorkOrder, "ifRunning">, boundary: Boundary): boolean {
  return ifRunning !== undefined && boundary.letsReviewersRun;
}

/** Runs an order's agent in a worktree, inside the boundary and under the time limit. */
export async function runAgentIn(
  { worktree, slot }: { worktree: Worktree; slot: { number: number } },
  order: Omit<WorkOrder, "base" | "edit">,
  job: Omit<JobHandle, "id" | "onPlace">,
  { task, boundary, silenceMs, jobMs }: AgentSettings,
): Promise<AgentOutcome> {
  if (!order.agent) return { kind: "finished", result: undefined };
  const config = withUsersProgram(order.agent, boundary.usersEnv);
  if ("reason" in config) return config;
  const agent = await createAgent(config);
  const scratch = `${worktree.path}.scratch`;
  const limit = new AbortController();
  const cancelLimit = afterAwake(jobMs, () => limit.abort());
  await removeFolder(scratch);
  mkdirSync(scratch);
  try {
    const outcome = await withPort((port) => {
      const reach = reachOfAgent(config, boundary, worktree, slot.number, scratch);
      for (const { env } of [reach, reach.commands]) env.PORT = String(port);
      const signal = AbortSignal.any([job.signal, limit.signal]);
      const runsCommands = isRunningReviewer(order, boundary);
      return agent({ ...order, ...job, ...reach, runsCommands, task, cwd: worktree.path, scratch, silenceMs, signal });
    });
    if (outcome.kind === "failed") requireSpace(`${outcome.reason} ${outcome.detail}`, [worktree.path]);
    return limit.signal.aborted
      ? { kind: "failed", reason: `it ran out of time after ${duration(jobMs)} (limits.job_minutes)` }
      : outcome;
  } finally {
    cancelLimit();
    await removeFolder(scratch);
  }
}

function reachOfAgent(
  agent: AgentConfig,
  boundary: Boundary,
  worktree: Worktree,
  number: number,
  scratch: string,
): Pick<AgentRequest, "env" | "confinement" | "commands" | "boundary" | "staging"> {
  const isLinked = needsLinkedWorktree({ agent });
  const own: Place = jobPlaceOf(worktree, number, isLinked ? "linked" : "agent");
  own.rules.push([scratch, "write"]);
  const command = agent.kind === "builtin" ? [] : [...(agent.command ?? []), agent.kind];
  const forCommands = jobPlaceOf(worktree, number, isLinked ? "linked" : "command");
  return {
    ...boundary.forAgent(own, variablesFor(agent, boundary.usersEnv), command),
    commands: boundary.forCommand(forCommands, "", { installs: true }),
    boundary,
    staging: isLinked ? stagingFolders(worktree) : [],
  };
}

/** A job's PATH leads into its worktree, where a change could put a program of the agent's name. */
function withUsersProgram(
  agent: AgentConfig,
  env: NodeJS.ProcessEnv,
): AgentConfig | Extract<AgentOutcome, { kind: "unusable" }> {
  if (agent.kind === "builtin") return agent;
  const [name = agent.kind, ...args] = agent.command ?? [];
  const program = findProgram(name, env);
  if (program) return { ...agent, command: [program, ...args] };
  return { kind: "unusable", reason: `${name} was not found. Install it, or check its \`command\` in pawl.toml` };
}
