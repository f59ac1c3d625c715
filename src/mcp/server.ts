import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, type CallToolResult, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import manifest from "../../package.json" with { type: "json" };
import type { Workspace } from "../engine/workspace.ts";
import { PawlError } from "../errors.ts";
import { Caller } from "../modes/pull/caller.ts";
import { openRoadmap, type Roadmap, workspaceIfAny } from "../tasks/roadmap/roadmap.ts";
import { oneLine } from "../text/inert.ts";
import { didYouMean } from "../text/nearest.ts";
import { createRedact } from "../text/redact.ts";
import { readArguments, schemaOf } from "./arguments.ts";
import { replyOf } from "./reply.ts";
import type { Answer } from "./tool.ts";
import { nextPrepare } from "./tools/preparing.ts";
import { markAgentUnavailable, markPhase } from "./tools/reporting.ts";
import { addItemTool, listRoadmap, setDependenciesTool } from "./tools/roadmap.ts";
import { decide, getStatus, startRun } from "./tools/runs.ts";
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
  decide,
];

const INSTRUCTIONS = `Pawl takes a roadmap or a plan to proven, merged code. To do the work yourself, call next_work, \
carry out the job in its worktree, report it with mark_phase, and repeat. Pawl runs the checks, commits and merges: \
never commit, or edit the roadmap's marks. To have Pawl's own agents do it, call start_run. Each reply says what to \
call next.`;

/** Every call is answered within 20 s, with room for a slow machine. */
const DEADLINE_MS = 17_000;
const OVERDUE: Answer = {
  status: "WAIT",
  message: "Pawl is still at it, behind a merge or a git hook.",
  next: "Repeat this call. That does no harm.",
};

export interface ServerOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** The program and arguments that, followed by a background run's name, start a detached runner. */
  runner: readonly [string, ...string[]];
}

/** Serves one client over stdio, until it closes the stream. */
export async function serve(options: ServerOptions): Promise<void> {
  const info = { name: "pawl", version: manifest.version };
  const server = new Server(info, { capabilities: { tools: {} }, instructions: INSTRUCTIONS });
  const session = new Session(options, () => server.getClientVersion()?.name);
  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: TOOLS.map((tool) => ({
      name: tool.name,
      description: tool.description,
      inputSchema: schemaOf(tool),
      annotations: { readOnlyHint: tool.readOnly ?? false },
    })),
  }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal }) =>
    session.call(params.name, params.arguments, signal),
  );
  const ended = new Promise((resolve) => process.stdin.once("end", resolve).once("close", resolve));
  await server.connect(new StdioServerTransport());
  await ended;
  // A client may send its last request and close at once. It still gets the answer, and waits for nothing more.
  session.end();
}

class Session {
  readonly #ended = new AbortController();
  #workspace: Workspace | null = null;
  #caller: Caller | undefined;

  constructor(
    private readonly options: ServerOptions,
    private readonly clientName: () => string | undefined,
  ) {
    process.once("exit", () => this.#workspace?.close());
  }

  end(): void {
    this.#ended.abort();
  }

  async call(
    name: string,
    given: Record<string, unknown> | undefined,
    cancelled: AbortSignal,
  ): Promise<CallToolResult> {
    const { cwd, env } = this.options;
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), DEADLINE_MS);
    const overdue = new Promise<Answer>((resolve) => late.signal.addEventListener("abort", () => resolve(OVERDUE)));
    const signal = AbortSignal.any([cancelled, late.signal, this.#ended.signal]);
    let opened: Roadmap | undefined;
    const answer = async () => {
      const tool = toolNamed(name);
      const input = readArguments(tool, given);
      // The repository may be made, and the branch switched, while the server runs.
      this.#workspace ??= workspaceIfAny(cwd, env);
      const roadmap = await openRoadmap(this.#workspace, cwd, env);
      opened = roadmap;
      return tool.run(input, { roadmap, signal, caller: () => this.#callerFor(roadmap) });
    };
    const outcome = await Promise.race([
      overdue,
      answer().catch((error: unknown) => (signal.aborted && !(error instanceof PawlError) ? OVERDUE : { error })),
    ]);
    clearTimeout(timer);
    return replyOf(outcome, opened?.warnings ?? [], this.#workspace?.redact ?? createRedact(Object.entries(env)));
  }

  #callerFor(roadmap: Roadmap): Caller {
    this.#caller ??= new Caller(roadmap.workspace ?? roadmap.requireTarget().workspace, this.options.runner);
    this.#caller.label = oneLine(this.clientName() ?? "", 40) || this.#caller.label;
    return this.#caller;
  }
}

function toolNamed(name: string) {
  const tool = TOOLS.find((each) => each.name === name);
  if (tool) return tool;
  const names = TOOLS.map((each) => each.name);
  throw new PawlError("UNKNOWN_TOOL", `There is no tool "${oneLine(name, 80)}".${didYouMean(name, names)}`);
}
