import { priced, shortCalls, type Tokens, tokensOf } from "../prices.ts";
import type { Price } from "../settings.ts";
import { amount, record } from "./fields.ts";
import type { Turn } from "./turn.ts";

export const usage = record({
  input_tokens: amount,
  cache_creation_input_tokens: amount,
  cache_read_input_tokens: amount,
  output_tokens: amount,
}).transform(
  (each): Tokens => ({
    input: each.input_tokens + each.cache_creation_input_tokens + each.cache_read_input_tokens,
    output: each.output_tokens,
    cacheRead: each.cache_read_input_tokens,
    cacheWrite: each.cache_creation_input_tokens,
  }),
);

export interface UsageOptions {
  price: Price | undefined;
  /** Whether Claude Code was given the job's budget, and stops at it by itself. */
  limitsItself: boolean;
}

/** Counts what one Claude Code process uses. It gives its cost only with its result, and it may never get that far. */
export class ClaudeUsage {
  billed = true;
  model = "";
  readonly #turn: Turn;
  readonly #options: UsageOptions;
  #unreported = tokensOf();
  readonly #reported = { input: 0, output: 0, costUsd: 0 };

  constructor(turn: Turn, options: UsageOptions) {
    this.#turn = turn;
    this.#options = options;
  }

  add(tokens: Partial<Tokens>): void {
    for (const key of ["input", "output", "cacheRead", "cacheWrite"] as const)
      this.#unreported[key] += tokens[key] ?? 0;
  }

  /** A subscription's limit is reached, and the account pays for more. */
  startExtraUsage(): void {
    if (this.billed) return;
    this.billed = true;
    const text = "Claude's subscription is used up and its paid extra usage is on, so this counts as billed";
    this.#turn.request.onActivity({ type: "warning", text });
  }

  /** Between two model calls. Billed tokens wait for the result, unless they may have spent the budget already. */
  checkLimit(): void {
    const { budgetUsd } = this.#turn.request;
    if (!this.billed) this.report();
    else if (!this.#options.limitsItself && budgetUsd && (this.#estimate({ onActivity() {} }) ?? 0) >= budgetUsd())
      this.report();
  }

  /** Reports what is not yet reported, by the process's own totals if it gave any. */
  report(result?: { tokens: Tokens; costUsd: number | null }): void {
    const inputTokens = Math.max(this.#unreported.input, (result?.tokens.input ?? 0) - this.#reported.input);
    const outputTokens = Math.max(this.#unreported.output, (result?.tokens.output ?? 0) - this.#reported.output);
    if (!inputTokens && !outputTokens && !result?.costUsd) return;
    Object.assign(this.#unreported, { input: inputTokens, output: outputTokens });
    const restUsd = result?.costUsd ? Math.max(result.costUsd - this.#reported.costUsd, 0) : null;
    const costUsd = restUsd ?? (this.billed ? this.#estimate(this.#turn.request) : null);
    this.#reported.costUsd += costUsd ?? 0;
    this.#reported.input += inputTokens;
    this.#reported.output += outputTokens;
    this.#unreported = tokensOf();
    this.#turn.used({ inputTokens, outputTokens, costUsd, billed: this.billed });
  }

  #estimate(listener: Parameters<typeof priced>[2]): number | null {
    const billing = { model: this.model, provider: "anthropic", price: this.#options.price, billed: true };
    return priced(this.#unreported, billing, listener, shortCalls(this.#unreported)).costUsd;
  }
}
