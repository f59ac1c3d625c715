import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Worktree } from "../git/worktree.ts";
import { redirector } from "../system/boundary/variables.ts";
import { readIfPresent } from "../system/files.ts";
import { digest } from "../text/digest.ts";
import { linkInside, targetIn } from "./links.ts";

/** A file or folder of the user's that every worktree gets, and no commit. */
export interface Copy {
  from: string;
  to: string;
  /** The plan, or a document that it cites. Those are only for whoever reads them, and an agent's edit to one is kept. */
  kind?: "plan" | "cited";
}

const LOCKFILES = [
  "package-lock.json",
  "npm-shrinkwrap.json",
  "pnpm-lock.yaml",
  "yarn.lock",
  "bun.lock",
  "bun.lockb",
  "uv.lock",
  "poetry.lock",
  "Pipfile.lock",
  "requirements.txt",
  "requirements-dev.txt",
  "Cargo.lock",
  "go.sum",
  "Gemfile.lock",
  "composer.lock",
];
const MANIFESTS = ["package.json", "pyproject.toml", "setup.py", "setup.cfg", "Gemfile"];
const HOLDS_VARIABLES = /(?:^|\/)\.env[^/]*$|\.env$/;
export const TOOL_FOLDER = /^(?:.*?\/)?(?:node_modules|\.?venv|vendor|target|__pycache__|[^/]+\.egg-info)\//;

/**
 * Changes when the setup has to run again: with its commands, or with a lockfile at the top or in a folder that they
 * name. Where there is no lockfile, the manifest stands for it.
 */
export function setupFingerprint(worktree: string, commands: string[]): string {
  if (commands.length === 0) return "";
  const named = commands
    .flatMap((command) => command.split(/[\s=;&"']+/))
    .filter((word) => /^[\w.][\w./-]*$/.test(word));
  const files = [...new Set([".", ...named])].flatMap((folder) => {
    const present = (names: string[]) => names.map((name) => join(worktree, folder, name)).filter(existsSync);
    return present(LOCKFILES).length > 0 ? present(LOCKFILES) : present(MANIFESTS);
  });
  return digest([...commands, ...files.map((file) => readIfPresent(file)?.toString("latin1") ?? "")].join("\0"));
}

export function isPackageList(name: string): boolean {
  return LOCKFILES.includes(name) || MANIFESTS.includes(name);
}

/** The untracked files, with a package manager's folder standing for all that is in it. */
export function leftBehind(untracked: string[]): string[] {
  return [...new Set(untracked.map((path) => TOOL_FOLDER.exec(path)?.[0] ?? path))];
}

/** A virtualenv holds absolute paths into the user's checkout, so a copy would test the user's code. */
export function isVirtualenv(path: string): boolean {
  return existsSync(join(path, "pyvenv.cfg"));
}

/** A link inside a copied folder that leads into the checkout, as a workspace's do, leads to the same place in the worktree. */
export function copyInto({ path: root, repository }: Worktree, copies: Copy[]): void {
  for (const { from, to } of copies) {
    if (!existsSync(from)) continue;
    const isCopied = (path: string, copy: string) => {
      const target = path !== from && /(?:^|\/)node_modules\//.test(path) ? targetIn(repository.root, path) : null;
      if (target !== null) linkInside(root, copy, target);
      return target === null && !isVirtualenv(path);
    };
    // A copied build must not look newer than the sources.
    const preserveTimestamps = !HOLDS_VARIABLES.test(to);
    cpSync(from, join(root, to), { recursive: true, dereference: true, preserveTimestamps, filter: isCopied });
    if (HOLDS_VARIABLES.test(to) && statSync(from).isFile()) redirectPaths(join(root, to), repository.root, root);
  }
}

/** A variable in a file must not lead back to the checkout either. */
function redirectPaths(file: string, checkout: string, worktree: string): void {
  const text = readFileSync(file, "utf8");
  const redirect = (line: string) => {
    const spelled = line.replace(/\$HOME\b|\$\{HOME\}/g, homedir);
    const result = redirector({ spelled }, [checkout])(worktree).spelled;
    return result === spelled ? line : result;
  };
  const lines = text.split("\n").map(redirect);
  if (lines.join("\n") === text) return;
  rmSync(file);
  writeFileSync(file, lines.join("\n"), { mode: 0o600 });
}

/** Whether the user's commits run hooks that a commit in this worktree would not find. */
export function lacksHooks(checkout: string, worktree: string, hooksPath: string | null): boolean {
  const hasHooks = (root: string) => {
    const folder = join(root, hooksPath ?? "");
    return existsSync(folder) && readdirSync(folder).length > 0;
  };
  return hooksPath !== null && hasHooks(checkout) && !hasHooks(worktree);
}
