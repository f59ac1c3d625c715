import { join } from "node:path";
import type { Driver } from "../../engine/driver.ts";
import { PawlError } from "../../errors.ts";
import { fingerprint } from "../../plan/read.ts";
import {
  type Board,
  dependenciesUnmet,
  type Entry,
  nothingToStart,
  requireEntry,
  startable,
} from "../../roadmap/board.ts";
import { planPath } from "../../roadmap/layout.ts";
import { draftedPlan } from "../../store/roadmap.ts";
import { findTask, freeName, isOver } from "../../store/tasks.ts";
import { nameInUse, taskForPlan } from "../create.ts";
import { type RunSettings, rulesOf } from "../preflight.ts";
import { isPreparing, taskOf } from "./item-task.ts";
import { mark, writeMarks } from "./marks.ts";
import { endDrafting, missingDocuments, planOfItem } from "./prepare.ts";
import type { Roadmap } from "./roadmap.ts";

export function firstStartable(board: Board): Entry {
  const [first] = startable(board);
  if (!first) throw nothingToStart(board);
  return first;
}

/** Marks the first item that can be started as in progress, and makes no task. Of several who race, each gets another. */
export function claimFirst(roadmap: Roadmap): Promise<Entry> {
  return roadmap.exclusively(async () => {
    const entry = firstStartable(await roadmap.read());
    const earlier = taskOf(roadmap, entry.slug);
    // Beside an ended task, the mark would be read as that task's.
    if (roadmap.workspace && earlier && isOver(earlier)) freeName(roadmap.workspace.db, entry.slug);
    await mark(roadmap, entry.slug, "in_progress");
    return { ...entry, state: "in_progress" };
  });
}

/** Throws unless work may begin on an item that has no task yet. */
async function requireStartable(roadmap: Roadmap, board: Board, entry: Entry): Promise<void> {
  const { slug, state, unmet } = entry;
  const fix = `Prepare it with \`pawl roadmap prepare ${slug}\`.`;
  if (state === "pending") throw new PawlError("ITEM_NOT_READY", `${slug} is pending. ${fix}`);
  if (unmet.length > 0) throw dependenciesUnmet(board, [entry]);
  const missing = await missingDocuments(roadmap, slug);
  if (missing.length > 0) throw new PawlError("NOT_PREPARED", `${slug} lacks ${missing.join(" and ")}. ${fix}`);
}

/**
 * The task that builds an item. If there is none, the item is marked as in progress and its task is made, from a
 * target that holds its dependencies. Of several who race, one finds `isNew`. Null means that the item is done.
 */
export async function claim(
  roadmap: Roadmap,
  slug: string,
  settings: RunSettings,
  { signal, asRead }: { signal?: AbortSignal; asRead?: boolean } = {},
): Promise<{ driver: Driver; isNew: boolean } | null> {
  const { workspace, branch } = roadmap.requireTarget();
  await endDrafting(roadmap, slug);
  return roadmap.exclusively(async () => {
    await writeMarks(roadmap);
    const board = await roadmap.read();
    const entry = requireEntry(board, slug);
    if (entry.state === "done") return null;
    const earlier = findTask(workspace.db, slug);
    if (earlier && !isOver(earlier)) {
      if (!taskOf(roadmap, slug)) throw nameInUse(earlier);
      if (!isPreparing(earlier)) return { driver: workspace.driverFor(earlier.id), isNew: false };
    }
    await requireStartable(roadmap, board, entry);
    const file = join(roadmap.root, planPath(slug));
    const loaded = await planOfItem(roadmap, slug);
    const creation = {
      name: slug,
      target: branch,
      inputs: settings.inputs,
      rules: rulesOf(settings, {}),
      fresh: earlier !== null,
      writesOut: !asRead,
      vetted: draftedPlan(workspace.db, slug) !== fingerprint(loaded.text),
    };
    // The mark is in the task's base, so that a lone task merges by a fast-forward. But beside an ended task, a mark
    // would be read as that task's.
    if (!earlier) await mark(roadmap, slug, "in_progress");
    const created = await taskForPlan(workspace, file, loaded, creation);
    await mark(roadmap, slug, "in_progress");
    return created;
  }, signal);
}
