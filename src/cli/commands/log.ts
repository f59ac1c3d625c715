import { setTimeout as sleep } from "node:timers/promises";
import { events, followEvents, log } from "../../api/log.ts";
import { progressOfTask } from "../../api/status.ts";
import type { LoggedEvent } from "../../store/events.ts";
import { eventLine } from "../event-line.ts";
import { here } from "../here.ts";
import { interruptible } from "../interrupt.ts";
import { indent, paint, print } from "../paint.ts";
import type { Program } from "../reply.ts";
import { examples, replying } from "../reply.ts";

export function defineLog(program: Program): void {
  program
    .command("log")
    .description("every transition, prompt, tool call, check and verdict")
    .argument("<task>")
    .option("--step <step>", "only this step's")
    .option("-f, --follow", "keep printing until the task ends")
    .option("--full", "with whole prompts, output and findings")
    .addHelpText("after", examples("pawl log feature --follow", "pawl log feature --step step-2 --full"))
    .action(
      replying(async (task, { step, follow, full }, command) => {
        const workspace = here();
        const { id, name } = progressOfTask(workspace, task).task;
        const describe = (event: LoggedEvent) =>
          [
            eventLine(event, (event.step ?? name).padEnd(name.length)),
            ...transitionOf(event),
            ...(full ? detailsOf(event) : []),
          ].join("");
        if (follow) {
          const out = command.optsWithGlobals().json ? process.stderr : process.stdout;
          const stop = followEvents(workspace, id, (event) => print(out, describe(event)), { after: 0, step });
          await interruptible(async (signal) => {
            while (!signal.aborted && !progressOfTask(workspace, id).hasEnded) await sleep(200);
          }).finally(stop);
        }
        return {
          data: log(workspace, id, { step }),
          text: () => (follow ? "" : events(workspace, id, { step }).map(describe).join("\n")),
        };
      }),
    );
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
