import { decode } from "./encoding.ts";
import { type Tick, tickSteps, untickSteps } from "./read.ts";

/** A plan's bytes with these steps ticked, and no other byte changed. */
export function ticked(bytes: Uint8Array, steps: readonly Tick[]): Buffer {
  const { text, encode } = decode(bytes);
  const cleared = steps.filter(({ clears }) => clears);
  const done = steps.filter(({ clears }) => !clears);
  return Buffer.from(encode(tickSteps(cleared.length > 0 ? untickSteps(text, cleared) : text, done)));
}
