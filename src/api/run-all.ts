import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Workspace } from "../engine/workspace.ts";
import { EXIT, type ExitCode, type Issue, usageError } from "../errors.ts";
import { outlineOf } from "../plan/outline.ts";
import { readPlanFile } from "../plan-files/read.ts";
import { type Board, type Entry, itemData, requireRoadmap } from "../roadmap/board.ts";
import { planPath } from "../roadmap/layout.ts";
import type { RunSettings } from "../run/preflight.ts";
import { itemUnderWay } from "../run/roadmap/item-task.ts";
import { type ItemOutcome, outcomesOf } from "../run/roadmap/outcome.ts";
import { warnOfReadyPlans } from "../run/roadmap/prepare.ts";
import { Roadmap } from "../run/roadmap/roadmap.ts";
import { agendaOf, RoadmapRun } from "../run/roadmap/run-all.ts";
import { type Flags, noticesOf, observedBy, settingsFor, wasInterrupted } from "./carry-on.ts";
import type { RunFlags } from "./shapes.ts";
import { taskData } from "./view.ts";

/** Works through the roadmap, merging each task here, or through a pull request. */
export async function runAll(workspace: Workspace, flags: Flags) {
  const stray = (["skip", "fresh", "name"] as const).find((flag) => flags[flag]);
  if (stray)
    throw usageError(`--${stray} is for one task, and --all merges every item. Name the task in place of --all.`);
  const roadmap = await Roadmap.open(workspace);
  const before = await roadmap.read();
  requireRoadmap(before);
  const { branch } = roadmap.requireTarget();
  const agentless = agendaOf(roadmap, before, flags.yes).length === 0;
  const settings = await settingsFor(workspace, flags, { agentless, task: itemUnderWay(workspace) });
  await warnOfReadyPlans(roadmap, before);
  const notices = [...noticesOf(workspace, settings), ...before.issues, ...roadmap.warnings];
  if (flags.dryRun) return { ...dryRun(roadmap, before, settings, flags), issues: notices };
  flags.onNotices?.([...notices]);
  const run = new RoadmapRun(roadmap, settings, { yes: flags.yes, asRead: flags.asRead, ...observedBy(flags) });
  await run.run();
  const outcomes = outcomesOf(roadmap, before, await roadmap.read(), run.failures);
  const items = outcomes.map(({ entry, outcome, view }) => ({
    ...itemData(entry),
    outcome,
    task: view && taskData(view),
  }));
  return {
    kind: "roadmap" as const,
    data: { target: branch, items },
    outcomes,
    carryOn: `pawl run --all${settings.intent.follow ? ` --pr${settings.intent.follow.merge ? " --merge" : ""}` : ""}`,
    exit: exitOf(outcomes, wasInterrupted(flags)),
    issues: [...new Set([...notices, ...roadmap.warnings]), ...outcomes.flatMap(errorsOf)],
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
  if (outcomes.some(({ outcome }) => outcome === "in_review"))
    return outcomes.some(({ outcome }) => outcome === "needs_person") ? EXIT.decision : EXIT.done;
  return outcomes.some(waits) ? EXIT.decision : EXIT.done;
}

/** The rounds in which the items would be built, if each merged. */
function dryRun(roadmap: Roadmap, board: Board, { config }: RunSettings, { yes }: RunFlags) {
  const rounds: string[][] = [];
  for (let { entries } = board; ; ) {
    const round = agendaOf(roadmap, { ...board, entries }, yes).map(({ slug }) => slug);
    if (round.length === 0) break;
    rounds.push(round);
    const after = (entry: Entry) => ({ ...entry, unmet: entry.unmet.filter((slug) => !round.includes(slug)) });
    entries = entries.filter(({ slug }) => !round.includes(slug)).map(after);
  }
  const outlines = rounds.flat().map((slug) => {
    const file = join(roadmap.root, planPath(slug));
    const outline = existsSync(file) ? outlineOf(readPlanFile(file).plan, config) : "Its plan is yet to be written.";
    return { slug, outline };
  });
  const data = { dry_run: true, order: rounds, items: board.entries.map(itemData) };
  return { kind: "roadmap-dry-run" as const, data, outlines };
}

export type { ItemOutcome };
