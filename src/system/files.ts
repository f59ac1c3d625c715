import {
  accessSync,
  constants,
  type Dirent,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { codeOf } from "../errors.ts";

export function readIfPresent(path: string): Buffer | null {
  try {
    // Callers often ask for a file that is absent, and an exception costs more than a look.
    return statSync(path, { throwIfNoEntry: false }) ? readFileSync(path) : null;
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "EISDIR"].includes(codeOf(error) ?? "")) return null;
    throw error;
  }
}

/** None if the folder cannot be read. */
export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** Some file systems flush a file that is written over, which takes far longer than reading it. */
export function writeIfChanged(path: string, text: string): void {
  if (readIfPresent(path)?.toString() !== text) writeFileSync(path, text);
}

/**
 * Replaces a file in one step, keeping its mode and any link to it, so that a crash leaves the old text or the new.
 * Processes that may write it at the same moment each need a `suffix` of their own.
 */
export function writeAtomically(path: string, content: string | Uint8Array, suffix = "pawl-new"): void {
  const existing = statSync(path, { throwIfNoEntry: false });
  const target = existing ? realpathSync(path) : path;
  const temporary = `${target}.${suffix}`;
  mkdirSync(dirname(target), { recursive: true });
  try {
    writeFileSync(temporary, content, { mode: existing?.mode, flush: true });
    renameSync(temporary, target);
  } finally {
    rmSync(temporary, { force: true });
  }
}

/** The path from `folder` to `path` with forward slashes, or null if it lies outside. */
export function pathWithin(folder: string, path: string): string | null {
  const inner = relative(folder, path);
  return inner === ".." || inner.startsWith(`..${sep}`) || isAbsolute(inner) ? null : inner.replaceAll(sep, "/");
}

/** The real path of something that may not exist yet. */
export function withoutLinks(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(withoutLinks(dirname(path)), basename(path));
}

/** A PATH without the folders in a worktree, which are an agent's to write. It is for what runs unconfined. */
export function pathOutside(worktree: string, env: NodeJS.ProcessEnv): string {
  const folders = (env.PATH ?? "").split(delimiter);
  return folders.filter((path) => isAbsolute(path) && pathWithin(worktree, path) === null).join(delimiter);
}

export function findOutside(name: string, worktree: string, env: NodeJS.ProcessEnv): string | null {
  return findProgram(name, { PATH: pathOutside(worktree, env) });
}

/** Where a program is, as `sh` would find it. */
export function findProgram(name: string, env: NodeJS.ProcessEnv, cwd = "."): string | null {
  const folders = (env.PATH ?? "").split(delimiter).filter(Boolean);
  const candidates = name.includes("/") ? [resolve(cwd, name)] : folders.map((folder) => resolve(cwd, folder, name));
  return candidates.find(isExecutable) ?? null;
}

export function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The paths at any depth below `folder` that match. A folder that is not there has none. */
export function filesUnder(folder: string, pattern: RegExp): string[] {
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: "utf8" }) : [];
  return names.filter((name) => pattern.test(name)).map((name) => join(folder, name));
}

export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    // A folder that the user may not enter has nothing.
    return [];
  }
}
