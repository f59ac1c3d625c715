import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { editedSubmodules, openNestedRepositories } from "../git/nested.ts";
import { fileAt } from "../git/objects.ts";
import { isCache, literal, type Worktree } from "../git/worktree.ts";
import { ticked } from "../plan/ticks.ts";
import { readIfPresent } from "../system/files.ts";
import { some } from "../text/phrases.ts";
import type { Edit, Refusal } from "./job-host.ts";

const DOCUMENT = /\.(?:md|mdx|markdown|rst)$|(?:^|\/)docs\//i;

/** What a commit may take of an agent's work. Every mode commits by these rules. */
export interface Staging extends Pick<Edit, "merge" | "plan" | "docsOnly"> {
  worktree: Worktree;
  /** The commit that the work is measured from. */
  base: string;
  /** Paths that Pawl copied into the worktree, and those that the setup left there. */
  copied: string[];
  left: string[];
  warn(text: string): void;
}

interface Change {
  path: string;
  isNew: boolean;
  /** It points to a commit of a repository that no clone could find. */
  isNested: boolean;
}

/** Stages every change that the agent has a right to. Gives the paths that then differ from the base. */
export async function stage(staging: Staging): Promise<{ staged: string[]; refusal: Refusal | null }> {
  await writePlan(staging);
  const { changes, fault } = await addAll(staging, []);
  const submodules = await editedSubmodules(staging.worktree);
  const staged = await keepWanted({ ...staging, copied: [...staging.copied, ...submodules] }, changes);
  const refuse = (summary: string, evidence: string) => ({
    staged,
    refusal: { kind: "agent" as const, summary, evidence },
  });
  if (fault) return refuse("git cannot add the agent's files", fault);
  if (submodules.length === 0) return { staged, refusal: null };
  return refuse(
    `the agent edited the submodule ${some(submodules)}`,
    "It is another repository, so no commit here can hold that. Leave it as it is.",
  );
}

/** Takes out of the index, which `env` may name, the changes that must not be committed. Gives the paths of the rest. */
export async function keepWanted(staging: Staging, changes: Change[], env?: NodeJS.ProcessEnv): Promise<string[]> {
  const { worktree, base, merge, plan, docsOnly, copied, left, warn } = staging;
  const own = changes
    .filter(({ path, isNew }) => !isWithin(copied, path) && !(isNew && (isWithin(left, path) || isCache(path))))
    .flatMap(({ path, isNested }) => (isNested ? [] : path));
  const beyondRight = own.filter((path) => docsOnly && !DOCUMENT.test(path) && path !== plan?.path);
  if (beyondRight.length > 0) warn(`left out, since they are not documents: ${some(beyondRight)}`);
  const wanted = new Set(own);
  for (const path of beyondRight) wanted.delete(path);
  const unwanted = changes.flatMap(({ path }) => (wanted.has(path) ? [] : literal(path)));
  if (unwanted.length > 0) {
    const args = ["reset", "--quiet", merge ?? base, "--pathspec-from-file=-", "--pathspec-file-nul"];
    await worktree.git.text(args, { input: unwanted.join("\0"), env });
  }
  return [...wanted];
}

export async function stagedChanges({ worktree, base }: Staging, env?: NodeJS.ProcessEnv): Promise<Change[]> {
  const args = ["diff", "--cached", "--raw", "--no-renames", "--ignore-submodules=dirty", "-z", base];
  const fields = await worktree.git.list(args, { env });
  const declared = readIfPresent(join(worktree.path, ".gitmodules"))?.toString() ?? "";
  return fields.flatMap((field, index) => {
    if (index % 2 === 1) return [];
    const path = fields[index + 1] ?? "";
    const isNew = field.endsWith(" A");
    return { path, isNew, isNested: isNew && field.split(" ")[1] === "160000" && !declared.includes(path) };
  });
}

function isWithin(paths: string[], path: string): boolean {
  return paths.some((each) => `${path}/`.startsWith(each.replace(/\/?$/, "/")));
}

/** Whatever the agent did to the plan, it is committed with Pawl's ticks and no other change. */
async function writePlan({ worktree, plan }: Staging): Promise<void> {
  const bytes = plan && (await fileAt(worktree.git, plan.from, plan.path));
  if (!plan || !bytes) return;
  const file = join(worktree.path, plan.path);
  rmSync(file, { force: true, recursive: true });
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, ticked(bytes, plan.ticks));
}

/** `pointers` are nested repositories that the agent has staged itself. */
async function addAll(staging: Staging, pointers: string[]): Promise<{ changes: Change[]; fault: string | null }> {
  const { git } = staging.worktree;
  const opened = await openNestedRepositories(git, pointers);
  if (opened.length > 0) staging.warn(`${some(opened)} is a repository of its own, and is committed as plain files`);
  const added = await git.attempt(["add", "--all", "--ignore-errors"]);
  if (added.code !== 0 && /No space left|\.lock'/.test(added.stderr)) throw git.failure(["add"], added);
  const changes = await stagedChanges(staging);
  const nested = changes.filter(({ isNested }) => isNested).map(({ path }) => path);
  if (nested.length > 0 && pointers.length === 0) return addAll(staging, nested);
  return { changes, fault: added.code === 0 ? null : added.stderr };
}
