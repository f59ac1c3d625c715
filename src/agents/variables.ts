// Which of the user's variables an agent gets, besides those that every job does.
import { codexVariables } from "./billing.ts";
import type { AgentConfig } from "./kinds.ts";

const CLAUDE = [
  "ANTHROPIC_*",
  "CLAUDE_*",
  "DISABLE_*",
  "MAX_*_TOKENS",
  "BASH_*_{MS,LENGTH}",
  "MCP_*TIMEOUT",
  "IS_SANDBOX",
];
const CODEX = ["OPENAI_*", "CODEX_*"];
const GEMINI = ["GEMINI_*", "GOOGLE_{API_KEY,GENAI_*,GEMINI_*,GENERATIVE_AI_*,VERTEX_*,CLOUD_PROJECT*,CLOUD_LOCATION}"];
const OTHER_PROVIDERS = [
  "{OPENROUTER,ZAI,ZHIPU,DEEPSEEK,GROQ,MISTRAL,XAI,MOONSHOT,CEREBRAS,TOGETHER,FIREWORKS,DASHSCOPE,OLLAMA,AZURE_OPENAI}_*",
  "AWS_BEARER_TOKEN_BEDROCK",
];
const GOOGLE_CLOUD = ["GOOGLE_*", "GCLOUD_PROJECT", "CLOUD_ML_REGION", "VERTEX_*", "CLOUDSDK_*"];
/** A cloud's keys open far more than its models, so they go only to a client that is set to use that cloud. */
const CLAUDES_CLOUDS = {
  CLAUDE_CODE_USE_BEDROCK: ["AWS_*"],
  CLAUDE_CODE_USE_VERTEX: GOOGLE_CLOUD,
  CLAUDE_CODE_USE_FOUNDRY: ["AZURE_*"],
};
/** A client finds its login in the desktop's keyring, and reports to the user's own collector. */
const ANY_CLIENT = ["DBUS_SESSION_BUS_ADDRESS", "OTEL_*"];

/** Names, in which `*` stands for any text. An agent that may use any provider gets the variables of them all. */
export function variablesFor(agent: AgentConfig, env: NodeJS.ProcessEnv): string[] {
  const claude = [...CLAUDE, ...Object.entries(CLAUDES_CLOUDS).flatMap(([name, cloud]) => (env[name] ? cloud : []))];
  const gemini = [...GEMINI, ...(env.GOOGLE_GENAI_USE_VERTEXAI ? GOOGLE_CLOUD : [])];
  const any = [...claude, ...CODEX, ...gemini, ...OTHER_PROVIDERS, "OPENCODE_*"];
  switch (agent.kind) {
    case "builtin":
      return [...any, ...[agent.api_key_env, agent.vision_api_key_env].filter((name) => name !== undefined)];
    case "claude":
      return [...claude, ...ANY_CLIENT, ...(agent.env ?? [])];
    case "codex":
      return [...CODEX, ...codexVariables(env), ...ANY_CLIENT, ...(agent.env ?? [])];
    case "acp":
      return [
        ...(agent.command.some((word) => word.includes("gemini")) ? gemini : any),
        ...ANY_CLIENT,
        ...(agent.env ?? []),
      ];
    case "command":
      return [...any, ...(agent.env ?? [])];
  }
}
