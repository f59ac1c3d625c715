import { type LoggedEvent, liveOutput, type Verdict } from "../api/view.ts";
import { isProgress, styleOf } from "../text/events.ts";
import { inert, oneLine } from "../text/inert.ts";
import { bullets } from "../text/markdown.ts";
import { clockTime } from "../text/phrases.ts";
import { type Line, linesOf, type Row } from "./lines.ts";
import type { Snapshot } from "./snapshot.ts";

const OUTPUT_LINES = 3;
const NAMES_A_FAILURE = /^\s*(?:not ok\b|[✖✗×] |(?:--- )?FAIL|panic:|E {3})|(?:Error|error|ERROR)\b\S*:? +\w/;
const LEADS: Partial<Record<LoggedEvent["type"], string>> = { decision: "needs you: ", tool: "▸ " };
const UNDER_THE_MESSAGE: Row = [[" ".repeat(9)], ["│ ", "dim"]];

/** An event with the gist of what came with it. Among a whole task's events, steps' agents are not overheard. */
export function describeEvent(event: LoggedEvent, wholeTask: boolean): Line[] {
  const { type, step, message, data } = event;
  const isOverheard = (type === "tool" || type === "text") && !(wholeTask && step);
  if (!isOverheard && !isProgress(event)) return [];
  const lead: Row = [[`${clockTime(event.at)} `, "dim"]];
  if (wholeTask && step) lead.push([`${oneLine(step, 20).padEnd(7)} `, "cyan"]);
  if (type === "text") return [{ lead, text: typeof data.text === "string" ? data.text : message }];
  const tone = type === "prompt" ? "bold" : styleOf(event);
  const text = `${LEADS[type] ?? ""}${message}`;
  const details = wholeTask && step ? [] : linesOf(detailOf(event), () => "dim", UNDER_THE_MESSAGE);
  return [{ lead, text, tone }, ...details];
}

function detailOf({ type, data }: LoggedEvent): string {
  if (type === "REVIEWED") return bullets((data.verdict as Verdict | null)?.findings ?? []);
  if (type === "CODED") return (data.coder as { summary: string } | null)?.summary ?? "";
  if (typeof data.output !== "string" || (type === "tool" && !data.error)) return "";
  const lines = inert(data.output).trimEnd().split("\n");
  const telling = lines.filter((line) => NAMES_A_FAILURE.test(line)).map((line) => oneLine(line, 200));
  return (telling.length > 0 ? telling.slice(0, OUTPUT_LINES) : lines.slice(-OUTPUT_LINES)).join("\n");
}

/** The command that a step's job is running, or with null the task's own, and what it has printed so far. */
export function liveLines({ workspace, view: { jobs, running } }: Snapshot, step: string | null): Line[] {
  const job = jobs.find((open) => open.step === step);
  const live = running && job && liveOutput(workspace, job);
  return live ? [{ text: `$ ${live.label}`, tone: "bold" }, ...linesOf(live.output.trimEnd(), () => "dim")] : [];
}
