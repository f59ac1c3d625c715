import { accessSync, constants, existsSync, readdirSync, readFileSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";
import picomatch from "picomatch";
import { keyNamesOf } from "../../agents/roster.ts";
import type { Config } from "../../config/config.ts";
import type { Repository } from "../../git/repository.ts";
import { isVirtualenv } from "../../hosts/setup.ts";
import { netrcOf, registriesOf } from "../../system/boundary/toolchains.ts";
import { type Secret, secretsInEnvironment, secretsInFile, secretsInRegistrySettings } from "../../text/secrets.ts";

/** Anything larger is data or installed packages, whose hashes would all pass for secrets. */
const MAX_FILE_BYTES = 256 << 10;
const MAX_FOLDER_ENTRIES = 100;

/** Where a process gets the user's secrets from. */
export interface SecretSources {
  repository: Repository;
  env: NodeJS.ProcessEnv;
}

/** The ignored files that each worktree gets. */
export async function copyPaths({ repository: { git, root } }: SecretSources, { copy }: Config): Promise<string[]> {
  if (copy) return (await Promise.all(copy.map((path) => matchesOf(path, { git, root })))).flat();
  return existsSync(join(root, ".env")) &&
    !isVirtualenv(join(root, ".env")) &&
    (await git.ask(["check-ignore", "--quiet", ".env"])) !== null
    ? [".env"]
    : [];
}

/** A glob stands for the files that match it and are not committed. One that matches none is left, to be reported as missing. */
async function matchesOf(path: string, { git, root }: Pick<Repository, "git" | "root">): Promise<string[]> {
  if (!picomatch.scan(path).isGlob || existsSync(join(root, path))) return [path];
  const isMatch = picomatch(join(path).replace(/\/$/, ""), { dot: true });
  const skipped = ["node_modules", ".venv"].filter((name) => !path.includes(name)).map((name) => `--exclude=${name}`);
  const files = await git.list(["ls-files", "-z", "--others", ...skipped]);
  // A folder that matches is copied whole.
  const outermost = (file: string) =>
    file
      .split("/")
      .map((_, depth, parts) => parts.slice(0, depth + 1).join("/"))
      .find((each) => isMatch(each));
  const tracked = await git.list(["ls-files", "-z"]);
  const withTracked = new Set(tracked.map(outermost));
  const found = files.flatMap((file) => {
    const match = outermost(file);
    return match && withTracked.has(match) ? file : (match ?? []);
  });
  return found.length > 0 ? [...new Set(found)] : [path];
}

/** Where to look besides the environment: which variables hold agents' keys, and which of the checkout's paths are private. */
export interface SecretPlaces {
  keyNames: readonly string[];
  paths: readonly string[];
}

export async function placesIn(sources: SecretSources, config: Config): Promise<SecretPlaces> {
  return { keyNames: keyNamesOf(config), paths: await privatePaths(sources, await copyPaths(sources, config)) };
}

/** What is copied, and the ignored env files that an agent can read in the checkout all the same. */
export async function privatePaths({ repository: { git, root } }: SecretSources, copied: string[]): Promise<string[]> {
  const names = readdirSync(root).filter((name) => /^\.env|\.env$/.test(name) && statsOf(join(root, name))?.isFile());
  const ignored = names.length > 0 ? await git.ask(["check-ignore", "--", ...names]) : null;
  return [...new Set([...copied, ...(ignored?.split("\n") ?? [])])];
}

/** The agents' keys, and the secrets in the user's environment and in the files that jobs can read. */
export function knownSecrets(
  { repository: { root }, env }: SecretSources,
  { keyNames, paths }: SecretPlaces,
): Secret[] {
  const inFiles = paths
    .flatMap((path) => smallFilesAt(root, path))
    .flatMap((path) => secretsInFile(path, textOf(join(root, path)), keyNames));
  const logins = [...registriesOf(env).flatMap(({ files }) => files), netrcOf(env)]
    .flatMap((path) => smallFilesAt("/", path))
    .flatMap((path) => secretsInRegistrySettings(path, textOf(path)));
  return [...secretsInEnvironment(env, keyNames), ...inFiles, ...logins];
}

function smallFilesAt(root: string, path: string): string[] {
  const paths = [path];
  const files: string[] = [];
  for (const each of paths) {
    const stats = statsOf(join(root, each));
    if (stats?.isFile() && stats.size <= MAX_FILE_BYTES) files.push(each);
    if (!stats?.isDirectory()) continue;
    const names = readdirSync(join(root, each));
    if (paths.length + names.length > MAX_FOLDER_ENTRIES + 1) return [];
    paths.push(...names.map((name) => join(each, name)));
  }
  return files;
}

/** Null for what is missing or closed to the user, as a file that `sudo docker login` wrote is. */
function statsOf(path: string): Stats | null {
  try {
    accessSync(path, constants.R_OK);
    return statSync(path);
  } catch {
    return null;
  }
}

function textOf(path: string): string {
  const bytes = readFileSync(path);
  return bytes.includes(0) ? "" : bytes.toString();
}
