import { realpathSync } from "node:fs";
import { join } from "node:path";
import { type Exit, launch } from "../../../system/launch.ts";
import type { Confinement } from "../../../system/sandbox.ts";
import type { AgentRequest } from "../../agent.ts";
import type { Settings } from "../model/endpoint.ts";
import type { Model } from "../model/model.ts";
import type { Vision } from "../vision.ts";
import { Outputs } from "./outputs.ts";

/** All that a job's tools work with. It holds no provider key. */
export interface ToolContext {
  /** The worktree's real path. */
  root: string;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  confinement: Confinement | null;
  model: Model;
  vision: Vision;
  hosts: Settings["fetch"];
  outputs: Outputs;
  hideKeys(text: string): string;
  /** Runs a program in the worktree, without input. Both of its streams go to `onOutput`. */
  run(argv: string[], onOutput: (chunk: string) => void, how?: Running): Promise<Exit>;
}

interface Running {
  timeoutMs?: number;
  /** It is a program that came with Pawl, and that reads no settings from the worktree. */
  isPawls?: boolean;
}

type ToolOptions = Pick<ToolContext, "confinement" | "model" | "vision" | "hosts">;

/** Local servers take placeholders such as `ollama`. Hiding those would garble the code that a model reads. */
const SHORTEST_KEY = 8;
const LOOK_TIMEOUT_MS = 120_000;

export function createToolContext(request: AgentRequest, options: ToolOptions): ToolContext {
  const { boundary, owner, signal } = request;
  const [root, scratch] = [realpathSync(request.cwd), realpathSync(request.scratch)];
  const keys = boundary.keyNames
    .map((name) => request.env[name]?.trim() ?? "")
    .filter((key) => key.length >= SHORTEST_KEY);
  // Only the keys themselves are hidden: a file with anything else blanked out could not be edited.
  const hideKeys = (text: string) => keys.reduce((hidden, key) => hidden.replaceAll(key, "[redacted]"), text);
  const env = { ...request.commands.env, CI: "1" };
  return {
    ...options,
    root,
    env,
    signal,
    outputs: new Outputs(join(scratch, "output"), options.model.info.contextTokens),
    hideKeys,
    async run([program = "", ...args], onOutput, { timeoutMs = LOOK_TIMEOUT_MS, isPawls } = {}) {
      const confinement = isPawls ? null : options.confinement;
      const { child, exit, end } = launch(program, args, { cwd: root, env, confinement, owner, signal });
      child.stdin.end();
      for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", onOutput);
      end(timeoutMs);
      const status = await exit;
      if (status.error) throw status.error;
      return status;
    },
  };
}
