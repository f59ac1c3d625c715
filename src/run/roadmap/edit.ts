import { PawlError } from "../../errors.ts";
import {
  type Entry,
  findEntry,
  requireEntry,
  requireOrder,
  requireRoadmap,
  requireWellFormed,
} from "../../roadmap/board.ts";
import { printDependencies, readDependencies } from "../../roadmap/dependencies.ts";
import { newlineOf, readItems, withItem } from "../../roadmap/items.ts";
import { DEPENDENCIES_FILE, ROADMAP_FILE } from "../../roadmap/layout.ts";
import { some } from "../../text/phrases.ts";
import { change } from "./change.ts";
import { markMessage, writeMarks } from "./marks.ts";
import type { Roadmap } from "./roadmap.ts";

/** Adds a pending item at the end of the roadmap, which is made if there is none. */
export function addItem(roadmap: Roadmap, slug: string, description: string, after: string[]): Promise<Entry> {
  requireWellFormed(slug, after);
  return roadmap.exclusively(async () => {
    const board = await roadmap.read();
    const taken = findEntry(board, slug) ? "on the roadmap" : board.finished.get(slug) && "archived";
    if (taken) throw new PawlError("DUPLICATE_ITEM", `${slug} is already ${taken}. Choose another slug.`);
    requireOrder(board, slug, after);
    const edit = (text: string) => withItem(text, slug, description);
    const { items, issues } = readItems(edit((await roadmap.text(ROADMAP_FILE)) ?? ""));
    if (items.at(-1)?.slug !== slug) {
      const block = issues.find(({ code }) => code === "UNCLOSED_BLOCK");
      const { message = `"- [ ] ${slug}" would be read as the legend. Choose another slug.`, line } = block ?? {};
      throw new PawlError(block ? "UNCLOSED_BLOCK" : "INVALID_SLUG", message, { file: ROADMAP_FILE, line });
    }
    // The order comes first, so that the item is never there without it.
    if (after.length > 0) await writeDependencies(roadmap, slug, after);
    await change(roadmap, { path: ROADMAP_FILE, message: markMessage(slug, "pending"), edit });
    await writeMarks(roadmap);
    return requireEntry(await roadmap.read(), slug);
  });
}

/** Replaces what an item comes after. It writes nothing unless every check passes. */
export function setDependencies(roadmap: Roadmap, slug: string, after: string[]): Promise<Entry> {
  requireWellFormed(slug, after);
  return roadmap.exclusively(async () => {
    const board = await roadmap.read();
    requireRoadmap(board);
    const noted = requireEntry(board, slug).noted.filter((each) => !after.includes(each));
    requireOrder(board, slug, after);
    await writeDependencies(roadmap, slug, after);
    await writeMarks(roadmap);
    if (noted.length > 0)
      roadmap.warn("NOTED_DEP", `${slug} also comes after ${some(noted)}, by a note on its line in ${ROADMAP_FILE}.`);
    return requireEntry(await roadmap.read(), slug);
  });
}

async function writeDependencies(roadmap: Roadmap, slug: string, after: string[]): Promise<void> {
  const edit = (text: string) =>
    printDependencies(new Map(readDependencies(text)).set(slug, [...new Set(after)]), newlineOf(text));
  const isEmpty = edit((await roadmap.text(DEPENDENCIES_FILE)) ?? "") === null;
  const message = isEmpty ? "deps: remove empty dependencies.json" : "deps: update dependencies.json";
  await change(roadmap, { path: DEPENDENCIES_FILE, message, edit });
}
