import { decode } from "./encoding.ts";
import type { Tick } from "./read.ts";
import { tickSteps, untickSteps } from "./read.ts";

/** A plan's bytes with these steps ticked, and no other byte changed. */
export function ticked(bytes: Uint8Array, steps: readonly Tick[]): Buffer {
  const { text, encode } = decode(bytes);
  const cleared = new Set(steps.flatMap(({ anchor, clears }) => (clears ? anchor : [])));
  const done = steps.filter(({ clears }) => !clears);
  return Buffer.from(encode(tickSteps(cleared.size > 0 ? untickSteps(text, cleared, steps[0]?.tag) : text, done)));
}
