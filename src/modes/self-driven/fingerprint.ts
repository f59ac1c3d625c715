import { decode } from "../../plan/encoding.ts";
import { fingerprint } from "../../plan/read.ts";

/** It has a module of its own so that the plan readers load only when a plan's bytes have changed. */
export function fingerprintOf(bytes: Uint8Array): string {
  return fingerprint(decode(bytes).text);
}
