import { join } from "node:path";
import * as z from "zod";
import { readIfPresent } from "../system/files.ts";
import { launch } from "../system/launch.ts";
import { ClippedText } from "../text/clip.ts";
import type { Agent, AgentRequest } from "./agent.ts";
import { type CommandSettings, effortFor } from "./settings.ts";

/** How long a program may go on after it has written its result. */
const GRACE_MS = 7000;
const POLL_MS = 250;
const OUTPUT_CHARS = 6000;

const amount = z.number().min(0);
/** What any role's result may add. */
const extras = z
  .object({
    usage: z
      .object({
        input_tokens: amount.catch(0),
        output_tokens: amount.catch(0),
        cost_usd: amount.nullable().catch(null),
      })
      .optional()
      .catch(undefined),
    unavailable_until: z.string().optional().catch(undefined),
  })
  .catch({});

/** Any program: it gets the prompt on stdin, and may write its result to the file that `PAWL_RESULT` names. */
export function create(settings: CommandSettings): Agent {
  const [program = "", ...args] = settings.command;
  return async (request) => {
    const resultFile = join(request.scratch, "result.json");
    const env = { ...environment(request, resultFile), PAWL_EFFORT: effortFor(settings, request.role) ?? "" };
    const { child, exit, end } = launch(program, args, { ...request, env });
    const output = new ClippedText(OUTPUT_CHARS);
    child.stdin.end(`${request.prompt}\n\nWrite that JSON object to the file that the variable PAWL_RESULT names.\n`);
    for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", output.add);
    const stopReporting = reportOutput(child, request);
    const watch = setInterval(() => {
      if (readJson(resultFile) === undefined) return;
      clearInterval(watch);
      end(GRACE_MS);
    }, POLL_MS);
    const { code, ended, error } = await exit;
    clearInterval(watch);
    stopReporting();
    if (error)
      return {
        kind: "unusable",
        reason: `${program} could not be started (${error.message}). Check its \`command\` in pawl.toml`,
      };

    const result = readJson(resultFile);
    const outcome = readExtras(result, request);
    if (outcome) return outcome;
    if (code === 0 || (ended && result !== undefined)) return { kind: "finished", result };
    return {
      kind: "failed",
      reason: code === null ? "it was killed" : `it exited with code ${code}`,
      detail: output.toString(),
    };
  };
}

/** Reports the usage in a result, and gives the outcome for a usage limit if it names one. */
export function readExtras(result: unknown, request: Pick<AgentRequest, "onUsage">) {
  const { usage, unavailable_until: until } = extras.parse(result);
  if (usage) {
    const { input_tokens, output_tokens, cost_usd } = usage;
    request.onUsage({
      inputTokens: Math.round(input_tokens),
      outputTokens: Math.round(output_tokens),
      costUsd: cost_usd,
      billed: true,
    });
  }
  return until === undefined
    ? null
    : ({ kind: "unavailable", until: Date.parse(until) || null, reason: "usage limit" } as const);
}

function environment(request: AgentRequest, resultFile: string): NodeJS.ProcessEnv {
  return {
    ...request.env,
    PAWL_ROLE: request.role,
    PAWL_TASK: request.task,
    PAWL_STEP: request.step ?? "",
    PAWL_ATTEMPT: String(request.attempt),
    PAWL_RESULT: resultFile,
    PAWL_BUDGET_USD: request.budgetUsd?.().toFixed(4) ?? "",
    PAWL_IMAGES: request.images.join("\n"),
  };
}

/** Logs what the program prints once a second at most, so that a flood stays bounded. */
function reportOutput(
  { stdout, stderr }: { stdout: NodeJS.ReadableStream; stderr: NodeJS.ReadableStream },
  request: AgentRequest,
) {
  let recent = new ClippedText(2000);
  for (const stream of [stdout, stderr]) stream.on("data", (chunk: string) => recent.add(chunk));
  const flush = () => {
    const text = recent.toString().trim();
    recent = new ClippedText(2000);
    if (text) request.onActivity({ type: "text", text });
  };
  const timer = setInterval(flush, 1000);
  return () => {
    clearInterval(timer);
    flush();
  };
}

function readJson(path: string): unknown {
  try {
    return JSON.parse(
      readIfPresent(path)
        ?.toString()
        .replace(/^\ufeff/, "") ?? "",
    );
  } catch {
    return undefined;
  }
}
