import { existsSync, lstatSync, mkdirSync, readlinkSync, rmSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { editedSubmodules, openNestedRepositories } from "../git/nested.ts";
import { installedFolders, isAsCheckedOut, isCache } from "../git/not-work.ts";
import { fileAt } from "../git/objects.ts";
import { explainRefusal } from "../git/refusals.ts";
import { literal, type Worktree } from "../git/worktree.ts";
import { ticked } from "../plan/ticks.ts";
import { pathWithin, readIfPresent } from "../system/files.ts";
import { oneLine } from "../text/inert.ts";
import { some } from "../text/phrases.ts";
import type { Edit, Refusal } from "./job-host.ts";

/** Below the top, a folder named docs may hold source, such as the routes of a web site. */
const DOCUMENT = /\.(?:md|mdx|markdown|rst)$|^docs\/|\/docs\/.*\.(?:txt|adoc|png|jpe?g|gif|svg|webp)$/i;

/** What a commit may take of an agent's work. Every mode commits by these rules. */
export interface Staging extends Pick<Edit, "merge" | "plan" | "docsOnly"> {
  worktree: Worktree;
  /** The commit that the work is measured from. */
  base: string;
  /** Paths that Pawl copied into the worktree, and those that the setup left there. */
  copied: string[];
  left: string[];
  warn(text: string): void;
  /** Hears of files that an agent had no right to commit. */
  onLeftOut(paths: string[], why: string): Promise<void> | void;
}

interface Change {
  path: string;
  isNew: boolean;
  /** It points to a commit of a repository that no clone could find. */
  isNested: boolean;
  /** The blob that it had, if nothing but its content has changed. */
  oldBlob: string | null;
  isSymlink: boolean;
}

/** Stages every change that the agent has a right to. Gives the paths that then differ from the base. */
export async function stage(staging: Staging): Promise<{ staged: string[]; refusal: Refusal | null }> {
  await writePlan(staging);
  await distrustIndex(staging);
  const { changes, fault } = await addAll(staging, []);
  const submodules = await editedSubmodules(staging.worktree);
  const staged = await keepWanted(
    { ...staging, copied: [...staging.copied, ...submodules, ...(await onlyNormalised(staging, changes))] },
    changes,
  );
  const refuse = (summary: string, evidence: string) => ({
    staged,
    refusal: { kind: "agent" as const, summary, evidence },
  });
  if (fault) return refuse(`git cannot add the agent's files: ${explainRefusal(fault) ?? oneLine(fault, 300)}`, fault);
  if (submodules.length === 0) return { staged, refusal: null };
  return refuse(
    `the agent edited the submodule ${some(submodules)}`,
    "It is another repository, so no commit here can hold that. Leave it as it is.",
  );
}

/** Holds the index to the same rules again, after the hooks have had it. Gives the paths that then differ from the base. */
export async function restage(staging: Staging): Promise<string[]> {
  if (await writePlan(staging))
    await staging.worktree.git.text(["add", "--force", "--", literal(staging.plan?.path ?? "")]);
  return keepWanted(staging, await stagedChanges(staging));
}

/** Takes out of the index, which `env` may name, the changes that must not be committed. Gives the paths of the rest. */
export async function keepWanted(staging: Staging, changes: Change[], env?: NodeJS.ProcessEnv): Promise<string[]> {
  const { worktree, base, merge, plan, docsOnly, copied, left } = staging;
  const added = changes.filter(({ isNew }) => isNew).map(({ path }) => path);
  const generated = [...left, ...(await installedFolders(worktree.git, merge ?? base, added))];
  const own = changes.filter(
    ({ path, isNew, isNested }) =>
      !isNested && !isWithin(copied, path) && !(isNew && (isWithin(generated, path) || isCache(path))),
  );
  const wanted = new Set(own.map(({ path }) => path));
  const leaveOut = async (why: string, test: (change: Change) => boolean) => {
    const paths = own.filter(test).map(({ path }) => path);
    if (paths.length > 0) await staging.onLeftOut(paths, why);
    for (const path of paths) wanted.delete(path);
  };
  await leaveOut("not a document", ({ path }) => docsOnly && !DOCUMENT.test(path) && path !== plan?.path);
  await leaveOut(
    "a link to a place outside the repository",
    ({ path, isSymlink }) => isSymlink && leadsOut(worktree, path),
  );
  const unwanted = changes.flatMap(({ path }) => (wanted.has(path) ? [] : literal(path)));
  if (unwanted.length > 0) {
    const args = ["reset", "--quiet", merge ?? base, "--pathspec-from-file=-", "--pathspec-file-nul"];
    await worktree.git.text(args, { input: unwanted.join("\0"), env });
  }
  return [...wanted];
}

export async function stagedChanges({ worktree, base }: Staging, env?: NodeJS.ProcessEnv): Promise<Change[]> {
  const args = ["diff", "--cached", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=dirty", "-z", base];
  const fields = await worktree.git.list(args, { env });
  const declared = readIfPresent(join(worktree.path, ".gitmodules"))?.toString() ?? "";
  return fields.flatMap((field, index) => {
    if (index % 2 === 1) return [];
    const path = fields[index + 1] ?? "";
    const [oldMode, mode, blob = ""] = field.slice(1).split(" ");
    const isNew = field.endsWith(" A");
    const isNested = isNew && mode === "160000" && !declared.includes(path);
    return { path, isNew, isNested, oldBlob: oldMode === mode ? blob : null, isSymlink: mode === "120000" };
  });
}

/** The files that `git add` has rewritten for their attributes, and nobody has touched. A step may set those on purpose. */
async function onlyNormalised({ worktree, merge }: Staging, changes: Change[]): Promise<string[]> {
  if (merge || changes.some(({ path }) => path.endsWith(".gitattributes"))) return [];
  const paths: string[] = [];
  for (const { path, oldBlob } of changes)
    if (oldBlob && (await isAsCheckedOut(worktree.git, path, oldBlob))) paths.push(path);
  return paths;
}

function leadsOut({ path: root }: Worktree, path: string): boolean {
  const target =
    lstatSync(join(root, path), { throwIfNoEntry: false })?.isSymbolicLink() && readlinkSync(join(root, path));
  return Boolean(target && (isAbsolute(target) || pathWithin(root, join(root, dirname(path), target)) === null));
}

export function isWithin(paths: string[], path: string): boolean {
  return paths.some((each) => `${path}/`.startsWith(each.replace(/\/?$/, "/")));
}

/** Whatever the agent did to the plan, it is committed with Pawl's ticks and no other change. */
async function writePlan({ worktree, plan }: Staging): Promise<boolean> {
  const bytes = plan && (await fileAt(worktree.git, plan.from, plan.path));
  if (!plan || !bytes) return false;
  const file = join(worktree.path, plan.path);
  rmSync(file, { force: true, recursive: true });
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, ticked(bytes, plan.ticks));
  return true;
}

/**
 * Has the next `git add` read again each file that the agent staged, or told git to overlook. The agent's own `git add`
 * may have run without the user's filters, such as git-crypt's.
 */
async function distrustIndex({ worktree: { git, path: root }, base }: Staging): Promise<void> {
  const [entries, staged] = await Promise.all([
    git.list(["ls-files", "--stage", "-v", "-z"]),
    git
      .list(["diff-index", "--cached", "--name-only", "--no-renames", "-z", base, "--"])
      .then((paths) => new Set(paths)),
  ]);
  const doubted = entries.flatMap((entry) => {
    const path = entry.slice(entry.indexOf("\t") + 1);
    const isDoubted = /^. 100\d+ \w+ 0\t/.test(entry) && (staged.has(path) || !entry.startsWith("H"));
    return isDoubted && existsSync(join(root, path)) ? `${entry.slice(2)}\0` : [];
  });
  if (doubted.length > 0) await git.text(["update-index", "-z", "--index-info"], { input: doubted.join("") });
}

/** `pointers` are nested repositories that the agent has staged itself. */
async function addAll(staging: Staging, pointers: string[]): Promise<{ changes: Change[]; fault: string | null }> {
  const { git } = staging.worktree;
  const opened = await openNestedRepositories(staging.worktree, pointers);
  if (opened.length > 0) staging.warn(`${some(opened)} is a repository of its own, and is committed as plain files`);
  const added = await git.attempt(["add", "--all", "--ignore-errors"]);
  if (added.code !== 0 && /No space left|\.lock'/.test(added.stderr)) throw git.failure(["add"], added);
  const changes = await stagedChanges(staging);
  const nested = changes.filter(({ isNested }) => isNested).map(({ path }) => path);
  if (nested.length > 0 && pointers.length === 0) return addAll(staging, nested);
  return { changes, fault: added.code === 0 ? null : added.stderr };
}
