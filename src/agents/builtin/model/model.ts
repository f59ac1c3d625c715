import { setTimeout as sleep } from "node:timers/promises";
import { duration } from "../../../text/phrases.ts";
import type { AgentOutcome, AgentRequest } from "../../agent.ts";
import { costUsd, type ModelInfo } from "./catalog.ts";
import type { Endpoint } from "./endpoint.ts";
import type { Fault } from "./faults.ts";
import { connect } from "./providers.ts";
import { type Prompt, type Reply, streamOnce } from "./stream.ts";
import { estimateTokens } from "./tokens.ts";

/** An outcome that ends the job before its work is done. */
export type Unfinished = Exclude<AgentOutcome, { kind: "finished" }>;
export type Answer = Reply | Unfinished | { kind: "overflow"; reason: string };

export interface Model {
  info: ModelInfo;
  ask(prompt: Prompt): Promise<Answer>;
}

/** How often each kind of fault is tried again. */
const RETRIES: Partial<Record<Fault["kind"], number>> = { busy: 5, broken: 4, unreachable: 3, silent: 1 };
const FIRST_BACKOFF_MS = 500;
/** A longer wait is better spent by another agent, or in the store, where it survives a restart. */
const LONGEST_WAIT_MS = 60_000;
const OUTAGE_MS = 2 * 60_000;

/** A server that has answered once is down when it stops. One that never has is wrongly named. */
const answered = new Set<string>();

/** Makes the models of one job. They share its budget: once that is spent, none is called again. */
export function modelsFor(request: AgentRequest): (endpoint: Endpoint, info: ModelInfo) => Model {
  let spent = false;
  return (endpoint, info) => ({
    info,
    async ask(prompt) {
      if (spent) return { kind: "paused" };
      const answer = await askWithRetries(prompt, endpoint, info, request);
      if (answer.kind === "reply") spent = !request.onUsage(usageOf(answer, prompt, endpoint, info));
      return answer;
    },
  });
}

async function askWithRetries(
  prompt: Prompt,
  endpoint: Endpoint,
  info: ModelInfo,
  request: AgentRequest,
): Promise<Answer> {
  const { signal, silenceMs } = request;
  const connection = {
    model: await connect(endpoint),
    endpoint,
    maxOutputTokens: info.maxOutputTokens,
    silenceMs,
    signal,
  };
  const faults: Fault["kind"][] = [];
  while (!signal.aborted) {
    const result = await streamOnce(prompt, connection);
    if (result.kind === "reply") {
      answered.add(endpoint.url);
      return result;
    }
    if (signal.aborted) break;
    const tries = faults.filter((kind) => kind === result.kind).length;
    const backoffMs = FIRST_BACKOFF_MS * 2 ** tries * (1 + Math.random() / 4);
    const waitMs = ("waitMs" in result ? result.waitMs : null) ?? backoffMs;
    if (waitMs > LONGEST_WAIT_MS) return { kind: "unavailable", until: Date.now() + waitMs, reason: result.reason };
    if (tries >= (RETRIES[result.kind] ?? 0)) return giveUp(result, endpoint);
    faults.push(result.kind);
    request.onActivity({ type: "warning", text: `${result.reason}; trying again in ${duration(waitMs)}` });
    await sleep(waitMs, undefined, { signal }).catch(() => {});
  }
  return { kind: "failed", reason: "it was interrupted" };
}

function giveUp({ kind, reason }: Fault, { url }: Endpoint): Answer {
  if (kind === "overflow") return { kind, reason };
  if (kind === "misconfigured") return { kind: "unusable", reason };
  if (kind === "quota") return { kind: "unavailable", until: null, reason };
  if (kind === "unreachable" && !answered.has(url))
    return { kind: "unusable", reason: `${reason}. Check the network, the server and \`base_url\` in pawl.toml` };
  if (kind === "busy" || kind === "unreachable") return { kind: "unavailable", until: Date.now() + OUTAGE_MS, reason };
  return { kind: "failed", reason };
}

/** Where a server reports no counts they are estimated, so that the limit on tokens still binds. */
function usageOf({ usage, message }: Reply, prompt: Prompt, { billed }: Endpoint, { price }: ModelInfo) {
  const tokens = {
    input: usage.inputTokens ?? estimateTokens(prompt),
    output: usage.outputTokens ?? estimateTokens(message),
    cacheRead: usage.inputTokenDetails.cacheReadTokens ?? 0,
    cacheWrite: usage.inputTokenDetails.cacheWriteTokens ?? 0,
  };
  return { inputTokens: tokens.input, outputTokens: tokens.output, costUsd: price && costUsd(tokens, price), billed };
}
