import { mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { codeOf, PawlError } from "../errors.ts";
import { Database } from "./database.ts";
import initial from "./migrations/001-initial.sql";
import taskInputs from "./migrations/002-task-inputs.sql";
import intentAndRequests from "./migrations/003-intent-and-requests.sql";
import { markWeakWitnesses } from "./migrations/003-weak-witnesses.ts";

/** SQL, or code for what SQL cannot work out. */
type Change = string | ((db: Database) => void);

/** Entry N takes the schema from version N to N + 1. A released entry never changes. */
export const MIGRATIONS: readonly Change[][] = [[initial], [taskInputs], [intentAndRequests, markWeakWitnesses]];

export function storePath(gitDir: string): string {
  return join(gitDir, "pawl", "state.db");
}

/** Opens the store, creating it or bringing its schema up to date. */
export function openStore(path: string, migrations = MIGRATIONS): Database {
  mkdirSync(dirname(path), { recursive: true });
  const db = new Database(path);
  try {
    const version = schemaVersion(db, migrations);
    if (version === 0) enableWriteAheadLog(db);
    db.exec("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON");
    if (version < migrations.length) migrate(db, migrations);
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}

export function schemaVersion(db: Database, migrations = MIGRATIONS): number {
  const version = db.value<number>("PRAGMA user_version") ?? 0;
  if (version <= migrations.length) return version;
  throw new PawlError(
    "STORE_TOO_NEW",
    `A newer Pawl wrote ${db.path} (schema ${version}; this one knows ${migrations.length}). It was left as it is. Upgrade Pawl.`,
  );
}

/** SQLite does not wait for other connections when it changes the journal mode, so racing creators must retry. */
function enableWriteAheadLog(db: Database): void {
  for (let tries = 1; ; tries++) {
    try {
      db.exec("PRAGMA journal_mode = WAL");
      return;
    } catch (error) {
      if (codeOf(error) !== "STORE_BUSY" || tries === 200) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 25);
    }
  }
}

function migrate(db: Database, migrations: readonly Change[][]): void {
  db.write(() => {
    // Read again under the write lock: another process may have got here first.
    const version = schemaVersion(db, migrations);
    if (version > 0 && version < migrations.length) backUp(db.path, `${db.path}.v${version}.backup`);
    for (const change of migrations.slice(version).flat()) {
      if (typeof change === "string") db.exec(change);
      else change(db);
    }
    db.exec(`PRAGMA user_version = ${migrations.length}`);
  });
}

function backUp(path: string, backup: string): void {
  const partial = `${backup}.partial`;
  const reader = new Database(path, { readOnly: true });
  try {
    rmSync(partial, { force: true });
    reader.run("VACUUM INTO ?", partial);
    renameSync(partial, backup);
  } finally {
    reader.close();
  }
}
