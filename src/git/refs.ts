import type { Git } from "./git.ts";

/** Where a task's refs of one kind are. */
export function refFolder(kind: "work" | "rescue" | "forge", task: string): string {
  return `refs/pawl/${kind}/${task}/`;
}

/** Holds an agent's commit until it has landed. */
export function workRef(task: string, label: string): string {
  return refFolder("work", task) + label;
}

/** Holds what would otherwise have been lost. Only `pawl clean` deletes one. */
export function rescueRef(task: string, commit: string): string {
  return refFolder("rescue", task) + commit.slice(0, 12);
}

/** Holds what was last fetched of a pull request's branch, or of its base. */
export function forgeRef(task: string, which: "head" | "base"): string {
  return refFolder("forge", task) + which;
}

export async function setRef(git: Git, ref: string, commit: string): Promise<string> {
  await git.text(["update-ref", ref, commit]);
  return ref;
}

export function listRefs(git: Git, prefix: string): Promise<string[]> {
  return git.text(["for-each-ref", "--format=%(refname)", prefix]).then((text) => text.split("\n").filter(Boolean));
}

/** For each commit, the ref at it whose name ends in the highest number. An earlier try may have made the same commit. */
export async function newestRefsAt(git: Git, prefix: string, commits: string[]): Promise<string[]> {
  const lines = await git.text(["for-each-ref", "--sort=version:refname", "--format=%(objectname) %(refname)", prefix]);
  const newest = new Map(lines.split("\n").map((line) => line.split(" ") as [string, string]));
  return commits.flatMap((commit) => newest.get(commit) ?? []);
}

export async function deleteRefs(git: Git, refs: string[]): Promise<void> {
  if (refs.length > 0)
    await git.text(["update-ref", "--stdin"], { input: refs.map((ref) => `delete ${ref}\n`).join("") });
}

/** The size on disk of the objects that no other ref holds. */
export async function bytesHeldOnlyBy(git: Git, refs: string[]): Promise<number> {
  if (refs.length === 0) return 0;
  const own = new Set(refs);
  const input = (await listRefs(git, "refs/")).map((ref) => `${own.has(ref) ? "" : "^"}${ref}\n`).join("");
  return Number(await git.text(["rev-list", "--disk-usage", "--objects", "--stdin"], { input }));
}
