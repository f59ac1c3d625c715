import * as z from "zod";
import { nextJob, type Offer } from "../../api/pull-work.ts";
import { slug } from "../arguments.ts";
import { ASK_THE_USER, decisionsData, describeDecisions } from "../decisions.ts";
import { type Answer, tool } from "../tool.ts";

export const nextWork = tool({
  name: "next_work",
  description:
    "Take the next job: from a task in progress, or else from the first ready roadmap item whose dependencies are met. Do what the job's prompt says, in the job's worktree, and then call mark_phase.",
  input: z.object({
    slug: slug.optional().describe("Only this roadmap item, or task"),
    job: z.int().optional().describe("Show again a job that you hold, and take none"),
  }),
  async run(input, call) {
    const offer = await nextJob(call, input);
    return offer ? answerTo(offer) : { status: "COMPLETE", message: "Nothing is left to do.", data: {} };
  },
});

/** `again` says what to call when there is nothing to do but wait. */
export function answerTo(offer: Offer, again = "Call next_work again."): Answer {
  if (offer.kind === "job") return handedOut(offer);
  return offer.kind === "wait" ? waiting(offer, again) : completed(offer);
}

function handedOut({ job, mayEdit }: Extract<Offer, { kind: "job" }>): Answer {
  const { id, role, task, step, worktree, prompt, agent, effort, images, expires_at } = job;
  const manner = mayEdit
    ? "Edit only there, and leave git to Pawl."
    : "Edit nothing. If you can, give it to a subagent that has not seen this conversation.";
  const pictures = images.length > 0 ? ` These images go with it: ${images.join(", ")}.` : "";
  return {
    status: "OK",
    message: `Job ${id} is yours until ${expires_at}: the ${role} (${agent}, ${effort} effort) for ${step ? `${step} of ` : ""}${task}. Follow its prompt in ${worktree}. ${manner}${pictures}`,
    next: `Call mark_phase with job ${id}, and as result the JSON object that the prompt asks for.`,
    data: { job },
    attachment: prompt,
  };
}

const DOING: Record<Extract<Offer, { kind: "wait" }>["tasks"][number]["activity"], string> = {
  working: "Pawl is at work on",
  out: "Callers hold all the jobs of",
  elsewhere: "Pawl's own agents are running",
  stuck: "Nothing can move in",
  none: "Nothing is left of",
};

function waiting({ tasks, held, unavailable, ...offer }: Extract<Offer, { kind: "wait" }>, again: string): Answer {
  const decisions = decisionsData(offer.decisions);
  const lines = [
    "No job is free.",
    ...tasks.slice(0, 20).map(({ name, activity }) => `${DOING[activity]} ${name}.`),
    ...unavailable.map(({ agent, until }) => `${agent} is unavailable until ${until}.`),
    ...held.map((id) => `You hold job ${id}. To see it again, call next_work with job ${id}.`),
    ...describeDecisions(decisions),
  ];
  const next = held.length > 0 ? "Finish what you hold, and call mark_phase." : decisions.length > 0 && ASK_THE_USER;
  return {
    status: "WAIT",
    message: lines.join("\n"),
    next: next || again,
    data: { tasks, held, decisions, unavailable },
  };
}

function completed({ slug, merged, archive, isDone, target, branch }: Extract<Offer, { kind: "finished" }>): Answer {
  const unmerged = isDone ? "done" : `complete on ${branch}, and not merged`;
  const unarchived = merged ? `merged into ${target}` : unmerged;
  return {
    status: "COMPLETE",
    message: `${slug} is ${archive ? `done, and archived in ${archive}` : unarchived}.`,
    next:
      isDone || merged
        ? "Call next_work without a slug."
        : `To merge it, call start_run with task "${slug}" and merge.`,
    data: { slug, merged, archive },
  };
}
