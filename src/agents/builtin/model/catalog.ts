import type { Price } from "../../settings.ts";
import type { Endpoint, Settings } from "./endpoint.ts";

/** What Pawl assumes about a model. */
export interface ModelInfo {
  contextTokens: number;
  maxOutputTokens: number | undefined;
  sees: boolean;
  /** The user's own figure. */
  price: Price | undefined;
}

const LARGE_CONTEXT = /claude|gemini|gpt-(?:4\.1|[5-9])|^o[3-9]|glm-(?:4\.[67]|[5-9])(?![\d.]*v)/i;
const SEES =
  /claude|gemini|gpt-(?:4o|4\.1|[5-9])|^o[3-9](?!-mini)|^o4|glm-[\d.]+v|vision|llava|pixtral|gemma-?[3-9]|[-\d]vl\b/i;
/** Anthropic needs a limit, and takes it out of the context. */
const ANTHROPIC_OUTPUT_TOKENS = 32_000;

/** `price` and `vision` speak of `model` alone. The limits hold for every text model. */
export function modelInfo({ provider, id }: Endpoint, settings: Partial<Settings>): ModelInfo {
  const own = settings.model === `${provider}:${id}` ? settings : {};
  return {
    contextTokens: settings.context_tokens ?? (LARGE_CONTEXT.test(id) ? 200_000 : 128_000),
    maxOutputTokens: settings.max_output_tokens ?? (provider === "anthropic" ? ANTHROPIC_OUTPUT_TOKENS : undefined),
    sees: own.vision ?? SEES.test(id),
    price: own.price,
  };
}
