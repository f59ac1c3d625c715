import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { basename, join } from "node:path";
import { readIfPresent } from "../files.ts";

const PREFIX = "pawl-job-";

/** The temporary folder of a worktree's jobs, if it has one. A link beside the worktree names it. */
export function tempFolderOf(worktree: string): string | null {
  const folder = existsSync(tempLinkOf(worktree)) ? readlinkSync(tempLinkOf(worktree)) : "";
  return basename(folder).startsWith(PREFIX) ? folder : null;
}

export function tempLinkOf(worktree: string): string {
  return `${worktree}.tmp`;
}

/** It lasts as long as the worktree. It is in the system's, since a socket's path must be short. */
export function ensureTempFolder(worktree: string, parent: string): string {
  const known = tempFolderOf(worktree);
  if (known) return known;
  const folder = realpathSync(mkdtempSync(join(parent, PREFIX)));
  rmSync(tempLinkOf(worktree), { force: true });
  symlinkSync(folder, tempLinkOf(worktree));
  return folder;
}

/** A runtime folder that a job may write to. It leads to the user's displays and containers. */
export function ownRuntimeFolder(users: string, temp: string): string {
  const folder = join(temp, ".pawl-run");
  if (mkdirSync(folder, { recursive: true, mode: 0o700 }) && existsSync(users))
    for (const name of readdirSync(users).filter((each) => /^(?:wayland-\d+|docker\.sock|podman)$/.test(each)))
      symlinkSync(join(users, name), join(folder, name));
  return folder;
}

const SERVERS_SOCKET = /^\/tmp\/.*(?:\.s\.PGSQL|mysql|maria|redis|valkey|mongo|memcache|\.X11-unix)/;

/** The scripts that a command names. Any other path in /tmp is more likely one that it writes to. */
export function scriptsNamedBy(command: string): string[] {
  return command.match(/(?<=(?:^|[;&|(]\s*|\b(?:sh|bash|node|python3?) +)["']?)\/tmp\/[^\s;"'&|)]+/g) ?? [];
}

/** What a job with a /tmp of its own needs of the real one: what these texts lead into, and local servers' sockets. */
export function neededFromTmp(texts: string[]): string[] {
  const mentioned = texts.flatMap((text) => text.match(/(?<=^|[\s:="']|:\/\/)\/tmp\/[^\s/:;"'&|)]+/g) ?? []);
  const sockets =
    readIfPresent("/proc/net/unix")
      ?.toString()
      .match(/(?<= )\/tmp\/.*/g) ?? [];
  return [...new Set([...mentioned, ...sockets.filter((path) => SERVERS_SOCKET.test(path))])];
}
