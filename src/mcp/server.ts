import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, type CallToolResult, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import manifest from "../../package.json" with { type: "json" };
import { COMMANDS } from "../api/commands.ts";
import { type Call, Connection } from "../api/connection.ts";
import { PawlError } from "../errors.ts";
import { oneLine } from "../text/inert.ts";
import { didYouMean } from "../text/nearest.ts";
import { readArguments, schemaOf } from "./arguments.ts";
import { replyOf } from "./reply.ts";
import type { Answer } from "./tool.ts";
import { getDiff, toolFor } from "./tools/changes.ts";
import { nextPrepare } from "./tools/preparing.ts";
import { markAgentUnavailable, markPhase } from "./tools/reporting.ts";
import { addItemTool, listRoadmap, setDependenciesTool } from "./tools/roadmap.ts";
import { decideTool, getStatus, startRun } from "./tools/runs.ts";
import { nextWork } from "./tools/work.ts";

const TOOLS = [
  nextPrepare,
  nextWork,
  markPhase,
  setDependenciesTool,
  markAgentUnavailable,
  listRoadmap,
  addItemTool,
  startRun,
  getStatus,
  decideTool,
  getDiff,
  ...COMMANDS.flatMap(toolFor),
];

const INSTRUCTIONS = `Pawl takes a roadmap or a plan to proven, merged code. To do the work yourself, call next_work, \
carry out the job in its worktree, report it with mark_phase, and repeat. Pawl runs the checks, commits and merges: \
never commit, or edit the roadmap's marks. To have Pawl's own agents do it, call start_run. For one change, give start_run a goal. Each reply says what to \
call next.`;

/** Every call is answered within 20 s, with room for a slow machine. */
const DEADLINE_MS = 17_000;
const OVERDUE: Answer = {
  status: "WAIT",
  message: "Pawl is still at it, behind a merge or a git hook.",
  next: "Repeat this call. That does no harm.",
};

/** Serves one client over stdio, until it closes the stream. */
export async function serve(cwd: string, env: NodeJS.ProcessEnv): Promise<void> {
  const info = { name: "pawl", version: manifest.version };
  const server = new Server(info, { capabilities: { tools: {} }, instructions: INSTRUCTIONS });
  const connection = new Connection(cwd, env);
  const closed = new AbortController();
  process.once("exit", () => connection.close());
  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: TOOLS.map((tool) => ({
      name: tool.name,
      description: tool.description,
      inputSchema: schemaOf(tool),
      annotations: { readOnlyHint: tool.readOnly ?? false },
    })),
  }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal }) =>
    answer(connection, server.getClientVersion()?.name ?? "", params, AbortSignal.any([signal, closed.signal])),
  );
  const ended = new Promise((resolve) => process.stdin.once("end", resolve).once("close", resolve));
  await server.connect(new StdioServerTransport());
  await ended;
  // A client may send its last request and close at once. It still gets the answer, and waits for nothing more.
  closed.abort();
}

async function answer(
  connection: Connection,
  clientName: string,
  request: { name: string; arguments?: Record<string, unknown> },
  cancelled: AbortSignal,
): Promise<CallToolResult> {
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), DEADLINE_MS);
  const overdue = new Promise<Answer>((resolve) => late.signal.addEventListener("abort", () => resolve(OVERDUE)));
  const signal = AbortSignal.any([cancelled, late.signal]);
  let call: Call | undefined;
  const runTool = async () => {
    const tool = toolNamed(request.name);
    const input = readArguments(tool, request.arguments);
    call = await connection.begin(clientName, signal);
    return tool.run(input, call);
  };
  const outcome = await Promise.race([
    overdue,
    runTool().catch((error: unknown) => (signal.aborted && !(error instanceof PawlError) ? OVERDUE : { error })),
  ]);
  clearTimeout(timer);
  return replyOf(outcome, call?.roadmap.warnings ?? [], connection.redact);
}

function toolNamed(name: string) {
  const tool = TOOLS.find((each) => each.name === name);
  if (tool) return tool;
  const names = TOOLS.map((each) => each.name);
  throw new PawlError("UNKNOWN_TOOL", `There is no tool "${oneLine(name, 80)}".${didYouMean(name, names)}`);
}
