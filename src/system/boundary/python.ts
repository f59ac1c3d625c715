import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { shellWord } from "../../text/phrases.ts";
import { findProgram, readIfPresent } from "../files.ts";

/** Has Python use the worktree's own virtualenv. Without one, its sources outrank an editable install in a shared one. */
export function withOwnPython(env: NodeJS.ProcessEnv, worktree: string, temp: string): NodeJS.ProcessEnv {
  const venv = join(worktree, ".venv");
  const pathWith = (...more: string[]) => [join(venv, "bin"), ...more, env.PATH].filter(Boolean).join(delimiter);
  if (existsSync(venv)) return { ...env, PATH: pathWith(), VIRTUAL_ENV: venv };
  const projects = pythonProjects(worktree).filter((folder) => !existsSync(join(folder, ".venv")));
  if (projects.length === 0) return { ...env, PATH: pathWith() };
  const sources = projects.map((folder) => (existsSync(join(folder, "src")) ? join(folder, "src") : folder));
  const PYTHONPATH = [...new Set([...sources, ...(env.PYTHONPATH?.split(delimiter) ?? [])])].join(delimiter);
  return { ...env, PATH: pathWith(...wrapTox(env, PYTHONPATH, join(temp, ".pawl-tox"))), PYTHONPATH };
}

/**
 * Tox installs the sources itself, and hands its tests no PYTHONPATH. So ours could reach only tox's own imports, and
 * it is started with the user's. Gives the folder for PATH, if tox is installed.
 */
function wrapTox(env: NodeJS.ProcessEnv, ours: string, folder: string): string[] {
  const tox = findProgram("tox", env);
  if (!tox) return [];
  const script = `#!/bin/sh
ours=${shellWord(ours)} users=${shellWord(env.PYTHONPATH ?? "")}
case "$PYTHONPATH" in *"$ours"*) PYTHONPATH=\${PYTHONPATH%%"$ours"*}$users\${PYTHONPATH#*"$ours"} ;; esac
PYTHONPATH=\${PYTHONPATH#:}
exec ${shellWord(tox)} "$@"
`;
  mkdirSync(folder, { recursive: true });
  const file = join(folder, "tox");
  if (readIfPresent(file)?.toString() !== script) writeFileSync(file, script, { mode: 0o755 });
  return [folder];
}

const HOLDS_NO_PROJECT =
  /^(?:\.|(?:node_modules|vendor|target|build|dist|tests?|docs?|examples?|fixtures|templates?)$)/;

/** At the top, or as in `backend/` and `packages/api/`. */
function pythonProjects(folder: string, depth = 2): string[] {
  const entries = readdirSync(folder, { withFileTypes: true });
  const isProject = entries.some(({ name }) => name === "pyproject.toml" || name === "setup.py");
  const inner = depth === 0 ? [] : entries.filter((entry) => entry.isDirectory() && !HOLDS_NO_PROJECT.test(entry.name));
  return [
    ...(isProject ? [folder] : []),
    ...inner.flatMap(({ name }) => pythonProjects(join(folder, name), depth - 1)),
  ];
}
