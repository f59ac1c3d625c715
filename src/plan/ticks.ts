import { decode } from "./encoding.ts";
import type { Tick } from "./read.ts";
import { tickSteps } from "./read.ts";

/** A plan's bytes with these steps ticked, and no other byte changed. */
export function ticked(bytes: Uint8Array, steps: readonly Tick[]): Buffer {
  const { text, encode } = decode(bytes);
  return Buffer.from(encode(tickSteps(text, steps)));
}
