// A linked worktree shares its branches, stash, settings and hooks with the user's checkout. So while a job runs, the
// worktree belongs to a throwaway repository instead, which borrows the user's objects and has copies of the rest.

import { spawn } from "node:child_process";
import {
  appendFileSync,
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative } from "node:path";
import { holdsCredential } from "../system/boundary/variables.ts";
import { filesUnder, readIfPresent } from "../system/files.ts";
import { gitDirOf, IN_THROWAWAY, THROWAWAY } from "./locate.ts";
import type { Repository } from "./repository.ts";
import { dropSubmoduleSettings } from "./submodule-settings.ts";
import { NO_HOOKS, type Worktree } from "./worktree.ts";

/** It marks a throwaway repository whose commits and index are an agent's work. */
const HOLDS_WORK = "pawl-holds-work";
/** These describe the user's own git directory, or lead to their hooks, their logins or a push. */
const NOT_COPIED =
  /^(?:include|extensions\.(?!objectformat|partialclone)|credential\.|index\.sparse|lfs\.storage|submodule\.recurse|core\.(?:bare|worktree|repositoryformatversion|hookspath|sparsecheckout|splitindex|fsmonitor|askpass))|\.(?:pushurl|pushinsteadof|extraheader)$|pass$/;
const LOGIN = /(?<=https?:\/\/)[^\s/@]+@/g;
const OWN_SETTINGS = [
  "core.repositoryformatversion\n1",
  "core.logallrefupdates\nalways",
  "gc.auto\n0",
  "maintenance.auto\nfalse",
];
/** Git-crypt's keys are among these, since `git-crypt lock` deletes them. */
const COPIED_FROM_COMMON = ["shallow", "info/exclude", "info/attributes", "git-crypt"];
/** Git's own objects, and those of Git LFS. */
const OBJECT_FILE =
  /^objects\/(?:[\da-f]{2}\/[\da-f]{38,}|pack\/pack-[\da-f]+\.(?:pack|idx|promisor))$|^lfs\/objects\/.*[\da-f]{64}$/;

export function throwawayOf({ gitDir }: Worktree): string {
  return join(gitDir, THROWAWAY);
}

/** Runs `work` with the worktree in a throwaway repository, on `branch` if one is given. All that it does in git is dropped. */
export async function inThrowaway<T>(worktree: Worktree, work: () => Promise<T>, branch?: string): Promise<T> {
  await enter(worktree, branch);
  try {
    return await work();
  } finally {
    await leaveThrowaway(worktree);
  }
}

/** Puts the worktree in a throwaway repository for an agent. `leaveThrowaway` takes back what that stages and commits. */
export async function enterThrowaway(worktree: Worktree): Promise<void> {
  await enter(worktree);
  writeFileSync(join(throwawayOf(worktree), HOLDS_WORK), "");
}

/**
 * Ties the worktree to the user's repository again, after a crash too. Nothing may be running there. Gives a line on
 * each thing that an agent did to a branch, all of which is dropped.
 */
export async function leaveThrowaway(worktree: Worktree): Promise<string[]> {
  const { path, gitDir } = worktree;
  const folder = throwawayOf(worktree);
  if (gitDirOf(path) === gitDir && IN_THROWAWAY.test(String(readIfPresent(join(path, ".git"))).trim()))
    link(worktree, gitDir);
  dropSubmoduleSettings(worktree);
  if (!existsSync(folder)) return [];
  const holdsWork = existsSync(join(folder, HOLDS_WORK));
  const dropped = holdsWork ? doneToBranches(folder) : [];
  if (holdsWork) await takeBackWork(worktree);
  rmSync(join(folder, HOLDS_WORK), { force: true });
  rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  // Git takes the folder for a sign of submodules.
  if (existsSync(join(gitDir, "modules")) && readdirSync(join(gitDir, "modules")).length === 0)
    rmdirSync(join(gitDir, "modules"));
  return dropped;
}

/**
 * For a worktree that its owner goes on using without Pawl. Until the function that this gives is called, Pawl's death
 * ties it to the user's repository again, so that no later commit goes to the throwaway one.
 */
export function relinkIfKilled({ path, gitDir }: Worktree): () => void {
  const script = 'read -r _ || printf "gitdir: %s\\n" "$1" > "$2/.git"';
  const { stdin } = spawn("/bin/sh", ["-c", script, "sh", gitDir, path], {
    env: {},
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  return () => void stdin.on("error", () => {}).end("\n");
}

function doneToBranches(folder: string): string[] {
  const current = /^ref: refs\/heads\/(.+)/.exec(readIfPresent(join(folder, "HEAD"))?.toString() ?? "")?.[1];
  const heads = join(folder, "refs/heads");
  const written = filesUnder(heads, /./).flatMap((file) => (lstatSync(file).isFile() ? relative(heads, file) : []));
  return [
    ...(current ? [`switched to the branch ${current}`] : []),
    ...written.filter((name) => name !== current).map((name) => `moved the branch ${name}`),
  ];
}

/** Moves the throwaway repository's new objects and its index to the user's. Gives the commit that its HEAD is at. */
export function takeBack(worktree: Worktree): Promise<string | null> {
  const { repository, gitDir } = worktree;
  const folder = throwawayOf(worktree);
  // Git takes a pack to be whole once its index is there.
  const files = ["objects", "lfs"]
    .flatMap((name) => filesUnder(join(folder, name), /./))
    .filter((file) => OBJECT_FILE.test(relative(folder, file)))
    .sort((a, b) => Number(a.endsWith(".idx")) - Number(b.endsWith(".idx")));
  for (const file of files) {
    const target = join(repository.commonDir, relative(folder, file));
    if (existsSync(target) || !lstatSync(file).isFile()) continue;
    mkdirSync(dirname(target), { recursive: true });
    renameSync(file, target);
  }
  if (lstatSync(join(folder, "index"), { throwIfNoEntry: false })?.isFile())
    renameSync(join(folder, "index"), join(gitDir, "index"));
  return repository.git.ask(["--git-dir", folder, "rev-parse", "--verify", "--quiet", "HEAD"]);
}

/** Every commit that the agent made goes into the worktree's reflog, where a rescue finds those that nothing else holds. */
async function takeBackWork(worktree: Worktree): Promise<void> {
  const { repository, gitDir } = worktree;
  const head = await takeBack(worktree);
  const logs = filesUnder(join(throwawayOf(worktree), "logs"), /./).map((file) => readIfPresent(file) ?? "");
  const visited = new Set(logs.join("").match(/(?<=^[\da-f]+ )[\da-f]+/gm));
  const move = ["--git-dir", gitDir, "-c", NO_HOOKS, "update-ref", "--create-reflog", "--no-deref", "HEAD"];
  if (visited.size === 0) return;
  const start = await repository.git.text(["--git-dir", gitDir, "rev-parse", "HEAD"]);
  worktree.clearLocks();
  for (const commit of [...visited, head ?? start])
    if (/[^0]/.test(commit)) await repository.git.attempt([...move, commit]);
}

async function enter(worktree: Worktree, branch?: string): Promise<void> {
  await leaveThrowaway(worktree);
  const { repository, gitDir } = worktree;
  const { git, commonDir } = repository;
  const folder = throwawayOf(worktree);
  const [config, refs, head] = await Promise.all([
    configOf(repository),
    git.text(["for-each-ref", "--format=%(if)%(symref)%(then)ref: %(symref)%(else)%(objectname)%(end) %(refname)"]),
    worktree.head(),
  ]);
  const files: Record<string, string> = {
    config,
    "packed-refs": `${refs}\n`.replace(/^(?:\w+ refs\/stash|ref: .*|)\n/gm, ""),
    ...Object.fromEntries([...refs.matchAll(/^(ref: \S+) (.+)/gm)].map(([, target, name]) => [name, `${target}\n`])),
    "objects/info/alternates": `${join(commonDir, "objects")}\n`,
    HEAD: branch ? `ref: refs/heads/${branch}\n` : `${head}\n`,
    ...(branch && { [`refs/heads/${branch}`]: `${head}\n` }),
  };
  for (const name of ["refs", "hooks", "info"]) mkdirSync(join(folder, name), { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  for (const name of COPIED_FROM_COMMON) copy(commonDir, folder, name);
  for (const name of ["index", "MERGE_HEAD"]) copy(gitDir, folder, name);
  // A submodule that a job adds must outlast it.
  mkdirSync(join(gitDir, "modules"), { recursive: true });
  symlinkSync(join(gitDir, "modules"), join(folder, "modules"));
  link(worktree, folder);
}

export function addSetting(worktree: Worktree, key: string, value: string): void {
  appendFileSync(join(throwawayOf(worktree), "config"), entryOf(`${key}\n${value}`));
}

/** Git goes by the index's own time to notice an edit that was made in the same second as the checkout. */
function copy(from: string, to: string, name: string): void {
  if (existsSync(join(from, name)))
    cpSync(join(from, name), join(to, name), { recursive: true, dereference: true, preserveTimestamps: true });
}

function link({ path }: Worktree, gitDir: string): void {
  const next = `${path}.link`;
  writeFileSync(next, `gitdir: ${gitDir}\n`);
  renameSync(next, join(path, ".git"));
}

const configs = new WeakMap<Repository, Promise<string>>();

/** The settings as the user's checkout sees them. Including their file would miss those under `includeIf "gitdir:"`. */
function configOf(repository: Repository): Promise<string> {
  const config = configs.get(repository) ?? repository.git.list(["config", "--list", "-z"]).then(asConfigFile);
  configs.set(repository, config);
  return config;
}

/** Each entry is a key and, on the next line, its value. */
function asConfigFile(entries: string[]): string {
  const kept = entries.filter((entry) => {
    const [key = ""] = entry.split("\n");
    const name = key.slice(key.lastIndexOf(".") + 1).replaceAll("-", "_");
    return !NOT_COPIED.test(key) && !holdsCredential(`_${name}`, "");
  });
  const noPushes = kept.flatMap(
    (entry) => /^remote\..*(?=\.url\n)/.exec(entry)?.map((remote) => `${remote}.pushurl\n/dev/null`) ?? [],
  );
  return [...kept, ...noPushes, ...OWN_SETTINGS].map(entryOf).join("");
}

function entryOf(entry: string): string {
  const quoted = (text: string) => `"${text.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const [, section, group, name, value] =
    /^([^.]+)\.(?:([^\n]*)\.)?([^.\n]+)(?:\n(.*))?$/s.exec(entry.replace(LOGIN, "")) ?? [];
  const heading = group === undefined ? section : `${section} ${quoted(group)}`;
  return `[${heading}]\n${name}${value === undefined ? "" : ` = ${quoted(value)}`}\n`;
}
