import { writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { parse } from "jsonc-parser";
import { stringify } from "smol-toml";
import { mayEdit } from "../../roles/roles.ts";
import type { AgentRequest } from "../agent.ts";
import { geminiBilledBy } from "../billing.ts";

/** The protocol leaves it to each agent when to ask for permission. A dialect sets a known agent up to ask. */
export interface Dialect {
  login: string;
  /** Whether it runs its commands with the `bash` that PATH or SHELL names, and asks before it edits. */
  takesShell?: boolean;
  prepare(request: AgentRequest, bypass: boolean): { args: string[]; env: NodeJS.ProcessEnv };
  /** What has it billed by use, for an agent that gives no cost of its own. */
  billedBy?(env: NodeJS.ProcessEnv): string | undefined;
  /** The protocol has no word for a retry. These find its error in a line of stderr, or in a thought. */
  retryInLog?: RegExp;
  retryInThought?: RegExp;
}

const gemini: Dialect = {
  login: "Sign in by running `gemini`, or check GEMINI_API_KEY",
  takesShell: true,
  billedBy: geminiBilledBy,
  // No model can write this: Gemini begins each of a model's own thoughts with `**`.
  retryInThought: /^\[Retry \d+\/\d+\] (.*)/s,
  prepare({ role, runsCommands, scratch }) {
    // Leaving plan mode can switch it to approving everything.
    const never = ["enter_plan_mode", "exit_plan_mode", "ask_user"];
    const shell = runsCommands ? [] : ["run_shell_command"];
    const toolName = mayEdit(role) ? never : [...never, "write_file", "replace", ...shell];
    const policy = join(scratch, "policy.toml");
    writeFileSync(policy, stringify({ rule: [{ toolName, decision: "deny", priority: 999 }] }));
    // An admin policy outranks the user's own policies, where --policy would replace them.
    return {
      args: ["--approval-mode", "default", "--admin-policy", policy],
      env: { GEMINI_CLI_TRUST_WORKSPACE: "true" },
    };
  },
};

const opencode: Dialect = {
  login: "Run `opencode auth login`, or check its provider's API key",
  takesShell: true,
  retryInLog: /message="stream error".* small=false .*error\.error="(.*)"/,
  prepare({ role, runsCommands, env }, bypass) {
    const forEditors = bypass ? "allow" : "ask";
    const change = mayEdit(role) ? forEditors : "deny";
    const beyond = change === "allow" ? "allow" : "deny";
    // A subagent's requests for permission are never passed on, so it would wait for ever. Pawl has its own loop guard.
    const permission = {
      edit: mayEdit(role) ? "ask" : "deny",
      bash: runsCommands ? "ask" : change,
      task: "deny",
      external_directory: beyond,
      question: "deny",
      doom_loop: "allow",
    };
    const own = parse(env.OPENCODE_CONFIG_CONTENT ?? "") ?? {};
    const name = own.default_agent ?? "build";
    const config = {
      ...own,
      // An agent's own permissions outrank the general ones.
      default_agent: name,
      agent: { ...own.agent, [name]: { ...own.agent?.[name], permission } },
      // Otherwise one refusal ends its turn.
      experimental: { ...own.experimental, continue_loop_on_deny: true },
    };
    return {
      args: ["--print-logs", "--log-level", "ERROR"],
      env: { OPENCODE_PERMISSION: JSON.stringify(permission), OPENCODE_CONFIG_CONTENT: JSON.stringify(config) },
    };
  },
};

const plain: Dialect = { login: "Sign the agent in, or check its API key", prepare: () => ({ args: [], env: {} }) };

/** Known agents are told by their program or package, so that `npx @google/gemini-cli --acp` is one too. */
export function dialectOf(command: readonly string[]): Dialect {
  const names = command.map((word) => basename(word).replace(/@.*|\.(?:js|exe|cmd)$/, ""));
  if (names.includes("gemini") || names.includes("gemini-cli")) return gemini;
  return names.includes("opencode") || names.includes("opencode-ai") ? opencode : plain;
}
