import { ROLE_TABLE, type RoleWork } from "../../roles/roles.ts";
import type { AgentRequest } from "../agent.ts";
import build from "./prompts/phases/build.md";
import document from "./prompts/phases/document.md";
import explore from "./prompts/phases/explore.md";
import plan from "./prompts/phases/plan.md";
import research from "./prompts/phases/research.md";
import review from "./prompts/phases/review.md";
import type { ToolName } from "./tools/toolbox.ts";

export interface Phase {
  /** All that is offered, and all that will run. */
  tools: ToolName[];
  /** The backstop. */
  maxTurns: number;
  prompt: string;
}

const LOOKING: ToolName[] = ["read", "ls", "glob", "grep", "git"];

const PHASES: Record<RoleWork, Phase> = {
  explore: { tools: LOOKING, maxTurns: 50, prompt: explore },
  research: { tools: [...LOOKING, "fetch", "web_search"], maxTurns: 100, prompt: research },
  plan: { tools: LOOKING, maxTurns: 100, prompt: plan },
  build: { tools: [...LOOKING, "write", "edit", "bash"], maxTurns: 200, prompt: build },
  review: { tools: LOOKING, maxTurns: 100, prompt: review },
  document: { tools: [...LOOKING, "write", "edit"], maxTurns: 100, prompt: document },
};

export function phaseOf({ role, runsCommands }: AgentRequest): Phase {
  const phase = PHASES[ROLE_TABLE[role].does];
  return runsCommands ? { ...phase, tools: [...phase.tools, "bash"] } : phase;
}
