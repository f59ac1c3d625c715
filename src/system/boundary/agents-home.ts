// What an agent whose own process is confined may write in HOME: its own state, and nothing else that is there already.
import {
  existsSync,
  lstatSync,
  lutimesSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, join, parse } from "node:path";
import { homeOf, pawlHome, xdgFolder } from "../environment.ts";
import { isFolder, readIfPresent } from "../files.ts";
import type { Rule } from "../sandbox.ts";
import { knownCredentials } from "./credentials.ts";

const CLIENTS = /\b(?:claude|codex|gemini|opencode)\b/g;
/** Such as `--model claude-sonnet` or `MODEL=gemini`, which start no client. */
const CHOICE_OF_MODEL = /(?:model(?:[_-]?name)?|(?<!python[\d.]*)\s-m)["']?[\s=:]+\S+/gi;
/** These only start an agent, and the folders of their names are the user's. */
const STARTS_ANOTHER = /^(?:(?:ba|z|fi|k)?sh|nu|git|docker|podman|env|local|config)$/;
const LARGEST_SCRIPT_BYTES = 100_000;

/** The folders that are named after an agent's program, and those of the coding clients that its command starts. */
export function stateOf(command: string[], env: NodeJS.ProcessEnv): string[] {
  const { home, ...others } = parentsOf(env);
  const foldersOf = (name: string) => [
    join(home, `.${name}`),
    ...Object.values(others).map((path) => join(path, name)),
  ];
  const words = command.join("\n").replace(CHOICE_OF_MODEL, "").split("\n");
  const starters = words.filter((word) => !word.startsWith("-")).slice(0, 2);
  const programs = starters
    .map((word) => parse(word).name)
    .filter((name) => /^\w[\w-]*$/.test(name) && !STARTS_ANOTHER.test(name));
  const scripts = starters.map((word) => scriptAt(word).replace(CHOICE_OF_MODEL, ""));
  const said = [...words.map((word) => basename(word)), ...scripts].join("\n");
  const clients: string[] = said.match(CLIENTS) ?? [];
  return [
    ...programs.flatMap(foldersOf).filter((path) => !knownCredentials(env).includes(path) && isFolder(path)),
    ...clients.flatMap(foldersOf),
    ...(clients.includes("claude") ? [join(home, ".claude.json"), env.CLAUDE_CONFIG_DIR] : []),
    ...(clients.includes("codex") ? [env.CODEX_HOME] : []),
  ].filter((path) => path !== undefined);
}

/**
 * Makes all that is in HOME read-only. Where the sandbox `canStandIn`, the agent can still make new entries there. They go
 * to a folder of Pawl's, which stands in for HOME and lasts from job to job.
 */
export function closeHome(env: NodeJS.ProcessEnv, canStandIn: boolean): Rule[] {
  const parents = Object.entries(parentsOf(env)).filter(([, path]) => path !== "/" && isFolder(path));
  if (!canStandIn) return parents.map(([, path]) => [path, "read"]);
  return [
    ...parents.flatMap(([, path]) => readdirSync(path).map((name): Rule => [join(path, name), "read"])),
    ...parents.map(([name, path]): Rule => [path, "write", standInFor(path, join(pawlHome(env), "agents", name))]),
  ];
}

function parentsOf(env: NodeJS.ProcessEnv): Record<"home" | "config" | "data" | "state", string> {
  const [config, data, state] = [xdgFolder(env, "config"), xdgFolder(env, "data"), xdgFolder(env, "state")];
  return { home: homeOf(env), config, data, state };
}

/** Gives `folder` a copy of each link in `real`, and a place to mount each other entry. Those are known by a time of 0. */
function standInFor(real: string, folder: string): string {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const name of new Set([...readdirSync(real), ...readdirSync(folder)])) {
    const path = join(folder, name);
    const [wanted, present] = [shapeOf(join(real, name)), shapeOf(path)];
    if (wanted === present || (!wanted && lstatSync(path, { throwIfNoEntry: false })?.mtimeMs !== 0)) continue;
    if (present) rmSync(path, { recursive: true, force: true });
    if (wanted) make(path, wanted);
  }
  return folder;
}

function shapeOf(path: string): string | undefined {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (stats?.isSymbolicLink()) return `>${readlinkSync(path)}`;
  return stats && (stats.isDirectory() ? "folder" : "file");
}

function make(path: string, shape: string): void {
  try {
    if (shape === "folder") mkdirSync(path);
    else if (shape === "file") writeFileSync(path, "");
    else symlinkSync(shape.slice(1), path);
    lutimesSync(path, 0, 0);
  } catch (error) {
    // Another run may have made it just now.
    if (shapeOf(path) !== shape) throw error;
  }
}

function scriptAt(path: string): string {
  const isSmall = existsSync(path) && statSync(path).size < LARGEST_SCRIPT_BYTES;
  return (isSmall && readIfPresent(path)?.toString()) || "";
}
