import { loadConfig } from "../config/config.ts";
import { invalidArgument, PawlError } from "../errors.ts";
import { requireSlug } from "../roadmap/layout.ts";
import { isRole, mayEdit, ROLE_TABLE } from "../roles/roles.ts";
import { withCaller } from "../run/preflight.ts";
import type { Caller } from "../run/pull/caller.ts";
import { ensureRunner } from "../run/pull/ensure-runner.ts";
import { setUnavailable } from "../store/availability.ts";
import { lastReported, openPulledJobs, type PulledJob } from "../store/pulled-jobs.ts";
import { findTask } from "../store/tasks.ts";
import { isAlive } from "../system/processes.ts";
import { oneLine } from "../text/inert.ts";
import { didYouMean } from "../text/nearest.ts";
import type { Call } from "./connection.ts";

export type JobPhase = "build" | "review";
export type JobVerdict = "pending" | "complete" | "approved" | "changes_requested";

/** What each status says in place of a result. Null gives the job back. */
const MEANINGS: Record<JobPhase, Partial<Record<JobVerdict, object | null>>> = {
  build: { complete: {}, pending: null },
  review: { approved: { verdict: "approve" }, changes_requested: { verdict: "revise" }, pending: null },
};

export interface JobReport {
  job?: number;
  result?: Record<string, unknown>;
  /** These three may stand for `job` and `result`. */
  slug?: string;
  phase?: JobPhase;
  status?: JobVerdict;
}

/** Hands in a job's result, or gives the job back. A repeat changes nothing. */
export function reportJob(call: Call, { job, result, slug, phase, status }: JobReport) {
  const caller = call.caller();
  if (phase && status && !(status in MEANINGS[phase]))
    throw invalidArgument(
      `The ${phase} phase has no status "${status}". Use ${Object.keys(MEANINGS[phase]).join(" or ")}.`,
    );
  const pulled = job === undefined ? meant(caller, slug, phase, status) : caller.require(job);
  const { id, task, role, step } = pulled;
  if (slug !== undefined && slug !== task) throw invalidArgument(`Job ${id} belongs to ${task}, and not to ${slug}.`);
  const said = status ? saidBy(pulled, phase, status) : {};
  if (said === undefined)
    throw invalidArgument(`Job ${id} is the ${role}'s, in the ${jobPhaseOf(pulled)} phase. Give its result.`);
  const isNews = caller.report(id, said && { ...said, ...result });
  try {
    ensureRunner(caller, task, new Map());
  } catch (error) {
    if (!(error instanceof PawlError)) throw error;
    call.roadmap.warn(error.code, error.message);
  }

  return { reported: { id, role, task, step }, repeat: !isNews, givenBack: said === null };
}

function jobPhaseOf({ role }: PulledJob): JobPhase {
  return isRole(role) && ROLE_TABLE[role].does === "review" ? "review" : "build";
}

/** Undefined if that status cannot be meant for this job. */
function saidBy(pulled: PulledJob, phase: JobPhase | undefined, status: JobVerdict): object | null | undefined {
  // Setting the review back to pending is how a caller says that its repair is ready to be looked at.
  if (phase === "review" && status === "pending" && isRole(pulled.role) && mayEdit(pulled.role)) return {};
  return (phase ?? jobPhaseOf(pulled)) === jobPhaseOf(pulled) ? MEANINGS[jobPhaseOf(pulled)][status] : undefined;
}

/** The job that a slug, a phase and a status stand for. */
function meant(
  caller: Caller,
  slug: string | undefined,
  phase: JobPhase | undefined,
  status: JobVerdict | undefined,
): PulledJob {
  if (slug === undefined || !phase || !status)
    throw invalidArgument(
      "Give `job`, the id that next_work gave you, with `result`. Or give `slug`, `phase` and `status`.",
    );
  const { db } = caller.workspace;
  if (!findTask(db, slug)) requireSlug(slug);
  const fits = (pulled: PulledJob) => pulled.task === slug && saidBy(pulled, phase, status) !== undefined;
  const orphans = openPulledJobs(db).filter((pulled) => pulled.state === "taken" && !isAlive(pulled.caller));
  const own = caller.held().filter(fits);
  const [first, ...others] = own.length > 0 ? own : orphans.filter(fits);
  if (first && others.length > 0)
    throw invalidArgument(
      `You hold several jobs of ${slug}. Give \`job\`: ${[first, ...others].map(({ id }) => id).join(", ")}.`,
    );
  const pulled = first ?? lastReported(db, slug, caller.name);
  if (pulled && fits(pulled)) return pulled;
  throw new PawlError("STALE_JOB", `You hold no job in the ${phase} phase of ${slug}.`);
}

/** Records an agent's usage limit, and gives back the caller's jobs for that agent. Gives their ids. */
export function reportUnavailable(call: Call, agent: string, reason: string, until: number): number[] {
  const caller = call.caller();
  const { db, clock, repository, redact } = caller.workspace;
  const known = Object.keys(withCaller(loadConfig(repository.root)).agents);
  if (!known.includes(agent))
    throw new PawlError("AGENT_NOT_FOUND", `No agent is named "${agent}".${didYouMean(agent, known)}`);
  const held = caller.held().filter((job) => job.agent === agent && (job.expiresAt ?? 0) > clock.now());
  db.write(() => {
    setUnavailable(db, { agent, until, reason: oneLine(redact(reason), 200) });
    for (const { id } of held) caller.report(id, { unavailable_until: new Date(until).toISOString() });
  });
  return held.map(({ id }) => id);
}
