import { setTimeout as sleep } from "node:timers/promises";
import type { Driver } from "../../engine/driver.ts";
import { JobLimit } from "../../engine/job-limit.ts";
import { needsRunnerAgain } from "../../engine/runner-lock.ts";
import { PawlError } from "../../errors.ts";
import { CheckGate } from "../../hosts/check-gate.ts";
import type { Amendment, Intent } from "../../machines/intent.ts";
import { type Board, type Entry, startable } from "../../roadmap/board.ts";
import { openDecisions } from "../../store/decisions.ts";
import { isRunning } from "../../store/lock.ts";
import { isOver } from "../../store/tasks.ts";
import { type RunOptions, runTask } from "../local.ts";
import type { RunSettings } from "../preflight.ts";
import { claim } from "./claim.ts";
import { isForItem, taskOf } from "./item-task.ts";
import { writeMarks } from "./marks.ts";
import { prepareItem } from "./prepare.ts";
import type { Roadmap } from "./roadmap.ts";

const POLL_MS = 250;

export interface RoadmapRunOptions extends Pick<RunOptions, "signal" | "linger" | "yes"> {
  /** Run a plan whose reading is not certain as it is read. */
  asRead?: boolean;
  /** Called once for each task, before any of its jobs starts. */
  onTask?(driver: Driver): void;
}

/**
 * The items that a run takes up next: those under way, then those that are ready. Preparing an item approves its plan,
 * so pending ones come last and only with `yes`, and never one that a person has abandoned or marked in their own way.
 */
export function agendaOf(roadmap: Roadmap, board: Board, yes = false): Entry[] {
  const isPreparable = ({ state, unmet, mark, slug }: Entry) =>
    state === "pending" && unmet.length === 0 && !mark.trim() && taskOf(roadmap, slug)?.state !== "abandoned";
  const isUnderWay = ({ state, unmet, slug }: Entry) =>
    state === "in_progress" && (unmet.length === 0 || taskOf(roadmap, slug) !== null);
  return [...board.entries.filter(isUnderWay), ...startable(board), ...(yes ? board.entries.filter(isPreparable) : [])];
}

/** Works through the roadmap, until all that is left needs a person or has failed. The store holds all of its state. */
export class RoadmapRun {
  /** What stopped an item. It blocks only that item's dependants. */
  readonly failures = new Map<string, PawlError>();
  readonly #running = new Map<string, Promise<void>>();
  /** The items that have had their turn, each with its task, or with null if it failed. */
  readonly #resting = new Map<string, Driver | null>();
  readonly #shown = new Set<number>();
  readonly #crashed = new AbortController();
  readonly #shared: Pick<RunOptions, "signal" | "yes" | "jobLimit" | "checkGate">;
  #hasNews = true;

  constructor(
    private readonly roadmap: Roadmap,
    private readonly settings: RunSettings,
    private readonly options: RoadmapRunOptions,
  ) {
    const { jobs, check_jobs } = settings.config;
    const signal = AbortSignal.any([options.signal, this.#crashed.signal]);
    this.#shared = {
      signal,
      yes: options.yes,
      jobLimit: new JobLimit(jobs),
      checkGate: new CheckGate(roadmap.requireTarget().workspace.repository.commonDir, check_jobs),
    };
  }

  async run(): Promise<void> {
    const { roadmap } = this;
    const { signal } = this.#shared;
    try {
      await roadmap.exclusively(() => writeMarks(roadmap), signal);
      await this.#tidyEnded();
      await this.#work();
      // A merged item only warns if the target cannot follow it, and the run must not end well on that.
      if (this.settings.intent.follow && this.failures.size === 0 && !signal.aborted)
        await roadmap.exclusively(() => writeMarks(roadmap), signal);
    } catch (error) {
      this.#crash(error);
    }
    await Promise.all(this.#running.values());
    if (this.#crashed.signal.aborted) throw this.#crashed.signal.reason;
  }

  /** Starts items as they become ready, until none is left to wait for. */
  async #work(): Promise<void> {
    while (!this.#shared.signal.aborted) {
      if (this.#hasNews) await this.#startMore();
      // In this order, a decision that is no longer open has woken its item.
      const staysForPerson = this.options.linger?.() && [...this.#resting.values()].some(waitsForPerson);
      for (const [slug, driver] of this.#resting) if (driver && needsRunnerAgain(driver)) this.#wake(slug);
      if (this.#running.size === 0 && !this.#hasNews && !staysForPerson) break;
      if (!this.#hasNews) await Promise.race([...this.#running.values(), sleep(POLL_MS)]);
    }
  }

  /** A run may have been killed as it tidied up after an item. No agenda holds that item, and its locks stop others. */
  async #tidyEnded(): Promise<void> {
    const { workspace } = this.roadmap.requireTarget();
    for (const task of workspace.tasks()) {
      if (!task.runner || !isForItem(task) || !isOver(task) || isRunning(workspace.db, task.id)) continue;
      await runTask(workspace, workspace.driverFor(task.id), this.settings, this.#shared).catch((error: unknown) =>
        this.#fail(task.name, error),
      );
    }
  }

  async #startMore(): Promise<void> {
    const { roadmap, settings, options } = this;
    const { workspace } = roadmap.requireTarget();
    this.#hasNews = false;
    const hadTurn = new Set([...this.#running.keys(), ...this.#resting.keys()]);
    for (const entry of agendaOf(roadmap, await roadmap.read(), options.yes)) {
      const { slug } = entry;
      if (this.#running.size >= settings.config.jobs || this.#shared.signal.aborted) return;
      if (hadTurn.has(slug)) continue;
      if (entry.state === "pending") {
        this.#start(slug, prepareItem(roadmap, entry, settings, { ...this.#shared, onTask: (d) => this.#show(d) }));
        continue;
      }
      // Items are claimed one by one, so that they start in the roadmap's order.
      const claimed = await claim(roadmap, slug, settings, { ...this.#shared, asRead: options.asRead }).catch(
        (error: unknown) => this.#fail(slug, error),
      );
      if (!claimed) continue;
      const { driver, isNew } = claimed;
      this.#show(driver);
      const run = { ...this.#shared, planFile: isNew ? null : undefined };
      this.#start(
        slug,
        runTask(workspace, driver, { ...settings, amendment: forItems(settings.intent) }, run).then(() => driver),
      );
    }
  }

  /** `work` gives the task that it stopped at, or null if the item is to be looked at again. */
  #start(slug: string, work: Promise<Driver | null>): void {
    const done = work
      .then((driver) => void (driver && this.#resting.set(slug, driver)))
      .catch((error: unknown) => this.#fail(slug, error))
      .finally(() => {
        this.#running.delete(slug);
        this.#hasNews = true;
      });
    this.#running.set(slug, done);
  }

  #wake(slug: string): void {
    this.#resting.delete(slug);
    this.#hasNews = true;
  }

  #show(driver: Driver): void {
    if (!this.#shown.has(driver.taskId)) this.options.onTask?.(driver);
    this.#shown.add(driver.taskId);
  }

  #fail(slug: string, error: unknown): undefined {
    this.#resting.set(slug, null);
    if (error instanceof PawlError && !error.code.startsWith("STORE")) this.failures.set(slug, error);
    else this.#crash(error);
  }

  /** A wait for a lock throws when it is interrupted, which is no failure. */
  #crash(error: unknown): void {
    if (!this.#shared.signal.aborted) this.#crashed.abort(error);
  }
}

/** Every item is run as the whole roadmap is, and ends in a merge: here, or of its pull request. */
function forItems(intent: Intent): Amendment {
  return { ...intent, reset: true, asSeen: false, delivery: intent.follow ? "pr" : "merge" };
}

function waitsForPerson(driver: Driver | null): boolean {
  return driver !== null && openDecisions(driver.db, driver.taskId).length > 0;
}
