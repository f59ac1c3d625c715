import { requireStep } from "../../engine/steps.ts";
import { type Job, listJobs } from "../../store/jobs.ts";
import { command, TASK, taskNamed } from "../command.ts";
import { eventData, events } from "../log.ts";

export const log = command({
  name: "log",
  summary: "every transition, prompt, tool call, check and verdict",
  group: "look",
  examples: ["pawl log feature --follow", "pawl log feature --step step-2 --full"],
  args: TASK,
  flags: { step: { kind: "text", help: "only this step's" } },
  async handle({ task, step }, context) {
    const driver = await taskNamed(context, task);
    const anchor = step && requireStep(driver, step);
    const jobs = listJobs(driver.db, driver.taskId).filter((job) => !anchor || job.step === anchor);
    const logged = events(context.workspace, driver.taskId, { step });
    return { data: { events: logged.map(eventData), jobs: jobs.map(jobData) }, logged };
  },
});

function jobData({ id, step, kind, status, agent, inputTokens, outputTokens, costUsd }: Job) {
  const usage = { input_tokens: inputTokens, output_tokens: outputTokens, cost_usd: costUsd };
  return { id, step, kind, status, agent, usage };
}
