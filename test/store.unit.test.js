import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Database } from "../src/store/database.ts";
import { tryLock } from "../src/store/lock.ts";
import { MIGRATIONS, openStore } from "../src/store/open.ts";

function storeWithOneAgent() {
  const folder = mkdtempSync(join(tmpdir(), "pawl-store-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, "state.db");
  const db = openStore(path);
  db.run("INSERT INTO unavailable_agents VALUES ('claude', 1, 'limit')");
  onTestFinished(() => db.close());
  return { path, db };
}

function inspect(path, sql) {
  const db = new Database(path, { readOnly: true });
  try {
    return [db.value("PRAGMA user_version"), db.value(sql)];
  } finally {
    db.close();
  }
}

test("an older store is migrated on open, after a backup that holds even its latest writes", () => {
  const { path } = storeWithOneAgent();
  const version = MIGRATIONS.length;

  openStore(path, [...MIGRATIONS, ["UPDATE unavailable_agents SET agent = 'renamed'"]]).close();

  expect(inspect(path, "SELECT agent FROM unavailable_agents")).toEqual([version + 1, "renamed"]);
  expect(inspect(`${path}.v${version}.backup`, "SELECT agent FROM unavailable_agents")).toEqual([version, "claude"]);
});

test("a migration that fails halfway changes nothing", () => {
  const { path } = storeWithOneAgent();

  expect(() => openStore(path, [...MIGRATIONS, ["DELETE FROM unavailable_agents"], ["NOT SQL"]])).toThrow();

  expect(inspect(path, "SELECT agent FROM unavailable_agents")).toEqual([MIGRATIONS.length, "claude"]);
});

test("a full disk gives a clear stop, keeps what was stored, and the store works again once there is room", () => {
  const { db } = storeWithOneAgent();
  const grow = () => db.write(() => db.run("UPDATE unavailable_agents SET reason = ?", "x".repeat(1_000_000)));
  db.exec(`PRAGMA max_page_count = ${db.value("PRAGMA page_count")}`);

  expect(grow).toThrow(/free space.*same command/);
  expect(db.value("SELECT reason FROM unavailable_agents")).toBe("limit");

  db.exec("PRAGMA max_page_count = 100000");
  expect(grow().changes).toBe(1);
});

test("a lock has one holder at a time", () => {
  const { db } = storeWithOneAgent();
  const unlock = tryLock(db, "target");
  expect(tryLock(db, "target")).toBeNull();
  unlock();
  expect(tryLock(db, "target")).not.toBeNull();
});
