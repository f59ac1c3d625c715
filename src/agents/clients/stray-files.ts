import { existsSync, lstatSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readIfPresent } from "../../system/files.ts";

/** The clients' sandboxes leave empty files and folders with these names in the worktree. */
const PLACEHOLDERS = [
  ...[".agents", ".aws", ".codex", ".geminiignore", ".gitignore", ".gitmodules", ".gitconfig", ".mcp.json"],
  ...[".bash_profile", ".bashrc", ".profile", ".zprofile", ".zshrc", ".ripgreprc", ".idea", ".vscode"],
];

/** OpenCode writes this line into each of its settings files that lacks it. */
const SCHEMA_LINE = /\n {2}"\$schema": "https:\/\/opencode\.ai\/config\.json",/;
const OPENCODE_FILES = ["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"];

/** Looks at a worktree before a client starts. The function that it gives undoes what clients leave there unasked. */
export function watchForStrayFiles(cwd: string): () => void {
  const read = (path: string) => readIfPresent(path)?.toString() ?? "";
  const absent = PLACEHOLDERS.map((name) => join(cwd, name)).filter((path) => !existsSync(path));
  const plain = OPENCODE_FILES.map((name) => join(cwd, name)).filter(
    (path) => existsSync(path) && !SCHEMA_LINE.test(read(path)),
  );
  return () => {
    for (const path of absent.filter(isEmpty)) rmSync(path, { recursive: true });
    for (const path of plain)
      if (SCHEMA_LINE.test(read(path))) writeFileSync(path, read(path).replace(SCHEMA_LINE, ""));
  };
}

function isEmpty(path: string): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats?.isDirectory() ? readdirSync(path).length === 0 : stats?.size === 0;
}
