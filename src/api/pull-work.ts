import { effortFor } from "../agents/settings.ts";
import { PawlError } from "../errors.ts";
import { type Board, findEntry } from "../roadmap/board.ts";
import { mayEdit, ROLE_TABLE } from "../roles/roles.ts";
import type { Caller } from "../run/pull/caller.ts";
import type { Activity } from "../run/pull/ensure-runner.ts";
import { Search } from "../run/pull/find-work.ts";
import type { Brief } from "../run/pull/job-host.ts";
import { reconcile } from "../run/reconcile.ts";
import type { Roadmap } from "../run/roadmap/roadmap.ts";
import { absences } from "../store/availability.ts";
import { openDecisions } from "../store/decisions.ts";
import { type PulledJob, partOfPulledJob } from "../store/pulled-jobs.ts";
import { findTask } from "../store/tasks.ts";
import { decisionView } from "../store/view/view.ts";
import type { Call } from "./connection.ts";

/** What a caller gets when it asks for work. */
export type Offer = ReturnType<typeof jobOffer | typeof noJobFree | typeof finished>;

/** Leases the next job to the caller. With `job`, it shows one that the caller holds. Null means that nothing is left. */
export async function nextJob(call: Call, { slug, job }: { slug?: string; job?: number }): Promise<Offer | null> {
  const caller = call.caller();
  const held = job === undefined ? undefined : caller.require(job);
  if (held?.state === "taken") return jobOffer(caller, held);
  const named = slug === undefined ? null : caller.workspace.taskByName(slug);
  if (named) await reconcile(caller.workspace, caller.workspace.driverFor(named.id));
  const found = await new Search(caller, call.roadmap, slug, call.signal).run();
  if (found.kind === "job") return jobOffer(caller, found.pulled);
  if (found.kind === "wait") return noJobFree(caller, found.tasks);
  return slug === undefined ? null : finished(call.roadmap, found.board, slug);
}

export function jobOffer(
  { workspace: { db } }: Caller,
  { id, role, task, step, worktree, agent, expiresAt }: PulledJob,
) {
  const { order } = partOfPulledJob<Brief>(db, id, "brief");
  const { prompt, attempt, images } = order;
  const expires_at = new Date(expiresAt ?? 0).toISOString();
  // A caller that hands jobs to other models needs a level even where the settings name none.
  const usual = ["plan", "review"].includes(ROLE_TABLE[order.role].does) ? "high" : "medium";
  const effort = effortFor(order.agent ?? {}, order.role) ?? usual;
  const job = { id, role, task, step, worktree, prompt, agent, effort, attempt, images, expires_at };
  return { kind: "job" as const, job, mayEdit: mayEdit(order.role) };
}

export function noJobFree(caller: Caller, tasks: [string, Activity][]) {
  const { db, clock } = caller.workspace;
  return {
    kind: "wait" as const,
    tasks: tasks.map(([name, activity]) => ({ name, activity })),
    held: caller.held().map(({ id }) => id),
    decisions: tasks.flatMap(([name]) => {
      const task = findTask(db, name);
      return task
        ? openDecisions(db, task.id).map((decision) => ({ ...decisionView(name, decision), task: name }))
        : [];
    }),
    unavailable: absences(db, clock.now()).map(({ agent, until }) => ({ agent, until: new Date(until).toISOString() })),
  };
}

/** An item or a task that needs no more work. */
export function finished({ workspace }: Roadmap, board: Board, slug: string) {
  const archive = board.finished.get(slug) ?? null;
  const task = workspace?.taskByName(slug);
  const isDone = archive !== null || findEntry(board, slug)?.state === "done";
  if (!isDone && task?.state !== "complete") throw new PawlError("ABANDONED", `${slug} was abandoned.`);
  const merged = task?.record.merged ?? false;
  return { kind: "finished" as const, slug, merged, archive, isDone, target: task?.target, branch: task?.branch };
}
