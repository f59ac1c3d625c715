import { setTimeout as sleep } from "node:timers/promises";
import { PawlError } from "../../errors.ts";
import { type Board, findEntry, nothingToStart, requireEntry, requireRoadmap } from "../../roadmap/board.ts";
import { requireSlug } from "../../roadmap/layout.ts";
import { listBackgroundRuns } from "../../store/background-runs.ts";
import type { PulledJob } from "../../store/pulled-jobs.ts";
import { findTask, isOver, unfinished } from "../../store/tasks.ts";
import { preflight, type RunSettings } from "../preflight.ts";
import { claim } from "../roadmap/claim.ts";
import { isForItem, isPreparing, itemUnderWay, taskOf } from "../roadmap/item-task.ts";
import { writeMarks } from "../roadmap/marks.ts";
import type { Roadmap } from "../roadmap/roadmap.ts";
import { agendaOf } from "../roadmap/run-all.ts";
import type { Caller } from "./caller.ts";
import { type Activity, ensureRunner } from "./ensure-runner.ts";

const POLL_MS = 50;
/** How long a call waits for Pawl's own work on a task, and for other agents' work. */
const OWN_WORK_MS = 12_000;
const OTHERS_WORK_MS = 4000;

export type Found =
  | { kind: "job"; pulled: PulledJob }
  | { kind: "wait"; tasks: [name: string, activity: Activity][] }
  /** The item or task that was asked for has ended, or without one, the whole roadmap has. */
  | { kind: "ended"; board: Board };

/** One call's search for a job: among the tasks in progress first, and then in the next item that can start. */
export class Search {
  readonly #starts = new Map<string, number>();
  /** What stopped a task. The search goes on without it, unless it is the one that was asked for. */
  readonly #failures = new Map<string, PawlError>();
  /** The items that this call has tried to claim. */
  readonly #tried = new Set<string>();
  #settings: RunSettings | undefined;

  constructor(
    private readonly caller: Caller,
    private readonly roadmap: Roadmap,
    private readonly slug: string | undefined,
    private readonly signal: AbortSignal,
  ) {}

  async run(): Promise<Found> {
    const { caller, roadmap, signal } = this;
    const { clock } = caller.workspace;
    for (const since = clock.now(); ; await sleep(POLL_MS, undefined, { signal })) {
      const board = await roadmap.read();
      const names = this.#inProgress(board).filter((name) => !this.#failures.has(name));
      // A caller that has stopped listening must not be given a job.
      signal.throwIfAborted();
      const pulled = caller.take(names);
      if (pulled) {
        this.#ensureRunner(pulled.task);
        return { kind: "job", pulled };
      }
      const tasks = names
        .map((name): [string, Activity] => [name, this.#ensureRunner(name)])
        .filter(([, is]) => is !== "none");
      const count = (...activities: Activity[]) => tasks.filter(([, is]) => activities.includes(is)).length;
      const waitedMs = clock.now() - since;
      if (count("working") > 0 && waitedMs < OWN_WORK_MS) continue;
      const hasClaimed = await this.#claimNext(count("working", "out"), tasks.length > 0);
      if (hasClaimed && waitedMs < OWN_WORK_MS) continue;
      if (tasks.length === 0 && !hasClaimed) return this.#finish();
      if (count("out", "elsewhere") === 0 || caller.held().length > 0 || waitedMs > OTHERS_WORK_MS)
        return { kind: "wait", tasks };
    }
  }

  #inProgress(board: Board): string[] {
    const { slug, roadmap, caller } = this;
    if (slug !== undefined) {
      if (this.#isPlainTask(board, slug)) return [slug];
      requireSlug(slug);
      if (board.finished.has(slug) && !findEntry(board, slug)) return [];
      requireRoadmap(board, "NOT_PREPARED");
      requireEntry(board, slug, "NOT_PREPARED");
    }
    const backgroundRuns = listBackgroundRuns(caller.workspace.db).filter(
      ({ purpose }) => purpose.pulled || purpose.do === "prepare",
    );
    const isWanted = (name: string) => {
      const entry = findEntry(board, name);
      const task = findTask(caller.workspace.db, name);
      if (!task) return true;
      if (!isForItem(task)) return !entry;
      return entry?.state === "pending" || isOver(task) || (entry?.state === "in_progress" && !isPreparing(task));
    };
    const items = board.entries.filter((entry) => entry.state === "in_progress" && taskOf(roadmap, entry.slug));
    const names = new Set([...items.map((entry) => entry.slug), ...backgroundRuns.map(({ name }) => name)]);
    return [...names].filter((name) => (slug ?? name) === name && isWanted(name));
  }

  #isPlainTask(board: Board, name: string): boolean {
    return !findEntry(board, name) && findTask(this.caller.workspace.db, name) !== null;
  }

  #ensureRunner(name: string): Activity {
    try {
      return ensureRunner(this.caller, name, this.#starts);
    } catch (error) {
      this.#fail(name, error);
      return "none";
    }
  }

  /** Gives whether there is one more task in progress. */
  async #claimNext(active: number, hasTasks: boolean): Promise<boolean> {
    const { roadmap, caller, signal } = this;
    for (const name of await this.#claimable(hasTasks)) {
      if (this.#tried.has(name) || this.#failures.has(name)) continue;
      this.#settings ??= await preflight(caller.workspace, {
        task: unfinished(itemUnderWay(caller.workspace)),
        amendment: { pulled: true },
      });
      if (active >= this.#settings.config.jobs) return false;
      this.#tried.add(name);
      const claimed = await claim(roadmap, name, this.#settings, { signal }).catch((error) => this.#fail(name, error));
      if (claimed && this.#ensureRunner(name) !== "none") return true;
    }
    return false;
  }

  async #claimable(hasTasks: boolean): Promise<string[]> {
    const { roadmap, slug } = this;
    const board = await roadmap.read();
    if (slug !== undefined) return !hasTasks && (findEntry(board, slug)?.state ?? "done") !== "done" ? [slug] : [];
    return agendaOf(roadmap, board).flatMap(({ slug: name }) => {
      const task = taskOf(roadmap, name);
      return !task || isOver(task) || isPreparing(task) ? name : [];
    });
  }

  #fail(name: string, error: unknown): undefined {
    if (!(error instanceof PawlError) || this.slug !== undefined) throw error;
    this.#failures.set(name, error);
    this.roadmap.warn(error.code, `${name}: ${error.message}`);
  }

  async #finish(): Promise<Found> {
    const { roadmap, slug, caller, signal } = this;
    if ((await roadmap.items()).lagging.length > 0) await roadmap.exclusively(() => writeMarks(roadmap), signal);
    const board = await roadmap.read();
    const [failure] = this.#failures.values();
    if (failure) throw failure;
    const isAllDone = caller.hasWorked && board.entries.every(({ state }) => state === "done");
    if (slug === undefined && !isAllDone) throw nothingToStart(board);
    if (slug === undefined) caller.hasWorked = false;
    return { kind: "ended", board };
  }
}
