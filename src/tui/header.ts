import { events } from "../api/log.ts";
import { unavailableAgents } from "../api/status.ts";
import type { Phase } from "../machines/states.ts";
import type { Progress } from "../store/progress.ts";
import { carryOnCommand } from "../text/commands.ts";
import { clockTime, dollars, plural, some } from "../text/phrases.ts";
import type { Spending } from "../text/progress.ts";
import { describePullRequest } from "../text/pull-request.ts";
import { cut, type Row, type Span, spread, widthOf } from "./lines.ts";
import { type Snapshot, stopwatch } from "./snapshot.ts";

const TITLES: Record<Phase, Span> = {
  refining: ["Refining", "cyan"],
  planning: ["Planning", "cyan"],
  approving: ["Approving", "cyan"],
  executing: ["Executing", "cyan"],
  finalReviewing: ["Final review", "cyan"],
  gardening: ["Gardening", "cyan"],
  finalizing: ["Finalizing", "cyan"],
  following: ["Following", "cyan"],
  complete: ["Complete", "green"],
  abandoned: ["Abandoned", "red"],
};

const OWN_JOBS: Record<string, string> = {
  baseline: "running the checks before any work",
  verify: "checking the branch",
  adopt: "checking the commit",
  undo: "taking the branch back",
  land: "landing",
  outline: "writing the one step",
  load: "reading the plan",
  deliver: "finishing",
  follow: "watching the pull request",
};
const DOT: Span = [" · ", "dim"];
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });

export function headerOf(snapshot: Snapshot, width: number): Row[] {
  const { progress, workspace, now, type } = snapshot;
  const { task, phase } = progress;
  const [last] = events(workspace, task.id, { last: 1 });
  const elapsed = stopwatch((isMoving(snapshot) ? now : Math.max(task.updatedAt, last?.at ?? 0)) - task.createdAt);
  const title = task.title.toLowerCase().replaceAll(" ", "-") === task.name ? "" : type.phrase(task.title);
  const name: Row = [TITLES[phase], DOT, [type.phrase(task.name), "bold"], [title && `  ${title}`, "dim"]];
  const rows = [spread(name, [[elapsed], DOT, ...spendingRow(progress.spending)], width), progressRow(snapshot, width)];
  const pull = describePullRequest(task.record);
  const number = /\d+$/.exec(task.record.pullRequest ?? "")?.[0];
  if (pull) rows.push(cut([[`Pull request${number ? ` #${number}` : ""}`, "bold"], DOT, [type.phrase(pull)]], width));
  return [...rows, ...noticesOf(snapshot).map((text) => cut([[type.phrase(text), "yellow"]], width))];
}

function spendingRow({ inputTokens, outputTokens, billedUsd, estimatedUsd, unbilledTokens }: Spending): Row {
  const isUnknown = unbilledTokens > 0 && billedUsd + estimatedUsd === 0;
  const cost = isUnknown ? "price unknown" : `${estimatedUsd > 0 ? "~" : ""}${dollars(billedUsd + estimatedUsd)}`;
  return [[compact.format(inputTokens + outputTokens)], [" tokens", "dim"], DOT, [cost]];
}

function progressRow({ progress: { counts, task }, jobs, running, type }: Snapshot, width: number): Row {
  const total = counts.total - counts.skipped;
  const own = running ? jobs.find(({ step, status }) => step === null && status === "running") : undefined;
  const underWay = counts.in_progress + counts.claimed;
  const notes: (Span | false | undefined)[] = [
    counts.total > 0 ? [`${counts.completed}/${total} steps`] : ["no steps yet", "dim"],
    underWay > 0 && [`${underWay} under way`, "cyan"],
    counts.waiting > 0 && [`${counts.waiting} waiting`, "yellow"],
    own && [OWN_JOBS[own.kind] ?? `${own.kind} (${type.phrase(own.agent ?? "")})`, "cyan"],
    task.record.merged && [`merged into ${type.phrase(task.target)}`, "green"],
  ];
  const right = notes.flatMap((note) => (note ? [DOT, note] : [])).slice(1);
  const barWidth = Math.max(8, Math.min(60, Math.floor(width * 0.35)));
  // Rounded down, so that the bar is full only when every step is done.
  const upTo = (count: number) => (total > 0 ? Math.floor((barWidth * count) / total) : 0);
  const [done, begun] = [upTo(counts.completed), upTo(counts.completed + underWay + counts.waiting)];
  const bar: Row = [
    ["█".repeat(done), "green"],
    ["░".repeat(begun - done), "cyan"],
    ["░".repeat(barWidth - begun), "dim"],
  ];
  return cut([...bar, ["  "], ...right], width);
}

/** Agents that drive themselves work without a runner. */
function isMoving({ running, progress: { steps } }: Snapshot): boolean {
  return running || steps.some(({ state }) => state === "claimed.idle" || state === "claimed.working");
}

function noticesOf(snapshot: Snapshot): string[] {
  const {
    workspace,
    progress: { task, hasEnded },
  } = snapshot;
  if (hasEnded) return [];
  const away = unavailableAgents(workspace).map(({ agent, until }) => `${agent} until ${clockTime(until)}`);
  return [
    !isMoving(snapshot) && `Nothing is running this task. To carry on: ${carryOnCommand(task)}`,
    task.record.red.length > 0 && `Red before any work, and must be green at the end: ${some(task.record.red)}`,
    away.length > 0 && `Unavailable: ${some(away)}`,
  ].filter((notice) => notice !== false);
}

/** Every task in a row, starting late enough to show the current one. */
export function taskStrip(all: Progress[], { progress, type }: Snapshot, width: number): Row {
  const items = all.map(({ task, phase, counts, decisions }): Row => {
    const symbol: Span =
      decisions.length > 0
        ? ["!", "yellow"]
        : [{ complete: "✓", abandoned: "✗" }[phase as string] ?? "▸", TITLES[phase][1]];
    const label = `${type.phrase(task.name)} ${counts.completed}/${counts.total - counts.skipped}`;
    return [symbol, task.id === progress.task.id ? [` [${label}]  `, "bold"] : [`  ${label}   `, "dim"]];
  });
  const current = all.findIndex(({ task }) => task.id === progress.task.id);
  const total: Row = [[plural(all.length, "task"), "dim"]];
  let first = 0;
  while (first < current && widthOf(items.slice(first, current + 1).flat()) > width - widthOf(total) - 4) first++;
  return spread([[first > 0 ? "… " : "", "dim"], ...items.slice(first).flat()], total, width);
}
