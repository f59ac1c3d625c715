import { taskData } from "../../api/task-data.ts";
import type { Driver } from "../../engine/driver.ts";
import { EXIT, PawlError } from "../../errors.ts";
import { markPrepared, missingDocuments, needsDocuments, prepareItem } from "../../modes/roadmap/prepare.ts";
import { type Entry, itemData, requireEntry, requireRoadmap, toPrepare } from "../../roadmap/board.ts";
import { planPath, requireSlug } from "../../roadmap/layout.ts";
import { progressOf } from "../../store/progress.ts";
import { paint } from "../paint.ts";
import type { Reply } from "../reply.ts";
import { exitOf, preflightFor, type RunFlags } from "../run-task.ts";
import { showProgress } from "../show-progress.ts";
import { describeDecision } from "../summary.ts";
import { replyWith, roadmapHere } from "./roadmap.ts";

export async function prepare(slug: string | undefined, flags: RunFlags): Promise<Reply> {
  if (slug !== undefined) requireSlug(slug);
  const roadmap = await roadmapHere();
  const board = await roadmap.read();
  requireRoadmap(board);
  const entry = slug === undefined ? toPrepare(board) : requireEntry(board, slug);
  if (!entry) return { data: {}, text: () => "No item is left to prepare.", issues: board.issues };

  if (!needsDocuments(roadmap, entry)) await markPrepared(roadmap, entry.slug);
  else {
    if (roadmap.target instanceof PawlError) {
      const fix = `Write ${missingDocuments(roadmap, entry.slug).join(" and ")} yourself, or let an agent do it:`;
      throw new PawlError("NOT_PREPARED", `${fix} that needs git. ${roadmap.target.message}`);
    }
    const { workspace } = roadmap.target;
    const settings = await preflightFor(workspace, flags);
    const stopped: { at: Driver | null } = { at: null };
    const interrupted = await showProgress(workspace, flags, async ({ show, signal, linger }) => {
      stopped.at = await prepareItem(roadmap, entry, settings, { yes: flags.yes, signal, linger, onTask: show });
    });
    if (stopped.at) return unfinished(entry, stopped.at, interrupted);
  }
  const prepared = requireEntry(await roadmap.read(), entry.slug);
  const text = `${entry.slug} is ${prepared.state.replace("_", " ")}. Its plan is in ${planPath(entry.slug)}.`;
  const next = prepared.state === "done" ? "" : ` To build it: ${paint("cyan", "pawl run --all")}`;
  return replyWith(roadmap, prepared, text + next);
}

function unfinished(entry: Entry, { db, taskId }: Driver, interrupted: boolean): Reply {
  const { slug } = entry;
  const progress = progressOf(db, taskId);
  const exit = exitOf(progress, interrupted);
  if (exit === EXIT.failed) throw new PawlError("ABANDONED", `${slug} was abandoned before it was prepared.`);
  const parts = [
    ...progress.decisions.map((decision) => describeDecision(slug, decision)),
    `${interrupted ? "Interrupted. To" : "Then, to"} carry on: ${paint("cyan", `pawl roadmap prepare ${slug}`)}`,
  ];
  const data = { ...itemData(entry), decisions: taskData(progress).decisions };
  return { data, text: () => `\n${parts.join("\n\n")}`, exit };
}
