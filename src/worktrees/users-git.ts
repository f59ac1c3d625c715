// A worktree shares the stash and the settings with the user's checkout. What an agent, a hook or a check does to them is
// put right, and said. A change that no traced command explains is the user's own, and stays.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { rescueRef, setRef } from "../git/refs.ts";
import type { Repository } from "../git/repository.ts";
import { rescueOnly } from "../git/rescue.ts";
import { filesFromStash, listStash, revertFiles, type StashEntry } from "../git/stash.ts";
import type { Worktree } from "../git/worktree.ts";
import { withLock } from "../store/lock.ts";
import { storePath } from "../store/open.ts";
import { readIfPresent, writeAtomically } from "../system/files.ts";
import { digest } from "../text/digest.ts";
import { some } from "../text/phrases.ts";
import { addToTrace, beginTrace, endTrace, readTrace, type Trace, tracedWorktrees } from "./git-trace.ts";

export interface Watcher {
  task: string;
  /** `kept` is a ref or a folder that holds work. */
  onNotice(message: string, kept?: string): void;
}

/** The user's settings and stash, as Pawl last saw them. `stamp` changes whenever either may have. */
interface Seen {
  stamp: string;
  config: Record<string, string[]>;
  stash: StashEntry[];
  /** The entries that jobs have left on the stash. */
  left?: StashEntry[];
}

const WRITES_CHECKOUT = /^(?:am|checkout|cherry-pick|clean|commit|merge|pull|rebase|reset|restore|revert|switch)$/;
const MOVES_BRANCH = / update-ref .*refs\/heads\/| branch (?:-[fDM]|--force) | push .*\. \S*:/;
const SWITCHES_TO = / (?:switch|checkout)(?: -\S+)* '?([^\s']+)(?!.* -- )/;

/** Runs `work`, which may start programs in a worktree that is at `start`, and puts right what those did. */
export async function guardingUsersGit<T>(worktree: Worktree, start: string, watcher: Watcher, work: () => Promise<T>) {
  if (!readTrace(worktree)) beginTrace(worktree, start);
  await undoAccidents(worktree, watcher);
  beginTrace(worktree, start);
  try {
    return await work();
  } finally {
    await undoAccidents(worktree, watcher);
    endTrace(worktree);
  }
}

/** Puts right what the worktree's trace shows, and empties it. Nothing may be running there. */
export async function undoAccidents(worktree: Worktree, watcher: Watcher): Promise<void> {
  const { repository, git } = worktree;
  const { stash, left = [] } = await putBack(repository, watcher);
  const trace = readTrace(worktree);
  if (!trace) return;
  for (const { name, line, folder } of trace.commands) {
    const isUsers = folder === repository.root && WRITES_CHECKOUT.test(name);
    if (isUsers)
      watcher.onNotice(`a job ran \`git ${name}\` in your own checkout, ${folder}. Look at what it did there`);
    else if (folder === worktree.path && MOVES_BRANCH.test(line))
      watcher.onNotice(`a job moved a branch, with \`${line}\`. \`git reflog\` shows where it was`);
  }
  const taken = ranStash(trace, /pop|apply/) && existsSync(worktree.path) ? stash : [];
  const files = (await Promise.all(taken.map((entry) => filesFromStash(git, trace.start, entry)))).flat();
  if (files.length > 0) {
    const ref = await rescueOnly(worktree, files, { task: watcher.task, parents: [trace.start] });
    await revertFiles(git, trace.start, files);
    watcher.onNotice(
      `a job applied your stash, so its changes to ${some(files)} are left out, and kept on ${ref}`,
      ref,
    );
  }
  beginTrace(worktree, trace.start);
  if (ranStash(trace)) await locked(repository, () => removeAgentsEntries(repository, left, watcher));
}

function ranStash({ commands }: Trace, verb = /./): boolean {
  return commands.some(({ name, line }) => name === "stash" && verb.test(line));
}

function locked<T>({ commonDir }: Repository, work: () => Promise<T>): Promise<T> {
  return withLock({ path: storePath(commonDir) }, "users-git", work);
}

/** Jobs overlap, even across processes, so they all compare with one record. */
async function putBack(repository: Repository, watcher: Watcher): Promise<Seen> {
  const { commonDir } = repository;
  const file = join(dirname(storePath(commonDir)), "users-git.json");
  const read = (): Seen | null => JSON.parse(readIfPresent(file)?.toString() ?? "null");
  const sources = ["config", "logs/refs/stash", "reftable/tables.list"];
  const stampNow = () => digest(sources.map((name) => readIfPresent(join(commonDir, name))).join("\0"));
  const known = read();
  if (known?.stamp === stampNow()) return known;
  return locked(repository, async () => {
    const [before, stamp] = [read(), stampNow()];
    if (before?.stamp === stamp) return before;
    const config = await putBackConfig(repository, before?.config, watcher);
    const stash = await putBackStash(repository, before, watcher);
    // A job may do the same again, and the files would then be as they were when they were read.
    const seen = { stamp: stamp === stampNow() ? stamp : "", config, ...stash };
    writeAtomically(file, JSON.stringify(seen));
    return seen;
  });
}

async function putBackConfig(repository: Repository, before: Seen["config"] | undefined, { onNotice }: Watcher) {
  const run = (...args: string[]) =>
    repository.git.list(["config", "--file", join(repository.commonDir, "config"), ...args]);
  const config: Seen["config"] = {};
  for (const [key = "", ...value] of (await run("--list", "-z")).map((entry) => entry.split("\n")))
    config[key] = [...(config[key] ?? []), value.join("\n")];
  const commands = tracedWorktrees(repository).flatMap((trace) => trace.commands);
  for (const key of before ? Object.keys({ ...before, ...config }) : []) {
    const [old, now] = [before?.[key] ?? [], config[key] ?? []];
    if (old.join("\0") === now.join("\0") || !commands.some((command) => changes(command, key, now))) continue;
    const [first, ...more] = old;
    await (first === undefined ? run("--unset-all", key) : run("--replace-all", key, first));
    for (const value of more) await run("--add", key, value);
    config[key] = old;
    onNotice(`a job changed the git setting ${key} for your whole repository, so Pawl put it back`);
  }
  return config;
}

/** A hook that an agent's own commit runs inherits GIT_DIR, so its `git init` in a scratch folder acts on the user's repository. */
function changes({ name, line }: Trace["commands"][number], key: string, values: string[]): boolean {
  if (name === "init") return key === "core.bare" || key === "core.worktree";
  if (name === "remote") return /^(?:remote|branch)\./.test(key) && / (?:add|set-url|remove|rm|rename) /.test(line);
  const isWrite = / (?:--)?unset/.test(line) || values.some((value) => line.includes(value));
  return name === "config" && line.toLowerCase().includes(key.toLowerCase()) && isWrite;
}

/** Gives the user's entries, and those that jobs have left. */
async function putBackStash(repository: Repository, seen: Seen | null, { onNotice }: Watcher) {
  const { git } = repository;
  const before = seen?.stash ?? [];
  const now = await listStash(git);
  const traces = tracedWorktrees(repository);
  const restored: StashEntry[] = [];
  for (const entry of before.filter((each) => !holds(now, each)).reverse()) {
    let isTaken = traces.some((trace) => ranStash(trace, /pop|drop|clear|branch/));
    for (const { worktree, start } of isTaken ? [] : traces) {
      // An entry that was dropped long ago may have been pruned.
      if ((await filesFromStash(worktree.git, start, entry).catch(() => [])).length === 0) continue;
      addToTrace(worktree, "stash", "pop");
      isTaken = true;
    }
    if (!isTaken) continue;
    await git.text(["stash", "store", "--message", entry.message, entry.commit]);
    restored.unshift(entry);
    onNotice(`a job took "${entry.message}" off your stash, so Pawl put it back`);
  }
  const isNewAndAgents = (entry: StashEntry) =>
    !holds(before, entry) && traces.some((trace) => ranStash(trace) && wasOn(trace, entry.branch));
  const left = now.filter((entry) => holds(seen?.left ?? [], entry) || isNewAndAgents(entry));
  return { stash: [...restored, ...now.filter((entry) => !holds(left, entry))], left };
}

/** A job starts on no branch, and may switch to one. */
function wasOn({ commands }: Trace, branch: string | null): boolean {
  return branch === null || commands.some(({ line }) => SWITCHES_TO.exec(line)?.[1] === branch);
}

/** What jobs have left on the stash goes to rescue refs, once none is running that may still want it. */
async function removeAgentsEntries(repository: Repository, left: StashEntry[], watcher: Watcher): Promise<void> {
  const { git } = repository;
  if (tracedWorktrees(repository).some((trace) => ranStash(trace))) return;
  for (const [index, entry] of [...(await listStash(git)).entries()].reverse()) {
    if (!holds(left, entry)) continue;
    const ref = await setRef(git, rescueRef(watcher.task, entry.commit), entry.commit);
    await git.text(["stash", "drop", "--quiet", `stash@{${index}}`]);
    watcher.onNotice(`what a job left on your stash is kept on ${ref}`, ref);
  }
}

function holds(entries: StashEntry[], { commit }: StashEntry): boolean {
  return entries.some((entry) => entry.commit === commit);
}
