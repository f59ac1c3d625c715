import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { decode } from "../plan/encoding.ts";
import { isBacklogTask, joinTaskFiles } from "../plan/formats/backlog.ts";
import { readIfPresent } from "../system/files.ts";

/** The files that hold a plan: itself, or for a folder of Backlog.md tasks each of them, in order of their numbers. */
export function filesOfPlan(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return existsSync(path) ? [path] : [];
  const isTask = (file: string) => file.endsWith(".md") && isBacklogTask(textAt(file));
  const names = readdirSync(path).sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  return names.map((name) => join(path, name)).filter(isTask);
}

/** Whether a plan could be read from this path. */
export function isPlanPath(path: string): boolean {
  return filesOfPlan(path).some((file) => statSync(file).isFile());
}

/** A plan's bytes, or null if it has gone. Those of a folder are its tasks, one after another. */
export function planBytes(path: string): Buffer | null {
  const files = filesOfPlan(path);
  if (files.length === 0 || files[0] === path) return readIfPresent(path);
  return Buffer.from(joinTaskFiles(files.map((file) => ({ name: basename(file), text: textAt(file) }))));
}

function textAt(file: string): string {
  return decode(readIfPresent(file) ?? new Uint8Array()).text;
}
