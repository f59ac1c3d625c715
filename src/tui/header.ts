import { events } from "../api/log.ts";
import type { Phase, Standing, TaskView } from "../api/view.ts";
import { clockTime, dollars, plural, some } from "../text/phrases.ts";
import type { Spending } from "../text/progress.ts";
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

/** These are shown in place of the phase, in which nothing is then going on. */
const STANDINGS: Partial<Record<Standing, Span>> = { stopped: ["Stopped", "yellow"], waiting: ["Waiting", "yellow"] };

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
  const { view, workspace, now, type } = snapshot;
  const { id, heading, phase, standing, pullRequest, createdAt, updatedAt } = view;
  const [last] = events(workspace, id, { last: 1 });
  const elapsed = stopwatch((isMoving(view) ? now : Math.max(updatedAt, last?.at ?? 0)) - createdAt);
  const title = heading.toLowerCase().replaceAll(" ", "-") === view.name ? "" : type.phrase(heading);
  const name: Row = [
    STANDINGS[standing] ?? TITLES[phase],
    DOT,
    [type.phrase(view.name), "bold"],
    [title && `  ${title}`, "dim"],
  ];
  const rows = [spread(name, [[elapsed], DOT, ...spendingRow(view.spending)], width), progressRow(snapshot, width)];
  const number = /\d+$/.exec(pullRequest.url ?? "")?.[0];
  if (pullRequest.summary)
    rows.push(
      cut([[`Pull request${number ? ` #${number}` : ""}`, "bold"], DOT, [type.phrase(pullRequest.summary)]], width),
    );
  return [...rows, ...noticesOf(view).map((text) => cut([[type.phrase(text), "yellow"]], width))];
}

function spendingRow({ inputTokens, outputTokens, billedUsd, estimatedUsd, unbilledTokens }: Spending): Row {
  const isUnknown = unbilledTokens > 0 && billedUsd + estimatedUsd === 0;
  const cost = isUnknown ? "price unknown" : `${estimatedUsd > 0 ? "~" : ""}${dollars(billedUsd + estimatedUsd)}`;
  return [[compact.format(inputTokens + outputTokens)], [" tokens", "dim"], DOT, [cost]];
}

function progressRow({ view: { counts, jobs, running, merged, target }, type }: Snapshot, width: number): Row {
  const total = counts.wanted;
  const own = running ? jobs.find(({ step, status }) => step === null && status === "running") : undefined;
  const underWay = counts.in_progress + counts.claimed;
  const notes: (Span | false | undefined)[] = [
    counts.total > 0 ? [`${counts.completed}/${total} steps`] : ["no steps yet", "dim"],
    underWay > 0 && [`${underWay} under way`, "cyan"],
    counts.waiting > 0 && [`${counts.waiting} waiting`, "yellow"],
    own && [OWN_JOBS[own.kind] ?? `${own.kind} (${type.phrase(own.agent ?? "")})`, "cyan"],
    merged && [`merged into ${type.phrase(target)}`, "green"],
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
function isMoving({ running, standing }: TaskView): boolean {
  return running || standing === "claimed";
}

function noticesOf(view: TaskView): string[] {
  const away = view.unavailable.map(({ agent, until }) => `${agent} until ${clockTime(until)}`);
  const caveats = view.caveats.map(({ title, items }) => `${title} (${items.length})`);
  return [
    !view.hasEnded && !isMoving(view) && `Nothing is running this task. To carry on: ${view.carryOn}`,
    caveats.length > 0 && caveats.join(" · "),
    away.length > 0 && `Unavailable: ${some(away)}`,
  ].filter((notice) => notice !== false);
}

/** Every task in a row, starting late enough to show the current one. */
export function taskStrip(all: TaskView[], { view, type }: Snapshot, width: number): Row {
  const items = all.map(({ id, name, phase, counts, decisions }): Row => {
    const symbol: Span =
      decisions.length > 0
        ? ["!", "yellow"]
        : [{ complete: "✓", abandoned: "✗" }[phase as string] ?? "▸", TITLES[phase][1]];
    const label = `${type.phrase(name)} ${counts.completed}/${counts.wanted}`;
    return [symbol, id === view.id ? [` [${label}]  `, "bold"] : [`  ${label}   `, "dim"]];
  });
  const current = all.findIndex(({ id }) => id === view.id);
  const total: Row = [[plural(all.length, "task"), "dim"]];
  let first = 0;
  while (first < current && widthOf(items.slice(first, current + 1).flat()) > width - widthOf(total) - 4) first++;
  return spread([[first > 0 ? "… " : "", "dim"], ...items.slice(first).flat()], total, width);
}
