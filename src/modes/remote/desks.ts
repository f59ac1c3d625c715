import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { endLeftovers, ownId } from "../../engine/runner-lock.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { deleteRefs, setRef } from "../../git/refs.ts";
import type { Habits } from "../../git/repository.ts";
import { storePath } from "../../store/open.ts";
import type { RunnerId } from "../../store/tasks.ts";
import type { Slot } from "../../store/worktrees.ts";
import { readIfPresent, writeAtomically } from "../../system/files.ts";
import type { Owner } from "../../system/launch.ts";
import type { ProcessId } from "../../system/processes.ts";
import { Pool, type PoolOptions } from "../../worktrees/pool.ts";

/** One of a worker's worktrees. It serves one task, and one job at a time. */
interface Desk {
  slot: Slot;
  task: string;
  taskKey: string;
  /** The paths that are copied into it, and that no rescue may take. */
  copied: string[];
  /** The step that it last served, which gets it again, since an agent's conversation is tied to its folder. */
  step: string | null;
  processes: ProcessId[];
}

/** What the next worker in this clone needs in order to clear up after this one. */
interface Ledger {
  worker: RunnerId;
  desks: Desk[];
}

export interface Seat {
  /** An empty folder outside the worktree. */
  folder: string;
  owner: Owner;
  /** A pool of this one worktree. */
  pool(options: Pick<PoolOptions, "setup" | "copies" | "onRescue">): Pool;
}

export interface DesksOptions {
  workspace: Workspace;
  habits: Habits;
  /** How many to keep warm. */
  most: number;
  onRescue(ref: string): void;
}

/** A worker's worktrees. It never learns that a task has ended, so the one that was idle longest makes room. */
export class Desks {
  readonly #options: DesksOptions;
  readonly #file: string;
  /** In order of last use. */
  readonly #desks = new Set<Desk>();
  readonly #busy = new Set<Desk>();

  constructor(options: DesksOptions) {
    this.#options = options;
    this.#file = join(dirname(storePath(options.workspace.repository.commonDir)), "worker.json");
  }

  /** Ends what a dead worker left running, and rescues its worktrees. The caller holds the worker's lock. */
  async takeOver(): Promise<void> {
    const text = readIfPresent(this.#file)?.toString();
    if (text) {
      const { worker, desks }: Ledger = JSON.parse(text);
      await endLeftovers(
        worker,
        desks.flatMap(({ processes }) => processes),
      );
      for (const desk of desks) this.#desks.add({ ...desk, processes: [] });
    }
    await this.clear();
  }

  /** Rescues and removes every worktree. No job is running. */
  async clear(): Promise<void> {
    for (const desk of this.#desks) await this.#remove(desk);
    rmSync(this.#file, { force: true });
  }

  /** `commit` is the order's. It stays on a ref, so that the next order's fetch need not bring its history again. */
  async lend<T>(wanted: Omit<Desk, "slot" | "processes">, commit: string, use: (seat: Seat) => Promise<T>): Promise<T> {
    const { repository, mark } = this.#options.workspace;
    const desk = this.#take(wanted);
    const record = (process: ProcessId) => {
      desk.processes.push(process);
      this.#save();
    };
    try {
      const [oldest] = this.#idle();
      if (oldest && this.#desks.size > this.#options.most) await this.#remove(oldest);
      await setRef(repository.git, refOf(desk), commit);
      const owner = { mark: `${mark}/job`, record };
      return await use({ folder: folderOf(desk), owner, pool: (options) => this.#poolOf(desk, options) });
    } finally {
      rmSync(folderOf(desk), { recursive: true, force: true });
      desk.processes = [];
      this.#busy.delete(desk);
    }
  }

  #idle(): Desk[] {
    return [...this.#desks].filter((desk) => !this.#busy.has(desk));
  }

  #take(wanted: Omit<Desk, "slot" | "processes">): Desk {
    const fitting = this.#idle().filter(
      ({ taskKey, copied }) => taskKey === wanted.taskKey && copied.join("\0") === wanted.copied.join("\0"),
    );
    const desk = fitting.find(({ step }) => step === wanted.step) ??
      fitting[0] ?? { ...wanted, slot: this.#newSlot(), processes: [] };
    desk.step = wanted.step;
    this.#desks.delete(desk);
    this.#desks.add(desk);
    this.#save();
    this.#busy.add(desk);
    return desk;
  }

  #newSlot(): Slot {
    const taken = new Set([...this.#desks].map(({ slot }) => slot.number));
    let number = 1;
    while (taken.has(number)) number++;
    return { number, path: join(this.#options.workspace.repository.poolFolder, `worker-${number}`), setup: null };
  }

  async #remove(desk: Desk): Promise<void> {
    const { workspace, onRescue } = this.#options;
    this.#busy.add(desk);
    const pool = this.#poolOf(desk, { setup: [], copies: desk.copied.map((to) => ({ from: "", to })), onRescue });
    rmSync(folderOf(desk), { recursive: true, force: true });
    await pool.recover();
    await pool.drain();
    await deleteRefs(workspace.repository.git, [refOf(desk)]);
    this.#desks.delete(desk);
    this.#busy.delete(desk);
    this.#save();
  }

  #poolOf({ slot, task }: Desk, options: Parameters<Seat["pool"]>[0]): Pool {
    const { workspace, habits } = this.#options;
    const registry = { list: () => [slot], add: () => slot, save: () => {}, remove: () => {} };
    return new Pool({ ...options, repository: workspace.repository, habits, task, registry });
  }

  #save(): void {
    const ledger: Ledger = { worker: ownId(this.#options.workspace), desks: [...this.#desks] };
    writeAtomically(this.#file, JSON.stringify(ledger));
  }
}

function refOf({ slot }: Desk): string {
  return `refs/pawl/worker/order/${slot.number}`;
}

function folderOf({ slot }: Desk): string {
  return `${slot.path}.enclosed`;
}
