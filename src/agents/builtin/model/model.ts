import { setTimeout as sleep } from "node:timers/promises";
import { duration } from "../../../text/phrases.ts";
import { type AgentOutcome, type AgentRequest, outage } from "../../agent.ts";
import { priced } from "../../prices.ts";
import type { Effort } from "../../settings.ts";
import { isLoopback } from "../proxy.ts";
import type { ModelInfo } from "./catalog.ts";
import type { Endpoint } from "./endpoint.ts";
import type { Fault } from "./faults.ts";
import { connect } from "./providers.ts";
import { type Connection, type Prompt, type Reply, streamOnce } from "./stream.ts";
import { estimateTokens } from "./tokens.ts";

/** An outcome that ends the job before its work is done. */
export type Unfinished = Exclude<AgentOutcome, { kind: "finished" }>;
export type Answer = Reply | Unfinished | Extract<Fault, { kind: "overflow" }>;

export interface Model {
  info: ModelInfo;
  ask(prompt: Prompt): Promise<Answer>;
}

/** How often each kind of fault is tried again at a job's first call. */
const RETRIES: Partial<Record<Fault["kind"], number>> = { busy: 5, broken: 4, unreachable: 3, silent: 1 };
/** Later there is a conversation to lose, which has been paid for. With the back-off, this lasts over ten minutes. */
const LATER_RETRIES = { ...RETRIES, busy: 17, broken: 17, unreachable: 17 };
const BACKOFF_MS = { first: 500, longest: 60_000 };
/** A longer wait is better spent by another agent, or in the store, where it survives a restart. */
const LONGEST_WAIT_MS = { first: 60_000, later: 600_000 };

/** The models that have given a reply. With one that never has, the settings are the likelier cause of a fault. */
const answered = new Set<string>();

/** Makes the models of one job. They share its budget: once that is spent, none is called again. */
export function modelsFor(request: AgentRequest): (endpoint: Endpoint, info: ModelInfo, effort?: Effort) => Model {
  const { signal, silenceMs } = request;
  let spent = false;
  return (endpoint, info, effort) => ({
    info,
    async ask(prompt) {
      if (spent) return { kind: "paused" };
      const sdk = await connect(endpoint, prompt.searches ?? false);
      const connection = { ...sdk, endpoint, effort, maxOutputTokens: info.maxOutputTokens, silenceMs, signal };
      const answer = await askWithRetries(prompt, connection, request);
      if (answer.kind !== "reply") return answer;
      const { provider, url, id, billed } = endpoint;
      const billing = {
        model: id,
        provider: provider === "openai-compatible" ? url : provider,
        price: info.price,
        billed: billed || (provider === "openai-compatible" && info.price !== undefined),
      };
      spent = !request.onUsage(priced(tokensIn(answer, prompt), billing, request));
      return answer;
    },
  });
}

async function askWithRetries(prompt: Prompt, connection: Connection, request: AgentRequest): Promise<Answer> {
  const { signal, endpoint } = connection;
  const isFirst = prompt.messages.length === 1;
  const faults: Fault["kind"][] = [];
  while (!signal.aborted) {
    const result = await streamOnce(prompt, connection);
    if (result.kind === "reply") {
      answered.add(`${endpoint.url} ${endpoint.id}`);
      return result;
    }
    if (signal.aborted) break;
    const tries = faults.filter((kind) => kind === result.kind).length;
    const waitMs = waitAfter(result, tries);
    const ending = endOfTries(result, endpoint, { tries, waitMs, isFirst });
    if (ending) return ending;
    faults.push(result.kind);
    request.onActivity({ type: "warning", text: `${result.reason}; trying again in ${duration(waitMs)}` });
    await sleep(waitMs, undefined, { signal }).catch(() => {});
  }
  return { kind: "failed", reason: "it was interrupted" };
}

function giveUp(fault: Fault, { url, id }: Endpoint): Answer {
  const { reason } = fault;
  const hasAnswered = answered.has(`${url} ${id}`);
  if (fault.kind === "overflow") return fault;
  // A server that takes no request at all, as with a model that has no tools, is not the coder's fault.
  if (fault.kind === "rejected") return { kind: hasAnswered ? "failed" : "unusable", reason };
  if (fault.kind === "misconfigured") return { kind: "unusable", reason };
  if (fault.kind === "quota") return { kind: "unavailable", until: null, reason };
  if (fault.kind === "unreachable" && !hasAnswered && isLoopback(new URL(url)))
    return { kind: "unusable", reason: `${reason}. Start the server, or check \`base_url\` in pawl.toml` };
  return outage(reason);
}

/** Where a server reports no counts they are estimated, so that the limits still bind. */
function tokensIn({ usage, message, searches }: Reply, prompt: Prompt) {
  return {
    input: usage.inputTokens ?? estimateTokens(prompt),
    output: usage.outputTokens ?? estimateTokens(message),
    cacheRead: usage.inputTokenDetails.cacheReadTokens ?? 0,
    cacheWrite: usage.inputTokenDetails.cacheWriteTokens ?? 0,
    webSearches: prompt.searches ? searches || 1 : 0,
  };
}

function waitAfter(fault: Fault, tries: number): number {
  const backoffMs = Math.min(BACKOFF_MS.first * 2 ** tries * (1 + Math.random() / 4), BACKOFF_MS.longest);
  return ("waitMs" in fault ? fault.waitMs : null) ?? backoffMs;
}

/** Null while another try is worth its wait. */
function endOfTries(
  fault: Fault,
  endpoint: Connection["endpoint"],
  { tries, waitMs, isFirst }: { tries: number; waitMs: number; isFirst: boolean },
): Answer | null {
  if (waitMs > LONGEST_WAIT_MS[isFirst || fault.kind === "quota" ? "first" : "later"])
    return { kind: "unavailable", until: Date.now() + waitMs, reason: fault.reason };
  return tries >= ((isFirst ? RETRIES : LATER_RETRIES)[fault.kind] ?? 0) ? giveUp(fault, endpoint) : null;
}
