import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { resultSchema } from "../../roles/results.ts";
import { mayEdit } from "../../roles/roles.ts";
import { pathWithin, withoutLinks } from "../../system/files.ts";
import type { Agent, AgentRequest } from "../agent.ts";
import { resultFromText } from "../reply.ts";
import { type ClientSettings, effortFor } from "../settings.ts";
import { clientAgent } from "./client.ts";
import { CodexUsage, totals } from "./codex-usage.ts";
import { list, maybe, record, text } from "./fields.ts";
import { seemsToEdit } from "./seems-to-edit.ts";
import type { Turn } from "./turn.ts";

const item = record({
  id: text,
  type: text,
  status: text,
  text,
  command: text,
  aggregated_output: text,
  changes: list(record({ path: text })),
  tool: text,
  query: text,
  arguments: maybe(z.unknown()),
  result: maybe(z.unknown()),
});

const event = record({
  type: text,
  thread_id: text,
  message: text,
  error: record({ message: text }),
  usage: totals,
  item,
});

const TOOLS = ["command_execution", "file_change", "mcp_tool_call", "web_search"];

/** `codex exec`. It has no list of allowed commands: its sandbox confines them all. */
export function create(settings: ClientSettings): Agent {
  return clientAgent({
    login: "Run `codex login`, or check its API key",
    movable: !settings.bypass_permissions,
    listsCommands: false,
    async run(turn) {
      const usage = new CodexUsage(turn, settings);
      usage.begin();
      const { stdin, ending } = turn.start({
        command: commandFor(settings, turn),
        env: turn.request.env,
        confinesCommands: !(settings.bypass_permissions && mayEdit(turn.request.role)),
        onEvent: reader(turn, usage),
      });
      stdin.end(
        `${turn.prompt}\n\nYour last message is your result, as JSON. Leave empty each field that you do not need.\n`,
      );
      const ended = await ending;
      usage.report();
      return ended;
    },
  });
}

function commandFor(settings: ClientSettings, { request, conversation }: Turn): string[] {
  const { command = ["codex"], args = [], model } = settings;
  const effort = effortFor(settings, request.role);
  const schemaFile = join(request.scratch, "result-schema.json");
  writeFileSync(schemaFile, JSON.stringify(resultSchema(request.role), requireAll));
  return [
    ...command,
    // Without --cd, a resumed conversation works in the folder where it began.
    ...["exec", "--json", "--cd", request.cwd, "-c", 'approval_policy="never"'],
    ...sandbox(settings, request),
    ...args,
    ...["--output-schema", schemaFile],
    ...(model ? ["--model", model] : []),
    ...(effort ? ["-c", `model_reasoning_effort="${effort}"`] : []),
    ...(conversation.id ? ["resume", conversation.id] : []),
    ...request.images.map((path) => `--image=${path}`),
    "-",
  ];
}

function sandbox({ bypass_permissions }: ClientSettings, request: AgentRequest): string[] {
  const { role, runsCommands, boundary, staging } = request;
  if (!mayEdit(role) && !runsCommands) return ["--sandbox", "read-only"];
  if (mayEdit(role) && bypass_permissions) return ["--sandbox", "danger-full-access"];
  const setting = (name: string, value: boolean) => ["-c", `sandbox_workspace_write.${name}=${value}`];
  const isGuarded = (folder: string) =>
    boundary.guarded.some((path) => pathWithin(withoutLinks(folder), path) !== null);
  const editing = ["--sandbox", "workspace-write", ...(isGuarded("/tmp") ? setting("exclude_slash_tmp", true) : [])];
  if (role !== "coder" && !runsCommands) return editing;
  // Tests listen on $PORT, toolchains fetch packages into their caches, and `git mv` writes the index.
  const folders = [
    ...boundary.caches.filter((folder) => !isGuarded(folder)),
    ...boundary.writable,
    ...(runsCommands ? [] : staging),
  ];
  return [
    ...editing,
    // Its sandbox cannot close one socket and leave the rest open.
    ...setting("network_access", boundary.closedSockets.length === 0),
    ...folders.filter(existsSync).flatMap((folder) => ["--add-dir", folder]),
  ];
}

/** OpenAI takes a schema only if it has no optional field. */
function requireAll(_: string, value: { type?: unknown; properties?: object }) {
  return value?.type === "object" ? { ...value, required: Object.keys(value.properties ?? {}) } : value;
}

function reader(turn: Turn, counter: CodexUsage): (raw: object) => void {
  const { conversation, request } = turn;
  let lastMessage = "";
  const onItem = (type: string, item: ReturnType<typeof event.parse>["item"]): void => {
    const isTool = TOOLS.includes(item.type);
    if (item.type === "reasoning") turn.alive();
    if (isTool && type === "item.started") turn.toolStarted(item.id);
    if (type !== "item.completed") return;
    if (isTool) {
      turn.toolEnded(item.id, callOf(item));
      counter.report();
    } else if (item.type === "agent_message") {
      lastMessage = item.text;
      turn.said(item.text);
    }
  };
  return (raw) => {
    const { type, thread_id, message, error, usage, item } = event.parse(raw);
    if (type === "thread.started") conversation.id = thread_id;
    // Any other `error` is a warning, or is repeated when the turn fails.
    // Where it cannot open a WebSocket, it goes on over HTTPS.
    else if (type === "error" && message.startsWith("Reconnecting") && !/\bwss?:\/\//.test(message))
      turn.retrying({ message: /\((.*)\)$/s.exec(message)?.[1] ?? message });
    else if (type === "turn.failed") turn.fail({ message: error.message || "its turn failed" });
    else if (type === "turn.completed") {
      turn.finish({ kind: "finished", result: resultFromText(request.role, lastMessage) });
      counter.report(usage);
    } else onItem(type, item);
  };
}

function callOf({ id, type, status, command, aggregated_output, changes, ...other }: z.infer<typeof item>) {
  const error = status === "failed" || status === "declined";
  if (type === "command_execution")
    return { tool: "shell", input: command, output: aggregated_output, error, edits: seemsToEdit(command) };
  if (type === "file_change") {
    // The event names the files and not the change. Its id keeps different edits of one file from looking like a loop.
    const input = changes.map(({ path }) => path).join(" ");
    return { tool: "apply_patch", input, output: error ? status : `${status} (${id})`, error, edits: true };
  }
  return {
    tool: other.tool || type,
    input: other.arguments ?? other.query,
    output: JSON.stringify(other.result) ?? "",
    error,
  };
}
