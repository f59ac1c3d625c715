import { resultSchema } from "../../roles/results.ts";
import { mayEdit } from "../../roles/roles.ts";
import { without } from "../../system/environment.ts";
import type { Agent } from "../agent.ts";
import { claudeBilledBy } from "../billing.ts";
import { type ClientSettings, effortFor } from "../settings.ts";
import { ClaudeEvents } from "./claude-events.ts";
import { answerQuestions, writeSettings } from "./claude-permissions.ts";
import { clientAgent } from "./client.ts";
import { withConfinedShell } from "./confined-shell.ts";
import { imagesOf } from "./images.ts";
import type { Ending, Turn } from "./turn.ts";

/** These leave the worktree, wait for a person, or outlive the job. */
const NEVER = "EnterWorktree,ExitWorktree,EnterPlanMode,AskUserQuestion,CronCreate,ScheduleWakeup,Monitor,Workflow";
/** Set where Pawl was itself started by Claude Code. They would make this one take itself for part of that one. */
const PARENT_VARIABLES = ["CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT"];
/** By default it gives a command two minutes, which many test suites outlast. */
const TIMEOUTS = { BASH_DEFAULT_TIMEOUT_MS: "1200000", BASH_MAX_TIMEOUT_MS: "3600000" };
/** With a subagent in the background, it gives a result before the work is done. */
const FOREGROUND = { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1" };

/** Claude Code in its print mode. */
export function create(settings: ClientSettings): Agent {
  return clientAgent({
    login: "Run `claude auth login`, or check ANTHROPIC_API_KEY",
    movable: !settings.bypass_permissions,
    listsCommands: !settings.bypass_permissions,
    async run(turn) {
      const { request, permissions } = turn;
      const isEditor = mayEdit(request.role);
      if (!isEditor && !request.runsCommands) {
        // The web tools are only offered. They run where the user's own settings allow them.
        const tools = `Read,Grep,Glob${request.role === "researcher" ? ",WebSearch,WebFetch" : ""}`;
        return start(settings, turn, ["dontAsk", "--tools", tools, "--strict-mcp-config"]);
      }
      const bypass = isEditor && settings.bypass_permissions === true;
      const { hook, close } = await answerQuestions(permissions);
      try {
        const file = writeSettings(request, { hook, bypass }, ownSettings(settings));
        const mode = bypass ? "bypassPermissions" : "acceptEdits";
        const tools = isEditor
          ? ["--disallowedTools", NEVER]
          : ["--tools", "Read,Grep,Glob,Bash", "--strict-mcp-config"];
        return await start(settings, turn, [mode, ...tools, "--settings", file]);
      } finally {
        close();
      }
    },
  });
}

/** `mode` is the permission mode, and the flags that go with it. */
async function start(settings: ClientSettings, turn: Turn, mode: string[]): Promise<Ending> {
  const { command = ["claude"], args = [], model } = settings;
  const { request, conversation } = turn;
  const effort = effortFor(settings, request.role);
  // It would hold a subscription's estimate to the limit too, so it is given one only where use is surely billed.
  const budgetUsd = claudeBilledBy(request.env) ? request.budgetUsd?.() : undefined;
  const events = new ClaudeEvents(turn, { price: settings.price, limitsItself: budgetUsd !== undefined });
  const { format, input } = inputFor(turn);
  const env = withConfinedShell(request);
  const { stdin, ending } = turn.start({
    command: [
      ...command,
      ...args,
      ...["-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages"],
      ...["--json-schema", JSON.stringify(resultSchema(request.role))],
      ...(model ? ["--model", model] : []),
      ...(effort ? ["--effort", effort] : []),
      ...(conversation.id ? ["--resume", conversation.id] : []),
      ...(budgetUsd === undefined ? [] : ["--max-budget-usd", String(Math.max(budgetUsd, 0.0001))]),
      ...["--permission-mode", ...mode, "--input-format", format],
    ],
    env: { ...TIMEOUTS, ...without(env, PARENT_VARIABLES), ...FOREGROUND, CLAUDE_CODE_SHELL: env.SHELL },
    confinesCommands: true,
    onEvent: (event) => events.read(event),
  });
  stdin.end(input);
  const ended = await ending;
  events.close();
  return ended;
}

/** The value of a --settings that the user's table holds. */
function ownSettings({ command = [], args = [] }: ClientSettings): string | undefined {
  const words = [...command, ...args].flatMap((word) => word.split(/(?<=^--settings)=/));
  return words.findLast((_, index) => words[index - 1] === "--settings");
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
