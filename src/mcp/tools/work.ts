import * as z from "zod";
import { mayEdit } from "../../agents/agent.ts";
import { PawlError } from "../../errors.ts";
import type { Caller } from "../../modes/pull/caller.ts";
import type { Activity } from "../../modes/pull/ensure-runner.ts";
import { Search } from "../../modes/pull/find-work.ts";
import type { Brief } from "../../modes/pull/job-host.ts";
import { type Board, findEntry } from "../../roadmap/board.ts";
import { absences } from "../../store/availability.ts";
import { type PulledJob, partOfPulledJob } from "../../store/pulled-jobs.ts";
import { findTask } from "../../store/tasks.ts";
import type { Roadmap } from "../../tasks/roadmap/roadmap.ts";
import { slug } from "../arguments.ts";
import { ASK_THE_USER, decisionsOf, describeDecisions } from "../decisions.ts";
import { type Answer, tool } from "../tool.ts";

export const nextWork = tool({
  name: "next_work",
  description:
    "Take the next job: from a task in progress, or else from the first ready roadmap item whose dependencies are met. Do what the job's prompt says, in the job's worktree, and then call mark_phase.",
  input: z.object({
    slug: slug.optional().describe("Only this roadmap item, or task"),
    job: z.int().optional().describe("Show again a job that you hold, and take none"),
  }),
  async run({ slug, job }, { roadmap, caller: callerOf, signal }) {
    const caller = callerOf();
    const held = job === undefined ? undefined : caller.require(job);
    if (held?.state === "taken") return handedOut(caller, held);
    const found = await new Search(caller, roadmap, slug, signal).run();
    if (found.kind === "job") return handedOut(caller, found.pulled);
    if (found.kind === "wait") return waiting(caller, found.tasks, "Call next_work again.");
    if (slug !== undefined) return completed(roadmap, found.board, slug);
    return { status: "COMPLETE", message: "Nothing is left to do.", data: {} };
  },
});

export function handedOut({ workspace: { db } }: Caller, pulled: PulledJob): Answer {
  const { id, role, task, step, worktree, agent, expiresAt } = pulled;
  const { order } = partOfPulledJob<Brief>(db, id, "brief");
  const { prompt, attempt, images } = order;
  const expires_at = new Date(expiresAt ?? 0).toISOString();
  const manner = mayEdit(order.role)
    ? "Edit only there, and leave git to Pawl."
    : "Edit nothing. If you can, give it to a subagent that has not seen this conversation.";
  const pictures = images.length > 0 ? ` These images go with it: ${images.join(", ")}.` : "";
  return {
    status: "OK",
    message: `Job ${id} is yours until ${expires_at}: the ${role} (${agent}) for ${step ? `${step} of ` : ""}${task}. Follow its prompt in ${worktree}. ${manner}${pictures}`,
    next: `Call mark_phase with job ${id}, and as result the JSON object that the prompt asks for.`,
    data: { job: { id, role, task, step, worktree, prompt, agent, attempt, images, expires_at } },
    attachment: prompt,
  };
}

const DOING: Record<Activity, string> = {
  working: "Pawl is at work on",
  out: "Callers hold all the jobs of",
  elsewhere: "Pawl's own agents are running",
  stuck: "Nothing can move in",
  none: "Nothing is left of",
};

/** Why no job is free. */
export function waiting(caller: Caller, tasks: [string, Activity][], again: string): Answer {
  const { db, clock } = caller.workspace;
  const decisions = tasks.flatMap(([name]) => decisionsOf(db, findTask(db, name))).slice(0, 10);
  const held = caller.held().map(({ id }) => id);
  const away = absences(db, clock.now()).map(({ agent, until }) => ({ agent, until: new Date(until).toISOString() }));
  const lines = [
    "No job is free.",
    ...tasks.slice(0, 20).map(([name, activity]) => `${DOING[activity]} ${name}.`),
    ...away.map(({ agent, until }) => `${agent} is unavailable until ${until}.`),
    ...held.map((id) => `You hold job ${id}. To see it again, call next_work with job ${id}.`),
    ...describeDecisions(decisions),
  ];
  const next = held.length > 0 ? "Finish what you hold, and call mark_phase." : decisions.length > 0 && ASK_THE_USER;
  return {
    status: "WAIT",
    message: lines.join("\n"),
    next: next || again,
    data: { tasks: tasks.map(([name, activity]) => ({ name, activity })), held, decisions, unavailable: away },
  };
}

export function completed({ workspace }: Roadmap, board: Board, slug: string): Answer {
  const archive = board.finished.get(slug) ?? null;
  const task = workspace?.hasStore ? findTask(workspace.db, slug) : null;
  const isDone = archive !== null || findEntry(board, slug)?.state === "done";
  if (!isDone && task?.state !== "complete") throw new PawlError("ABANDONED", `${slug} was abandoned.`);
  const merged = task?.record.merged ?? false;
  const where = archive
    ? `done, and archived in ${archive}`
    : merged
      ? `merged into ${task?.target}`
      : isDone
        ? "done"
        : `complete on ${task?.branch}, and not merged`;
  return {
    status: "COMPLETE",
    message: `${slug} is ${where}.`,
    next:
      isDone || merged
        ? "Call next_work without a slug."
        : `To merge it, call start_run with task "${slug}" and merge.`,
    data: { slug, merged, archive },
  };
}
