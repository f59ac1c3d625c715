import type { Config } from "../config/config.ts";
import { PawlError, usageError } from "../errors.ts";
import { ROLES, type Role } from "../roles/roles.ts";
import { PROVIDER_KEYS } from "../system/environment.ts";
import { findProgram } from "../system/files.ts";
import { didYouMean } from "../text/nearest.ts";
import { whyUnreachable } from "./builtin/model/endpoint.ts";
import { type AgentConfig, KNOWN_CLIENTS } from "./kinds.ts";

export interface Roster {
  /** For each role, its agents in order of preference. A role that is turned off has none. */
  roles: Record<Role, string[]>;
  /** Roles for which the user gave no order of their own. */
  defaulted: Role[];
  /** Agents that were named but cannot be used, and why. */
  missing: string[];
  /** The agents that a step may name. There is no list if one agent was chosen for everything. */
  nameable?: string[];
}

/** Why an agent cannot be used on this machine, as far as can be told without starting it. */
export function whyMissing(agent: AgentConfig, env: NodeJS.ProcessEnv, root: string): string | null {
  if (agent.kind === "builtin") return whyUnreachable(agent, env);
  const [program = agent.kind] = agent.command ?? [];
  return findProgram(program, env, root) ? null : `\`${program}\` was not found`;
}

export interface RosterOptions {
  /** The one agent for every role that is not turned off. */
  agent?: string;
  /** No agent is likely to be needed, so it is no error if none is found. */
  agentless?: boolean;
}

/** Who plays each role. Without `roles.default`, the agents that have a table serve, or else the clients on PATH. */
export function chooseRoster(
  config: Config,
  whyNot: (agent: AgentConfig) => string | null,
  { agent: only, agentless }: RosterOptions = {},
): Roster {
  if (only !== undefined && !Object.hasOwn(config.agents, only)) {
    throw usageError(`No agent is named "${only}".${didYouMean(only, Object.keys(config.agents))}`, "AGENT_NOT_FOUND");
  }
  const faults = new Map(Object.entries(config.agents).map(([name, agent]) => [name, whyNot(agent)]));
  const found = Object.keys(KNOWN_CLIENTS).filter((name) => !faults.get(name));
  const fallback = config.roles.default ?? (config.configured.length > 0 ? config.configured : found);
  const missing = new Set<string>();
  const entries = ROLES.map((role) => {
    if (config.roles[role]?.length === 0) return [role, []];
    const named = only ? [only] : (config.roles[role] ?? fallback);
    const absent = named.flatMap((name) => (faults.get(name) ? `${name} cannot be used: ${faults.get(name)}` : []));
    for (const reason of absent) missing.add(reason);
    if (!agentless && absent.length === named.length && (named.length > 0 || role === "coder"))
      throw noAgent(role, absent);
    return [role, named.filter((name) => !faults.get(name))];
  });
  const roles: Roster["roles"] = Object.fromEntries(entries);
  // With only some roles named and no client on PATH, the coder's agents serve the rest.
  for (const role of ROLES) if (roles[role].length === 0 && !config.roles[role]) roles[role] = roles.coder;
  return {
    roles,
    defaulted: ROLES.filter((role) => !config.roles[role]),
    missing: agentless ? [] : [...missing],
    nameable: only ? undefined : [...faults.keys()].filter((name) => !faults.get(name)),
  };
}

function noAgent(role: Role, reasons: string[]): PawlError {
  const message =
    reasons.length > 0
      ? `No agent was found for the ${role} (${reasons.join("; ")}). Fix that, or name another in pawl.toml.`
      : "No coding agent was found. Install claude, codex, gemini or opencode, or add an [agents.<name>] table to pawl.toml.";
  return new PawlError("NO_AGENT", message);
}

/** The variables that hold the agents' keys. Checks and tools run without them. */
export function keyNamesOf({ agents, temporal }: Config): string[] {
  const named = Object.values(agents).flatMap((agent) =>
    agent.kind === "builtin" ? [agent.api_key_env, agent.vision_api_key_env] : [],
  );
  return [...PROVIDER_KEYS, ...named, temporal?.api_key_env].filter((name) => name !== undefined);
}
