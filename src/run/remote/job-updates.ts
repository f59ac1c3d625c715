import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Activity } from "../../agents/agent.ts";
import { ACTIVITY_CHARS } from "../../jobs/context.ts";
import type { Usage } from "../../store/spending.ts";
import { clip } from "../../text/clip.ts";
import { mapStrings, type Redact } from "../../text/redact.ts";
import type { JobUpdate } from "./protocol.ts";
import type { Attempt, Queue } from "./temporal.ts";

// Temporal takes 2 MB in a payload, and 10,000 signals and 50 MB in a workflow's history, over all of a job's attempts.
const UPDATE_BYTES = 200_000;
const ATTEMPT_BYTES = 4_000_000;
const FIRST_PAUSE_MS = 500;
/** Each pause is this much longer than the last, so that even a week's job sends fewer than 1,000 updates. */
const PAUSE_GROWTH = 1.01;
const RETRY_MS = 1000;

/** Sends one attempt's usage and activity to the coordinator, in order. Activity is cut to fit; usage never is. */
export class JobUpdates {
  /** What this attempt has been billed so far. */
  billedUsd = 0;
  readonly #queue: Queue;
  readonly #attempt: Attempt;
  readonly #redact: Redact;
  #next: JobUpdate;
  #nextBytes = 0;
  #bytes = 0;
  #isCut = false;
  #isOverBudget = false;
  #timer: NodeJS.Timeout | undefined;
  #sending = Promise.resolve();

  /** The first update goes at once, and says who has the job. */
  constructor(queue: Queue, attempt: Attempt, worker: string, redact: Redact) {
    this.#queue = queue;
    this.#attempt = attempt;
    this.#redact = redact;
    this.#next = { worker, attempt: attempt.number, source: randomUUID(), number: 1, usage: [], activity: [] };
    this.#send();
  }

  readonly onActivity = (activity: Activity): void => {
    const entry = mapStrings(activity, (text) => clip(this.#redact(text), ACTIVITY_CHARS));
    const bytes = Buffer.byteLength(JSON.stringify(entry));
    if (this.#nextBytes + bytes <= UPDATE_BYTES && this.#bytes + bytes <= ATTEMPT_BYTES) {
      this.#next.activity.push(entry);
      this.#nextBytes += bytes;
      this.#bytes += bytes;
    } else if (!this.#isCut) {
      this.#next.activity.push({ type: "warning", text: "this job prints too much, so its log has gaps from here on" });
      this.#isCut = true;
    } else return;
    this.#sendSoon();
  };

  /** Only the coordinator knows the budget, so the answer is as of the last use that it has heard of. */
  readonly onUsage = (usage: Usage): boolean => {
    if (usage.billed) this.billedUsd += usage.costUsd ?? 0;
    this.#next.usage.push(usage);
    this.#sendSoon();
    this.#queue.isFlagged(this.#attempt.id).then(
      (flagged) => {
        this.#isOverBudget ||= flagged;
      },
      () => {},
    );
    return !this.#isOverBudget;
  };

  /** Settles once all has been sent, or is no longer wanted. */
  flush(): Promise<void> {
    if (this.#timer) this.#send();
    return this.#sending;
  }

  #sendSoon(): void {
    this.#timer ??= setTimeout(() => this.#send(), FIRST_PAUSE_MS * PAUSE_GROWTH ** this.#next.number);
  }

  #send(): void {
    const update = this.#next;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#next = { ...update, number: update.number + 1, usage: [], activity: [] };
    this.#nextBytes = 0;
    this.#sending = this.#sending.then(() => this.#post(update));
  }

  async #post(update: JobUpdate): Promise<void> {
    const { id, signal } = this.#attempt;
    for (; ; await sleep(RETRY_MS)) {
      try {
        return await this.#queue.post(id, update);
      } catch (error) {
        if (signal.aborted || this.#queue.classify(error) !== "passing") return;
      }
    }
  }
}
