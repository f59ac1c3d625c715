import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join, resolve } from "node:path";
import { text as readText } from "node:stream/consumers";
import { parse } from "jsonc-parser";
import { readIfPresent } from "../../system/files.ts";
import { shellWord } from "../../text/phrases.ts";
import { commandsIn } from "../../text/shell.ts";
import type { AgentRequest } from "../agent.ts";
import { record, text } from "./fields.ts";
import type { Permissions } from "./permissions.ts";

/** A tool call, as Claude Code gives it to a hook and lists it among its refusals. */
export const toolRequest = record({
  hook_event_name: text,
  cwd: text,
  tool_name: text,
  tool_input: record({ command: text, file_path: text, notebook_path: text }),
});

export const EDITING_TOOLS = ["Write", "Edit", "MultiEdit", "NotebookEdit"];
/** The sandbox would let these through, though they reach beyond the worktree. */
const ASK_ANYWAY = [
  "git push",
  "git stash",
  "npm publish",
  "pnpm publish",
  "yarn publish",
  "cargo publish",
  "docker",
  "podman",
];
const REFUSAL = "Pawl does not allow this. Find another way, or say in your summary what you could not do.";

/**
 * Claude Code asks about far more than its rules can name, such as `DEBUG=x npm test` or an edit of `.npmrc`.
 * So a hook hands each question to this server, on loopback, and Pawl answers as it does over ACP.
 */
export async function answerQuestions(permissions: Permissions) {
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    readText(socket.iterator({ destroyOnReturn: false }))
      .then((question) => socket.end(JSON.stringify(answerTo(JSON.parse(question), permissions))))
      .catch(() => socket.destroy());
    socket.on("error", () => {});
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const relay = `process.stdin.pipe(net.connect(${(server.address() as AddressInfo).port}, "127.0.0.1")).pipe(process.stdout)`;
  return { hook: [process.execPath, "-e", relay].map(shellWord).join(" "), close: () => server.close() };
}

/** A client that bypasses permissions asks nothing. Its hook then runs before each edit, and can only refuse. */
function answerTo(question: unknown, permissions: Permissions): object {
  const { hook_event_name: hookEventName, tool_input: input } = toolRequest.parse(question);
  if (hookEventName === "PreToolUse") {
    const refusal = { hookEventName, permissionDecision: "deny", permissionDecisionReason: REFUSAL };
    return permissions.mayEditUnasked(input.file_path || input.notebook_path) ? {} : { hookSpecificOutput: refusal };
  }
  const decision = permits(question, permissions) ? { behavior: "allow" } : { behavior: "deny", message: REFUSAL };
  return { hookSpecificOutput: { hookEventName: "PermissionRequest", decision } };
}

function permits(question: unknown, permissions: Permissions): boolean {
  const { cwd, tool_name: tool, tool_input: input } = toolRequest.parse(question);
  if (input.command) return permissions.mayRun(input.command, cwd || undefined);
  if (EDITING_TOOLS.includes(tool)) return permissions.mayEdit(input.file_path || input.notebook_path);
  return permissions.refuse("use", tool);
}

/** Its own rules and the user's refuse some things without asking Pawl. */
export function noteRefusal(denial: unknown, permissions: Permissions): void {
  const { tool_input: input } = toolRequest.parse(denial);
  if (!permits(denial, permissions)) return;
  if (input.command) permissions.refuse("run", input.command);
  else permissions.refuse("edit", input.file_path || input.notebook_path);
}

/** Writes a coder's settings, and gives their path. Claude Code reads only its last --settings, so `own` is merged in. */
export function writeSettings(
  request: AgentRequest,
  { hook, bypass }: { hook: string; bypass: boolean },
  own = "{}",
): string {
  const theirs =
    parse(own.trimStart().startsWith("{") ? own : String(readIfPresent(resolve(request.cwd, own)) ?? "")) ?? {};
  // It judges each command of a line by itself, so an entry that holds several is taken apart.
  const listed = [...new Set([...request.allow, ...request.allow.flatMap(commandsIn)])];
  const asked = bypass ? [] : ASK_ANYWAY.filter((command) => !listed.includes(command));
  const isConfined = request.commands.confinement !== null;
  const hooked = (event: string, command: string, matcher?: string) => ({
    [event]: [...(theirs.hooks?.[event] ?? []), { matcher, hooks: [{ type: "command", command }] }],
  });
  const settings = {
    ...theirs,
    permissions: {
      ...theirs.permissions,
      allow: [...(theirs.permissions?.allow ?? []), ...(isConfined ? ["Bash"] : rulesFor(listed))],
      ask: [...(theirs.permissions?.ask ?? []), ...rulesFor(asked)],
    },
    hooks: {
      ...theirs.hooks,
      ...(bypass ? hooked("PreToolUse", hook, EDITING_TOOLS.join("|")) : hooked("PermissionRequest", hook)),
      // It would take up the settings that the coder writes, with their hooks, at once.
      ...hooked("ConfigChange", "exit 2", "project_settings|local_settings"),
    },
    // Its own sandbox cannot start inside Pawl's.
    ...(isConfined && { sandbox: { enabled: false } }),
  };
  const path = join(request.scratch, "claude-settings.json");
  writeFileSync(path, JSON.stringify(settings));
  return path;
}

function rulesFor(entries: string[]): string[] {
  return entries
    .map((entry) => entry.replace(/[\\()]/g, "\\$&"))
    .flatMap((entry) => [`Bash(${entry})`, `Bash(${entry} *)`]);
}
