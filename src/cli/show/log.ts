import { setTimeout as sleep } from "node:timers/promises";
import type { log } from "../../api/commands/log.ts";
import { followEvents } from "../../api/log.ts";
import { type LoggedEvent, viewOf } from "../../api/view.ts";
import type { Given, Show } from "../define.ts";
import { eventLine } from "../event-line.ts";
import { interruptible } from "../interrupt.ts";
import { indent, paint, print } from "../paint.ts";

export const showLog: Show<Given<typeof log>> = {
  flags: {
    follow: { kind: "flag", short: "f", help: "keep printing until the task ends" },
    full: { kind: "flag", help: "with whole prompts, output and findings" },
  },
  async reply({ perform, workspace, input: { task = "", step, follow, full, json } }) {
    const { id, name } = viewOf(workspace, task);
    const describe = (event: LoggedEvent) =>
      [
        eventLine(event, (event.step ?? name).padEnd(name.length)),
        ...transitionOf(event),
        ...(full ? detailsOf(event) : []),
      ].join("");
    if (follow) {
      const out = json ? process.stderr : process.stdout;
      const stop = followEvents(workspace, id, (event) => print(out, describe(event)), { after: 0, step });
      await interruptible(async (signal) => {
        while (!signal.aborted && !viewOf(workspace, id).hasEnded) await sleep(200);
      }).finally(stop);
    }
    const { data, logged } = await perform();
    return { data, text: () => (follow ? "" : logged.map(describe).join("\n")) };
  },
};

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
