import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import type { CommandRun } from "../proof/test-results.ts";
import { readIfPresent, writeAtomically } from "../system/files.ts";
import { digest } from "../text/digest.ts";

const KEPT = 200;
/** Raise it when runs would read differently, as when a runner's tests get other names. */
const FORMAT = 3;

/**
 * Which tests each check ran on a tree, so that the base of a change need not be run again. It is only a cache, shared
 * by tasks and by `pawl prove`: what is missing is run, and nothing is blocked on its word alone.
 */
export class KnownRuns {
  readonly #folder: string;

  constructor(commonDir: string) {
    this.#folder = join(commonDir, "pawl", "test-runs");
  }

  find(tree: string, label: string): CommandRun | null {
    try {
      return JSON.parse(readIfPresent(this.#pathOf(tree, label))?.toString() ?? "null");
    } catch {
      return null;
    }
  }

  save(tree: string, runs: readonly CommandRun[]): void {
    for (const run of runs) writeAtomically(this.#pathOf(tree, run.label), JSON.stringify(run), `${process.pid}`);
    const paths = runs.length > 0 ? readdirSync(this.#folder).map((name) => join(this.#folder, name)) : [];
    if (paths.length < 2 * KEPT) return;
    const ages = new Map(paths.map((path) => [path, statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0]));
    paths.sort((a, b) => (ages.get(b) ?? 0) - (ages.get(a) ?? 0));
    for (const path of paths.slice(KEPT)) rmSync(path, { force: true });
  }

  #pathOf(tree: string, label: string): string {
    return join(this.#folder, `${tree}-${digest(`${FORMAT} ${label}`)}.json`);
  }
}
