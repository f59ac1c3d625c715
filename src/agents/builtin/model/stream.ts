import {
  type AssistantModelMessage,
  type FinishReason,
  jsonSchema,
  type LanguageModelUsage,
  type ModelMessage,
  type SystemModelMessage,
  streamText,
  tool,
} from "ai";
import { watchdog } from "../../../system/clock.ts";
import { digest } from "../../../text/digest.ts";
import { duration } from "../../../text/phrases.ts";
import type { Effort } from "../../settings.ts";
import type { Endpoint } from "./endpoint.ts";
import { classify, type Fault } from "./faults.ts";
import type { Sdk } from "./providers.ts";
import { reasoningOptions } from "./reasoning.ts";

export interface ToolSpec {
  name: string;
  description: string;
  schema: Record<string, unknown>;
}

export interface Prompt {
  system: SystemModelMessage;
  tools: ToolSpec[];
  messages: ModelMessage[];
  /** Whether the provider's own web search is on. */
  searches?: boolean;
}

export interface Call {
  id: string;
  name: string;
  input: unknown;
  /** False if its arguments were cut short, or may have been. */
  whole: boolean;
}

export interface Reply {
  kind: "reply";
  finish: FinishReason;
  text: string;
  calls: Call[];
  /** As it must be sent back, with any reasoning and signatures. Null if it was empty. */
  message: AssistantModelMessage | null;
  usage: LanguageModelUsage;
  /** How often the provider searched the web, as far as it says, and the pages that it found. */
  searches: number;
  sources: string[];
}

export interface Connection extends Sdk {
  effort: Effort | undefined;
  endpoint: Endpoint;
  maxOutputTokens: number | undefined;
  silenceMs: number;
  signal: AbortSignal;
}

/** Finish reasons that the SDK's OpenAI-compatible provider does not know. */
const ZAI_FINISHES: Record<string, FinishReason> = {
  sensitive: "content-filter",
  network_error: "error",
  model_context_window_exceeded: "length",
};

/** One model call. The SDK neither retries it nor runs a tool. */
export async function streamOnce(prompt: Prompt, connection: Connection): Promise<Reply | Fault> {
  const silence = new AbortController();
  const timer = watchdog(connection.silenceMs, () => silence.abort());
  try {
    const result = start(prompt, connection, AbortSignal.any([connection.signal, silence.signal]));
    return await collect(result, timer.reset);
  } catch (error) {
    if (!silence.signal.aborted) return classify(error, connection.endpoint, Date.now());
    return {
      kind: "silent",
      reason: `the model was silent for ${duration(connection.silenceMs)} (limits.silence_minutes)`,
    };
  } finally {
    timer.stop();
    // A stream that was left at an error still holds its connection.
    silence.abort();
  }
}

function start(
  { system, tools, messages }: Prompt,
  { model, ownTools, endpoint, maxOutputTokens, effort }: Connection,
  signal: AbortSignal,
) {
  // Unless it is told otherwise, OpenAI makes every optional argument a required one.
  const strict = endpoint.provider === "openai" ? false : undefined;
  const offered = tools.map(({ name, description, schema }) => [
    name,
    tool({ description, inputSchema: jsonSchema(schema), strict }),
  ]);
  return streamText({
    model,
    system,
    messages,
    tools: { ...Object.fromEntries(offered), ...ownTools },
    maxOutputTokens,
    maxRetries: 0,
    abortSignal: signal,
    providerOptions: {
      [endpoint.provider === "openai-compatible" ? "openaiCompatible" : endpoint.provider]: {
        ...reasoningOptions(endpoint, effort),
        ...(endpoint.provider === "openai" && {
          store: false,
          promptCacheKey: digest(system.content + JSON.stringify(messages[0]?.content)),
        }),
      },
    },
    // Errors arrive in the stream too. Without this, the SDK prints them.
    onError() {},
  });
}

async function collect(result: ReturnType<typeof start>, onLife: () => void): Promise<Reply> {
  const { calls, begun, sources, searches } = await readParts(result, onLife);
  const raw = await result.rawFinishReason;
  const given = ZAI_FINISHES[raw ?? ""] ?? (await result.finishReason);
  if (given === "error" || (given === "other" && !raw))
    throw new Error(`the reply ended with ${raw ?? "no finish reason"}`);
  const last = calls.at(-1);
  // Some servers close the JSON of a call that they cut, and half a file must never be written.
  if (last && given === "length") last.whole = false;
  return {
    kind: "reply",
    // A call that began and never ended was cut, whatever the provider says.
    finish: given === "stop" && begun.size > calls.length ? "length" : given,
    text: await result.text,
    calls,
    message: (await result.response).messages.find((message) => message.role === "assistant") ?? null,
    usage: await result.usage,
    searches,
    sources: [...sources],
  };
}

async function readParts({ fullStream }: ReturnType<typeof start>, onLife: () => void) {
  const seen = { calls: [] as Call[], begun: new Set<string>(), sources: new Set<string>(), searches: 0 };
  for await (const part of fullStream) {
    onLife();
    switch (part.type) {
      case "error":
        throw part.error;
      case "abort":
        throw new Error("it was aborted");
      case "source":
        if (part.sourceType === "url") seen.sources.add(part.url);
        break;
      case "tool-input-start":
        if (!part.providerExecuted) seen.begun.add(part.id);
        break;
      case "tool-call":
        if (part.providerExecuted) seen.searches++;
        // Arguments that are not JSON are handed over as text.
        else
          seen.calls.push({
            id: part.toolCallId,
            name: part.toolName,
            input: part.input,
            whole: typeof part.input !== "string",
          });
    }
  }
  return seen;
}
