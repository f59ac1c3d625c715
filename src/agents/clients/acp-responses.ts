import * as acp from "@agentclientprotocol/sdk";
import type * as z from "zod";
import type { Usage } from "../../store/spending.ts";
import type { AgentRequest } from "../agent.ts";
import { priced, shortCalls, tokensOf } from "../prices.ts";
import type { AcpSettings } from "../settings.ts";
import type { ClientError } from "./client-error.ts";
import { amount, list, record, text } from "./fields.ts";

/** The answer to a prompt. */
export const response = record({
  stopReason: text,
  usage: record({ inputTokens: amount, outputTokens: amount, cachedReadTokens: amount }),
  // Gemini names here the models that it chose.
  _meta: record({
    quota: record({ model_usage: list(record({ model: text, token_count: record({ input_tokens: amount }) })) }),
  }),
});
const errorData = record({ details: text, message: text });

const AUTH_REQUIRED = -32000;

type Billing = Pick<AcpSettings, "model" | "price"> & {
  billed: boolean;
  /** Whether the agent has reported its cost already. */
  hasOwnCost: boolean;
};

export function usageIn({ usage, _meta }: z.infer<typeof response>, billing: Billing, request: AgentRequest): Usage {
  const { inputTokens, outputTokens, cachedReadTokens } = usage;
  const { model = "", price, billed, hasOwnCost } = billing;
  if (hasOwnCost) return { inputTokens, outputTokens, costUsd: 0, billed: true };
  const [main] = _meta.quota.model_usage.toSorted((a, b) => b.token_count.input_tokens - a.token_count.input_tokens);
  const tokens = tokensOf({ input: inputTokens, output: outputTokens, cacheRead: cachedReadTokens });
  return priced(
    tokens,
    { model: main?.model || model, price, billed: billed || price !== undefined },
    request,
    shortCalls(tokens),
  );
}

/** The code for a missing login is sure to mean that only when a new session is asked for. Gemini gives an HTTP status as the code. */
export function clientErrorOf(error: unknown, isNewSession = false): ClientError {
  if (!(error instanceof acp.RequestError)) return { message: String(error) };
  const { details, message: more } = errorData.parse(error.data);
  const message = [error.message, details || more].filter(Boolean).join(": ");
  if (error.code === AUTH_REQUIRED && (isNewSession || /auth/i.test(error.message))) return { message, status: 401 };
  return { message, status: error.code > 0 ? error.code : null };
}
