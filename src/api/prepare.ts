import type { Driver } from "../engine/driver.ts";
import { EXIT, PawlError } from "../errors.ts";
import { type Entry, itemData, requireEntry, requireRoadmap, toPrepare } from "../roadmap/board.ts";
import { requireSlug } from "../roadmap/layout.ts";
import { markPrepared, missingDocuments, needsDocuments, prepareItem } from "../run/roadmap/prepare.ts";
import type { Roadmap } from "../run/roadmap/roadmap.ts";
import { exitOf, type Flags, observedBy, settingsFor, wasInterrupted } from "./carry-on.ts";
import { type ItemData, itemResult } from "./roadmap.ts";
import type { Result } from "./shapes.ts";
import { type DecisionView, taskData, viewOf } from "./view.ts";

export type Preparation = { kind: "preparation" } & Result<object> &
  (
    | { outcome: "nothing-left" }
    | { outcome: "prepared"; item: ItemData & { plan: string } }
    /** Its agents stopped short, for a person or at an interruption. */
    | { outcome: "stopped"; item: ItemData; decisions: DecisionView[] }
  );

/** Has an item's missing documents written, and marks it ready. By default, the first pending item's. */
export async function prepare(roadmap: Roadmap, slug: string | undefined, flags: Flags): Promise<Preparation> {
  const kind = "preparation";
  if (slug !== undefined) requireSlug(slug);
  const board = await roadmap.read();
  requireRoadmap(board);
  const entry = slug === undefined ? toPrepare(board) : requireEntry(board, slug);
  if (!entry) return { kind, outcome: "nothing-left", data: {}, issues: board.issues };
  const stopped = (await needsDocuments(roadmap, entry))
    ? await draft(roadmap, entry, flags)
    : void (await markPrepared(roadmap, entry.slug));
  if (!stopped) {
    const result = itemResult(roadmap, requireEntry(await roadmap.read(), entry.slug));
    return { kind, outcome: "prepared", item: result.data, ...result };
  }
  const view = viewOf(roadmap.requireTarget().workspace, stopped.taskId);
  const exit = exitOf(view, wasInterrupted(flags));
  if (exit === EXIT.failed) throw new PawlError("ABANDONED", `${entry.slug} was abandoned before it was prepared.`);
  const item = itemData(entry);
  const data = { ...item, decisions: taskData(view).decisions };
  return { kind, outcome: "stopped", item, decisions: view.decisions, data, exit };
}

async function draft(roadmap: Roadmap, entry: Entry, flags: Flags): Promise<Driver | null> {
  if (roadmap.target instanceof PawlError) {
    const fix = `Write ${(await missingDocuments(roadmap, entry.slug)).join(" and ")} yourself, or let an agent do it:`;
    throw new PawlError("NOT_PREPARED", `${fix} that needs git. ${roadmap.target.message}`);
  }
  const settings = await settingsFor(roadmap.target.workspace, flags);
  return prepareItem(roadmap, entry, settings, { yes: flags.yes, ...observedBy(flags) });
}
