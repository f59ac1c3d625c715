import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf } from "../errors.ts";
import { type Entry, findEntry, itemData, requireEntry, requireRoadmap, toPrepare } from "../roadmap/board.ts";
import { planPath, requireSlug } from "../roadmap/layout.ts";
import { preflight } from "../run/preflight.ts";
import { raiseFailure } from "../run/pull/ensure-runner.ts";
import { isUnderWay } from "../run/pull/start.ts";
import { taskOf } from "../run/roadmap/item-task.ts";
import { markPrepared, missingDocuments, needsDocuments } from "../run/roadmap/prepare.ts";
import type { Roadmap } from "../run/roadmap/roadmap.ts";
import type { Call } from "./connection.ts";
import { finished, jobOffer, noJobFree, type Offer } from "./pull-work.ts";
import type { ItemData } from "./roadmap.ts";

const PATIENCE_MS = 12_000;

export type Preparing =
  | Offer
  | { kind: "choose"; pending: string[] }
  | { kind: "write"; item: ItemData; write: string; missing: string[]; isPlan: boolean }
  | { kind: "prepared"; item: ItemData };

/** Takes an item one step towards being ready. `byCaller` means that the caller writes what is missing, with its user. */
export async function prepareNext(call: Call, slug: string | undefined, byCaller: boolean): Promise<Preparing> {
  const { roadmap } = call;
  if (slug !== undefined) requireSlug(slug);
  const board = await roadmap.read();
  if (slug !== undefined && !findEntry(board, slug) && board.finished.has(slug)) return finished(roadmap, board, slug);
  if (slug !== undefined) requireRoadmap(board);
  const entry = slug === undefined ? !byCaller && toPrepare(board) : requireEntry(board, slug);
  if (!entry)
    return { kind: "choose", pending: board.entries.flatMap(({ slug, state }) => (state === "pending" ? slug : [])) };
  if (entry.state === "done") return finished(roadmap, board, entry.slug);
  const unfinished =
    (await needsDocuments(roadmap, entry)) && (await (byCaller ? toWrite(roadmap, entry) : drafting(call, entry)));
  return unfinished || { kind: "prepared", item: itemData(await markPrepared(roadmap, entry.slug)) };
}

async function toWrite(roadmap: Roadmap, entry: Entry): Promise<Preparing> {
  const missing = await missingDocuments(roadmap, entry.slug);
  const [path = ""] = missing;
  return {
    kind: "write",
    item: itemData(entry),
    write: join(roadmap.root, path),
    missing,
    isPlan: path === planPath(entry.slug),
  };
}

/** Pawl's own agents draft the documents. Where it has none, the jobs go to the caller. Null once they are written. */
async function drafting({ roadmap, caller: callerOf, signal }: Call, { slug }: Entry): Promise<Offer | null> {
  const caller = callerOf();
  const { workspace } = roadmap.requireTarget();
  raiseFailure(workspace, slug);
  const pulled = await preflight(workspace).then(
    () => false,
    (error: unknown) => codeOf(error) === "NO_AGENT" || Promise.reject(error),
  );
  caller.send(slug, { do: "prepare", pulled });
  for (const until = workspace.clock.now() + PATIENCE_MS; isUnderWay(workspace, slug); ) {
    signal.throwIfAborted();
    const pulled = caller.take([slug]);
    if (pulled) return jobOffer(caller, pulled);
    const isHeld = caller.held().some(({ task }) => task === slug);
    if (isHeld || workspace.clock.now() > until) break;
    await sleep(50, undefined, { signal });
  }
  raiseFailure(workspace, slug);
  const isBusy = isUnderWay(workspace, slug, taskOf(roadmap, slug)?.id);
  if (!isBusy && (await missingDocuments(roadmap, slug)).length === 0) return null;
  return noJobFree(caller, [[slug, isBusy ? "working" : "stuck"]]);
}
