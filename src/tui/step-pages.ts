import { changeOf } from "../api/patches.ts";
import { checkResults, evidenceOfStep, stepDetails } from "../api/status.ts";
import type { StepStatus } from "../machines/states.ts";
import type { CheckRun } from "../store/check-runs.ts";
import type { StepProgress } from "../store/progress.ts";
import type { StoredStep } from "../store/steps.ts";
import { describeCounts } from "../text/evidence.ts";
import { duration, short, some } from "../text/phrases.ts";
import { labelOfStep } from "../text/progress.ts";
import { liveLines } from "./activity.ts";
import { aside, type Line, linesOf, markdownTone, pad, paragraphs, type Row, type Span, spread } from "./lines.ts";
import { type Page, type Snapshot, stopwatch } from "./snapshot.ts";

const SYMBOLS: Record<StepStatus, Span> = {
  pending: ["·", "dim"],
  claimed: ["▸", "cyan"],
  in_progress: ["▸", "cyan"],
  waiting: ["!", "yellow"],
  skipped: ["-", "dim"],
  completed: ["✓", "green"],
};
const WIDEST_ANCHOR = 16;
/** How much of a running check's output is shown under a step's activity. */
const LIVE_LINES = 8;
/** The widths from which a row has room for the agent, for the word "attempt", and for its job's time. */
const ROOM_FOR = { agent: 48, word: 72, time: 84 };

export function stepList(snapshot: Snapshot): Page {
  const { steps } = snapshot.progress;
  const longest = steps.reduce((most, { anchor }) => Math.max(most, anchor.length), 0);
  const anchorWidth = Math.min(longest, WIDEST_ANCHOR);
  return {
    title: "Steps",
    cursor: Math.max(0, snapshot.step ? steps.indexOf(snapshot.step) : 0),
    rows: (width) => ({
      length: steps.length,
      slice: (from, to) => steps.slice(from, to).map((step) => stepRow(snapshot, step, anchorWidth, width)),
    }),
  };
}

function stepRow(snapshot: Snapshot, step: StepProgress, anchorWidth: number, width: number): Row {
  const { jobs, running, now, type } = snapshot;
  const { anchor, title, status, state, attempts, proven } = step;
  const { coder, claim, completion } = detailsOf(snapshot, anchor).record;
  const job = jobs.find((open) => open.step === anchor);
  const isSelected = step === snapshot.step;
  const [symbol, statusTone] = SYMBOLS[status];
  const tone = status === "completed" && !proven ? "yellow" : statusTone;
  const statusLabel = labelOfStep(step, completion?.how === "landed").replace("landed ", "");
  const doing = status === "waiting" ? "needs you" : job && !running ? "stopped" : statusLabel;
  const attempt = attempts + (state === "building.implementing" ? 1 : 0);
  const isRoomy = width >= ROOM_FOR.word;
  const left: Row = [
    [isSelected ? "› " : "  ", "bold"],
    [`${symbol} `, tone],
    ...pad([[anchor, isSelected ? "bold" : "dim"]], anchorWidth),
    ["  "],
    [type.phrase(title), isSelected ? "bold" : status === "skipped" ? "dim" : null],
  ];
  const right: Row = [
    ...pad([[doing, tone]], 10),
    ...pad([[type.phrase(job?.agent ?? claim?.owner ?? coder?.agent ?? ""), "dim"]], 9),
    [" "],
    ...pad(
      [[attempt > 0 ? `${isRoomy ? "attempt " : "#"}${attempt}` : "", attempt > 1 ? "yellow" : "dim"]],
      isRoomy ? 10 : 3,
    ),
  ];
  if (width >= ROOM_FOR.time)
    right.push([(running && job?.startedAt ? stopwatch(now - job.startedAt) : "").padStart(5), "dim"]);
  return width < ROOM_FOR.agent ? spread(left, [[doing, tone]], width) : spread(left, right, width);
}

/** What can be seen of the selected step. */
export function stepPages(snapshot: Snapshot, step: StepProgress): Page[] {
  const { progress, sources, type } = snapshot;
  const page = (title: string, lines: () => Line[], follows = false): Page => ({
    title,
    subject: step.anchor,
    follows,
    rows: (width) => type.rows(lines(), width),
  });
  const diff = () => {
    const change = changeOf(detailsOf(snapshot, step.anchor));
    return change ? sources.diff(progress.task, change) : [aside("It has committed no change.")];
  };
  const live = liveLines(snapshot, step.anchor);
  const activity = () => {
    const lines = sources.activity(progress.task.id, { step: step.anchor });
    return lines.length > 0
      ? [...lines, ...live.slice(0, 1), ...live.slice(1).slice(-LIVE_LINES)]
      : notStarted(snapshot, step);
  };
  return [
    page("Activity", activity, step.status !== "pending"),
    page("Checks", () => (live.length > 0 ? live : checks(snapshot, step)), live.length > 0),
    page("Diff", diff),
  ];
}

function notStarted(snapshot: Snapshot, step: StepProgress): Line[] {
  const { progress } = snapshot;
  const { spec } = detailsOf(snapshot, step.anchor);
  const open = progress.steps.filter(({ status }) => status !== "completed" && status !== "skipped");
  const awaited = open.map(({ anchor }) => anchor).filter((anchor) => spec.dependsOn.includes(anchor));
  const why = awaited.length > 0 ? `It waits for ${some(awaited)}.` : "Pawl has not worked on it.";
  return paragraphs([aside(why)], linesOf(spec.body, markdownTone));
}

function checks(snapshot: Snapshot, { anchor, state }: StepProgress): Line[] {
  const { record } = detailsOf(snapshot, anchor);
  const { work } = record;
  const runs = work ? checkResults(snapshot.workspace, snapshot.progress.task.id, work.tree) : [];
  if (!work || runs.length === 0)
    return [aside(state === "building.validating" ? "The checks are running…" : "No check has run on its work.")];
  const failedFirst = runs.toSorted((a, b) => Number(a.passed) - Number(b.passed));
  return paragraphs(
    [...failedFirst.map(checkLine), ...proofLines(record), aside(`On tree ${short(work.tree)}`)],
    ...failedFirst.map(({ label, output }): Line[] =>
      output.trim() ? [{ text: `$ ${label}`, tone: "bold" }, ...linesOf(output)] : [],
    ),
  );
}

function proofLines(record: StoredStep["record"]): Line[] {
  const { evidence, summary, findings } = evidenceOfStep(record);
  const { counts, notes = [] } = record.proof ?? {};
  return [
    ...(summary
      ? [{ lead: [evidence === "tested" ? ["✓ ", "green"] : ["· ", "dim"]], text: summary } satisfies Line]
      : []),
    ...findings.map(({ kind, message }): Line => ({ lead: [["! ", "yellow"]], text: `${kind}: ${message}` })),
    ...[...(counts ? [describeCounts(counts)] : []), ...notes].map((text) => aside(text)),
  ];
}

function checkLine({ label, passed, flaky, ending, durationMs }: CheckRun): Line {
  const how = flaky ? "passed only on a second run" : passed ? "passed" : `failed (${ending})`;
  const symbol: Span = passed ? ["✓ ", flaky ? "yellow" : "green"] : ["✗ ", "red"];
  return { lead: [symbol], text: `${label} ${how} in ${duration(durationMs)}` };
}

function detailsOf({ workspace, progress }: Snapshot, anchor: string): StoredStep {
  return stepDetails(workspace, progress.task.id, anchor);
}
