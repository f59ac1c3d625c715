import { existsSync } from "node:fs";
import { join } from "node:path";
import { isPlanning } from "../../machines/states.ts";
import { nameOf } from "../../modes/self-driven/checklist.ts";
import { compare, driftOf, type OpenTask } from "../../modes/self-driven/open.ts";
import { type PlanData, planData } from "../../modes/self-driven/plan-data.ts";
import { groupSteps } from "../../store/claims.ts";
import { oneLine } from "../../text/inert.ts";
import { plural, short, some } from "../../text/phrases.ts";
import { here } from "../here.ts";
import { indent, paint, table } from "../paint.ts";
import type { Reply } from "../reply.ts";
import { openHere, replyAbout } from "../state-reply.ts";

const BOXES = { open: "[ ]", completed: "[x]", deferred: "[~]" };

function warningsOf(open: OpenTask) {
  return open.hasDrifted ? [driftOf(open, "warning")] : [];
}

export async function ready(plan: string): Promise<Reply> {
  const open = await openHere(plan);
  const { db, taskId, clock } = open.driver;
  const groups = groupSteps(db, taskId, clock.now());
  const rows = () =>
    Object.entries(groups)
      .filter(([name, steps]) => name === "ready" || steps.length > 0)
      .map(([name, steps]) => [
        name.replace("_", " "),
        some(
          steps.map(({ anchor }) => anchor),
          20,
        ) || "none",
      ]);
  return replyAbout(open, groups, () => table(rows()), warningsOf(open));
}

export async function show(plan: string | undefined, { checklist = false }): Promise<Reply> {
  if (plan !== undefined) {
    const open = await openHere(plan);
    const data = planData(open);
    return replyAbout(open, { plan: data }, () => describe(data, checklist), warningsOf(open));
  }
  const workspace = here();
  const tasks = workspace.tasks().filter(({ state }) => !isPlanning(state));
  const opened = await Promise.all(tasks.map((task) => compare(workspace, task, task.plan.file)));
  const plans = opened.map(planData);
  const first = existsSync(join(workspace.repository.root, ".tugtool/state.db")) ? "import" : "init <plan>";
  const text = () =>
    plans.map((data) => describe(data, checklist)).join("\n\n") ||
    `No plan has state here yet. Start with \`pawl state ${first}\`.`;
  return { data: { plans }, text, issues: opened.flatMap(warningsOf) };
}

function describe({ plan_path, status, steps, checklist_items }: PlanData, withItems: boolean): string {
  const lines = new Map<string, string[]>(steps.map(({ anchor }) => [anchor, []]));
  for (const item of checklist_items) {
    const reason = item.reason ? ` (${oneLine(item.reason, 100)})` : "";
    lines.get(item.step_anchor)?.push(`    ${BOXES[item.status]} ${nameOf(item)}: ${oneLine(item.text, 100)}${reason}`);
  }
  const rows = table(steps.map(rowOf)).split("\n");
  const body = steps.flatMap(({ anchor }, index) => [rows[index], ...((withItems && lines.get(anchor)) || [])]);
  const count = (wanted: string) => steps.filter((step) => step.status === wanted).length;
  const headline = `${plan_path} is ${status}, with ${count("completed")} of ${plural(steps.length - count("skipped"), "step")} done.`;
  return `${paint("bold", headline)}\n${indent(body.join("\n"))}`;
}

function rowOf(step: PlanData["steps"][number]): string[] {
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
