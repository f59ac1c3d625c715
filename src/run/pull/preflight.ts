import type { Config } from "../../config/config.ts";
import type { Workspace } from "../../engine/workspace.ts";
import type { Task } from "../../store/tasks.ts";
import { unfinished } from "../../store/tasks.ts";
import { preflight, type RunSettings } from "../preflight.ts";

/** The agent that a pulled job is for, where the settings name none. */
const CALLER = "caller";

export function withCaller(config: Config): Config {
  if (config.roles.default || config.configured.length > 0) return config;
  const agents: Config["agents"] = { ...config.agents, [CALLER]: { kind: "command", command: [CALLER] } };
  return { ...config, agents, roles: { ...config.roles, default: [CALLER] } };
}

/** Pawl starts no agent for pulled work, so none has to be installed. A job's `agent` says whom it is meant for. */
export function preflightOf(
  workspace: Workspace,
  { pulled }: { pulled: boolean },
  task?: Task | null,
): Promise<RunSettings> {
  return preflight(workspace, { task: unfinished(task), ...(pulled && { adjust: withCaller, whyNot: () => null }) });
}
