import type { Config } from "../config/config.ts";
import { findJob, type Job } from "../store/jobs.ts";
import { likelyCostUsd, spendingOf } from "../store/spending.ts";
import { dollars, grouped } from "../text/phrases.ts";
import type { Driver } from "./driver.ts";

export type Limits = Config["limits"];

/** What a job is taken to need when nothing says more. Less than this buys no answer from a model. */
const LEAST_SHARE_USD = 0.01;

/** A running job's part of the budget. */
export interface Share {
  /** What is left of it, for an agent that limits its cost itself. */
  leftUsd(): number;
  /** Whether the job may call a model again. */
  mayGoOn(): boolean;
}

/**
 * What a task may still spend. Many agents say what they cost only when they end, so each running job has a share set
 * aside, and the shares never add up to more than is left. A job that is stopped at its share is queued again.
 */
export class Budget {
  readonly #driver: Driver;
  readonly #limits: Limits;
  /** By job. They last as long as the runner does, which sets them aside anew for the jobs that it resumes. */
  readonly #sharesUsd = new Map<number, number>();

  constructor(driver: Driver, limits: Limits) {
    this.#driver = driver;
    this.#limits = limits;
  }

  /** Says which spending limit the task has reached since a person last renewed it, or gives null. */
  whySpent(): string | null {
    const { db, taskId, task } = this.#driver;
    const limits = this.#limits;
    const { billedUsd, unbilledTokens } = spendingOf(db, taskId);
    const { costUsd, tokens } = task.record.renewedAt;
    if (billedUsd > costUsd && billedUsd - costUsd >= limits.cost_usd) {
      return `the task has cost ${dollars(billedUsd)}, which reaches the limit of ${dollars(limits.cost_usd)} (limits.cost_usd)`;
    }
    if (unbilledTokens - tokens < limits.tokens) return null;
    const [used, limit] = [unbilledTokens, limits.tokens].map(grouped);
    return `the task has used ${used} tokens that are not billed by use, which reaches the limit of ${limit} (limits.tokens)`;
  }

  /**
   * Sets aside an even part of what is free, among the `open` jobs that may soon want some, or the job's likely cost if
   * that is more. False if the job must wait for others to end. The last of the budget goes to one job alone.
   */
  reserve(job: Job, open: readonly Job[]): boolean {
    const heldUsd = this.#heldUsd(() => true);
    const freeUsd = Math.max(this.#leftUsd() - heldUsd, 0);
    const likelyUsd = Math.max(likelyCostUsd(this.#driver.db, job), LEAST_SHARE_USD);
    if (heldUsd > 0 && freeUsd < likelyUsd) return false;
    const rivals = open.filter(({ id, step }) => id !== job.id && step !== null && !this.#sharesUsd.has(id));
    const shareUsd = Math.min(Math.max(freeUsd / (rivals.length + 1), likelyUsd), freeUsd);
    this.#sharesUsd.set(job.id, billedUsdOf(job) + shareUsd);
    return true;
  }

  release({ id }: Job): void {
    this.#sharesUsd.delete(id);
  }

  shareOf({ id }: Job): Share {
    const own = () => findJob(this.#driver.db, id);
    // Jobs that report as they go can be stopped at the limit, so they may use each other's shares.
    const isUnseen = (job: Job) => job.id !== id && job.inputTokens + job.outputTokens === 0;
    return {
      leftUsd: () => this.#heldUsd((job) => job.id === id),
      mayGoOn: () =>
        this.whySpent() === null && (billedUsdOf(own()) === 0 || this.#leftUsd() > this.#heldUsd(isUnseen)),
    };
  }

  #leftUsd(): number {
    const { db, taskId, task } = this.#driver;
    return this.#limits.cost_usd - (spendingOf(db, taskId).billedUsd - task.record.renewedAt.costUsd);
  }

  /** What some of the running jobs have left of their shares. */
  #heldUsd(counts: (job: Job) => boolean): number {
    return [...this.#sharesUsd].reduce((sum, [id, shareUsd]) => {
      const job = findJob(this.#driver.db, id);
      return job && counts(job) ? sum + Math.max(shareUsd - billedUsdOf(job), 0) : sum;
    }, 0);
  }
}

function billedUsdOf(job: Job | undefined): number {
  return job?.billed ? (job.costUsd ?? 0) : 0;
}
