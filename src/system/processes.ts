import { execFileSync } from "node:child_process";
import { closeSync, existsSync, openSync, readdirSync, readFileSync, readSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** A pid may be reused. Together with its start time it names one process for good. */
export interface ProcessId {
  pid: number;
  started: number;
}

interface Listed extends ProcessId {
  parent: number;
  group: number;
}

/** Every process that Pawl starts has its tag in this variable, and hands it down to its children. */
export const TAG_VARIABLE = "PAWL_MARK";

/** Some processes that Pawl started, with all that those have started in turn. */
export interface Family {
  roots: ProcessId[];
  tag: string;
  /** No member started before this. */
  since: number;
  /** The process group of a child of this very process. A stored one will not do, since its number may be reused. */
  group?: number;
}

const HAS_PROC = existsSync("/proc/self/stat");
const POLL_MS = 25;
/** How long a process may take to replace its program, on a busy machine. */
const EXEC_MS = 1000;

/** The start time where processes cannot be listed: on macOS, `ps` does not start inside a sandbox. */
const UNKNOWN_START = 0;

export function identify(pid: number): ProcessId | null {
  const [found] = lookUp(pid);
  if (found) return { pid, started: found.started };
  return lookUp(process.pid).length === 0 && signal(pid, 0) ? { pid, started: UNKNOWN_START } : null;
}

function lookUp(pid: number): Listed[] {
  return HAS_PROC ? readProc(String(pid)) : readPs(["-p", String(pid)]);
}

/** Whether Pawl is a background job, as under `&` or `timeout`. The system stops one that takes over its terminal. */
export function isInBackground(): boolean {
  const fields = statOf("self");
  const [group, foreground] = HAS_PROC
    ? [fields[2], fields[5]]
    : ps(["-p", String(process.pid), "-o", "pgid=,tpgid="])
        .trim()
        .split(/\s+/);
  return Number(foreground) > 0 && foreground !== group;
}

/** A name for a process that no other has, across boots too. It is empty if there is no such process. */
export function processName(pid: number): string {
  const found = identify(pid);
  return found ? `${pid} ${found.started} ${bootId()}` : "";
}

export function isAlive(name: string | null): boolean {
  const [pid, started, boot = ""] = name?.split(" ") ?? [];
  const found = pid ? identify(Number(pid)) : null;
  if (!found || boot !== bootId()) return false;
  return found.started === Number(started) || [found.started, Number(started)].includes(UNKNOWN_START);
}

/** Start times count from the boot, so those of an earlier boot name nothing. */
export function bootId(): string {
  return read("/proc/sys/kernel/random/boot_id")?.trim() ?? "";
}

/**
 * Ends a family and nothing else: SIGTERM, then SIGKILL for whatever outlasts the grace period.
 * Members are signalled one by one, by id, since agents put their commands in process groups of their own.
 * Where processes cannot be listed, only the family's own group can be reached.
 */
export async function endFamily(family: Family, graceMs: number): Promise<void> {
  let members = await membersOf(family);
  if (members.length === 0) return;
  // Bubblewrap would take all that runs in it down at once. It ends by itself when that has.
  for (const { pid } of members) if (read(`/proc/${pid}/comm`) !== "bwrap\n") signal(pid, "SIGTERM");
  members = await awaitFamily({ ...family, roots: members }, graceMs);
  for (let round = 0; members.length > 0 && round < 20; round++) {
    for (const { pid } of members) signal(pid, "SIGKILL");
    members = await awaitFamily({ ...family, roots: members }, 100);
  }
}

/** Waits for a family to end by itself, and gives those that have not. */
export async function awaitFamily(family: Family, timeoutMs: number): Promise<ProcessId[]> {
  const deadline = Date.now() + timeoutMs;
  let members = await membersOf(family);
  while (members.length > 0 && Date.now() < deadline) {
    await sleep(POLL_MS);
    members = await membersOf({ ...family, roots: members });
  }
  return members;
}

async function membersOf({ roots, tag, since, group }: Family): Promise<ProcessId[]> {
  const all = HAS_PROC ? listProc(since) : readPs(["-ax"]);
  // A negative id stands for a whole group.
  if (all.length === 0) return group && signal(-group, 0) ? [{ pid: -group, started: UNKNOWN_START }] : [];
  const byPid = new Map(all.map((entry) => [entry.pid, entry]));
  // An orphan is adopted by init, or by a reaper among Pawl's own ancestors.
  const adopters = new Set([1]);
  for (let pid = process.ppid; pid > 1; pid = byPid.get(pid)?.parent ?? 0) adopters.add(pid);
  const young = all.filter(({ pid, started }) => started >= since && pid !== process.pid && !adopters.has(pid));
  const isRootOrMarked = async ({ pid, started, parent, group: own }: Listed) => {
    // The tag alone would miss some: macOS hides the environment of its own programs, and any program may empty its own.
    if (own === group || roots.some((root) => root.pid === pid && root.started === started)) return true;
    const isOrphan = adopters.has(parent) || (parent > 0 && !byPid.has(parent));
    return isOrphan && (await environmentOf(pid)).includes(tag);
  };
  const found = await Promise.all(young.map(isRootOrMarked));
  const members = new Set(young.filter((_, index) => found[index]));
  for (const member of members) {
    for (const entry of young) if (entry.parent === member.pid || entry.group === member.pid) members.add(entry);
  }
  return [...members].map(({ pid, started }) => ({ pid, started }));
}

const seen = { at: 0, processes: new Map<string, Listed[]>() };
/** Far too short for a process to end and its pid to come round again. */
const SEEN_MS = 1000;

/** Every process. Those that are older than `since` belong to no family, so a recent look at them will do. */
function listProc(since: number): Listed[] {
  if (performance.now() - seen.at > SEEN_MS) Object.assign(seen, { at: performance.now(), processes: new Map() });
  const listed = new Map<string, Listed[]>();
  // One that ends between the listing and the look at it may have forked first, as a daemon does.
  for (let round = 0, someEnded = true; someEnded && round < 20; round++) {
    someEnded = false;
    for (const name of readdirSync("/proc")) {
      if (listed.has(name) || !/^\d+$/.test(name)) continue;
      const known = seen.processes.get(name);
      const found = known?.some(({ started }) => started < since) ? known : readProc(name);
      seen.processes.set(name, found);
      listed.set(name, found);
      someEnded ||= found.length === 0;
    }
  }
  return [...listed.values()].flat();
}

/** It is empty for a process that has ended or is another user's. */
async function environmentOf(pid: number): Promise<string> {
  if (!HAS_PROC) return ps(["-Eww", "-o", "command=", "-p", String(pid)]);
  // While a process replaces its program, Linux shows none of its environment, or only a part.
  for (const deadline = Date.now() + EXEC_MS; ; await sleep(POLL_MS)) {
    const environment = read(`/proc/${pid}/environ`);
    if (environment === null || environment.endsWith("\0") || !identify(pid) || Date.now() > deadline)
      return environment ?? "";
  }
}

/** The fields that follow the program's name, which is in brackets and may hold anything. */
function statOf(name: string): string[] {
  const stat = readSmall(`/proc/${name}/stat`);
  return stat.slice(stat.lastIndexOf(")") + 2).split(" ");
}

function readProc(name: string): Listed[] {
  const fields = statOf(name);
  if (!fields[0] || fields[0] === "Z") return [];
  return [{ pid: Number(name), parent: Number(fields[1]), group: Number(fields[2]), started: Number(fields[19]) }];
}

function readPs(selection: string[]): Listed[] {
  return ps([...selection, "-o", "pid=,ppid=,pgid=,stat=,lstart="])
    .split("\n")
    .flatMap((line) => {
      const [pid, parent, group, state, ...start] = line.trim().split(/\s+/);
      if (!state || state.startsWith("Z")) return [];
      return { pid: Number(pid), parent: Number(parent), group: Number(group), started: Date.parse(start.join(" ")) };
    });
}

// A process may end, or belong to another user, at any point below. Either way it is not ours to end.

function ps(args: string[]): string {
  try {
    return execFileSync("/bin/ps", args, { encoding: "utf8", env: { LC_ALL: "C" }, maxBuffer: 1 << 26 });
  } catch {
    return "";
  }
}

function read(path: string): string | null {
  try {
    return readFileSync(path, "latin1");
  } catch {
    return null;
  }
}

const line = Buffer.alloc(1024);

/** Every process is looked at after every job, and this takes half the time of `read`. */
function readSmall(path: string): string {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, "r");
    return line.toString("latin1", 0, readSync(descriptor, line));
  } catch {
    return "";
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** Gives whether it was delivered. 0 only asks that. */
function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}
