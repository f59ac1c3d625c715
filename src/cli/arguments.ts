import { InvalidArgumentError } from "@commander-js/extra-typings";

export function positiveInteger(text: string): number {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number, 1 or more.");
}

/** For an option that may be given several times. */
export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export const TAG = ["--tag <tag>", "which list of a Task Master file (default: its current tag)"] as const;
