import type { ReportData, ReportedJob, RoleWork } from "../../api/report-data.ts";
import { clockTime, duration } from "../../text/phrases.ts";

import { html, type Markup } from "./html.ts";
import { idOf } from "./links.ts";

/** With more steps than this, a row is one of the jobs that ran at once, and no longer one step. */
const MOST_STEP_ROWS = 30;
/** A longer time in which no job ran is cut short, to this share of the working time. */
const PAUSE = { leastMs: 60_000, share: 0.02 };
const TICKS = 5;

export interface Bar extends ReportedJob {
  start: number;
  end: number;
}

/** A time in which jobs ran, and where it starts on the axis. */
interface Stretch {
  start: number;
  end: number;
  offset: number;
}

/** A job that its runner left open is drawn up to the last that was heard of the task. */
export function barsOf({ jobs, running, writtenAt, lastEventAt }: ReportData): Bar[] {
  const openUntil = running ? writtenAt : lastEventAt;
  const bars = jobs.flatMap((job) =>
    job.startedAt === null
      ? []
      : { ...job, start: job.startedAt, end: Math.max(job.startedAt, job.endedAt ?? openUntil) },
  );
  return bars.sort((a, b) => a.start - b.start);
}

function stretchesOf(bars: Bar[]): Stretch[] {
  const stretches: Stretch[] = [];
  for (const { start, end } of bars) {
    const last = stretches.at(-1);
    if (last && start - last.end < PAUSE.leastMs) last.end = Math.max(last.end, end);
    else stretches.push({ start, end, offset: 0 });
  }
  const pauseMs = PAUSE.share * stretches.reduce((total, { start, end }) => total + end - start, 0);
  let offset = 0;
  for (const stretch of stretches) {
    stretch.offset = offset;
    offset += stretch.end - stretch.start + pauseMs;
  }
  return stretches;
}

/** How long jobs were running, without the pauses between runs and for decisions. */
export function workingMs(bars: Bar[]): number {
  return stretchesOf(bars).reduce((total, { start, end }) => total + end - start, 0);
}

export function timelineSection(report: ReportData): Markup | null {
  const bars = barsOf(report);
  const stretches = stretchesOf(bars);
  const last = stretches.at(-1);
  if (!last) return null;
  const axisMs = Math.max(1, last.offset + last.end - last.start);
  const percentAt = (at: number) => {
    const { start, offset } = stretches.findLast((stretch) => stretch.start <= at) ?? last;
    return (100 * (offset + at - start)) / axisMs;
  };
  const setBack = new Set(
    report.steps.flatMap(({ history }) => history).flatMap(({ jobId, data }) => (isSetback(data) ? jobId : [])),
  );
  const kindOf = (bar: Bar) => (setBack.has(bar.id) ? "setback" : familyOf(bar));
  const barOf = (bar: Bar) => {
    const { step, kind, agent, place, status, start, end } = bar;
    const notes = [agent, place, setBack.has(bar.id) && "set the step back", status !== "done" && status].filter(
      Boolean,
    );
    const title = `${step ?? "the task"}: ${kind}${notes.length > 0 ? ` (${notes.join(", ")})` : ""}, ${duration(end - start)} from ${clockTime(start)}`;
    return html`<a class="job ${kindOf(bar)}" ${step && html`href="#${idOf(step)}" tabindex="-1"`} title="${title}"
      style="left:${percentAt(start)}%;width:${percentAt(end) - percentAt(start)}%"></a>`;
  };
  const pauses = stretches.slice(1).map(({ start }, index) => {
    const from = stretches[index]?.end ?? start;
    return html`<i class="pause" title="Nothing ran for ${duration(start - from)}"
      style="left:${percentAt(from)}%;width:${percentAt(start) - percentAt(from)}%"></i>`;
  });
  const ticks = Array.from({ length: TICKS }, (_, index) => {
    const along = (axisMs * index) / (TICKS - 1);
    const { start, end, offset } = stretches.findLast((stretch) => stretch.offset <= along) ?? last;
    return html`<time>${clockTime(Math.min(end, start + along - offset))}</time>`;
  });
  const key = [...new Set(bars.map(kindOf)), ...(pauses.length > 0 ? ["pause"] : [])];
  const rows = rowsOf(bars, report).map(
    ([label, row]) => html`<code>${label}</code><div class="lane">${pauses}${row.map(barOf)}</div>`,
  );
  return html`<section id="timeline"><div class="heading"><h2>Timeline</h2>
    <p class="key">${key.map((kind) => html`<span class="${kind}">${kind}</span>`)}</p></div>
    <div class="card timeline">${rows}<span></span><div class="axis">${ticks}</div></div></section>`;
}

function isSetback({ setback, verdict }: Record<string, unknown>): boolean {
  return Boolean(setback) || ["revise", "needs-human"].includes((verdict as { verdict: string } | null)?.verdict ?? "");
}

const FAMILIES: Partial<Record<RoleWork, string>> = { build: "writing", document: "writing", review: "reviewing" };

function familyOf({ kind, does }: Bar): string {
  if (does) return FAMILIES[does] ?? "planning";
  return ["check", "baseline", "verify", "adopt"].includes(kind) ? "checking" : "landing";
}

function rowsOf(bars: Bar[], { steps }: ReportData): [label: string, bars: Bar[]][] {
  const own = bars.filter(({ step }) => step === null);
  const rows: [string, Bar[]][] = [];
  if (steps.length <= MOST_STEP_ROWS) {
    for (const { anchor } of steps) rows.push([anchor, bars.filter(({ step }) => step === anchor)]);
  } else {
    // Steps that land together have jobs that start together, so landing gets one row of its own.
    for (const bar of bars.filter(({ step, kind }) => step !== null && kind !== "land")) {
      const free = rows.find(([, row]) => (row.at(-1)?.end ?? 0) <= bar.start);
      if (free) free[1].push(bar);
      else rows.push([rows.length === 0 ? "steps" : "", [bar]]);
    }
    rows.push(["landing", bars.filter(({ step, kind }) => step !== null && kind === "land")]);
  }
  return [["task", own] as [string, Bar[]], ...rows].filter(([, row]) => row.length > 0);
}
