import { type Entry, findEntry, itemData, requireRoadmap } from "../roadmap/board.ts";
import { planPath } from "../roadmap/layout.ts";
import { claimFirst, firstStartable } from "../run/roadmap/claim.ts";
import { addItem, setDependencies } from "../run/roadmap/edit.ts";
import { openRoadmap, type Roadmap, workspaceIfAny } from "../run/roadmap/roadmap.ts";
import type { Result } from "./shapes.ts";

export type ItemData = ReturnType<typeof itemData>;

/** The roadmap of the project around a folder, which may have no repository. It serves one command. */
export function openProjectRoadmap(cwd: string, env: NodeJS.ProcessEnv): Promise<Roadmap> {
  return openRoadmap(workspaceIfAny(cwd, env), cwd, env);
}

export async function listItems(roadmap: Roadmap): Promise<Required<Omit<Result<{ items: ItemData[] }>, "exit">>> {
  const board = await roadmap.read();
  requireRoadmap(board);
  return { data: { items: board.entries.map(itemData) }, issues: board.issues };
}

export async function findItem(roadmap: Roadmap, slug: string): Promise<ItemData | undefined> {
  const entry = findEntry(await roadmap.read(), slug);
  return entry && itemData(entry);
}

export async function add(roadmap: Roadmap, slug: string, description: string, after: string[]) {
  return itemResult(roadmap, await addItem(roadmap, slug, description, after));
}

export async function orderAfter(roadmap: Roadmap, slug: string, after: string[]) {
  return itemResult(roadmap, await setDependencies(roadmap, slug, after));
}

/** The first ready item whose dependencies are met. With `claim`, it is marked as in progress. */
export async function nextItem(roadmap: Roadmap, { claim }: { claim?: boolean }) {
  return itemResult(roadmap, claim ? await claimFirst(roadmap) : firstStartable(await roadmap.read()));
}

export function itemResult({ warnings }: Roadmap, entry: Entry) {
  return { data: { ...itemData(entry), plan: planPath(entry.slug) }, issues: warnings };
}

export type { ItemState } from "../roadmap/items.ts";
export type { Roadmap };
