import { resultSchema } from "../../roles/results.ts";
import { mayEdit } from "../../roles/roles.ts";
import { without } from "../../system/environment.ts";
import type { Agent } from "../agent.ts";
import type { ClientSettings } from "../settings.ts";
import { ClaudeEvents, isBilled } from "./claude-events.ts";
import { clientAgent } from "./client.ts";
import { imagesOf } from "./images.ts";
import { commandsIn } from "./shell-line.ts";
import type { Turn } from "./turn.ts";

/** These leave the worktree, wait for a person, or outlive the job. */
const NEVER = "EnterWorktree,ExitWorktree,EnterPlanMode,AskUserQuestion,CronCreate,ScheduleWakeup";
/** Set where Pawl was itself started by Claude Code. They would make this one take itself for part of that one. */
const PARENT_VARIABLES = ["CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT"];
/** By default it gives a command two minutes, which many test suites outlast. */
const TIMEOUTS = { BASH_DEFAULT_TIMEOUT_MS: "1200000", BASH_MAX_TIMEOUT_MS: "3600000" };

/** Claude Code in its print mode. */
export function create(settings: ClientSettings): Agent {
  return clientAgent({
    login: "Run `claude auth login`, or check ANTHROPIC_API_KEY",
    movable: !settings.bypass_permissions,
    listsCommands: !settings.bypass_permissions,
    async run(turn) {
      const events = new ClaudeEvents(turn);
      const { format, input } = inputFor(turn);
      const { stdin, ending } = turn.start({
        command: [...commandFor(settings, turn), "--input-format", format],
        env: { ...TIMEOUTS, ...without(turn.request.env, PARENT_VARIABLES) },
        onEvent: (event) => events.read(event),
      });
      stdin.end(input);
      const ended = await ending;
      events.close();
      return ended;
    },
  });
}

function commandFor(settings: ClientSettings, { request, conversation }: Turn): string[] {
  const { command = ["claude"], args = [], model } = settings;
  return [
    ...command,
    ...args,
    ...["-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages"],
    ...["--json-schema", JSON.stringify(resultSchema(request.role))],
    ...(model ? ["--model", model] : []),
    ...(conversation.id ? ["--resume", conversation.id] : []),
    ...budget(request),
    ...permissions(settings, request),
  ];
}

/** It would hold a subscription's estimate to the limit too, so it is given one only where use is surely billed. */
function budget({ env, budgetUsd }: Turn["request"]): string[] {
  return budgetUsd && isBilled(env) ? ["--max-budget-usd", String(Math.max(budgetUsd(), 0.0001))] : [];
}

function permissions({ bypass_permissions }: ClientSettings, { role, allow }: Turn["request"]): string[] {
  if (!mayEdit(role)) {
    // The web tools are only offered. They run where the user's own settings allow them.
    const tools = `Read,Grep,Glob${role === "researcher" ? ",WebSearch,WebFetch" : ""}`;
    return ["--permission-mode", "dontAsk", "--tools", tools, "--strict-mcp-config"];
  }
  const mode = bypass_permissions ? "bypassPermissions" : "acceptEdits";
  return ["--permission-mode", mode, "--disallowedTools", NEVER, ...allowing(allow)];
}

function allowing(allow: string[]): string[] {
  // It judges each command of a line by itself, so an entry that holds several is taken apart.
  const rules = [...new Set([...allow, ...allow.flatMap(commandsIn)])]
    .map((entry) => entry.replace(/[\\()]/g, "\\$&"))
    .flatMap((entry) => [`Bash(${entry})`, `Bash(${entry} *)`]);
  if (rules.length === 0) return [];
  // --allowedTools would split a rule that holds brackets. It is still preferred, since `args` may hold --settings.
  const hasBrackets = allow.some((entry) => /[()]/.test(entry));
  return hasBrackets ? ["--settings", JSON.stringify({ permissions: { allow: rules } })] : ["--allowedTools", ...rules];
}

/** Only its JSON input takes images. */
function inputFor({ request, prompt }: Turn): { format: string; input: string } {
  const text = `${prompt}\n\nWhen you have finished, hand over your result with the StructuredOutput tool.\n`;
  const images = imagesOf(request).map(({ mediaType, data }) => ({
    type: "image",
    source: { type: "base64", media_type: mediaType, data },
  }));
  if (images.length === 0) return { format: "text", input: text };
  const message = { role: "user", content: [...images, { type: "text", text }] };
  return { format: "stream-json", input: `${JSON.stringify({ type: "user", message })}\n` };
}
