import { homedir } from "node:os";
import { join } from "node:path";

/** Set when Pawl runs inside a git hook or alias. They would point git at the wrong repository. */
const GIT_LOCATORS = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];

export const PROVIDER_KEYS = [
  "ANTHROPIC_API_KEY",
  "ANTHROPIC_AUTH_TOKEN",
  "CLAUDE_CODE_OAUTH_TOKEN",
  "OPENAI_API_KEY",
  "CODEX_API_KEY",
  "GEMINI_API_KEY",
  "GOOGLE_API_KEY",
  "GOOGLE_GENERATIVE_AI_API_KEY",
  "ZAI_API_KEY",
];

export function without(env: NodeJS.ProcessEnv, names: readonly string[]): NodeJS.ProcessEnv {
  const rest = { ...env };
  for (const name of names) delete rest[name];
  return rest;
}

export function gitEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return without(env, GIT_LOCATORS);
}

export function homeOf(env: NodeJS.ProcessEnv): string {
  return env.HOME || homedir();
}

const XDG = { config: ".config", cache: ".cache", data: ".local/share", state: ".local/state" };

export function xdgFolder(env: NodeJS.ProcessEnv, kind: keyof typeof XDG): string {
  return env[`XDG_${kind.toUpperCase()}_HOME`] || join(homeOf(env), XDG[kind]);
}

/** Where Pawl keeps what lives outside a repository, such as its worktrees. */
export function pawlHome(env: NodeJS.ProcessEnv): string {
  return env.PAWL_HOME || join(xdgFolder(env, "state"), "pawl");
}

/** The folder for Pawl's own secrets, which the boundary hides from every job. */
export function privateFolder(env: NodeJS.ProcessEnv): string {
  return join(pawlHome(env), "private");
}
