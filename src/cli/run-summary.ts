import type { ManyRuns } from "../api/many.ts";
import type { Preparation } from "../api/prepare.ts";
import type { run } from "../api/run.ts";
import type { ItemOutcome, runAll } from "../api/run-all.ts";
import type { DecisionView } from "../api/view.ts";
import { EXIT } from "../errors.ts";
import { oneLine } from "../text/inert.ts";
import { describeDone, describeLooks } from "../text/looks.ts";
import { plural, some } from "../text/phrases.ts";
import { describeSpending } from "../text/progress.ts";
import { indent, paint, table } from "./paint.ts";
import { describeDecision, summaryOf } from "./summary.ts";

export type RunResult = Awaited<ReturnType<typeof run | typeof runAll>> | ManyRuns;

/** What a command that runs tasks says at its end. */
export function describeRun(result: RunResult): string {
  const opening = `\n${"exit" in result && result.exit === EXIT.interrupted ? "Interrupted. " : ""}`;
  switch (result.kind) {
    case "task":
      return opening + summaryOf(result.view);
    case "tasks":
      return opening + (result.views.map(summaryOf).join("\n\n") || "There is nothing to do.");
    case "roadmap":
      return opening + describeRoadmapRun(result.outcomes, result.data.target, result.carryOn);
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

function describeRoadmapRun(outcomes: ItemOutcome[], target: string, carryOn: string): string {
  const shown = outcomes.filter(({ outcome }) => outcome !== "done");
  if (shown.length === 0) return outcomes.length > 0 ? "Every item is done." : "The roadmap has no items.";
  const merged = shown.filter(({ outcome }) => outcome === "merged").length;
  const left = shown.length - merged;
  const hasPending = shown.some(({ outcome }) => outcome === "not_prepared");
  return [
    paint("bold", `Merged ${plural(merged, "item")} into ${target}${left > 0 ? `, with ${left} left` : ""}.`),
    indent(table(shown.map((each) => [each.entry.slug, ...describeOutcome(each)]))),
    ...shown.flatMap(({ entry, view }) => view?.decisions.map((one) => describeWait(entry.slug, one)) ?? []),
    left > 0 && `To carry on: ${paint("cyan", carryOn)}${hasPending ? ". With --yes it prepares items too." : ""}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** Steps of different items have the same names. */
function describeWait(slug: string, decision: DecisionView): string {
  return `${decision.step ? paint("yellow", `${slug}/`) : ""}${describeDecision(slug, decision)}`;
}

function describeOutcome({ entry, outcome, view }: ItemOutcome): string[] {
  const steps =
    view && view.counts.total > 0 && [describeDone(view.counts), describeLooks(view.looks)].filter(Boolean).join(", ");
  const detail = [steps, view && describeSpending(view.spending)].filter(Boolean).join("; ");
  if (outcome === "merged") return [paint("green", "merged"), detail];
  if (outcome === "needs_person") return [paint("yellow", "needs you"), detail];
  if (outcome === "in_review" && view) return [paint("cyan", "in review"), oneLine(view.pullRequest.summary)];
  if (outcome === "blocked") return [paint("dim", "waits"), `for ${oneLine(some(entry.unmet))}`];
  if (outcome === "not_prepared") return [paint("dim", "pending"), paint("cyan", `pawl roadmap prepare ${entry.slug}`)];
  return [outcome === "unfinished" ? outcome : paint("red", outcome), detail];
}
