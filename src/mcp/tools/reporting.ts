import * as z from "zod";
import { reportJob, reportUnavailable } from "../../api/pull-report.ts";
import { invalidArgument } from "../../errors.ts";
import { slug } from "../arguments.ts";
import { tool } from "../tool.ts";

const phase = z.enum(["build", "review"]);
const status = z.enum(["pending", "complete", "approved", "changes_requested"]);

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
  run(input, call) {
    const { givenBack, ...data } = reportJob(call, input);
    const news = givenBack ? "is given back" : "is reported";
    const what = data.repeat ? "had been reported already" : news;
    return { status: "OK", message: `Job ${data.reported.id} ${what}.`, next: "Call next_work.", data };
  },
});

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
    const until = unavailable_until === undefined ? Date.now() + DEFAULT_ABSENCE_MS : timeOf(unavailable_until);
    const time = new Date(until).toISOString();
    const back = reportUnavailable(call, agent, reason, until)
      .map((id) => ` Job ${id} is given back.`)
      .join("");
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
    throw invalidArgument("`unavailable_until` is not an ISO 8601 time. Give one such as 2030-01-01T09:00:00Z.");
  return at;
}
