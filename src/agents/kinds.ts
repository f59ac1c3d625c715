import * as z from "zod";
import type { Agent } from "./agent.ts";
import { acpSettings, builtinSettings, clientSettings, commandSettings } from "./settings.ts";

/**
 * Every kind of agent: its name in pawl.toml, its settings, and the file whose `create` makes one. That file is loaded
 * only when it is used, since SDKs are slow to start.
 */
export const KINDS = [
  kind("builtin", builtinSettings, () => import("./builtin/agent.ts")),
  kind("claude", clientSettings, () => import("./clients/claude.ts")),
  kind("codex", clientSettings, () => import("./clients/codex.ts")),
  kind("acp", acpSettings, () => import("./clients/acp.ts")),
  kind("command", commandSettings, () => import("./command.ts")),
] as const;

function kind<Name extends string, Shape extends z.ZodRawShape>(
  name: Name,
  settings: z.ZodObject<Shape>,
  load: () => Promise<{ create(settings: z.infer<z.ZodObject<Shape>>): Agent }>,
) {
  const create = async (config: unknown) => (await load()).create(config as z.infer<typeof settings>);
  return { name, table: z.strictObject({ ...settings.shape, kind: z.literal(name) }), create };
}

const [first, ...others] = KINDS;
export const agentTable = z.discriminatedUnion("kind", [first.table, ...others.map(({ table }) => table)]);
export type AgentConfig = z.infer<typeof agentTable>;

/** The clients that need no table of their own, in the order that they are preferred. */
export const KNOWN_CLIENTS: Record<string, AgentConfig> = {
  claude: { kind: "claude" },
  codex: { kind: "codex" },
  gemini: { kind: "acp", command: ["gemini", "--acp"] },
  opencode: { kind: "acp", command: ["opencode", "acp"] },
};
