import { setTimeout as sleep } from "node:timers/promises";
import { follow } from "../../engine/follow.ts";
import { requireStep } from "../../engine/steps.ts";
import { hasEnded } from "../../machines/states.ts";
import { type LoggedEvent, listEvents } from "../../store/events.ts";
import { type Job, listJobs } from "../../store/jobs.ts";
import { eventLine } from "../event-line.ts";
import { here } from "../here.ts";
import { interruptible } from "../interrupt.ts";
import { indent, paint, print } from "../paint.ts";
import type { Reply } from "../reply.ts";

interface Flags {
  step?: string;
  follow?: boolean;
  full?: boolean;
  json?: boolean;
}

export async function log(task: string, flags: Flags): Promise<Reply> {
  const driver = here().driverFor(task);
  const { name } = driver.task;
  const step = flags.step === undefined ? undefined : requireStep(driver, flags.step);
  const describe = (event: LoggedEvent) =>
    [
      eventLine(event, (event.step ?? name).padEnd(name.length)),
      ...transitionOf(event),
      ...(flags.full ? detailsOf(event) : []),
    ].join("");
  if (flags.follow) {
    await interruptible(async (signal) => {
      const stop = follow(driver, (event) => print(flags.json ? process.stderr : process.stdout, describe(event)), {
        after: 0,
        step,
      });
      while (!signal.aborted && !hasEnded(driver.task.state)) await sleep(200);
      stop();
    });
  }
  const events = listEvents(driver.db, driver.taskId, { step });
  const jobs = listJobs(driver.db, driver.taskId).filter((job) => step === undefined || job.step === step);
  return {
    data: {
      events: events.map(({ at, jobId, ...event }) => ({ at: new Date(at).toISOString(), ...event, job: jobId })),
      jobs: jobs.map(jobData),
    },
    text: () => (flags.follow ? "" : events.map(describe).join("\n")),
  };
}

function jobData({ id, step, kind, status, agent, inputTokens, outputTokens, costUsd }: Job) {
  return {
    id,
    step,
    kind,
    status,
    agent,
    usage: { input_tokens: inputTokens, output_tokens: outputTokens, cost_usd: costUsd },
  };
}

function transitionOf({ data: { from, to } }: LoggedEvent): string[] {
  return from === to ? [] : [paint("dim", `  → ${to}`)];
}

function detailsOf({ data }: LoggedEvent): string[] {
  const { setback, verdict } = data as {
    setback?: { evidence: string } | null;
    verdict?: { findings: string[] } | null;
  };
  const details = [
    data.prompt,
    data.output,
    data.detail,
    data.summary,
    setback?.evidence,
    verdict?.findings.join("\n"),
  ];
  return details.flatMap((text) => (typeof text === "string" && text.trim() ? `\n${indent(text.trim(), 10)}` : []));
}
