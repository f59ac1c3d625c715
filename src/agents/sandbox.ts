import { existsSync, mkdirSync, readdirSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { findProgram, pathWithin, readIfPresent } from "../system/files.ts";
import { type LaunchOptions, runShell } from "../system/launch.ts";
import { oneLine } from "../text/inert.ts";
import { shellWord } from "../text/phrases.ts";

export interface Sandbox {
  name: "bubblewrap" | "sandbox-exec";
  program: string;
}

/** Where a command runs. It may write to `cwd`, to `temp` and to the caches. */
export interface SandboxedJob {
  cwd: string;
  temp: string;
  env: NodeJS.ProcessEnv;
}

/** Below HOME. The tools' own folders of programs and settings are left out. */
const CACHES = [
  ...[".cache", "Library/Caches", ".npm", ".yarn/berry/cache", ".bun/install/cache", ".pnpm-store"],
  ...[".local/share/pnpm/store", "Library/pnpm/store", ".cargo/registry", ".cargo/git", "go/pkg", ".m2/repository"],
  ...["caches", "daemon", "native", "wrapper", ".tmp"].map((name) => `.gradle/${name}`),
  ...[".nuget/packages", ".bundle/cache"],
];
const CACHE_VARIABLES = [
  "XDG_CACHE_HOME",
  "GOCACHE",
  "GOMODCACHE",
  "UV_CACHE_DIR",
  "PIP_CACHE_DIR",
  "npm_config_cache",
];

/** With processes of its own, a command cannot see Pawl's, whose environment holds the keys. */
const ISOLATION = "--ro-bind / / --dev /dev --proc /proc --unshare-pid --unshare-ipc --cap-drop ALL --die-with-parent";
const MAC_ISOLATION = [
  "(version 1) (allow default) (deny file-write*)",
  "(deny process-info*) (allow process-info* (target same-sandbox))",
  '(deny sysctl-read (sysctl-name-prefix "kern.procargs"))',
].join(" ");
const SANDBOX_EXEC = "/usr/bin/sandbox-exec";

/** The sandbox that works on this machine, or why there is none. Being installed is not enough, so it is tried. */
export async function findSandbox(options: LaunchOptions): Promise<Sandbox | { none: string }> {
  const isMac = process.platform === "darwin";
  const program = isMac ? SANDBOX_EXEC : findOutside("bwrap", options);
  if (!program) return { none: "bubblewrap (bwrap) is not installed" };
  const name = isMac ? "sandbox-exec" : "bubblewrap";
  const trial = `${shellWord(program)} ${isMac ? `-p ${shellWord(MAC_ISOLATION)}` : ISOLATION} /bin/sh -c :`;
  const { code, output } = await runShell(trial, { ...options, env: {}, timeoutMs: 30_000, maxChars: 1000 });
  return code === 0 ? { name, program } : { none: `${name} does not work here: ${oneLine(output, 200)}` };
}

/** Finds a program that will run unconfined. The worktree's own folders on PATH are the agent's to write. */
export function findOutside(name: string, { cwd, env }: Pick<SandboxedJob, "cwd" | "env">): string | null {
  const folders = (env.PATH ?? "")
    .split(delimiter)
    .filter((path) => isAbsolute(path) && pathWithin(cwd, path) === null);
  return findProgram(name, { PATH: folders.join(delimiter) });
}

/** The command line that runs another one inside the sandbox, less that one. */
export function sandboxCommand({ name, program }: Sandbox, job: SandboxedJob): string[] {
  const { cwd, temp, env } = job;
  const home = env.HOME || homedir();
  for (const folder of [temp, env.XDG_CACHE_HOME || join(home, ".cache")]) tryToMake(folder);
  const caches = cacheFolders(env);
  // These stay read-only even if they lie in a cache or in temp: the other worktrees, and the repository.
  const guarded = existing([dirname(cwd), ...gitFolders(cwd)]);
  const variables =
    existsSync(join(home, ".npm")) || env.npm_config_cache ? [] : [`npm_config_cache=${join(temp, "npm")}`];
  const rules = name === "bubblewrap" ? mounts(job, caches, guarded) : ["-p", profile(job, caches, guarded)];
  // Sockets have short names, so the short path is used where there is one.
  return [program, ...rules, "/usr/bin/env", `TMPDIR=${name === "bubblewrap" ? "/tmp" : temp}`, ...variables];
}

/** The toolchains' caches that exist here. A confined command may write to them. */
export function cacheFolders(env: NodeJS.ProcessEnv): string[] {
  const named = CACHE_VARIABLES.flatMap((variable) => env[variable] || []);
  return existing([...CACHES.map((path) => join(env.HOME || homedir(), path)), ...named]);
}

/** Later mounts cover earlier ones. */
function mounts({ cwd, temp, env }: SandboxedJob, caches: string[], guarded: string[]): string[] {
  const each = (flag: string, paths: string[]) => paths.flatMap((path) => [flag, path, path]);
  return [
    ...ISOLATION.split(" "),
    ...["--bind", temp, "/tmp"],
    ...each("--ro-bind-try", neededFromTmp([cwd, ...guarded, ...Object.values(env)])),
    ...each("--bind", caches),
    ...each(
      "--ro-bind",
      guarded.filter((path) => path !== "/tmp"),
    ),
    ...each("--bind", [cwd, temp, ...stagingFolders(cwd)]),
    ...each("--ro-bind-try", gitLinks(cwd)),
    ...["--chdir", cwd, "--"],
  ];
}

/** A job has a /tmp of its own. Of the real one it sees what its paths lead through, and databases' sockets. */
function neededFromTmp(texts: (string | undefined)[]): string[] {
  const mentioned = new Set(texts.flatMap((text) => text?.match(/(?<=(?:^|[:=])\/tmp\/)[^/:]+/g) ?? []));
  const needed = readdirSync("/tmp", { withFileTypes: true }).filter(
    (entry) =>
      mentioned.has(entry.name) || (entry.isSocket() && /^(?:\.s\.PGSQL|mysql|redis|mongodb)/.test(entry.name)),
  );
  return needed.map((entry) => join("/tmp", entry.name));
}

/** The last rule that matches wins. */
function profile({ cwd, temp }: SandboxedJob, caches: string[], guarded: string[]): string {
  const writes = (verdict: string, paths: string[]) =>
    `(${verdict} file-write* ${paths.map((path) => `(subpath ${JSON.stringify(path)})`).join(" ")})`;
  return [
    MAC_ISOLATION,
    writes("allow", ["/dev", "/private/tmp", "/private/var/folders", ...caches]),
    writes("deny", guarded),
    writes("allow", existing([cwd, temp, ...stagingFolders(cwd)])),
    writes("deny", gitLinks(cwd)),
  ].join("\n");
}

/** What `git add` and `git mv` write to: the worktree's index and the objects, and no branch, hook or setting. */
export function stagingFolders(cwd: string): string[] {
  const [own, common] = gitFolders(cwd);
  return own && common ? existing([own, join(common, "objects")]) : [];
}

/** A linked worktree's own git folder, and the repository's. */
function gitFolders(cwd: string): string[] {
  const link = /^gitdir: (.+)/.exec(readIfPresent(join(cwd, ".git"))?.toString() ?? "")?.[1];
  if (!link) return [];
  const own = resolve(cwd, link);
  return [own, resolve(own, readIfPresent(join(own, "commondir"))?.toString().trim() ?? ".")];
}

/** The files that tell git where a worktree's repository and settings are. */
function gitLinks(cwd: string): string[] {
  const own = gitFolders(cwd).slice(0, 1);
  return [
    join(cwd, ".git"),
    ...own.flatMap((folder) => ["commondir", "gitdir", "config.worktree"].map((name) => join(folder, name))),
  ];
}

function existing(paths: string[]): string[] {
  return paths.filter((path) => isAbsolute(path) && existsSync(path)).map((path) => realpathSync(path));
}

function tryToMake(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true });
  } catch {
    // With a HOME that cannot be written there is no cache, in the sandbox or out of it.
  }
}
