import * as z from "zod";
import { mayEdit } from "../../agents/agent.ts";
import { loadConfig } from "../../config/config.ts";
import { PawlError } from "../../errors.ts";
import { isRole } from "../../machines/effects.ts";
import type { Caller } from "../../modes/pull/caller.ts";
import { ensureRunner } from "../../modes/pull/ensure-runner.ts";
import { withCaller } from "../../modes/pull/preflight.ts";
import { requireSlug } from "../../roadmap/layout.ts";
import { setUnavailable } from "../../store/availability.ts";
import { lastReported, openPulledJobs, type PulledJob } from "../../store/pulled-jobs.ts";
import { findTask } from "../../store/tasks.ts";
import { isAlive } from "../../system/processes.ts";
import { oneLine } from "../../text/inert.ts";
import { didYouMean } from "../../text/nearest.ts";
import { invalid, slug } from "../arguments.ts";
import { tool } from "../tool.ts";

const phase = z.enum(["build", "review"]);
const status = z.enum(["pending", "complete", "approved", "changes_requested"]);

type Phase = z.infer<typeof phase>;
type Status = z.infer<typeof status>;

/** What each status says in place of a result. Null gives the job back. */
const MEANINGS: Record<Phase, Partial<Record<Status, object | null>>> = {
  build: { complete: {}, pending: null },
  review: { approved: { verdict: "approve" }, changes_requested: { verdict: "revise" }, pending: null },
};
const DEFAULT_ABSENCE_MS = 30 * 60_000;

export const markPhase = tool({
  name: "mark_phase",
  description:
    "Report a job from next_work. Give job and result. Pawl then commits, checks and reviews the work itself, whatever you report. In place of job and result, you may give slug, phase and status.",
  input: z.object({
    job: z.int().optional().describe("The job's id"),
    result: z.record(z.string(), z.unknown()).optional().describe("The JSON object that the job's prompt asks for"),
    slug: slug.optional(),
    phase: phase.optional(),
    status: status
      .optional()
      .describe("For build: complete. For review: approved or changes_requested. Pending gives the job back undone"),
  }),
  run({ job, result, slug, phase, status }, call) {
    const caller = call.caller();
    if (phase && status && !(status in MEANINGS[phase]))
      throw invalid(`The ${phase} phase has no status "${status}". Use ${Object.keys(MEANINGS[phase]).join(" or ")}.`);
    const pulled = job === undefined ? meant(caller, slug, phase, status) : caller.require(job);
    const { id, task, role, step } = pulled;
    if (slug !== undefined && slug !== task) throw invalid(`Job ${id} belongs to ${task}, and not to ${slug}.`);
    const said = status ? saidBy(pulled, phase, status) : {};
    if (said === undefined)
      throw invalid(`Job ${id} is the ${role}'s, in the ${phaseOf(pulled)} phase. Give its result.`);
    const isNews = caller.report(id, said && { ...said, ...result });
    try {
      ensureRunner(caller, task, new Map());
    } catch (error) {
      if (!(error instanceof PawlError)) throw error;
      call.roadmap.warn(error.code, error.message);
    }
    const what = !isNews ? "had been reported already" : said ? "is reported" : "is given back";
    const data = { reported: { id, role, task, step }, repeat: !isNews };
    return { status: "OK", message: `Job ${id} ${what}.`, next: "Call next_work.", data };
  },
});

function phaseOf({ role }: PulledJob): Phase {
  return role === "critic" || role.endsWith("reviewer") ? "review" : "build";
}

/** Undefined if that status cannot be meant for this job. */
function saidBy(pulled: PulledJob, phase: Phase | undefined, status: Status): object | null | undefined {
  // Setting the review back to pending is how a caller says that its repair is ready to be looked at.
  if (phase === "review" && status === "pending" && isRole(pulled.role) && mayEdit(pulled.role)) return {};
  return (phase ?? phaseOf(pulled)) === phaseOf(pulled) ? MEANINGS[phaseOf(pulled)][status] : undefined;
}

/** The job that a slug, a phase and a status stand for. */
function meant(
  caller: Caller,
  slug: string | undefined,
  phase: Phase | undefined,
  status: Status | undefined,
): PulledJob {
  if (slug === undefined || !phase || !status)
    throw invalid("Give `job`, the id that next_work gave you, with `result`. Or give `slug`, `phase` and `status`.");
  const { db } = caller.workspace;
  if (!findTask(db, slug)) requireSlug(slug);
  const fits = (pulled: PulledJob) => pulled.task === slug && saidBy(pulled, phase, status) !== undefined;
  const orphans = openPulledJobs(db).filter((pulled) => pulled.state === "taken" && !isAlive(pulled.caller));
  const own = caller.held().filter(fits);
  const [first, ...others] = own.length > 0 ? own : orphans.filter(fits);
  if (first && others.length > 0)
    throw invalid(
      `You hold several jobs of ${slug}. Give \`job\`: ${[first, ...others].map(({ id }) => id).join(", ")}.`,
    );
  const pulled = first ?? lastReported(db, slug, caller.name);
  if (pulled && fits(pulled)) return pulled;
  throw new PawlError("STALE_JOB", `You hold no job in the ${phase} phase of ${slug}.`);
}

export const markAgentUnavailable = tool({
  name: "mark_agent_unavailable",
  description:
    "Record that an agent is at a usage limit. Its jobs go to the next agent, or wait, and spend no attempt.",
  input: z.object({
    agent: z.string().describe("A job's agent, such as claude"),
    reason: z.string().default("usage limit").describe("Such as rate_limited or quota_exhausted"),
    unavailable_until: z.string().optional().describe("An ISO 8601 time. By default, 30 minutes from now"),
  }),
  run({ agent, reason, unavailable_until }, call) {
    const caller = call.caller();
    const { db, clock, repository, redact } = caller.workspace;
    const known = Object.keys(withCaller(loadConfig(repository.root)).agents);
    if (!known.includes(agent))
      throw new PawlError("AGENT_NOT_FOUND", `No agent is named "${agent}".${didYouMean(agent, known)}`);
    const until = unavailable_until === undefined ? clock.now() + DEFAULT_ABSENCE_MS : timeOf(unavailable_until);
    const time = new Date(until).toISOString();
    const held = caller.held().filter((job) => job.agent === agent && (job.expiresAt ?? 0) > clock.now());
    db.write(() => {
      setUnavailable(db, { agent, until, reason: oneLine(redact(reason), 200) });
      for (const { id } of held) caller.report(id, { unavailable_until: time });
    });
    const back = held.map(({ id }) => ` Job ${id} is given back.`).join("");
    const message = `${agent} is unavailable until ${time}.${back}`;
    return { status: "OK", message, next: "Call next_work.", data: { agent, unavailable_until: time } };
  },
});

/** A time without a zone is in UTC. */
function timeOf(text: string): number {
  const [, time, zone = "Z"] =
    /^(\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?$/.exec(text) ?? [];
  const at = time ? Date.parse(time.replace(" ", "T") + zone) : Number.NaN;
  if (Number.isNaN(at))
    throw invalid("`unavailable_until` is not an ISO 8601 time. Give one such as 2030-01-01T09:00:00Z.");
  return at;
}
