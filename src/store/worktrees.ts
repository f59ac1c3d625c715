import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { findRepository } from "../git/locate.ts";
import type { Database } from "./database.ts";
import { countForfeits, type GuestState, guestStateOf } from "./pulled-jobs.ts";

/** A task's worktrees. Slot numbers are shared by all of a repository's tasks, so that no two live ones are equal. */
export function slotRegistry(db: Database, taskId: number, folder: string): SlotRegistry {
  const pathFor = (number: number) => {
    // A guest that lost its job may still write to its worktree's path, so that path is never used again.
    const forfeits = countForfeits(db);
    return join(folder, `slot-${number}${forfeits > 0 ? `.${forfeits}` : ""}`);
  };
  // A repository that was moved or copied must leave the worktrees of its former place alone.
  const belongs = (path: string) =>
    dirname(path) === folder || (existsSync(path) && findRepository(path)?.commonDir === dirname(dirname(db.path)));
  const relocate = ({ number }: Slot): Slot => {
    db.run("UPDATE worktrees SET path = ?, setup = NULL WHERE slot = ?", pathFor(number), number);
    return { number, path: pathFor(number), setup: null };
  };
  return {
    list: () =>
      db
        .all<Omit<Slot, "setup"> & { setup: string | null }>(
          "SELECT slot AS number, path, setup FROM worktrees WHERE task_id = ? ORDER BY slot",
          taskId,
        )
        .map((row) => ({ ...row, setup: JSON.parse(row.setup ?? "null") }))
        .map((slot) => (belongs(slot.path) ? slot : relocate(slot))),
    add: () =>
      db.write(() => {
        const taken = new Set(db.all<{ slot: number }>("SELECT slot FROM worktrees").map(({ slot }) => slot));
        let number = 1;
        while (taken.has(number)) number++;
        const path = pathFor(number);
        db.run("INSERT INTO worktrees (slot, task_id, path) VALUES (?, ?, ?)", number, taskId, path);
        return { number, path, setup: null };
      }),
    save: ({ number, setup }) =>
      void db.run("UPDATE worktrees SET setup = ? WHERE slot = ?", setup && JSON.stringify(setup), number),
    remove: ({ number }) => void db.run("DELETE FROM worktrees WHERE slot = ?", number),
    guestState: ({ path }) => guestStateOf(db, taskId, path),
  };
}

export interface Slot {
  /** Stable for the life of the worktree, and unique in the repository. Programs get it as `PAWL_SLOT`. */
  number: number;
  path: string;
  setup: SetupState | null;
}

/** Where slots are remembered. One is recorded before its worktree is made, so that a half-made one is found again. */
export interface SlotRegistry {
  list(): Slot[];
  add(): Slot;
  save(slot: Slot): void;
  remove(slot: Slot): void;
  /** Without this, every slot is Pawl's own. */
  guestState?(slot: Slot): GuestState;
}

/** What a worktree's last successful setup saw and left. */
export interface SetupState {
  fingerprint: string;
  /** What it left that git does not ignore. Pawl treats these paths as ignored. */
  left: string[];
  /** The outputs that stay from tree to tree. */
  kept?: string[];
  /** What it left in the temporary folder, which stays too. */
  keptInTemp?: string[];
  /** The commands that build from the tree, and so run again for each. */
  builds?: string[];
  /** What those made. */
  built?: string[];
}
