import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join, resolve } from "node:path";
import { text as readText } from "node:stream/consumers";
import { parse } from "jsonc-parser";
import { readIfPresent } from "../../system/files.ts";
import { shellWord } from "../../text/phrases.ts";
import type { AgentRequest } from "../agent.ts";
import { cacheFolders, findSandbox } from "../sandbox.ts";
import { record, text } from "./fields.ts";
import type { Permissions } from "./permissions.ts";
import { commandsIn } from "./shell-line.ts";

/** A tool call, as Claude Code gives it to a hook and lists it among its refusals. */
export const toolRequest = record({
  cwd: text,
  tool_name: text,
  tool_input: record({ command: text, file_path: text, notebook_path: text }),
});

export const EDITING_TOOLS = ["Write", "Edit", "MultiEdit", "NotebookEdit"];
/** Its sandbox would let these through, though they reach beyond the worktree. */
const ASK_ANYWAY = ["git push", "git stash", "npm publish", "pnpm publish", "yarn publish", "cargo publish"];
const REFUSAL = "Pawl does not allow this. Find another way, or say in your summary what you could not do.";

/**
 * Claude Code asks about far more than its rules can name, such as `DEBUG=x npm test` or an edit of `.npmrc`.
 * So a hook hands each question to this server, on loopback, and Pawl answers as it does over ACP.
 */
export async function answerQuestions(permissions: Permissions) {
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    readText(socket.iterator({ destroyOnReturn: false }))
      .then((question) => {
        const decision = permits(JSON.parse(question), permissions)
          ? { behavior: "allow" }
          : { behavior: "deny", message: REFUSAL };
        socket.end(JSON.stringify({ hookSpecificOutput: { hookEventName: "PermissionRequest", decision } }));
      })
      .catch(() => socket.destroy());
    socket.on("error", () => {});
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const relay = `process.stdin.pipe(net.connect(${(server.address() as AddressInfo).port}, "127.0.0.1")).pipe(process.stdout)`;
  return { hook: [process.execPath, "-e", relay].map(shellWord).join(" "), close: () => server.close() };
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
export async function writeSettings(request: AgentRequest, hook: string, own = "{}"): Promise<string> {
  const theirs =
    parse(own.trimStart().startsWith("{") ? own : String(readIfPresent(resolve(request.cwd, own)) ?? "")) ?? {};
  // It judges each command of a line by itself, so an entry that holds several is taken apart.
  const listed = [...new Set([...request.allow, ...request.allow.flatMap(commandsIn)])];
  const asked = ASK_ANYWAY.filter((command) => !listed.includes(command));
  const settings = {
    ...theirs,
    permissions: {
      ...theirs.permissions,
      allow: [...(theirs.permissions?.allow ?? []), ...rulesFor(listed)],
      ask: [...(theirs.permissions?.ask ?? []), ...rulesFor(asked)],
    },
    hooks: {
      ...theirs.hooks,
      PermissionRequest: [...(theirs.hooks?.PermissionRequest ?? []), { hooks: [{ type: "command", command: hook }] }],
    },
    sandbox: { ...(await sandboxFor(request, listed)), ...theirs.sandbox },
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

/** Claude Code sees for itself if a part of its sandbox is missing, but not if bubblewrap cannot work here. */
async function sandboxFor(request: AgentRequest, listed: string[]) {
  if ("none" in (await findSandbox(request))) return {};
  return {
    enabled: true,
    autoAllowBashIfSandboxed: true,
    // They run as Pawl will run them. In the sandbox they could not reach a database on this machine.
    excludedCommands: listed.flatMap((entry) => [entry, `${entry} *`]),
    network: { allowedDomains: ["*"], allowLocalBinding: true },
    filesystem: { allowWrite: cacheFolders(request.env) },
  };
}
