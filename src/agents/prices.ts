import { calcPrice } from "@pydantic/genai-prices";
import type { Usage } from "../store/spending.ts";
import type { AgentRequest } from "./agent.ts";
import type { Price } from "./settings.ts";

export interface Tokens {
  /** Includes what was read from the cache or written to it. */
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  webSearches?: number;
}

/** What was called, and who pays for it. */
export interface Billing {
  model: string;
  /** The provider's id in the price list, or its URL. */
  provider?: string | undefined;
  /** The user's own figure, which outranks the list. */
  price?: Price | undefined;
  billed: boolean;
}

/** For a billed model that is not in the list. It is above that of every listed model for everyday coding. */
const HIGH_PRICE = { input: 15, output: 75, cached_input: 1.5 };
/** Anthropic charges this much more for writing to the cache. */
const CACHE_WRITE_FACTOR = 1.25;
const SEARCH_USD = 0.01;

const warnedOf = new Set<string>();

/**
 * Puts a price on tokens. Billed use always gets one, so that `limits.cost_usd` always binds.
 * `calls` is how many model calls they are spread over, since one long prompt costs more than several short ones.
 */
export function priced(tokens: Tokens, billing: Billing, request: Pick<AgentRequest, "onActivity">, calls = 1): Usage {
  const { model, price, billed } = billing;
  const known = price ? costAt(price, tokens) : listedCost(tokens, billing, calls);
  if (known === null && billed && !warnedOf.has(model)) {
    warnedOf.add(model);
    const rate = `$${HIGH_PRICE.input} in and $${HIGH_PRICE.output} out for a million tokens`;
    const text = `the price of ${model || "this agent's model"} is unknown, so it is counted at a high one: ${rate}. Set \`price\` in the agent's table in pawl.toml`;
    request.onActivity({ type: "warning", text });
  }
  const costUsd = known ?? (billed ? costAt(HIGH_PRICE, tokens) : null);
  return { inputTokens: tokens.input, outputTokens: tokens.output, costUsd, billed };
}

/** For a client that gives only its totals: as many calls as keep each prompt below every long-context surcharge. */
export function shortCalls({ input }: Tokens): number {
  return Math.ceil(input / 100_000) || 1;
}

export function tokensOf(counts: Partial<Tokens> = {}): Tokens {
  return { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, ...counts };
}

function listedCost(tokens: Tokens, { model, provider }: Billing, calls: number): number | null {
  const each = {
    // A server may count more cached tokens than input tokens, which the list refuses.
    input_tokens: Math.ceil(Math.max(tokens.input, tokens.cacheRead + tokens.cacheWrite) / calls),
    output_tokens: tokens.output / calls,
    cache_read_tokens: Math.floor(tokens.cacheRead / calls),
    cache_write_tokens: Math.floor(tokens.cacheWrite / calls),
  };
  const where = provider?.includes("/") ? { providerApiUrl: provider } : { providerId: provider };
  const found =
    calcPrice(each, model, where) ??
    // For Z.ai's older models the list has the far lower prices in China. OpenRouter's are nearer.
    (provider === "zai" ? calcPrice(each, `z-ai/${model}`, { providerId: "openrouter" }) : null) ??
    calcPrice(each, model);
  return found && found.total_price * calls + (tokens.webSearches ?? 0) * SEARCH_USD;
}

function costAt(price: Price, { input, output, cacheRead, cacheWrite, webSearches = 0 }: Tokens): number {
  const fresh = Math.max(input - cacheRead - cacheWrite, 0) + cacheWrite * CACHE_WRITE_FACTOR;
  const usd = fresh * price.input + cacheRead * (price.cached_input ?? price.input) + output * price.output;
  return usd / 1e6 + webSearches * SEARCH_USD;
}
