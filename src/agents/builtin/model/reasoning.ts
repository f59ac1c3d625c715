import type { JSONValue } from "ai";
import type { Effort } from "../../settings.ts";
import type { Endpoint } from "./endpoint.ts";

/** These take a budget of tokens for thinking, and refuse a level. */
const BUDGETED = /claude-(?:3|(?:opus|sonnet|haiku)-4(?:-[015]|-\d{8}|$))|gemini-2/;
const BUDGET_TOKENS = { low: 2000, medium: 8000, high: 24_000 };

/**
 * An effort, in each provider's words. Without one, models that would otherwise not reason at all are told to, and the
 * rest keep their own default.
 */
export function reasoningOptions(
  { provider, id }: Endpoint,
  effort: Effort | undefined,
): Record<string, JSONValue | undefined> {
  const budget = effort && BUDGET_TOKENS[effort];
  switch (provider) {
    case "anthropic":
      return anthropicOptions(id, effort);
    case "openai":
      // The SDK leaves it out for a model that cannot reason. Some of the pro models take only `high`.
      return { reasoningEffort: effort ?? (id.includes("-pro") ? undefined : "medium") };
    case "google":
      return effort
        ? { thinkingConfig: BUDGETED.test(id) ? { thinkingBudget: budget } : { thinkingLevel: effort } }
        : {};
    case "zai":
      // Kept thinking lets the cache hit. Without `tool_stream`, a long call comes only at its end, and looks like a hang.
      return {
        thinking: effort === "low" ? { type: "disabled" } : { type: "enabled", clear_thinking: false },
        tool_stream: true,
      };
    case "openai-compatible":
      return { reasoningEffort: effort };
  }
}

function anthropicOptions(id: string, effort: Effort | undefined): Record<string, JSONValue | undefined> {
  if (BUDGETED.test(id)) return effort ? { thinking: { type: "enabled", budgetTokens: BUDGET_TOKENS[effort] } } : {};
  // Other makers' models are served through this API too.
  return id.includes("claude") ? { thinking: { type: "adaptive" }, effort } : { effort };
}
