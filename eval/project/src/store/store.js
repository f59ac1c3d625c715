import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { migrate, VERSION } from "./migrations.js";

/** Tables of records by key, in memory and in one JSON file. Records go in and come out as copies. */
export class Store {
  #tables = new Map();
  #undo = [];
  #depth = 0;

  constructor(file = null) {
    this.file = file;
    if (!file || !existsSync(file)) return;
    const { tables } = migrate(JSON.parse(readFileSync(file, "utf8")));
    for (const [name, rows] of Object.entries(tables)) this.#tables.set(name, new Map(Object.entries(rows)));
  }

  table(name) {
    const rows = () => this.#tables.get(name) ?? new Map();
    return {
      has: (key) => rows().has(key),
      get: (key) => structuredClone(rows().get(key)),
      all: () => structuredClone([...rows().values()]),
      where: (test) => structuredClone([...rows().values()].filter(test)),
      put: (key, record) => {
        this.#change(name, (next) => next.set(key, structuredClone(record)));
        return record;
      },
      remove: (key) => this.#change(name, (next) => next.delete(key)),
    };
  }

  /** Numbers have no gaps, since a failed call gives its own back. */
  nextId(prefix) {
    const counters = this.table("counters");
    return `${prefix}${counters.put(prefix, (counters.get(prefix) ?? 0) + 1)}`;
  }

  /** Undoes what `work` changed if it throws. These can be nested, and the outermost writes the file. */
  transaction(work) {
    const mark = this.#undo.length;
    this.#depth += 1;
    try {
      const result = work();
      if (this.#depth === 1) this.#commit();
      return result;
    } catch (error) {
      for (const undo of this.#undo.splice(mark).reverse()) undo();
      throw error;
    } finally {
      this.#depth -= 1;
    }
  }

  toJSON() {
    const tables = [...this.#tables].map(([name, rows]) => [name, Object.fromEntries(rows)]);
    return { version: VERSION, tables: Object.fromEntries(tables) };
  }

  #change(name, edit) {
    this.transaction(() => {
      const before = this.#tables.get(name);
      const next = new Map(before);
      edit(next);
      this.#tables.set(name, next);
      this.#undo.push(() => (before ? this.#tables.set(name, before) : this.#tables.delete(name)));
    });
  }

  #commit() {
    if (this.file && this.#undo.length > 0) {
      writeFileSync(`${this.file}.new`, JSON.stringify(this));
      renameSync(`${this.file}.new`, this.file);
    }
    this.#undo = [];
  }
}

/** Makes each of a service's calls a transaction. */
export function atomic(store, service) {
  const wrap =
    (call) =>
    (...args) =>
      store.transaction(() => call(...args));
  return Object.fromEntries(Object.entries(service).map(([name, call]) => [name, wrap(call)]));
}
