import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, PawlError } from "../../errors.ts";
import { oneLine } from "../../text/inert.ts";
import { duration } from "../../text/phrases.ts";
import type { JobUpdate, Receipt } from "./protocol.ts";
import type { Call, Link } from "./temporal.ts";

const RETRY_MS = 1000;
/** How long a worker may take to end a cancelled job's processes, and to send what they left. */
const RECALL_MS = 15_000;
/** A run that has not yet heard from any worker is more likely a mistake than an outage. */
const FIRST_WAIT_MS = 60_000;
const LATER_WAIT_MS = 30 * 60_000;

export type Listener = (update: JobUpdate) => void;

export interface CallsOptions extends Pick<Link, "queue" | "server"> {
  /** How long to go on while there is no worker, or no server. */
  waitMs: number | undefined;
  say(type: "note" | "warning", message: string): void;
}

/** A coordinator's calls to its workers. They outlast a server or a worker that goes away for a while. */
export class Calls {
  readonly #options: CallsOptions;
  readonly #open = new Set<string>();
  readonly #givenUp = new AbortController();
  #heardAt: number | null = null;
  #absence: { of: "no-worker" | "no-server"; since: number } | null = null;

  constructor(options: CallsOptions) {
    this.#options = options;
  }

  /** Makes a call, or picks it up if it was made before. Either way `listen` hears every update, some twice. */
  async make(id: string, call: Call, listen: Listener, signal: AbortSignal): Promise<Receipt> {
    const { queue } = this.#options;
    const stop = AbortSignal.any([signal, this.#givenUp.signal]);
    this.#open.add(id);
    try {
      for (; !stop.aborted; await sleep(RETRY_MS, null, { signal: stop }).catch(() => {})) {
        try {
          await queue.submit(id, call);
          const ending = await this.#follow(id, listen, stop);
          if (typeof ending !== "string") return ending;
          throw this.#lost(id, ending);
        } catch (error) {
          // A server that has forgotten the call is given it again.
          if (!stop.aborted && queue.classify(error) === "lasting") throw this.#explained(error);
        }
      }
      throw stop.reason;
    } finally {
      this.#open.delete(id);
    }
  }

  /** Ends a call that is no longer wanted. Without `listen`, its worker is not waited for. False if that failed. */
  async recall(id: string, listen: Listener | null): Promise<boolean> {
    const { queue } = this.#options;
    const isOver = (error: unknown) => queue.classify(error) === "unknown-call";
    if (listen && !this.#absence) {
      try {
        await queue.cancel(id).catch((error: unknown) => isOver(error) || Promise.reject(error));
        await this.#follow(id, listen, AbortSignal.timeout(RECALL_MS));
        return true;
      } catch {
        // Its worker does not answer, or the server does not.
      }
    }
    return queue.terminate(id).then(() => true, isOver);
  }

  /** Says so if calls are waiting for a worker or a server that is not there, and in the end fails them. */
  async keepWatch(): Promise<void> {
    const { queue, waitMs, say } = this.#options;
    const [id] = this.#open;
    if (id === undefined) return;
    const askedAt = Date.now();
    const answer = await queue.probe(id);
    if (answer === "answered") return this.#hear();
    if (!this.#open.has(id) || (this.#heardAt ?? 0) > askedAt) return;
    const patienceMs = waitMs ?? (this.#heardAt === null ? FIRST_WAIT_MS : LATER_WAIT_MS);
    const { cause, fix } = this.#describe(answer);
    if (this.#absence?.of !== answer) say("warning", `${cause}; waiting up to ${duration(patienceMs)}. ${fix}.`);
    this.#absence = { of: answer, since: this.#absence?.since ?? askedAt };
    if (Date.now() - this.#absence.since < patienceMs) return;
    const message = `Gave up after ${duration(patienceMs)} (temporal.wait_minutes): ${cause}. ${fix}, then run the same command: nothing is lost.`;
    this.#givenUp.abort(new PawlError(answer === "no-worker" ? "NO_WORKER" : "NO_SERVER", message));
  }

  /** Gives the call's receipt, or why it has none. */
  async #follow(id: string, listen: Listener, signal: AbortSignal): Promise<Receipt | string> {
    for await (const event of this.#options.queue.follow(id, signal)) {
      if (event.type === "failure") return event.reason;
      // Old updates are read again after an outage, and are no sign that it is over.
      if (event.type === "result" || !this.#absence) this.#hear();
      if (event.type === "result") return event.result as Receipt;
      listen(event.note as JobUpdate);
    }
    return "its history has no end";
  }

  #hear(): void {
    if (this.#absence) this.#options.say("note", "a worker answers; carrying on");
    this.#absence = null;
    this.#heardAt = Date.now();
  }

  #describe(absent: "no-worker" | "no-server"): { cause: string; fix: string } {
    const { address, taskQueue } = this.#options.server;
    return absent === "no-server"
      ? { cause: `the Temporal server at ${address} does not answer`, fix: "Start it again" }
      : {
          cause: `no worker serves the task queue "${taskQueue}"`,
          fix: `Start one in a clone with \`pawl worker --temporal ${address}\``,
        };
  }

  #lost(id: string, reason: string): PawlError {
    const fix = "See what the workers printed, then run the same command to carry on.";
    return new PawlError("JOB_LOST", `No worker finished the job ${id} (${oneLine(reason, 300)}). ${fix}`);
  }

  #explained(error: unknown): unknown {
    if (error instanceof PawlError) return error;
    const cause = oneLine(messageOf((error instanceof Error && error.cause) || error), 300);
    const fix = "Check the [temporal] table in pawl.toml, then run the same command.";
    return new PawlError("NO_SERVER", `Temporal at ${this.#options.server.address} refused a job (${cause}). ${fix}`);
  }
}
