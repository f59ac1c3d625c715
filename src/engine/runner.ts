import type { Roster } from "../agents/roster.ts";
import { hasEnded } from "../machines/states.ts";
import { findJob, type Job, openJobs, setWaiting } from "../store/jobs.ts";
import { nextRequest } from "../store/requests.ts";
import { Budget, type Limits } from "./budget.ts";
import { AgentChooser } from "./choose-agent.ts";
import type { Driver } from "./driver.ts";
import type { Executor, Report } from "./executor.ts";
import type { JobLimit } from "./job-limit.ts";
import { carryOutRequests } from "./requests.ts";
import { countsTowardLimit, schedule } from "./scheduler.ts";

export interface RunnerOptions {
  driver: Driver;
  executor: Executor;
  roster: Roster;
  limits: Limits;
  jobLimit: JobLimit;
  /** Aborting ends the running jobs and queues them again. */
  signal: AbortSignal;
  /** Whether to stay when only a person can move the task on, because one is at hand. */
  linger?(): boolean;
  /** Stops the run as `signal` does. It is asked before any job starts, so nothing gets past the state that it names. */
  until?(): boolean;
  /** Whether a job that the run stops at stays as it is, for a later runner to resume. */
  leaves?(job: Job): boolean;
  /** How often to look for other processes' events. */
  pollMs?: number;
}

interface Running {
  jobs: readonly [Job, ...Job[]];
  abort: AbortController;
  done: Promise<void>;
}

/**
 * Starts a task's jobs and feeds their results to the driver, until the task ends or nothing is left to do but wait
 * for a person. It keeps nothing that the store does not hold: a fresh run is a resume from nothing.
 */
export class Runner {
  readonly #options: RunnerOptions;
  readonly #chooser: AgentChooser;
  readonly #budget: Budget;
  readonly #running = new Set<Running>();
  #failure: { error: unknown } | null = null;
  #announcedWakeAt: number | null = null;
  #sleptMs: number | undefined;
  #wake = () => {};

  constructor(options: RunnerOptions) {
    this.#options = options;
    this.#chooser = new AgentChooser(options.driver, options.roster);
    this.#budget = new Budget(options.driver, options.limits);
  }

  /** The caller holds the task's lock. */
  async run(): Promise<void> {
    const { driver, executor, jobLimit, signal, linger, until } = this.#options;
    const wake = () => this.#wake();
    const unsubscribe = jobLimit.onFreed(wake);
    signal.addEventListener("abort", wake);
    try {
      this.#resume();
      while (!signal.aborted && !this.#failure) {
        if (nextRequest(driver.db, driver.taskId))
          await carryOutRequests(driver, executor.history, () => this.#stopAll());
        if (until?.()) break;
        driver.markSeen();
        const { wakeAt, crowded } = this.#tick();
        const isIdle = this.#running.size === 0 && wakeAt === null && !crowded && !driver.hasUnseenChange;
        if (isIdle && (hasEnded(driver.task.state) || !linger?.())) break;
        await this.#sleep(wakeAt);
      }
    } finally {
      await this.#stopAll();
      jobLimit.hold(driver.taskId, 0);
      unsubscribe();
      signal.removeEventListener("abort", wake);
    }
    if (this.#failure) throw this.#failure.error;
  }

  /** Picks up the jobs of a dead runner that are still going on elsewhere, and queues the others again. */
  #resume(): void {
    const { driver, executor } = this.#options;
    const open = openJobs(driver.db, driver.taskId);
    for (const job of open.filter(({ status }) => status === "running")) {
      if (!executor.resumes(job)) {
        driver.requeue(job, "interrupted");
        continue;
      }
      if (job.agent) this.#budget.reserve(job, open);
      this.#start([job]);
    }
  }

  #tick() {
    const { driver, limits, jobLimit } = this.#options;
    for (const { jobs, abort } of this.#running) {
      if (jobs.some(({ id }) => findJob(driver.db, id)?.status === "cancelled")) abort.abort();
    }
    this.#skipSleep();
    const jobs = () => [...this.#running].map((running) => running.jobs[0]);
    const plan = schedule(driver, this.#chooser, this.#budget, limits, {
      room: jobLimit.roomFor(driver.taskId),
      used: jobs().filter(countsTowardLimit).length,
      landing: jobs().some(({ kind }) => kind === "land"),
    });
    if (plan.wakeAt !== null && plan.wakeAt !== this.#announcedWakeAt) {
      const message = `waiting until ${new Date(plan.wakeAt).toISOString()}, when an agent may be back`;
      driver.log({ type: "note", message });
    }
    this.#announcedWakeAt = plan.wakeAt;
    for (const batch of plan.batches) this.#start(batch);
    jobLimit.hold(driver.taskId, jobs().filter(countsTowardLimit).length);
    return plan;
  }

  /** The time that the machine slept does not count as a wait for an agent. */
  #skipSleep(): void {
    const { db, taskId, clock } = this.#options.driver;
    const [before, now] = [this.#sleptMs, clock.sleptMs?.() ?? 0];
    this.#sleptMs = now;
    if (before === undefined || before === now) return;
    for (const { id, waitingSince } of openJobs(db, taskId))
      if (waitingSince !== null) setWaiting(db, id, waitingSince + now - before);
  }

  #start(jobs: Running["jobs"]): void {
    const abort = new AbortController();
    const done = this.#carryOut(jobs, abort.signal)
      .catch((error: unknown) => {
        this.#failure ??= { error };
      })
      .finally(() => {
        this.#running.delete(running);
        this.#budget.release(jobs[0]);
        this.#wake();
      });
    const running = { jobs, abort, done };
    this.#running.add(running);
  }

  async #carryOut(jobs: Running["jobs"], signal: AbortSignal): Promise<void> {
    const { driver, executor, leaves } = this.#options;
    try {
      this.#take(jobs[0], await executor.run(jobs, signal, this.#budget.shareOf(jobs[0])));
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      for (const job of jobs) if (!(signal.aborted && leaves?.(job))) driver.requeue(job, "interrupted");
    }
  }

  #take(job: Job, report: Report): void {
    const { driver } = this.#options;
    driver.db.write(() => {
      if (report.kind === "outcomes") {
        this.#chooser.noteWorked(job);
        return void driver.finish(report.outcomes);
      }
      if (report.kind === "unusable") this.#chooser.noteUnusable(job, report.reason);
      else this.#chooser.noteUnavailable(job, report.until, report.reason);
      driver.requeue(job, "unavailable");
    });
  }

  async #stopAll(): Promise<void> {
    for (const { abort } of this.#running) abort.abort();
    await Promise.all([...this.#running].map(({ done }) => done));
  }

  /** Until a job ends, there is room for another, `wakeAt` comes, or it is time to look at the store again. */
  #sleep(wakeAt: number | null): Promise<void> {
    const { driver, pollMs = 250 } = this.#options;
    return new Promise((resolve) => {
      const cancel = driver.clock.after(
        Math.min(pollMs, (wakeAt ?? Number.POSITIVE_INFINITY) - driver.clock.now()),
        resolve,
      );
      this.#wake = () => {
        cancel();
        resolve();
      };
    });
  }
}
