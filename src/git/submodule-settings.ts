// A submodule's git directory outlasts a job, and Pawl's own git commands obey its settings outside the boundary.
import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathWithin, readIfPresent } from "../system/files.ts";
import type { Worktree } from "./worktree.ts";

/** What `git clone` and `git submodule` write. None of it names a program. */
const OF_A_CLONE =
  /^(?:core\.(?:repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks)|extensions\.(?:objectformat|refstorage|partialclone)|remote\.(?:url|fetch|promisor|partialclonefilter)|branch\.(?:remote|merge)|submodule\.(?:url|active))$/i;

/** Leaves each submodule of a pooled worktree with the settings of a new clone, and no hooks. */
export function dropSubmoduleSettings({ path, gitDir, repository }: Worktree): void {
  if (pathWithin(repository.poolFolder, path) === null) return;
  for (const clone of clonesIn(join(gitDir, "modules"))) {
    rmSync(join(clone, "hooks"), { recursive: true, force: true });
    const file = join(clone, "config");
    const text = readIfPresent(file)?.toString() ?? "";
    const kept = settingsOfClone(text, (folder) => Boolean(pathWithin(path, resolve(clone, folder))));
    if (kept === text) continue;
    rmSync(file);
    writeFileSync(file, kept);
  }
}

/** A submodule's name may have slashes, and it may have submodules of its own. */
function clonesIn(folder: string): string[] {
  const entries = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  return entries
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => join(folder, name))
    .flatMap((path) => (existsSync(join(path, "HEAD")) ? [path, ...clonesIn(join(path, "modules"))] : clonesIn(path)));
}

/** Keeps only lines as git itself writes them. */
function settingsOfClone(text: string, isInWorktree: (folder: string) => boolean): string {
  let section = "";
  const isKept = (line: string) => {
    if (line.trimStart().startsWith("[")) {
      section = /^\[(\w+)(?: "[^"]*")?\]$/.exec(line)?.[1] ?? "";
      return section !== "";
    }
    const [, name, value = ""] = /^\t(\w+) = (.*[^\\])$/.exec(line) ?? [];
    const key = `${section}.${name}`;
    return line === "" || OF_A_CLONE.test(key) || (key === "core.worktree" && isInWorktree(value.replaceAll('"', "")));
  };
  return text.split("\n").filter(isKept).join("\n");
}
