import { Option } from "@commander-js/extra-typings";
import type { ListedStep, PlanState, StepGroups } from "../../api/self-driven/plans.ts";
import {
  importStore,
  initPlan,
  readySteps,
  reconcileSteps,
  showEveryState,
  showState,
} from "../../api/self-driven/plans.ts";
import { resetStep } from "../../api/self-driven/steps.ts";
import { oneLine } from "../../text/inert.ts";
import { itemName, plural, short, some } from "../../text/phrases.ts";
import { here } from "../here.ts";
import { indent, paint, table } from "../paint.ts";
import { examples, type Program, replying } from "../reply.ts";
import { defineStepVerbs } from "./state-steps.ts";
import { PLAN, saying, verb } from "./verb.ts";

export function defineState(program: Program): void {
  const state = program
    .command("state")
    .description("claim steps, and record progress on them")
    .addHelpText("after", examples("pawl state init feature.md", "pawl state claim feature.md --worktree agent-1"));
  defineStepVerbs(state);
  // Agents give `--worktree` to every verb by analogy, so these accept it although they have no owner.
  const unowned = (name: string, description: string, example: string) =>
    verb(state, name, description, example).option("--worktree <owner>", "accepted, and ignored");
  unowned("init", "read a plan's steps, or take in an edit to it", "pawl state init feature.md")
    .argument(...PLAN)
    .option("--fresh", "start the plan again, although its task has ended")
    .action(
      replying((plan, flags) =>
        saying(initPlan(here(), plan, flags), ({ data, hasRead }) => {
          const news = hasRead
            ? ` The plan was edited (${data.changes.join("; ") || "no step changed"}).`
            : " Nothing has changed.";
          return `${data.name} has ${plural(data.total_steps, "step")}.${data.already_initialized ? news : ""}`;
        }),
      ),
    );
  unowned("show", "show the steps of one plan, or of all", "pawl state show feature --checklist")
    .argument("[plan]")
    .addOption(new Option("--summary", "one line a step (default)").conflicts("checklist"))
    .option("--checklist", "list each step's items too")
    .action(
      replying((plan, { checklist = false }) => {
        if (plan !== undefined) return saying(showState(here(), plan), ({ data }) => describe(data.plan, checklist));
        return saying(
          showEveryState(here()),
          ({ data, canImport }) =>
            data.plans.map((each) => describe(each, checklist)).join("\n\n") ||
            `No plan has state here yet. Start with \`pawl state ${canImport ? "import" : "init <plan>"}\`.`,
        );
      }),
    );
  unowned("ready", "list the steps by whether they can be claimed", "pawl state ready feature")
    .argument(...PLAN)
    .action(replying((plan) => saying(readySteps(here(), plan), ({ groups }) => describeGroups(groups))));
  unowned("reset", "take an unfinished step back to pending", "pawl state reset feature step-1")
    .argument(...PLAN)
    .argument("<step>")
    .action(
      replying((plan, step) => saying(resetStep(here(), plan, step), ({ data }) => `${data.anchor} is pending.`)),
    );
  unowned("import", "take over tugtool's step state", "pawl state import .tugtool/state.db")
    .argument("[db]", "its database (default: .tugtool/state.db)")
    .action(
      replying((file) =>
        saying(importStore(here(), file), ({ data: { source, plans } }) => {
          const lines = plans.map(({ plan_path, name, step_count = 0 }) =>
            name
              ? `Imported ${plan_path} as ${name}, with ${plural(step_count, "step")}.`
              : `${plan_path} was imported before.`,
          );
          return lines.join("\n") || `${source} holds no plan.`;
        }),
      ),
    );
  verb(state, "reconcile", "complete the steps whose commits are in the history", "pawl state reconcile feature")
    .argument(...PLAN)
    .option("--force", "replace a stored commit that differs")
    .option("--worktree <path>", "look in this checkout's history too")
    .action(
      replying((plan, flags) =>
        saying(reconcileSteps(here(), plan, flags), ({ data: { reconciled } }) =>
          reconciled.length > 0
            ? `Found the commits of ${some(reconciled, 20)}.`
            : "The history completes no further step.",
        ),
      ),
    );
}

function describeGroups(groups: StepGroups): string {
  const shown = Object.entries(groups).filter(([name, steps]) => name === "ready" || steps.length > 0);
  const anchors = (steps: ListedStep[]) => steps.map(({ anchor }) => anchor);
  return table(shown.map(([name, steps]) => [name.replace("_", " "), some(anchors(steps), 20) || "none"]));
}

const BOXES = { open: "[ ]", completed: "[x]", deferred: "[~]" };

function describe({ plan_path, status, steps, checklist_items }: PlanState, withItems: boolean): string {
  const lines = new Map<string, string[]>(steps.map(({ anchor }) => [anchor, []]));
  for (const item of checklist_items) {
    const reason = item.reason ? ` (${oneLine(item.reason, 100)})` : "";
    lines
      .get(item.step_anchor)
      ?.push(`    ${BOXES[item.status]} ${itemName(item)}: ${oneLine(item.text, 100)}${reason}`);
  }
  const rows = table(steps.map(rowOf)).split("\n");
  const body = steps.flatMap(({ anchor }, index) => [rows[index], ...((withItems && lines.get(anchor)) || [])]);
  const count = (wanted: string) => steps.filter((step) => step.status === wanted).length;
  const headline = `${plan_path} is ${status}, with ${count("completed")} of ${plural(steps.length - count("skipped"), "step")} done.`;
  return `${paint("bold", headline)}\n${indent(body.join("\n"))}`;
}

function rowOf(step: PlanState["steps"][number]): string[] {
  const sum = (suffix: string) =>
    Object.entries(step.checklist).reduce((total, [key, count]) => total + (key.endsWith(suffix) ? count : 0), 0);
  const hasExpired = Date.parse(step.lease_expires_at ?? "") <= Date.now();
  const note =
    step.status === "completed"
      ? `${step.declared ? "declared" : "landed"} ${short(step.commit_hash ?? "")}`
      : step.claimed_by &&
        `${oneLine(step.claimed_by)}, ${hasExpired ? "expired at" : "until"} ${step.lease_expires_at}`;
  const items = `${sum("_completed")}/${sum("_total")}`;
  return [step.anchor, oneLine(step.title, 48), step.status.replace("_", " "), items, paint("dim", note ?? "")];
}
