import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { endLeftovers, ownId } from "../../engine/runner-lock.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { deleteRefs, setRef } from "../../git/refs.ts";
import type { Habits } from "../../git/repository.ts";
import { Pool, type PoolOptions } from "../../hosts/pool.ts";
import { storePath } from "../../store/open.ts";
import type { RunnerId } from "../../store/tasks.ts";
import type { Slot } from "../../store/worktrees.ts";
import { readIfPresent, writeAtomically } from "../../system/files.ts";
import type { Owner } from "../../system/launch.ts";
import type { ProcessId } from "../../system/processes.ts";

/** One of a worker's worktrees. It serves one task, and one job at a time. */
interface WorkerWorktree {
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
interface WorkerFile {
  worker: RunnerId;
  /** Its worktrees. The name is a stored one. */
  desks: WorkerWorktree[];
}

export interface JobPlace {
  /** An empty folder outside the worktree. */
  folder: string;
  owner: Owner;
  /** A pool of this one worktree. */
  pool(options: Pick<PoolOptions, "setup" | "copies" | "onRescue" | "onNotice">): Pool;
}

export interface WorkerWorktreesOptions {
  workspace: Workspace;
  habits: Habits;
  /** How many to keep warm. */
  most: number;
  onNotice(message: string): void;
}

/** A worker's worktrees. It never learns that a task has ended, so the one that was idle longest makes room. */
export class WorkerWorktrees {
  readonly #options: WorkerWorktreesOptions;
  readonly #file: string;
  /** In order of last use. */
  readonly #worktrees = new Set<WorkerWorktree>();
  readonly #busy = new Set<WorkerWorktree>();

  constructor(options: WorkerWorktreesOptions) {
    this.#options = options;
    this.#file = join(dirname(storePath(options.workspace.repository.commonDir)), "worker.json");
  }

  /** Ends what a dead worker left running, and rescues its worktrees. The caller holds the worker's lock. */
  async takeOver(): Promise<void> {
    const text = readIfPresent(this.#file)?.toString();
    if (text) {
      const { worker, desks: worktrees }: WorkerFile = JSON.parse(text);
      await endLeftovers(
        worker,
        worktrees.flatMap(({ processes }) => processes),
      );
      for (const worktree of worktrees) this.#worktrees.add({ ...worktree, processes: [] });
    }
    await this.clear();
  }

  /** Rescues and removes every worktree. No job is running. */
  async clear(): Promise<void> {
    for (const worktree of this.#worktrees) await this.#remove(worktree);
    rmSync(this.#file, { force: true });
  }

  /** `commit` is the order's. It stays on a ref, so that the next order's fetch need not bring its history again. */
  async lend<T>(
    wanted: Omit<WorkerWorktree, "slot" | "processes">,
    commit: string,
    use: (place: JobPlace) => Promise<T>,
  ): Promise<T> {
    const { repository, tag } = this.#options.workspace;
    const worktree = this.#take(wanted);
    const record = (process: ProcessId) => {
      worktree.processes.push(process);
      this.#save();
    };
    try {
      const [oldest] = this.#idle();
      if (oldest && this.#worktrees.size > this.#options.most) await this.#remove(oldest);
      await setRef(repository.git, refOf(worktree), commit);
      const owner = { tag: `${tag}/job`, record };
      return await use({ folder: folderOf(worktree), owner, pool: (options) => this.#poolOf(worktree, options) });
    } finally {
      rmSync(folderOf(worktree), { recursive: true, force: true });
      worktree.processes = [];
      this.#busy.delete(worktree);
    }
  }

  #idle(): WorkerWorktree[] {
    return [...this.#worktrees].filter((worktree) => !this.#busy.has(worktree));
  }

  #take(wanted: Omit<WorkerWorktree, "slot" | "processes">): WorkerWorktree {
    const fitting = this.#idle().filter(
      ({ taskKey, copied }) => taskKey === wanted.taskKey && copied.join("\0") === wanted.copied.join("\0"),
    );
    const worktree = fitting.find(({ step }) => step === wanted.step) ??
      fitting[0] ?? { ...wanted, slot: this.#newSlot(), processes: [] };
    worktree.step = wanted.step;
    this.#worktrees.delete(worktree);
    this.#worktrees.add(worktree);
    this.#save();
    this.#busy.add(worktree);
    return worktree;
  }

  #newSlot(): Slot {
    const taken = new Set([...this.#worktrees].map(({ slot }) => slot.number));
    let number = 1;
    while (taken.has(number)) number++;
    return { number, path: join(this.#options.workspace.repository.poolFolder, `worker-${number}`), setup: null };
  }

  async #remove(worktree: WorkerWorktree): Promise<void> {
    const { workspace, onNotice } = this.#options;
    this.#busy.add(worktree);
    const pool = this.#poolOf(worktree, {
      setup: [],
      copies: worktree.copied.map((to) => ({ from: "", to })),
      onRescue: (ref) => onNotice(`what was left in a worktree is kept on ${ref}`),
      onNotice,
    });
    rmSync(folderOf(worktree), { recursive: true, force: true });
    await pool.recover();
    await pool.drain();
    await deleteRefs(workspace.repository.git, [refOf(worktree)]);
    this.#worktrees.delete(worktree);
    this.#busy.delete(worktree);
    this.#save();
  }

  #poolOf({ slot, task }: WorkerWorktree, options: Parameters<JobPlace["pool"]>[0]): Pool {
    const { workspace, habits } = this.#options;
    const registry = { list: () => [slot], add: () => slot, save: () => {}, remove: () => {} };
    return new Pool({ ...options, repository: workspace.repository, habits, task, registry });
  }

  #save(): void {
    const saved: WorkerFile = { worker: ownId(this.#options.workspace), desks: [...this.#worktrees] };
    writeAtomically(this.#file, JSON.stringify(saved));
  }
}

function refOf({ slot }: WorkerWorktree): string {
  return `refs/pawl/worker/order/${slot.number}`;
}

function folderOf({ slot }: WorkerWorktree): string {
  return `${slot.path}.enclosed`;
}
