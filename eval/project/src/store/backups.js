import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const KEPT = 7;

/** Gives the copy's name, or null for a store that has no file. */
export function backUp(store, today) {
  if (!store.file) return null;
  const folder = join(dirname(store.file), "backups");
  const name = `${today}.json`;
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, name), JSON.stringify(store));
  for (const old of readdirSync(folder).sort().slice(0, -KEPT)) rmSync(join(folder, old));
  return name;
}
