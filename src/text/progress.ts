import { dollars, grouped } from "./phrases.ts";

export interface Spending {
  inputTokens: number;
  outputTokens: number;
  billedUsd: number;
  estimatedUsd: number;
  /** Tokens that no bill bounds: those on a subscription, or at an unknown price. */
  unbilledTokens: number;
}

export function describeSpending({
  inputTokens,
  outputTokens,
  billedUsd,
  estimatedUsd,
  unbilledTokens,
}: Spending): string {
  if (inputTokens + outputTokens + billedUsd + estimatedUsd === 0) return "no use was reported";
  const unknown = unbilledTokens > 0 ? "an unknown price" : "";
  const costs = [
    billedUsd > 0 || unbilledTokens === 0 ? dollars(billedUsd) : "",
    estimatedUsd > 0 ? `an estimated ${dollars(estimatedUsd)} on a subscription` : unknown,
  ];
  const [input, output] = [inputTokens, outputTokens].map(grouped);
  return `${costs.filter(Boolean).join(" and ")}, for ${input} tokens in and ${output} out`;
}
