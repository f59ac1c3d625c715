import { type CheckRun, type StepView, stepDetails } from "../api/view.ts";
import { describeCounts } from "../text/evidence.ts";
import { LOOKS } from "../text/looks.ts";
import { duration, short, some } from "../text/phrases.ts";
import { liveLines } from "./activity.ts";
import { aside, type Line, linesOf, markdownTone, pad, paragraphs, type Row, type Span, spread } from "./lines.ts";
import { type Page, type Snapshot, stopwatch } from "./snapshot.ts";

const WIDEST_ANCHOR = 16;
/** How much of a running check's output is shown under a step's activity. */
const LIVE_LINES = 8;
/** The widths from which a row has room for the agent, for the word "attempt", and for its job's time. */
const ROOM_FOR = { agent: 48, word: 72, time: 84 };

export function stepList(snapshot: Snapshot): Page {
  const { steps } = snapshot.view;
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

function stepRow(snapshot: Snapshot, step: StepView, anchorWidth: number, width: number): Row {
  const { view, now, type } = snapshot;
  const { jobs, running } = view;
  const { anchor, title, status, look, attempt, owner, coder } = step;
  const job = jobs.find((open) => open.step === anchor);
  const isSelected = step === snapshot.step;
  const { symbol, colour: tone } = LOOKS[look];
  const doing = look === "weak" ? look : step.label;
  const quiet = status === "skipped" ? "dim" : null;
  const left: Row = [
    [isSelected ? "› " : "  ", "bold"],
    [`${symbol} `, tone],
    ...pad([[anchor, isSelected ? "bold" : "dim"]], anchorWidth),
    ["  "],
    [type.phrase(title), isSelected ? "bold" : quiet],
  ];
  const right: Row = [
    ...pad([[doing, tone]], 10),
    ...pad([[type.phrase(job?.agent ?? owner ?? coder ?? ""), "dim"]], 9),
    [" "],
    ...attemptCell(attempt, width >= ROOM_FOR.word),
  ];
  if (width >= ROOM_FOR.time)
    right.push([(running && job?.startedAt ? stopwatch(now - job.startedAt) : "").padStart(5), "dim"]);
  return width < ROOM_FOR.agent ? spread(left, [[doing, tone]], width) : spread(left, right, width);
}

function attemptCell(attempt: number, isRoomy: boolean): Row {
  const text = `${isRoomy ? "attempt " : "#"}${attempt}`;
  return pad([[attempt > 0 ? text : "", attempt > 1 ? "yellow" : "dim"]], isRoomy ? 10 : 3);
}

/** What can be seen of the selected step. */
export function stepPages(snapshot: Snapshot, step: StepView): Page[] {
  const { view, sources, type } = snapshot;
  const page = (title: string, lines: () => Line[], follows = false): Page => ({
    title,
    subject: step.anchor,
    follows,
    rows: (width) => type.rows(lines(), width),
  });
  const diff = () => sources.diff(view.id, step.anchor) ?? [aside("It has committed no change.")];
  const live = liveLines(snapshot, step.anchor);
  const activity = () => {
    const lines = sources.activity(view.id, { step: step.anchor });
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

function notStarted(snapshot: Snapshot, step: StepView): Line[] {
  const { view } = snapshot;
  const spec = stepDetails(snapshot.workspace, view.id, step.anchor);
  const open = view.steps.filter(({ status }) => status !== "completed" && status !== "skipped");
  const awaited = open.map(({ anchor }) => anchor).filter((anchor) => spec.dependsOn.includes(anchor));
  const why = awaited.length > 0 ? `It waits for ${some(awaited)}.` : "Pawl has not worked on it.";
  return paragraphs([aside(why)], linesOf(spec.body, markdownTone));
}

function checks({ workspace, view }: Snapshot, step: StepView): Line[] {
  const { checks: runs } = stepDetails(workspace, view.id, step.anchor);
  const [first] = runs;
  if (!first) return [aside(step.label === "checking" ? "The checks are running…" : "No check has run on its work.")];
  const failedFirst = runs.toSorted((a, b) => Number(a.passed) - Number(b.passed));
  return paragraphs(
    [...failedFirst.map(checkLine), ...proofLines(step), aside(`On tree ${short(first.tree)}`)],
    ...failedFirst.map(({ label, output }): Line[] =>
      output.trim() ? [{ text: `$ ${label}`, tone: "bold" }, ...linesOf(output)] : [],
    ),
  );
}

function proofLines({ look, summary, findings, tests: counts, notes }: StepView): Line[] {
  const { symbol, colour } = LOOKS[look];
  return [
    ...(summary ? [{ lead: [[`${symbol} `, colour]], text: summary } satisfies Line] : []),
    ...findings.map(({ message }): Line => ({ lead: [["! ", "yellow"]], text: message })),
    ...[...(counts ? [describeCounts(counts)] : []), ...notes].map((text) => aside(text)),
  ];
}

function checkLine({ label, passed, flaky, ending, durationMs }: CheckRun): Line {
  const [how, symbol]: [string, Span] = passed ? ["passed", ["✓ ", "green"]] : [`failed (${ending})`, ["✗ ", "red"]];
  if (passed && flaky)
    return { lead: [["✓ ", "yellow"]], text: `${label} passed only on a second run in ${duration(durationMs)}` };
  return { lead: [symbol], text: `${label} ${how} in ${duration(durationMs)}` };
}
