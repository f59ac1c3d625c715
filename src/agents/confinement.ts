import { dialectOf } from "./clients/acp-dialects.ts";
import type { AgentConfig } from "./kinds.ts";

/** How an agent is confined where there is a sandbox, in words. */
export function howConfined(agent: AgentConfig): string {
  const inPawls = "its commands run in the same sandbox";
  const guardedOnly =
    "it can read everything, and cannot change your checkout, Pawl's store, or anything in your home but its own folders and the caches";
  switch (agent.kind) {
    case "builtin":
      return agent.sandbox === false ? "its commands are not confined, since its table says so" : inPawls;
    case "claude":
      return inPawls;
    case "codex":
      return agent.bypass_permissions ? guardedOnly : "its commands run in its own sandbox, which can read your files";
    case "acp":
      return dialectOf(agent.command).takesShell ? inPawls : guardedOnly;
    case "command":
      return guardedOnly;
  }
}
