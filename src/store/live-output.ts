import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { OutputSink } from "../checks/run.ts";
import { readIfPresent, writeAtomically } from "../system/files.ts";
import { inert } from "../text/inert.ts";
import type { Redact } from "../text/redact.ts";
import type { Database } from "./database.ts";

/** The command that a job is running, and the end of what it has printed so far. */
export interface LiveOutput {
  label: string;
  output: string;
}

const SHOWN_CHARS = 8000;
const WRITE_MS = 250;

/** It is a file beside the store, and no row: it changes several times a second, and nothing depends on it. */
function pathOf(store: Pick<Database, "path">, jobId: number): string {
  return join(dirname(store.path), "live", `${jobId}.json`);
}

/** Shows a command's output to other processes until it ends. */
export function shareOutput(store: Pick<Database, "path">, jobId: number, label: string, redact: Redact): OutputSink {
  const path = pathOf(store, jobId);
  let tail = "";
  let timer: NodeJS.Timeout | undefined = setTimeout(write, WRITE_MS);
  function write() {
    timer = undefined;
    // Half a secret would not be known for one, so both ends are cut back.
    const output = redact(inert(tail))
      .replace(/(?<![\w+/=-])[\w+/=-]+$/, "")
      .slice(-SHOWN_CHARS);
    try {
      writeAtomically(path, JSON.stringify({ label: redact(label), output }));
    } catch {
      // Nobody's view of a check may fail it.
    }
  }
  return {
    add(chunk) {
      tail = (tail + chunk).slice(-2 * SHOWN_CHARS);
      timer ??= setTimeout(write, WRITE_MS);
    },
    end() {
      clearTimeout(timer);
      rmSync(path, { force: true });
    },
  };
}

export function liveOutputOf(store: Pick<Database, "path">, jobId: number): LiveOutput | null {
  return JSON.parse(readIfPresent(pathOf(store, jobId))?.toString() ?? "null");
}
