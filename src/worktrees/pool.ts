import { existsSync, rmdirSync } from "node:fs";
import { invariant, PawlError } from "../errors.ts";
import type { Habits, Repository } from "../git/repository.ts";
import { Worktree } from "../git/worktree.ts";
import type { GuestState } from "../store/pulled-jobs.ts";
import type { SetupState, Slot, SlotRegistry } from "../store/worktrees.ts";
import { type Copy, copyInto, editedDocuments, lacksHooks, leftBehind, setupFingerprint } from "./setup.ts";

export interface PoolOptions {
  repository: Repository;
  habits: Habits;
  registry: SlotRegistry;
  task: string;
  setup: string[];
  /** For a project that needs no setup yet: the one that a worktree calls for, once a step has added a lockfile. */
  laterSetup?(worktree: string): string[];
  copies: Copy[];
  /** The plan's path. Pawl writes that file itself, so a change to it alone is nobody's work. */
  plan?: string;
  /** `user` is whom the worktree last served, where that is known. */
  onRescue(ref: string, user: string | null): void;
}

/** A worktree on loan. */
export interface LentWorktree {
  slot: Slot;
  worktree: Worktree;
  /** Rescues the worktree as it stands. */
  rescue(): Promise<void>;
  /** The paths of the copies. Like what the setup left, they must not be committed. */
  copied: string[];
  updateSubmodules(): Promise<void>;
  /** Runs the setup through `run` if it is due. Gives the output of a command that failed, or null. */
  setUp(run: (command: string) => Promise<string | null>): Promise<string | null>;
  /** Puts tracked files back as they were lent. */
  restore(commit: string): Promise<void>;
}

interface Entry {
  slot: Slot;
  busy: boolean;
  /** Whom it last served. They get it again if it is free, since an agent's conversation is tied to its folder. */
  user: string | null;
  /** Only checks have run in it since it was reset, so what is new in it is their output and not work. */
  disposable: boolean;
}

/** A task's worktrees. It grows to the number that are in use at once, and rescues each before it is reused. */
export class Pool {
  readonly #options: PoolOptions;
  readonly #entries: Entry[];

  constructor(options: PoolOptions) {
    this.#options = options;
    this.#entries = options.registry.list().map((slot) => ({ slot, busy: false, user: null, disposable: false }));
  }

  /** Lends a worktree that holds `commit` and the copies. */
  async lend<T>(
    commit: string,
    { forGuest = false, ...purpose }: { user: string; disposable: boolean; forGuest?: boolean },
    use: (lent: LentWorktree) => Promise<T>,
  ): Promise<T> {
    const entry = this.#take(purpose.user, forGuest);
    try {
      const worktree = await this.#prepare(entry, commit);
      Object.assign(entry, purpose);
      return await use(this.#lent(entry, worktree));
    } finally {
      entry.busy = false;
    }
  }

  /** Lends a worktree that is out with a guest, as it stands. Gives null if it has gone. */
  async reclaim<T>(path: string, user: string, use: (lent: LentWorktree) => Promise<T>): Promise<T | null> {
    const entry = this.#entries.find(({ slot }) => slot.path === path);
    const worktree = Worktree.open(this.#options.repository, path);
    if (!entry || !worktree) return null;
    invariant(!entry.busy, "a worktree that is out serves one job");
    Object.assign(entry, { busy: true, user });
    try {
      return await use(this.#lent(entry, worktree));
    } finally {
      entry.busy = false;
    }
  }

  /** Rescues what is in every idle worktree, and clears the locks that a crash left there. */
  async recover(): Promise<void> {
    await Promise.all(
      this.#idle("own", "spare", "forfeited").map(async (entry) => {
        const worktree = Worktree.open(this.#options.repository, entry.slot.path);
        worktree?.clearLocks();
        if (!worktree) return;
        const { head, isDirty } = await this.#rescue(entry, worktree);
        if (isDirty) {
          await worktree.reset(head, { clean: true });
          copyInto(worktree, this.#options.copies);
        }
        worktree.forgetMoves();
      }),
    );
  }

  /** Rescues and removes every idle worktree. */
  async drain(): Promise<void> {
    const { repository, registry } = this.#options;
    await Promise.all(
      this.#idle("own", "out", "spare", "forfeited").map(async (entry) => {
        const worktree = Worktree.open(repository, entry.slot.path);
        if (worktree) await this.#rescue(entry, worktree);
        await Worktree.remove(repository, entry.slot.path);
        registry.remove(entry.slot);
        this.#entries.splice(this.#entries.indexOf(entry), 1);
      }),
    );
    try {
      if (existsSync(repository.poolFolder)) rmdirSync(repository.poolFolder);
    } catch {
      // Another task has worktrees in it.
    }
  }

  #idle(...states: GuestState[]): Entry[] {
    const { registry } = this.#options;
    return this.#entries.filter(({ busy, slot }) => !busy && states.includes(registry.guestState?.(slot) ?? "own"));
  }

  #take(user: string, forGuest: boolean): Entry {
    const spare = forGuest ? this.#idle("spare") : [];
    const idle = spare.length > 0 ? spare : this.#idle("own");
    let entry = idle.find((candidate) => candidate.user === user) ?? idle[0];
    if (!entry) entry = { slot: this.#options.registry.add(), busy: false, user: null, disposable: false };
    // The list is in order of last use, so that a step seldom takes the worktree that another is about to ask for.
    if (this.#entries.includes(entry)) this.#entries.splice(this.#entries.indexOf(entry), 1);
    this.#entries.push(entry);
    entry.busy = true;
    return entry;
  }

  async #prepare(entry: Entry, commit: string): Promise<Worktree> {
    const { repository, copies } = this.#options;
    let worktree = Worktree.open(repository, entry.slot.path);
    if (worktree) {
      const { head, isDirty } = await this.#rescue(entry, worktree);
      if (isDirty || head !== commit || !worktree.detachedAt()) await worktree.reset(commit, { clean: isDirty });
    } else {
      this.#save(entry.slot, null);
      worktree = await Worktree.add(repository, entry.slot.path, commit);
    }
    worktree.forgetMoves();
    this.#ignore(entry.slot, worktree);
    await worktree.updateSubmodules(repository);
    copyInto(worktree, copies);
    return worktree;
  }

  async #rescue(entry: Entry, worktree: Worktree): Promise<{ head: string; isDirty: boolean }> {
    const { task, copies, plan, onRescue } = this.#options;
    const copied = copies.map(({ to }) => to);
    const { head, changed, untracked } = await worktree.status();
    const documents = editedDocuments(worktree, copies);
    const edited = [...documents, ...[...changed, ...untracked].filter((path) => !copied.includes(path))];
    const hasWork = !entry.disposable && edited.some((path) => path !== plan);
    const loose = await worktree.looseCommits();
    const parents = /^[\da-f]+$/.test(head) ? [head, ...loose] : loose;
    if (hasWork || loose.length > 0) onRescue(await worktree.rescue(task, parents, copied, documents), entry.user);
    return { head, isDirty: edited.length > 0 };
  }

  #lent(entry: Entry, worktree: Worktree): LentWorktree {
    const { slot } = entry;
    const restore = async (commit: string) => {
      await worktree.reset(commit, { clean: false });
      worktree.forgetMoves();
      copyInto(worktree, this.#options.copies);
    };
    return {
      slot,
      worktree,
      rescue: async () => void (await this.#rescue(entry, worktree)),
      copied: this.#options.copies.map(({ to }) => to),
      updateSubmodules: () => worktree.updateSubmodules(this.#options.repository),
      setUp: (run) => this.#setUp(slot, worktree, run, restore),
      restore,
    };
  }

  async #setUp(
    slot: Slot,
    worktree: Worktree,
    run: Parameters<LentWorktree["setUp"]>[0],
    restore: LentWorktree["restore"],
  ): Promise<string | null> {
    const { repository, habits, laterSetup } = this.#options;
    const setup = laterSetup?.(worktree.path) ?? this.#options.setup;
    if (setup.length > 0 && setupFingerprint(worktree.path, setup) !== slot.setup?.fingerprint) {
      const left = slot.setup?.left ?? [];
      this.#save(slot, { fingerprint: "", left });
      let failure: string | null = null;
      for (const command of setup) failure ??= await run(command);
      const { head, changed, untracked } = await worktree.status();
      if (changed.length > 0) await restore(head);
      const fingerprint = failure === null ? setupFingerprint(worktree.path, setup) : "";
      this.#save(slot, { fingerprint, left: [...new Set([...left, ...leftBehind(untracked)])] });
      this.#ignore(slot, worktree);
      if (failure !== null) return failure;
    }
    if (!lacksHooks(repository.root, worktree.path, habits.hooksPath)) return null;
    const fix = 'Add the command that makes it to `setup` in pawl.toml, such as "npx husky", or list it under `copy`.';
    throw new PawlError(
      "HOOKS_MISSING",
      `A new worktree lacks the git hooks folder ${habits.hooksPath}, so commits would skip your hooks. ${fix}`,
    );
  }

  #ignore(slot: Slot, worktree: Worktree): void {
    const { habits, copies } = this.#options;
    worktree.ignore(habits.excludesFile, [...copies.map(({ to }) => to), ...(slot.setup?.left ?? [])]);
  }

  #save(slot: Slot, setup: SetupState | null): void {
    if (setup === slot.setup) return;
    slot.setup = setup;
    this.#options.registry.save(slot);
  }
}
