import { join } from "node:path";
import { readIfPresent, writeAtomically } from "../system/files.ts";
import { duration } from "../text/phrases.ts";
import { ForgeError } from "./forge.ts";

const LEAST_MS = 60_000;
const MOST_MS = 3_600_000;

/**
 * The time in which a rate limit forbids any request. The limit is the account's, so all of a repository's tasks and
 * commands share it. It is in a file, since an issue is read before there is a store.
 */
export class QuietTime {
  readonly #file: string;

  constructor(commonDir: string) {
    this.#file = join(commonDir, "pawl", "rate-limit");
  }

  /** Throws while it lasts. */
  keep(): void {
    const leftMs = this.#read().until - Date.now();
    if (leftMs > 0) throw new ForgeError("limited", `the rate limit was reached; try again in ${duration(leftMs)}`);
  }

  /** After a limit: for as long as the forge says, or else a minute, doubling while one limit follows another. */
  beginAfter({ kind, retryAfterMs }: ForgeError): void {
    const [now, { until, lengthMs }] = [Date.now(), this.#read()];
    if (kind !== "limited" || now < until) return;
    const doubledMs = now < until + lengthMs ? 2 * lengthMs : 0;
    const quietMs = Math.min(retryAfterMs ?? Math.max(LEAST_MS, doubledMs), MOST_MS);
    writeAtomically(this.#file, `${now + quietMs} ${quietMs}`, String(process.pid));
  }

  #read() {
    const [until = 0, lengthMs = 0] = readIfPresent(this.#file)?.toString().split(" ").map(Number) ?? [];
    return { until, lengthMs };
  }
}
