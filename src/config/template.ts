import { listLine } from "./write-commands.ts";

/** A commented `pawl.toml`. Commands that have not been tried stay comments, so that Pawl still takes them for guesses. */
export function configTemplate(
  found: Record<"checks" | "setup" | "copy" | "agents" | "suggestions", string[]>,
): string {
  const line = (key: string, values: string[], example: string) =>
    values.length > 0 ? listLine(key, values) : `# ${key} = ["${example}"]`;
  const guess = (key: "checks" | "setup") => `# ${listLine(key, found[key])}`;
  const suggested =
    found.suggestions.length > 0
      ? `\n# Your CI also runs these. Add any that a step should pass.${found.suggestions.map((run) => `\n#   ${JSON.stringify(run)}`).join("")}`
      : "";
  return `# Pawl's settings. Every key is optional, and a number in a comment is the default.
# While checks or setup is a comment, Pawl guesses it. \`pawl init --try\` sets what passes.

# What must pass before a step lands. Each runs in a worktree, with CI=1 and a free $PORT.
${guess("checks")}${suggested}

# Slow checks, run once before a task completes.
# final_checks = ["npm run test:e2e"]

# Run in each new worktree, and again when a lockfile changes.
${guess("setup")}

# Ignored files that each worktree needs. They are never committed.
${line("copy", found.copy, ".env")}

# Jobs run in a sandbox, without your credentials. List more variables that they get, and folders that they may write to.
# env = ["DATABASE_URL"]
# writable = ["~/.my-tool"]

# Commands that coders may run, besides the checks, the usual file commands and the usual toolchains.
# allow = ["docker compose"]

# Steps at once, and checks at once if they share something such as a database.
# jobs = 4
# check_jobs = 1

# How a task's branch begins, and whether a task merges as one commit.
# branch_prefix = "pawl/"
# squash = true

# Reaching a limit asks you.
[limits]
# attempts = 5       # coder runs on one step
# cost_usd = 50      # billed use for one task
# job_minutes = 60   # one agent or check run
# wait_hours = 12    # for a usage limit to lift
# escalate_after = 2 # failed attempts on a step before the coder's next agent takes it

# Agents in order of preference. claude, codex, gemini and opencode need no table of their own.
[roles]
${line("default", found.agents, "claude")}
# gardener = []      # an empty list turns a role off

# Add a file of your own to a role's prompt.
# [instructions]
# reviewer = "docs/review-guide.md"

# With only an API key or a local model, use the built-in agent.
# [agents.api]
# kind = "builtin"
# model = "openai-compatible:qwen3-coder"
# base_url = "http://127.0.0.1:8080/v1"
# api_key_env = "MY_KEY"
`;
}
