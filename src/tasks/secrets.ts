import { existsSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { keyNamesOf } from "../agents/roster.ts";
import type { Config } from "../config/config.ts";
import { loadConfig } from "../config/config.ts";
import type { Workspace } from "../engine/workspace.ts";
import { PawlError } from "../errors.ts";
import { PROVIDER_KEYS } from "../system/environment.ts";
import { readIfPresent } from "../system/files.ts";
import { SECRET_SHAPES, secretsIn } from "../text/redact.ts";
import { isVirtualenv } from "../worktrees/setup.ts";

/** A search of a very large repository is given up. More is hidden then, and never less. */
const SEARCH_MS = 10_000;

/** Has a process that only looks hide all that a run hides. A broken pawl.toml does not keep anyone from looking. */
export async function learnSecrets(workspace: Workspace): Promise<void> {
  try {
    const config = loadConfig(workspace.repository.root);
    await hideSecrets(workspace, keyNamesOf(config), await copyPaths(workspace, config));
  } catch (error) {
    if (!(error instanceof PawlError)) throw error;
    await hideSecrets(workspace, PROVIDER_KEYS, [".env"]);
  }
}

/** Tells the workspace of the secrets in the `.env` files among `copied`, and of those that a tracked file makes public. */
export async function hideSecrets(workspace: Workspace, keyNames: readonly string[], copied: string[]): Promise<void> {
  const { git, root } = workspace.repository;
  const inFiles = copied
    .filter((path) => /(?:^|[/.])env\b/.test(path))
    .flatMap((path) => Object.entries(parseEnv(readIfPresent(join(root, path))?.toString() ?? "")));
  const variables = [...Object.entries(workspace.env), ...inFiles];
  const values = secretsIn(variables).filter((value) => !value.includes("\n"));
  const patterns = [...SECRET_SHAPES, ...values.map((value) => value.replace(/[\\^$.*+?()[{|]/g, "\\$&"))];
  const args = ["grep", "-I", "-h", "-o", "-E", "--no-color", "--no-recurse-submodules", "-f", "-", "HEAD"];
  const { stdout } = await git.attempt(args, { input: patterns.join("\n"), timeoutMs: SEARCH_MS, maxBytes: 1 << 20 });
  workspace.hide({ variables, keyNames, tracked: stdout.toString() });
}

/** The ignored files that each worktree gets. */
export async function copyPaths({ repository: { git, root } }: Workspace, { copy }: Config): Promise<string[]> {
  if (copy) return copy;
  return existsSync(join(root, ".env")) &&
    !isVirtualenv(join(root, ".env")) &&
    (await git.ask(["check-ignore", "--quiet", ".env"])) !== null
    ? [".env"]
    : [];
}
