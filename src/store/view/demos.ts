import type { Demo, Verdict } from "../../machines/verdict.ts";
import type { StepFacts } from "./steps.ts";

/** A reviewer's demonstration. `step` is null for one of the whole change. */
export interface DemoView extends Demo {
  step: string | null;
}

/** The final reviewer's, and then those of the steps that have landed. */
export function demosOf(review: Verdict | null, steps: StepFacts[]): DemoView[] {
  const of = (step: string | null, verdict: Verdict | null) => verdict?.demos?.map((demo) => ({ ...demo, step })) ?? [];
  return [
    ...of(null, review),
    ...steps.flatMap(({ view }) => (view.status === "completed" ? of(view.anchor, view.verdict) : [])),
  ];
}

const wordsOf = (text: string) => ` ${(text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(" ")} `;

/** Which of these texts a demonstration names. A reviewer may drop the markup or shorten one, but must leave no doubt. */
export function namedBy({ criterion }: Demo, texts: string[]): string | undefined {
  const said = wordsOf(criterion);
  const close = [...new Set(texts)].filter((text) => wordsOf(text).includes(said) || said.includes(wordsOf(text)));
  return close.length === 1 ? close[0] : close.find((text) => wordsOf(text) === said);
}
