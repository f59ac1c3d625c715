// Git starts a filter, a merge driver or a diff driver in the worktree that it works on, and Pawl's git is not confined.
// So one that names a script of the project would run a change's version of it, with all of the user's rights.
import { statSync } from "node:fs";
import { join } from "node:path";
import { shellWord } from "../text/phrases.ts";
import type { Repository } from "./repository.ts";

const DRIVERS = "^(filter\\..*\\.(clean|smudge|process)|merge\\..*\\.driver|diff\\..*\\.(textconv|command))$";
const TOP_LEVEL = /\bgit rev-parse --show-toplevel\b/g;
/** A relative path: bare, in quotes, or within a quoted command. A word with no dot or slash is more likely a program or its verb. */
const PATH_WORD = /(?<=^|[\s;&|(<=]|[\s(=]["']|^["'])(["']?)((?!\/)[\w@+-]*[./][\w@+./-]*)\1(?=$|[\s;&|)"',])/g;

const known = new WeakMap<Repository, Promise<string[]>>();

/** The settings by which the user's drivers find the user's own copies of the files that they name. */
export function usersDrivers(repository: Repository): Promise<string[]> {
  const settings = known.get(repository) ?? readDrivers(repository);
  known.set(repository, settings);
  return settings;
}

async function readDrivers({ git, root }: Repository): Promise<string[]> {
  const entries = (await git.ask(["config", "--null", "--get-regexp", DRIVERS]))?.split("\0") ?? [];
  // Of two values for one key, the later counts.
  const commands = new Map(entries.map((entry) => [entry.split("\n", 1)[0], entry.slice(entry.indexOf("\n") + 1)]));
  return [...commands].flatMap(([key, command]) => {
    const anchored = command
      .replace(PATH_WORD, (word, quote, path) => (isFile(join(root, path)) ? spelled(join(root, path), quote) : word))
      .replace(TOP_LEVEL, () => `echo ${shellWord(root)}`);
    return anchored === command ? [] : `${key}=${anchored}`;
  });
}

/** Its quotes stay, as they may be another language's. A backslash works within a quoted command too, as new quotes would not. */
function spelled(path: string, quote: string): string {
  if (quote === '"') return `"${path.replace(/["$`\\]/g, "\\$&")}"`;
  return quote ? `'${path.replaceAll("'", `'\\''`)}'` : path.replace(/[^\w@%+=:,./\P{ASCII}-]/gu, "\\$&");
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
