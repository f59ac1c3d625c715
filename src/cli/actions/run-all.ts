import { existsSync } from "node:fs";
import { join } from "node:path";
import { taskData } from "../../api/task-data.ts";
import { EXIT, type ExitCode, type Issue, PawlError } from "../../errors.ts";
import { type ItemOutcome, outcomesOf } from "../../modes/roadmap/outcome.ts";
import { agendaOf, RoadmapRun } from "../../modes/roadmap/run-all.ts";
import { outlineOf } from "../../plan/outline.ts";
import { readPlanFile } from "../../plan-files/read.ts";
import { type Board, type Entry, itemData, requireRoadmap } from "../../roadmap/board.ts";
import { planPath } from "../../roadmap/layout.ts";
import type { Decision } from "../../store/decisions.ts";
import type { RunSettings } from "../../tasks/preflight.ts";
import { Roadmap } from "../../tasks/roadmap/roadmap.ts";
import { temporalFlag } from "../../text/commands.ts";
import { oneLine } from "../../text/inert.ts";
import { plural, some } from "../../text/phrases.ts";
import { describeSpending } from "../../text/progress.ts";
import { here } from "../here.ts";
import { indent, paint, print, table } from "../paint.ts";
import { describeIssue, type Reply } from "../reply.ts";
import { preflightFor, type RunFlags, warningsOf } from "../run-task.ts";
import { showProgress } from "../show-progress.ts";
import { describeDecision } from "../summary.ts";

export async function runAll(flags: RunFlags & { fresh?: boolean }): Promise<Reply> {
  const stray = (["pr", "skip", "fresh"] as const).find((flag) => flags[flag]);
  if (stray) {
    const message = `--${stray} is for one task, and --all merges every item. Name the task in place of --all.`;
    throw new PawlError("USAGE", message, { exit: EXIT.usage });
  }
  const workspace = here();
  const roadmap = await Roadmap.open(workspace);
  const before = await roadmap.read();
  requireRoadmap(before);
  const { branch } = roadmap.requireTarget();
  const agentless = agendaOf(roadmap, before, flags.yes).length === 0;
  const settings = await preflightFor(workspace, flags, { agentless });
  const notices = [...warningsOf(settings), ...before.issues];
  if (flags.dryRun) return { ...dryRun(roadmap, before, settings, flags), issues: notices };

  print(process.stderr, notices.map(describeIssue).join("\n"));
  let failures = new Map<string, PawlError>();
  const interrupted = await showProgress(workspace, flags, ({ show, signal, linger }) => {
    const run = new RoadmapRun(roadmap, settings, { yes: flags.yes, signal, linger, onTask: show });
    failures = run.failures;
    return run.run();
  });
  const outcomes = outcomesOf(roadmap, before, await roadmap.read(), failures);
  const items = outcomes.map(({ entry, outcome, progress }) => ({
    ...itemData(entry),
    outcome,
    task: progress && taskData(progress),
  }));
  return {
    data: { target: branch, items },
    text: () => `\n${interrupted ? "Interrupted. " : ""}${summaryOf(outcomes, branch, flags)}`,
    exit: exitOf(outcomes, interrupted),
    issues: [...(flags.json ? notices : []), ...roadmap.warnings, ...outcomes.flatMap(errorsOf)],
  };
}

function errorsOf({ entry: { slug }, outcome, failure }: ItemOutcome): Issue[] {
  const abandoned = `it was abandoned. Take it off the roadmap, or start again with \`pawl roadmap prepare ${slug}\`.`;
  const issues: Issue[] =
    outcome === "abandoned" ? [{ code: "ABANDONED", severity: "error", message: abandoned }] : (failure?.issues ?? []);
  return issues.map((issue) => ({ ...issue, message: `${slug}: ${issue.message}` }));
}

/** An item that nobody has prepared was not asked for. Any other that is left over needs a person. */
function exitOf(outcomes: ItemOutcome[], interrupted: boolean): ExitCode {
  if (interrupted) return EXIT.interrupted;
  if (outcomes.flatMap(errorsOf).length > 0) return EXIT.failed;
  const waits = ({ entry: { state }, outcome }: ItemOutcome) =>
    outcome === "needs_person" || state === "ready" || state === "in_progress";
  return outcomes.some(waits) ? EXIT.decision : EXIT.done;
}

function summaryOf(outcomes: ItemOutcome[], target: string, flags: RunFlags): string {
  const shown = outcomes.filter(({ outcome }) => outcome !== "done");
  if (shown.length === 0) return outcomes.length > 0 ? "Every item is done." : "The roadmap has no items.";
  const merged = shown.filter(({ outcome }) => outcome === "merged").length;
  const left = shown.length - merged;
  const hasPending = shown.some(({ outcome }) => outcome === "not_prepared");
  return [
    paint("bold", `Merged ${plural(merged, "item")} into ${target}${left > 0 ? `, with ${left} left` : ""}.`),
    indent(table(shown.map((each) => [each.entry.slug, ...describeOutcome(each)]))),
    ...shown.flatMap(({ entry, progress }) => progress?.decisions.map((one) => describeWait(entry.slug, one)) ?? []),
    left > 0 &&
      `To carry on: ${paint("cyan", `pawl run --all${temporalFlag(flags)}`)}${hasPending ? ". With --yes it prepares items too." : ""}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** Steps of different items have the same names. */
function describeWait(slug: string, decision: Decision): string {
  return `${decision.step ? paint("yellow", `${slug}/`) : ""}${describeDecision(slug, decision)}`;
}

function describeOutcome({ entry, outcome, progress }: ItemOutcome): string[] {
  const { total = 0, completed = 0, proven = 0, skipped = 0 } = progress?.counts ?? {};
  const steps = total > 0 && `${completed} of ${plural(total - skipped, "step")} done, ${proven} proven`;
  const detail = [steps, progress && describeSpending(progress.spending)].filter(Boolean).join("; ");
  if (outcome === "merged") return [paint("green", "merged"), detail];
  if (outcome === "needs_person") return [paint("yellow", "needs you"), detail];
  if (outcome === "blocked") return [paint("dim", "waits"), `for ${oneLine(some(entry.unmet))}`];
  if (outcome === "not_prepared") return [paint("dim", "pending"), paint("cyan", `pawl roadmap prepare ${entry.slug}`)];
  return [outcome === "unfinished" ? outcome : paint("red", outcome), detail];
}

/** The rounds in which the items would be built, if each merged. */
function dryRun(roadmap: Roadmap, board: Board, { config }: RunSettings, { yes }: RunFlags): Reply {
  const rounds: string[][] = [];
  for (let { entries } = board; ; ) {
    const round = agendaOf(roadmap, { ...board, entries }, yes).map(({ slug }) => slug);
    if (round.length === 0) break;
    rounds.push(round);
    const after = (entry: Entry) => ({ ...entry, unmet: entry.unmet.filter((slug) => !round.includes(slug)) });
    entries = entries.filter(({ slug }) => !round.includes(slug)).map(after);
  }
  const lines = rounds.map((round, index) => `${index + 1}. ${round.join(", ")}`);
  const text =
    lines.length > 0 ? `These would be built, each line side by side:\n${lines.join("\n")}` : "No item is ready.";
  const outlines = rounds.flat().map((slug) => {
    const file = join(roadmap.root, planPath(slug));
    const outline = existsSync(file) ? outlineOf(readPlanFile(file).plan, config) : "Its plan is yet to be written.";
    return `${paint("bold", slug)}\n${indent(outline)}`;
  });
  return {
    data: { dry_run: true, order: rounds, items: board.entries.map(itemData) },
    text: () => [text, ...outlines, "Nothing was changed."].join("\n\n"),
  };
}
