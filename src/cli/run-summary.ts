import type { ManyRuns } from "../api/many.ts";
import type { Preparation } from "../api/prepare.ts";
import type { run } from "../api/run.ts";
import type { runAll } from "../api/run-all.ts";
import type { RunFlags } from "../api/shapes.ts";
import type { Workspace } from "../engine/workspace.ts";
import { EXIT } from "../errors.ts";
import type { ItemOutcome } from "../run/roadmap/outcome.ts";
import type { Decision } from "../store/decisions.ts";
import { temporalFlag } from "../text/commands.ts";
import { oneLine } from "../text/inert.ts";
import { plural, some } from "../text/phrases.ts";
import { describeSpending } from "../text/progress.ts";
import { describePullRequest } from "../text/pull-request.ts";
import { indent, paint, table } from "./paint.ts";
import { describeDecision, summaryOf } from "./summary.ts";

export type RunResult = Awaited<ReturnType<typeof run | typeof runAll>> | ManyRuns;

/** What a command that runs tasks says at its end. */
export function describeRun(workspace: Workspace, result: RunResult, flags: RunFlags): string {
  const opening = `\n${"exit" in result && result.exit === EXIT.interrupted ? "Interrupted. " : ""}`;
  switch (result.kind) {
    case "task":
      return opening + summaryOf(workspace, result.taskId);
    case "tasks":
      return opening + (result.taskIds.map((id) => summaryOf(workspace, id)).join("\n\n") || "There is nothing to do.");
    case "roadmap":
      return opening + describeRoadmapRun(result.outcomes, result.data.target, flags);
    case "preparation":
      return describePreparation(result);
    case "dry-run": {
      const { name, branch, target, jobs, roles } = result.data;
      return [
        paint("bold", `${name} would be built on ${branch}, from ${target}, ${jobs} at a time.`),
        result.roles.map((role) => `${role}: ${roles[role].join(", ") || "off"}`).join("; "),
        result.outline,
        "Nothing was changed.",
      ].join("\n\n");
    }
    case "roadmap-dry-run": {
      const lines = result.data.order.map((round, index) => `${index + 1}. ${round.join(", ")}`);
      return [
        lines.length > 0 ? `These would be built, each line side by side:\n${lines.join("\n")}` : "No item is ready.",
        ...result.outlines.map(({ slug, outline }) => `${paint("bold", slug)}\n${indent(outline)}`),
        "Nothing was changed.",
      ].join("\n\n");
    }
  }
}

export function describePreparation(result: Preparation): string {
  if (result.outcome === "nothing-left") return "No item is left to prepare.";
  const { slug, state } = result.item;
  if (result.outcome === "prepared") {
    const next = state === "done" ? "" : ` To build it: ${paint("cyan", "pawl run --all")}`;
    return `${slug} is ${state.replace("_", " ")}. Its plan is in ${result.item.plan}.${next}`;
  }
  const parts = [
    ...result.decisions.map((decision) => describeDecision(slug, decision)),
    `${result.exit === EXIT.interrupted ? "Interrupted. To" : "Then, to"} carry on: ${paint("cyan", `pawl roadmap prepare ${slug}`)}`,
  ];
  return `\n${parts.join("\n\n")}`;
}

export function describeRoadmapRun(outcomes: ItemOutcome[], target: string, flags: RunFlags): string {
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
      `To carry on: ${paint("cyan", `pawl run --all${flags.pr ? ` --pr${flags.merge ? " --merge" : ""}` : ""}${temporalFlag(flags)}`)}${hasPending ? ". With --yes it prepares items too." : ""}`,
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
  if (outcome === "in_review" && progress)
    return [paint("cyan", "in review"), oneLine(describePullRequest(progress.task.record))];
  if (outcome === "blocked") return [paint("dim", "waits"), `for ${oneLine(some(entry.unmet))}`];
  if (outcome === "not_prepared") return [paint("dim", "pending"), paint("cyan", `pawl roadmap prepare ${entry.slug}`)];
  return [outcome === "unfinished" ? outcome : paint("red", outcome), detail];
}
