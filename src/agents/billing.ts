// Whether an agent's use is billed. This is on the path of every run, so it imports no SDK.

import { join } from "node:path";
import { parse as parseJson } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { homeOf } from "../system/environment.ts";
import { readIfPresent } from "../system/files.ts";
import type { AgentConfig } from "./kinds.ts";

const CLAUDE_VARIABLES = [
  "CLAUDE_CODE_USE_BEDROCK",
  "CLAUDE_CODE_USE_VERTEX",
  "CLAUDE_CODE_USE_FOUNDRY",
  "ANTHROPIC_AUTH_TOKEN",
  "ANTHROPIC_API_KEY",
];
const GEMINI_VARIABLES = ["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI"];

/** The variable that has Claude Code billed by use, if any. Without one, its own settings still may. */
export function claudeBilledBy(env: NodeJS.ProcessEnv): string | undefined {
  return CLAUDE_VARIABLES.find((name) => env[name]);
}

export function codexHome(env: NodeJS.ProcessEnv): string {
  return env.CODEX_HOME || join(homeOf(env), ".codex");
}

/** The variables that Codex's settings name: the keys and the headers of its providers. */
export function codexVariables(env: NodeJS.ProcessEnv): string[] {
  const { model_providers: all } = settingsIn(join(codexHome(env), "config.toml"), parseToml);
  const providers: { env_key?: string; env_http_headers?: object }[] = Object.values(Object(all));
  return providers.flatMap((each) => [each.env_key ?? [], Object.values(each.env_http_headers ?? {})].flat());
}

/** What has Codex billed by use, if anything does. */
export function codexBilledBy(env: NodeJS.ProcessEnv): string | undefined {
  const { model_provider: name, model_providers: all } = settingsIn(join(codexHome(env), "config.toml"), parseToml);
  const provider = (all as Record<string, { env_key?: string }> | undefined)?.[String(name)];
  if (provider?.env_key) return provider.env_key;
  if (name === "ollama" || name === "lmstudio") return undefined;
  if (env.CODEX_API_KEY) return "CODEX_API_KEY";
  const login = settingsIn(join(codexHome(env), "auth.json"), JSON.parse);
  return login.auth_mode === "apikey" ? "the API key that it is signed in with" : undefined;
}

/** What has Gemini CLI billed by use, if anything does. A login that its settings choose outranks a key. */
export function geminiBilledBy(env: NodeJS.ProcessEnv): string | undefined {
  const file = join(env.GEMINI_CLI_HOME || homeOf(env), ".gemini/settings.json");
  const { security } = settingsIn(file, parseJson) as { security?: { auth?: { selectedType?: string } } };
  const chosen = security?.auth?.selectedType;
  if (chosen === "oauth-personal") return undefined;
  return GEMINI_VARIABLES.find((name) => env[name]) ?? (chosen && `its ${chosen} login`);
}

/** Says how each of these agents will be paid for, where that could be either by use or by a subscription. */
export function whoPays(names: string[], agents: Record<string, AgentConfig>, env: NodeJS.ProcessEnv): string[] {
  return names.flatMap((name) => {
    const billedBy = billingOf(agents[name]);
    if (!billedBy) return [];
    const source = billedBy(env);
    if (!source) return `${name} runs on its own login`;
    const outranksLogin = source === "ANTHROPIC_API_KEY" || source === "CODEX_API_KEY";
    return `${name} is billed by use, through ${source}${outranksLogin ? " (to use a subscription instead, unset that)" : ""}`;
  });
}

function billingOf(agent: AgentConfig | undefined) {
  if (agent?.kind === "claude") return claudeBilledBy;
  if (agent?.kind === "codex") return codexBilledBy;
  return agent?.kind === "acp" && agent.command.some((word) => word.includes("gemini")) ? geminiBilledBy : null;
}

/** A client's own settings. If they cannot be read, the client will say so itself. */
function settingsIn(path: string, parse: (text: string) => unknown): Record<string, unknown> {
  try {
    return Object(parse(readIfPresent(path)?.toString() ?? ""));
  } catch {
    return {};
  }
}
