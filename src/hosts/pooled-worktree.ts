import { existsSync } from "node:fs";
import { join } from "node:path";
import { PawlError } from "../errors.ts";
import { gitDirOf } from "../git/locate.ts";
import { editedSubmodules } from "../git/nested.ts";
import type { Habits, Repository } from "../git/repository.ts";
import { rescue, rescueOnly } from "../git/rescue.ts";
import { updateSubmodules } from "../git/submodules.ts";
import { leaveThrowaway } from "../git/throwaway.ts";
import { Worktree } from "../git/worktree.ts";
import { removeWorktreeFolder, setAside } from "../git/worktree-folders.ts";
import type { SetupState, Slot } from "../store/worktrees.ts";
import { pathWithin } from "../system/files.ts";
import { unpinAgentSettings } from "./agent-settings.ts";
import { editedDocuments, isPlanReworded, removeDocuments } from "./documents.ts";
import { isKeptNoted, noteKept, restoreKept } from "./kept-folders.ts";
import { hadEditedCopy, installedIn, noteEnd, writtenAndIgnored } from "./left-out.ts";
import { ignoredPaths, outputsIn, removeOutputs, temporaryFiles } from "./leftovers.ts";
import { unshareModules } from "./links.ts";
import { type Copy, copyInto, lacksHooks, leftBehind, setupFingerprint, TOOL_FOLDER } from "./setup.ts";
import { buildsFromTree, holdsBuild } from "./setup-builds.ts";
import { isWithin } from "./stage.ts";

export interface WorktreeOptions {
  task: string;
  /** `kept` is a folder that holds work. */
  onNotice(message: string, kept?: string): void;
  repository: Repository;
  habits: Habits;
  setup: string[];
  /** For a project that needs no setup yet: the one that a worktree calls for, once a step has added a lockfile. */
  laterSetup?(worktree: string): string[];
  copies: Copy[];
  /** The plan's path. Pawl writes that file itself, so a change to its ticks alone is nobody's work. */
  plan?: string;
  /** `user` is whom the worktree last served, where that is known. */
  onRescue(ref: string, user: string | null): void;
}

/** Runs one command of the setup. Gives its output if it fails, and otherwise null. */
export type RunSetup = (command: string) => Promise<string | null>;

/** One place in a pool. Whatever resets or removes the worktree there keeps its work first. */
export class PooledWorktree {
  busy = false;
  /** Whom it last served. They get it again if it is free, since an agent's conversation is tied to its folder. */
  user: string | null = null;
  /** Only checks have run in it since it was reset, so what is new in it is their output and not work. */
  disposable = false;

  constructor(
    readonly slot: Slot,
    private readonly options: WorktreeOptions,
    private readonly save: (slot: Slot) => void,
  ) {}

  /** Makes it hold `commit` and the copies. */
  async prepare(commit: string): Promise<Worktree> {
    const { repository } = this.options;
    let worktree = await this.clear(commit);
    if (!worktree || hadEditedCopy(worktree)) {
      this.#setSetup(null);
      worktree = await Worktree.add(repository, this.slot.path, commit);
    }
    worktree.forgetMoves();
    this.#ignore(worktree);
    for (const notice of await updateSubmodules(worktree)) this.options.onNotice(notice);
    this.#copyInto(worktree);
    return worktree;
  }

  /** For one in which nothing runs any more, perhaps after a crash. */
  async recover(): Promise<void> {
    Worktree.open(this.options.repository, this.slot.path)?.clearLocks();
    const cleared = await this.clear();
    if (cleared) this.#copyInto(cleared);
  }

  /** Keeps its work, and resets it to `commit`, or else to where it is. Null if there is no worktree any more. */
  async clear(commit?: string): Promise<Worktree | null> {
    const kept = await this.#keepWork();
    if (!kept) return null;
    const { worktree, head, edited } = kept;
    try {
      await removeDocuments(worktree);
      if (edited.length > 0 || (commit && worktree.detachedAt() !== commit)) {
        await worktree.reset(commit ?? head);
        // The last step's ignore rules have gone with it, and what they hid may have been the setup's.
        const isKnown = (path: string) => edited.some((each) => each.startsWith(path));
        const { setup } = this.slot;
        if (!(await worktree.clean()).every(isKnown) && setup) this.#setSetup({ ...setup, fingerprint: "" });
      }
      worktree.forgetMoves();
      return worktree;
    } catch (error) {
      // A folder may be read-only, say. A new worktree either works or fails with the cause.
      if (!(error instanceof PawlError)) throw error;
      await removeWorktreeFolder(this.options.repository, this.slot.path);
      return null;
    }
  }

  async remove(): Promise<void> {
    await this.#keepWork();
    await removeWorktreeFolder(this.options.repository, this.slot.path);
  }

  /** Puts these files and commits on a ref, and gives its name. The worktree stays as it is. */
  async rescueOnly(worktree: Worktree, paths: string[], parents: string[]): Promise<string> {
    const { task, onRescue } = this.options;
    const ref = await rescueOnly(worktree, paths, { task, parents });
    onRescue(ref, this.user);
    return ref;
  }

  /** Gives up a worktree whose files cannot go to a ref. They stay in a plain folder. */
  async setAside(cause: string): Promise<void> {
    const folder = await setAside(this.options.repository, this.slot.path);
    if (folder) this.options.onNotice(`what was left in a worktree is kept in the folder ${folder}: ${cause}`, folder);
  }

  /**
   * Runs the setup through `run` if it is due. For checks it does more, even on the same tree: what was left behind
   * goes, and what the setup builds is built again. Gives the output of a command that failed, or null.
   */
  async setUp(worktree: Worktree, run: RunSetup, isForChecks = false): Promise<string | null> {
    const commands = this.options.laterSetup?.(worktree.path) ?? this.options.setup;
    const { setup } = this.slot;
    const isWhole = setup?.kept && hasAll(worktree, setup.kept);
    const isDue = commands.length > 0 && !(isWhole && setup?.fingerprint === setupFingerprint(worktree.path, commands));
    const isStale = isDue || isForChecks;
    const isSpoilt = isStale && (await this.#removeLeftovers(worktree));
    const due = isDue || isSpoilt ? commands : (isStale && setup?.builds) || [];
    const failure = due.length > 0 ? await this.#buildAgain(worktree, commands, due, run) : null;
    if (isStale || due.length > 0 || !isKeptNoted(worktree)) await noteKept(worktree, this.slot.setup?.kept ?? []);
    if (failure !== null) return failure;
    this.#requireHooks(worktree);
    return null;
  }

  #requireHooks(worktree: Worktree): void {
    const { repository, habits } = this.options;
    if (!lacksHooks(repository.root, worktree.path, habits.hooksPath)) return;
    const fix = 'Add the command that makes it to `setup` in pawl.toml, such as "npx husky", or list it under `copy`.';
    throw new PawlError(
      "HOOKS_MISSING",
      `A new worktree lacks the git hooks folder ${habits.hooksPath}, so commits would skip your hooks. ${fix}`,
    );
  }

  /** Gives whether installed packages had to go too. */
  async #removeLeftovers(worktree: Worktree): Promise<boolean> {
    const copied = this.options.copies.map(({ to }) => to);
    const { kept = [], keptInTemp = [] } = this.slot.setup ?? {};
    await removeOutputs(worktree, [...copied, ...kept, ...keptInTemp]);
    return restoreKept(worktree, kept, copied);
  }

  /**
   * What stayed may be why a setup fails, as `uv venv` does, or why it does not make its build again, as with a marker
   * in `.venv`. So it then runs once more, and nothing stays.
   */
  async #buildAgain(worktree: Worktree, commands: string[], due: string[], run: RunSetup): Promise<string | null> {
    const before = this.slot.setup;
    const failure = await this.#runSetup(worktree, commands, due, run);
    if (!before || (failure === null && hasAll(worktree, before.built ?? []))) return failure;
    const copied = this.options.copies.map(({ to }) => to);
    this.#setSetup({ fingerprint: "", left: this.slot.setup?.left ?? [] });
    await removeOutputs(worktree, copied, await ignoredPaths(worktree));
    return this.#runSetup(worktree, commands, commands, run);
  }

  /** Runs those of the setup's commands that are `due`, and notes what they made. */
  async #runSetup(worktree: Worktree, commands: string[], due: string[], run: RunSetup): Promise<string | null> {
    const { left = [], kept = [], built = [], keptInTemp = [] } = this.slot.setup ?? {};
    const now = {
      fingerprint: "",
      left,
      kept: [...kept],
      built: [...built],
      keptInTemp: [...keptInTemp],
      builds: [] as string[],
    };
    this.#setSetup({ ...now });
    let failure: string | null = null;
    for (const command of due) {
      const [before, inTemp] = [await outputsIn(worktree), temporaryFiles(worktree)];
      failure = await run(command);
      if (failure !== null) break;
      const untracked = (await worktree.status()).untracked.filter((path) => !TOOL_FOLDER.test(path));
      const made = [...(await outputsIn(worktree)).filter((path) => !before.includes(path)), ...untracked];
      const builds = await buildsFromTree(worktree, command, made);
      if (builds) now.builds.push(command);
      else now.keptInTemp.push(...temporaryFiles(worktree).filter((path) => !inTemp.includes(path)));
      now[builds && holdsBuild(worktree.path, made) ? "built" : "kept"].push(...made);
    }
    const { head, changed, untracked } = await worktree.status();
    if (changed.length > 0) await this.restore(worktree, head);
    for (const path of [...(await ignoredPaths(worktree)), ...untracked])
      unshareModules(this.options.repository.root, worktree.path, path);
    const fingerprint = failure === null ? setupFingerprint(worktree.path, commands) : "";
    this.#setSetup({
      ...now,
      fingerprint,
      kept: [...new Set(now.kept)].filter((path) => existsSync(join(worktree.path, path))),
      built: [...new Set(now.built)],
      left: [...new Set([...left, ...leftBehind(untracked)])],
    });
    this.#ignore(worktree);
    return failure;
  }

  noteRemoved(paths: string[]): void {
    const { setup } = this.slot;
    if (setup && paths.some((path) => isWithin(setup.kept ?? [], path))) this.#setSetup({ ...setup, fingerprint: "" });
  }

  /** Puts tracked files back as `commit` has them. */
  async restore(worktree: Worktree, commit: string): Promise<void> {
    await worktree.reset(commit);
    worktree.forgetMoves();
    this.#copyInto(worktree);
  }

  async #keepWork(): Promise<{ worktree: Worktree; head: string; edited: string[] } | null> {
    const { repository } = this.options;
    const worktree = Worktree.open(repository, this.slot.path);
    const isHalfMade = !worktree && pathWithin(repository.commonDir, gitDirOf(this.slot.path) ?? "/") !== null;
    try {
      if (worktree) return { worktree, ...(await this.#rescue(worktree)) };
      if (!isHalfMade) await this.setAside("it is no longer a worktree of this repository");
    } catch (error) {
      if (!(error instanceof PawlError)) throw error;
      await this.setAside(error.message.split("\n")[0] ?? "");
    }
    return null;
  }

  /** Puts on a ref whatever no ref holds. It throws if it cannot take all of that. */
  async #rescue(worktree: Worktree): Promise<{ head: string; edited: string[] }> {
    const { task, copies, plan, onRescue } = this.options;
    await leaveThrowaway(worktree);
    await unpinAgentSettings(worktree);
    const except = copies.map(({ to }) => to);
    const [{ head, changed, untracked }, loose, submodules] = await Promise.all([
      worktree.status(),
      worktree.looseCommits(),
      this.disposable ? [] : editedSubmodules(worktree),
    ]);
    const { kept } = await writtenAndIgnored(worktree, [...except, ...installedIn(this.slot)]);
    const also = [...kept, ...editedDocuments(worktree).map(({ path }) => path)];
    const edited = [...also, ...submodules, ...[...changed, ...untracked].filter((path) => !except.includes(path))];
    const hasWork =
      !this.disposable &&
      (edited.some((path) => path !== plan) ||
        (await isPlanReworded(worktree, head, edited.length > 0 ? plan : undefined)));
    const parents = /^[\da-f]+$/.test(head) ? [head, ...loose] : loose;
    if (hasWork || loose.length > 0) onRescue(await rescue(worktree, { task, parents, except, also }), this.user);
    noteEnd(
      worktree,
      copies.flatMap(({ to, kind }) => (kind ? [] : to)),
    );
    return { head, edited };
  }

  #copyInto(worktree: Worktree): void {
    copyInto(
      worktree,
      this.options.copies.filter(({ kind }) => !kind),
    );
  }

  #ignore(worktree: Worktree): void {
    const { habits, copies } = this.options;
    worktree.ignore(habits.excludesFile, [...copies.map(({ to }) => to), ...(this.slot.setup?.left ?? [])]);
  }

  #setSetup(setup: SetupState | null): void {
    if (setup === this.slot.setup) return;
    this.slot.setup = setup;
    this.save(this.slot);
  }
}

function hasAll(worktree: Worktree, paths: string[]): boolean {
  return paths.every((path) => existsSync(join(worktree.path, path)));
}
