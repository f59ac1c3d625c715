import { createRequire } from "node:module";
import { messageOf, PawlError } from "../errors.ts";

type Value = string | number | null;

interface Statement {
  get(...values: Value[]): unknown;
  all(...values: Value[]): unknown[];
  run(...values: Value[]): { changes: number | bigint; lastInsertRowid: number | bigint };
}

interface Connection {
  exec(sql: string): void;
  prepare(sql: string): Statement;
  close(): void;
}

type Sqlite = { DatabaseSync: new (path: string, options: { readOnly: boolean }) => Connection };

const BUSY = 5;
const CORRUPT = 11;
const NOT_A_DATABASE = 26;

/** Node's own SQLite where it is stable, and a prebuilt library with the same API before that. */
function sqlite(): Sqlite {
  const require = createRequire(import.meta.url);
  if (Number.parseInt(process.versions.node, 10) < 24) return require("@photostructure/sqlite");
  // Some releases warn that it is experimental, which would be printed with every command.
  const { emitWarning } = process;
  process.emitWarning = () => {};
  try {
    return require("node:sqlite");
  } finally {
    process.emitWarning = emitWarning;
  }
}

/** A SQLite file. Whatever goes wrong with the file itself is thrown as a `PawlError` that says what to do. */
export class Database {
  readonly path: string;
  readonly #connection: Connection;
  readonly #statements = new Map<string, Statement>();
  #inTransaction = false;

  constructor(path: string, { readOnly = false, busyMs = 30_000 } = {}) {
    this.path = path;
    this.#connection = this.#explained(() => new (sqlite().DatabaseSync)(path, { readOnly }));
    this.exec(`PRAGMA busy_timeout = ${busyMs}`);
  }

  exec(sql: string): void {
    this.#explained(() => this.#connection.exec(sql));
  }

  get<Row>(sql: string, ...values: Value[]): Row | undefined {
    return this.#explained(() => this.#prepared(sql).get(...values) as Row | undefined);
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.#explained(() => this.#prepared(sql).all(...values) as Row[]);
  }

  /** The first column of the first row. */
  value<T extends Value>(sql: string, ...values: Value[]): T | undefined {
    return Object.values(this.get<Record<string, T>>(sql, ...values) ?? {})[0];
  }

  run(sql: string, ...values: Value[]): { changes: number; id: number } {
    const { changes, lastInsertRowid } = this.#explained(() => this.#prepared(sql).run(...values));
    return { changes: Number(changes), id: Number(lastInsertRowid) };
  }

  /** Reads and writes as the only writer, all or nothing. `work` must not await. Nested calls join the outer one. */
  write<T>(work: () => T): T {
    return this.#transaction("BEGIN IMMEDIATE", work);
  }

  /** Reads from one consistent state. */
  read<T>(work: () => T): T {
    return this.#transaction("BEGIN", work);
  }

  /**
   * A write that outlives the process at once, and a power cut only after the next `write`. It saves a disk flush
   * for bookkeeping that a power cut makes moot, such as which processes are running.
   */
  jot<T>(work: () => T): T {
    if (this.#inTransaction) return work();
    this.exec("PRAGMA synchronous = NORMAL");
    try {
      return this.write(work);
    } finally {
      this.exec("PRAGMA synchronous = FULL");
    }
  }

  /** Changes whenever another connection commits. */
  version(): number {
    return this.value<number>("PRAGMA data_version") ?? 0;
  }

  close(): void {
    this.#connection.close();
  }

  #transaction<T>(begin: string, work: () => T): T {
    if (this.#inTransaction) return work();
    this.exec(begin);
    this.#inTransaction = true;
    try {
      const result = work();
      this.exec("COMMIT");
      return result;
    } catch (error) {
      try {
        this.#connection.exec("ROLLBACK");
      } catch {
        // SQLite has rolled back by itself, as it does when the disk is full.
      }
      throw error;
    } finally {
      this.#inTransaction = false;
    }
  }

  #prepared(sql: string): Statement {
    const statement = this.#statements.get(sql) ?? this.#connection.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  #explained<T>(use: () => T): T {
    try {
      return use();
    } catch (error) {
      throw explain(error, this.path);
    }
  }
}

function explain(error: unknown, file: string): unknown {
  const { errcode, sqliteCode } = error as { errcode?: number; sqliteCode?: number };
  const code = (errcode ?? sqliteCode ?? 0) & 0xff;
  const cause = messageOf(error);
  if (code === BUSY || /database is locked/.test(cause)) {
    return new PawlError("STORE_BUSY", `Another process keeps ${file} locked. Try again when it is done.`);
  }
  if (code === CORRUPT || code === NOT_A_DATABASE || /malformed|not a database/.test(cause)) {
    const fix =
      "It was left as it is. Restore it from a backup, or move it aside to start afresh; branches and refs stay.";
    return new PawlError("STORE_DAMAGED", `The store ${file} is damaged (${cause}). ${fix}`);
  }
  if (/disk is full|disk I\/O error|readonly database|unable to open/.test(cause)) {
    const fix = "Check the disk's free space and the file's permissions, then run the same command to carry on.";
    return new PawlError("STORE_UNWRITABLE", `Pawl cannot use ${file} (${cause}). ${fix}`);
  }
  return error;
}
