import chart from "./prompts/vision/chart.md";
import comparison from "./prompts/vision/comparison.md";
import diagram from "./prompts/vision/diagram.md";
import error from "./prompts/vision/error.md";
import general from "./prompts/vision/general.md";
import screen from "./prompts/vision/interface.md";
import text from "./prompts/vision/text.md";

const words = (list: string) => new RegExp(`\\b(?:${list.replaceAll(" ", "|")})s?\\b`, "gi");

/** The intent with the most hits wins, and the earlier one on a tie. Only whole words count. */
const INTENTS: [RegExp, string][] = [
  [words("ui mockup mock-up wireframe layout component page screen form button design"), screen],
  [words("ocr transcribe transcript extract text scan"), text],
  [words("error bug exception crash stack traceback failure broken"), error],
  [words("diagram flowchart architecture uml schema flow"), diagram],
  [words("chart graph plot trend dashboard metric"), chart],
];
const COMPARING = words("compare comparison diff difference versus vs mismatch before.and.after");

export const COMPARISON_PROMPT = comparison;

export function asksToCompare(purpose: string): boolean {
  return purpose.search(COMPARING) >= 0;
}

/** What to ask of a vision model, going by the words that came with an image. */
export function promptFor(purpose: string): string {
  const spaced = purpose.replaceAll("_", " ");
  const scored = INTENTS.map(([pattern, prompt]) => ({ hits: spaced.match(pattern)?.length ?? 0, prompt }));
  return scored.reduce((best, next) => (next.hits > best.hits ? next : best), { hits: 0, prompt: general }).prompt;
}

/** The words of a job's prompt that say what an image is for: the lines that name it, or else the goal or step. */
export function purposeIn(prompt: string, name: string): string {
  const naming = prompt.split("\n").filter((line) => line.includes(name));
  if (naming.length > 0) return naming.join("\n");
  const [opening = "", first = opening] = prompt.split(/^## .*\n+/m);
  return `${name}\n${first}`;
}
