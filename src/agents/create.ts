import { invariant } from "../errors.ts";
import type { Agent } from "./agent.ts";
import { type AgentConfig, KINDS } from "./kinds.ts";

export function createAgent(config: AgentConfig): Promise<Agent> {
  const kind = KINDS.find(({ name }) => name === config.kind);
  invariant(kind, `${config.kind} is a kind of agent`);
  return kind.create(config);
}
