import type { DecisionView, Job, StepView, TaskView } from "../api/view.ts";
import { describeCaveats } from "../text/caveats.ts";
import { clip } from "../text/clip.ts";
import { describeCriteria } from "../text/evidence.ts";
import { oneLine } from "../text/inert.ts";
import { describeLooks, LOOKS } from "../text/looks.ts";
import { bullets, unfenced } from "../text/markdown.ts";
import { dollars, plural, shellWord, short, some } from "../text/phrases.ts";
import { describeSpending } from "../text/progress.ts";
import { indent, paint, table } from "./paint.ts";

const MOST_ROWS = 40;
const MOST_CAVEATS = 10;
const DETAIL_CHARS = 1500;
/** What settles a step's decision beside its commands. */
const OTHER_WAYS: Partial<Record<DecisionView["kind"], string>> = {
  checks: "If the command itself is wrong, correct it in the plan and carry on, or in pawl.toml and retry.",
  empty: "If there is nothing to do, carry on with --skip, or tick the step if the plan has it.",
};

/** What the outcome does not vouch for, what landed, what it cost, and what to type next. */
export function summaryOf(view: TaskView): string {
  const ignored = view.pullRequest.following?.ignored ?? [];
  const parts = [
    paint("bold", view.headline),
    view.failure && paint("red", view.failure),
    caveatTable(view),
    indent(stepTable(view)),
    table(facts(view)),
    ignored.length > 0 &&
      `Not obeyed, as their authors have no write access:\n${indent(bullets(ignored.map(({ author, text, url }) => oneLine(`${author}: ${text} (${url})`))))}`,
    ...view.decisions.map((decision) => describeDecision(view.name, decision)),
    view.next.map(({ lead, command }) => `${lead}: ${paint("cyan", command)}`).join("\n"),
  ];
  return parts.filter(Boolean).join("\n\n");
}

function caveatTable({ caveats }: TaskView): string {
  const rows = describeCaveats(caveats, MOST_CAVEATS).flatMap(([title, items], at) => {
    const heading = paint(caveats[at]?.kind === "broken" ? "red" : "yellow", title);
    return items.split("\n").map((item, index) => [index === 0 ? heading : "", item]);
  });
  return table(rows);
}

/** Of a long plan, the steps under way are shown before those to come, and those before the finished ones. */
const RANKS = { waiting: 0, in_progress: 0, claimed: 0, pending: 1, completed: 2, skipped: 2 };

/** Who made each attempt and what it cost, unless one agent made them all at no known price. */
function describeCoders({ coders }: StepView): string {
  if (coders.every(({ agent, costUsd }) => !costUsd && agent === coders[0]?.agent)) return "";
  return ` (${some(
    coders.map(({ agent, costUsd }) => (costUsd ? `${agent} ${dollars(costUsd)}` : agent)),
    6,
  )})`;
}

function stepTable({ steps, placed }: TaskView): string {
  const first = (rank: number) => steps.filter(({ status }) => RANKS[status] === rank).slice(0, MOST_ROWS);
  const chosen = new Set([0, 1, 2].flatMap(first).slice(0, MOST_ROWS));
  const shown = steps.filter((step) => chosen.has(step));
  const rows = shown.map((step) => {
    const { anchor, title, commit, look, label, attempts, costUsd } = step;
    const { symbol, colour } = LOOKS[look];
    const notes = [
      label,
      attempts > 1 && `${plural(attempts, "attempt")}${describeCoders(step)}`,
      costUsd && dollars(costUsd),
      describePlaces(placed.filter((job) => job.step === anchor)),
    ];
    const mark = colour ? paint(colour, symbol) : symbol;
    return [mark, anchor, oneLine(title, 48), paint("dim", short(commit ?? "")), notes.filter(Boolean).join(", ")];
  });
  const lines = table(rows)
    .split("\n")
    .flatMap((line, index) => {
      const { look, summary } = shown[index] ?? {};
      return look === "tested" || look === "checked" ? [line, indent(paint("dim", summary ?? ""), 3)] : line;
    });
  const more = steps.length - shown.length;
  return lines.join("\n") + (more > 0 ? `\n… and ${more} more; --json lists them all` : "");
}

/** Where the latest job of each kind ran. */
function describePlaces(jobs: Job[]): string {
  const latest = new Map(jobs.map(({ kind, place }) => [kind, oneLine(place ?? "", 40)]));
  return [...latest].map(([kind, place]) => `${kind} on ${place}`).join(", ");
}

function facts(view: TaskView): string[][] {
  const { name, counts, looks, steps, criteria, review, gardening, pullRequest, unavailable } = view;
  const passed = [...new Set(steps.flatMap((step) => step.passed))].map((label) => oneLine(label, 60));
  const saying = (word: string, summary: string) => `${word}${summary && `: ${oneLine(summary, 300)}`}`;
  const rows = {
    Steps: describeLooks(looks),
    Passed: some(passed, 3),
    Criteria: describeCriteria(criteria),
    "Final review": review.verdict && saying(review.verdict.verdict, review.verdict.summary),
    Gardener: !["off", "none"].includes(gardening.state) && saying(gardening.state, gardening.summary),
    Issue: view.planning?.issue?.url,
    "Pull request": pullRequest.following && oneLine(`${pullRequest.url ?? "not yet"}: ${pullRequest.summary}`),
    Elsewhere: describePlaces(view.placed.filter(({ step }) => step === null)),
    Unavailable: some(unavailable.map(({ agent, until }) => `${agent}, until ${new Date(until).toISOString()}`)),
    Cost: describeSpending(view.spending),
    Evidence: counts.completed + counts.waiting > 0 && paint("cyan", `pawl report ${shellWord(name)}`),
  };
  return Object.entries(rows).flatMap(([label, text]) => (text ? [[label, text]] : []));
}

export function describeDecision(task: string, decision: DecisionView): string {
  const { step, kind, message, detail } = decision;
  const said = oneLine(message, 600);
  const isRepeat = kind === "question" && said.includes(detail.replace(/^- /, ""));
  const clipped = isRepeat ? "" : clip(unfenced(detail), DETAIL_CHARS);
  const shown = kind === "plan" ? detail : clipped;
  const commands = [...decision.commands, ...(kind === "plan" ? [`pawl approve ${shellWord(task)} --edit`] : [])];
  return [
    paint("yellow", `${step ?? task} needs you: ${said}`),
    indent(shown.trim(), 4),
    indent(commands.map((command) => paint("cyan", command)).join("\n")),
    step && indent(OTHER_WAYS[kind] ?? ""),
  ]
    .filter(Boolean)
    .join("\n\n");
}
