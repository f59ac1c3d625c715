import { rmdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { invariant } from "../errors.ts";
import type { Repository } from "../git/repository.ts";
import { Worktree } from "../git/worktree.ts";
import { removeWorktreeFolder } from "../git/worktree-folders.ts";
import type { Command } from "../plan/plan.ts";
import type { GuestState } from "../store/pulled-jobs.ts";
import type { Slot, SlotRegistry } from "../store/worktrees.ts";
import { readIfPresent, writeAtomically } from "../system/files.ts";
import { PooledWorktree, type RunSetup, type WorktreeOptions } from "./pooled-worktree.ts";
import type { Copy } from "./setup.ts";

export interface PoolOptions extends WorktreeOptions {
  registry: SlotRegistry;
}

/** A worktree on loan. */
export interface LentWorktree {
  slot: Slot;
  worktree: Worktree;
  /** The paths of the copies. Like what the setup left, they must not be committed. */
  copied: string[];
  /** The copies that are only for whoever reads them, and are not there yet. */
  documents: Copy[];
  /** Runs the setup if it is due. For checks, it first removes what was left behind. Gives the output of a failure, or null. */
  setUp(run: RunSetup, isForChecks?: boolean): Promise<string | null>;
  /** Has the setup run again if these files, which are gone, may be its own. */
  noteRemoved(paths: string[]): void;
  /** Puts tracked files back as they were lent. */
  restore(commit: string): Promise<void>;
  /** Puts these files, as they are, on a ref, and gives its name. */
  rescueFiles(paths: string[]): Promise<string>;
  /** Puts commits that were made here on a ref. */
  rescueCommits(commits: string[]): Promise<void>;
  /** Resets it, after a rescue if an agent has had it. */
  clear(hadAgent: boolean): Promise<void>;
  setAside(cause: string): Promise<void>;
  /** Removes it, so that the next use makes it anew. */
  discard(): Promise<void>;
}

type Use<T> = (lent: LentWorktree) => Promise<T>;

/** A task's worktrees. It grows to the number that are in use at once, and rescues each before it is reused. */
export class Pool {
  readonly #options: PoolOptions;
  /** In order of last use, so that a step seldom takes the worktree that another is about to ask for. */
  readonly #entries: Set<PooledWorktree>;

  #usesSlot: Promise<boolean> | undefined;

  constructor(options: PoolOptions) {
    this.#options = options;
    this.#entries = new Set(options.registry.list().map((slot) => this.#entryFor(slot)));
  }

  /** Lends a worktree that holds `commit` and the copies. */
  async lend<T>(
    commit: string,
    { forGuest = false, ...purpose }: { user: string; disposable: boolean; forGuest?: boolean },
    use: Use<T>,
  ): Promise<T> {
    const entry = this.#take(purpose.user, forGuest);
    try {
      const worktree = await entry.prepare(commit);
      return await use(this.#loanOf(Object.assign(entry, purpose), worktree));
    } finally {
      entry.busy = false;
    }
  }

  /** Whether the project names anything after `PAWL_SLOT`. It is looked for once. */
  usesSlot(commit: string, commands: Command[]): Promise<boolean> {
    const { repository, setup, copies } = this.#options;
    const look = async () =>
      [
        ...setup,
        ...commands.map(({ run }) => run),
        ...copies.map(({ from, kind }) => (!kind && readIfPresent(from)) || ""),
      ].some((text) => text.includes("PAWL_SLOT")) ||
      (await repository.git.ask([
        "grep",
        "--quiet",
        "-I",
        "-F",
        "PAWL_SLOT",
        commit,
        "--",
        ":/",
        ":!*.md",
        ":!pawl.toml",
      ])) !== null;
    this.#usesSlot ??= look();
    return this.#usesSlot;
  }

  /** Lends a worktree that is made for this one use, as a fresh clone would be. It has a warm one's number, or a new one. */
  async lendNew<T>(commit: string, hasNewNumber: boolean, use: Use<T>): Promise<T> {
    const { repository } = this.#options;
    const warm = this.#take("", false);
    const slot = {
      number: hasNewNumber ? unusedSlotNumber(repository) : warm.slot.number,
      path: besideOf(warm.slot),
      setup: null,
    };
    const entry = new PooledWorktree(slot, this.#options, () => {});
    try {
      await removeWorktreeFolder(repository, slot.path);
      return await use(this.#loanOf(entry, await entry.prepare(commit)));
    } finally {
      await removeWorktreeFolder(repository, slot.path).finally(() => Object.assign(warm, { busy: false }));
    }
  }

  /** Lends a worktree that is out with a guest, as it stands. Gives null if it has gone. */
  async reclaim<T>(path: string, user: string, use: Use<T>): Promise<T | null> {
    const entry = [...this.#entries].find(({ slot }) => slot.path === path);
    const worktree = Worktree.open(this.#options.repository, path);
    if (!entry || !worktree) return null;
    invariant(!entry.busy, "a worktree that is out serves one job");
    try {
      return await use(this.#loanOf(Object.assign(entry, { busy: true, user }), worktree));
    } finally {
      entry.busy = false;
    }
  }

  /** The worktrees that are kept warm, whether or not they are in use. */
  get worktrees(): Worktree[] {
    return [...this.#entries].flatMap(({ slot }) => Worktree.open(this.#options.repository, slot.path) ?? []);
  }

  /** Rescues what is in every idle worktree, and puts right what a crash left there. */
  async recover(): Promise<void> {
    await Promise.all(this.#idle("own", "spare", "forfeited").map((entry) => entry.recover()));
  }

  /** Rescues and removes every idle worktree. */
  async drain(): Promise<void> {
    const { repository, registry } = this.#options;
    const idle = this.#idle("own", "out", "spare", "forfeited");
    const results = await Promise.allSettled(
      idle.map(async (entry) => {
        await entry.remove();
        await removeWorktreeFolder(repository, besideOf(entry.slot));
        registry.remove(entry.slot);
        this.#entries.delete(entry);
      }),
    );
    for (const result of results) if (result.status === "rejected") throw result.reason;
    for (const folder of new Set([repository.poolFolder, ...idle.map(({ slot }) => dirname(slot.path))])) {
      try {
        rmdirSync(folder);
      } catch {
        // Another task has worktrees in it.
      }
    }
  }

  #entryFor(slot: Slot): PooledWorktree {
    return new PooledWorktree(slot, this.#options, this.#options.registry.save);
  }

  #idle(...states: GuestState[]): PooledWorktree[] {
    const { registry } = this.#options;
    return [...this.#entries].filter(
      ({ busy, slot }) => !busy && states.includes(registry.guestState?.(slot) ?? "own"),
    );
  }

  #take(user: string, forGuest: boolean): PooledWorktree {
    const spare = forGuest ? this.#idle("spare") : [];
    const idle = spare.length > 0 ? spare : this.#idle("own");
    const entry = idle.find((each) => each.user === user) ?? idle[0] ?? this.#entryFor(this.#options.registry.add());
    this.#entries.delete(entry);
    this.#entries.add(entry);
    return Object.assign(entry, { busy: true });
  }

  #loanOf(entry: PooledWorktree, worktree: Worktree): LentWorktree {
    const { copies } = this.#options;
    return {
      slot: entry.slot,
      worktree,
      copied: copies.map(({ to }) => to),
      documents: copies.filter(({ kind }) => kind),
      setUp: (run, isForChecks) => entry.setUp(worktree, run, isForChecks),
      noteRemoved: (paths) => entry.noteRemoved(paths),
      restore: (commit) => entry.restore(worktree, commit),
      rescueFiles: async (paths) => entry.rescueOnly(worktree, paths, [await worktree.head()]),
      rescueCommits: async (commits) => void (await entry.rescueOnly(worktree, [], commits)),
      clear: (hadAgent) => Object.assign(entry, { disposable: !hadAgent }).recover(),
      setAside: (cause) => entry.setAside(cause),
      discard: () => entry.remove(),
    };
  }
}

/** Above those of the warm worktrees. They come round again, so that what is named after them does not pile up for ever. */
const NEW_NUMBERS = { first: 100, last: 999 };

export function unusedSlotNumber({ commonDir }: Repository): number {
  const file = join(commonDir, "pawl", "last-slot");
  const next = Number(readIfPresent(file) ?? 0) + 1;
  const number = next > NEW_NUMBERS.first && next <= NEW_NUMBERS.last ? next : NEW_NUMBERS.first;
  writeAtomically(file, String(number), String(process.pid));
  return number;
}

/** Where a new worktree is made, so that one which a crash left is found again. */
function besideOf({ path }: Slot): string {
  return `${path}.new`;
}
