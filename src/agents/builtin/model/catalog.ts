import type { Endpoint, Provider, Settings } from "./endpoint.ts";

type Price = NonNullable<Settings["price"]>;

/** What Pawl assumes about a model. */
export interface ModelInfo {
  contextTokens: number;
  maxOutputTokens: number | undefined;
  sees: boolean;
  price: Price | null;
}

/** List prices in dollars for a million tokens: input, output, cached input. Long-context surcharges are left out. */
const PRICES: Partial<Record<Provider, Record<string, [number, number, number]>>> = {
  anthropic: {
    "claude-opus-4": [15, 75, 1.5],
    "claude-opus-4-0": [15, 75, 1.5],
    "claude-opus-4-1": [15, 75, 1.5],
    "claude-opus-4-5": [5, 25, 0.5],
    "claude-opus-4-6": [5, 25, 0.5],
    "claude-opus-4-7": [5, 25, 0.5],
    "claude-sonnet-4": [3, 15, 0.3],
    "claude-sonnet-4-0": [3, 15, 0.3],
    "claude-sonnet-4-5": [3, 15, 0.3],
    "claude-sonnet-4-6": [3, 15, 0.3],
    "claude-haiku-4-5": [1, 5, 0.1],
  },
  openai: {
    "gpt-4o": [2.5, 10, 1.25],
    "gpt-4o-mini": [0.15, 0.6, 0.075],
    "gpt-4.1": [2, 8, 0.5],
    "gpt-4.1-mini": [0.4, 1.6, 0.1],
    "gpt-5": [1.25, 10, 0.125],
    "gpt-5-codex": [1.25, 10, 0.125],
    "gpt-5-mini": [0.25, 2, 0.025],
    "gpt-5-nano": [0.05, 0.4, 0.005],
    "gpt-5.1": [1.25, 10, 0.125],
    "gpt-5.1-codex": [1.25, 10, 0.125],
    "gpt-5.2": [1.75, 14, 0.175],
    "gpt-5.2-codex": [1.75, 14, 0.175],
    "gpt-5.3-codex": [1.75, 14, 0.175],
    "gpt-5.4": [2.5, 15, 0.25],
    o3: [2, 8, 0.5],
    "o4-mini": [1.1, 4.4, 0.275],
  },
  google: {
    "gemini-2.5-pro": [1.25, 10, 0.125],
    "gemini-2.5-flash": [0.3, 2.5, 0.03],
    "gemini-2.5-flash-lite": [0.1, 0.4, 0.01],
    "gemini-3-pro": [2, 12, 0.2],
    "gemini-3-flash": [0.5, 3, 0.05],
    "gemini-3.1-pro": [2, 12, 0.2],
  },
  zai: {
    "glm-4.5": [0.6, 2.2, 0.11],
    "glm-4.5-air": [0.2, 1.1, 0.03],
    "glm-4.6": [0.6, 2.2, 0.11],
    "glm-4.6v": [0.3, 0.9, 0.05],
    "glm-4.7": [0.6, 2.2, 0.11],
    "glm-4.7-flashx": [0.07, 0.4, 0.01],
    "glm-5": [1, 3.2, 0.2],
  },
};
/** Anthropic alone charges for writing to the cache. */
const CACHE_WRITE_FACTOR = 1.25;

const RELEASE_SUFFIX = /-(?:\d{8}|\d{4}-\d\d-\d\d|latest|preview)$/;
const LARGE_CONTEXT = /claude|gemini|gpt-(?:4\.1|[5-9])|^o[3-9]|glm-(?:4\.[67]|[5-9])(?![\d.]*v)/i;
const SEES =
  /claude|gemini|gpt-(?:4o|4\.1|[5-9])|^o[3-9](?!-mini)|^o4|glm-[\d.]+v|vision|llava|pixtral|gemma-?[3-9]|[-\d]vl\b/i;
/** Anthropic needs a limit, and takes it out of the context. */
const ANTHROPIC_OUTPUT_TOKENS = 32_000;

/** `price` and `vision` speak of `model` alone. The limits hold for every text model. */
export function modelInfo({ provider, id }: Endpoint, settings: Partial<Settings>): ModelInfo {
  const own = settings.model === `${provider}:${id}` ? settings : {};
  const listed = PRICES[provider]?.[id.toLowerCase().replace(RELEASE_SUFFIX, "")];
  return {
    contextTokens: settings.context_tokens ?? (LARGE_CONTEXT.test(id) ? 200_000 : 128_000),
    maxOutputTokens: settings.max_output_tokens ?? (provider === "anthropic" ? ANTHROPIC_OUTPUT_TOKENS : undefined),
    sees: own.vision ?? SEES.test(id),
    price: own.price ?? (listed ? { input: listed[0], output: listed[1], cached_input: listed[2] } : null),
  };
}

export interface Tokens {
  /** Includes what was read from the cache or written to it. */
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

export function costUsd({ input, output, cacheRead, cacheWrite }: Tokens, price: Price): number {
  const fresh = Math.max(input - cacheRead - cacheWrite, 0) + cacheWrite * CACHE_WRITE_FACTOR;
  return (fresh * price.input + cacheRead * (price.cached_input ?? price.input) + output * price.output) / 1e6;
}
