import { findAnchor } from "../engine/steps.ts";
import type { Workspace } from "../engine/workspace.ts";
import { chooseTarget } from "../git/repository.ts";
import { isLeftOut } from "../machines/ceremony.ts";
import { outlineOf } from "../plan/outline.ts";
import { acceptanceCommandsOf, commandsOf, criteriaOf, labelOf, type Plan } from "../plan/plan.ts";
import { ROLES, type Role } from "../roles/roles.ts";
import type { RunSettings } from "../run/preflight.ts";
import { progressOf } from "../store/progress.ts";
import { unfinished } from "../store/tasks.ts";
import { noticesOf } from "./carry-on.ts";
import type { RunFlags } from "./shapes.ts";

export type DryRun = Awaited<ReturnType<typeof dryRun>>;

/** What a run would do. It starts no agent and no check, and writes nothing. */
export async function dryRun(workspace: Workspace, settings: RunSettings, name: string, plan: Plan, flags: RunFlags) {
  const { config, roster } = settings;
  const task = unfinished(workspace.findTask(name));
  const { target } = task ?? (await chooseTarget(workspace.repository.git, config.target));
  const stored = new Map(task ? progressOf(workspace.db, task.id).steps.map((step) => [step.anchor, step]) : []);
  const skipped =
    flags.skip?.map((step) =>
      findAnchor(
        plan.steps.map(({ anchor }) => anchor),
        step,
        name,
      ),
    ) ?? [];
  const steps = plan.steps.map((step) => {
    const status = stored.get(step.anchor)?.title === step.title && stored.get(step.anchor)?.status;
    return {
      ...step,
      done: step.done || status === "completed",
      optional: step.optional || status === "skipped" || skipped.includes(step.anchor),
    };
  });
  const isWrittenOut = plan.issues.some(({ code }) => code === "PLAN_UNCERTAIN");
  const plans = (role: Role) => (isWrittenOut ? role === "planner" : plan.steps.length === 0);
  const roles = ROLES.filter((role) => plans(role) || ROLES.indexOf(role) >= ROLES.indexOf("coder")).filter(
    (role) => !flags.quick || !isLeftOut(role, { off: [] }, { size: "small" }),
  );
  return {
    kind: "dry-run" as const,
    data: {
      name,
      dry_run: true,
      branch: task?.branch ?? config.branch_prefix + name,
      target,
      jobs: config.jobs,
      setup: config.setup,
      checks: config.checks,
      final_checks: config.final_checks,
      acceptance: acceptanceCommandsOf(plan).map(labelOf),
      roles: roster.roles,
      steps: steps.map((step) => ({
        anchor: step.anchor,
        title: step.title,
        status: firstStatus(step),
        depends_on: step.dependsOn,
        commands: commandsOf(step).map(labelOf),
        criteria: criteriaOf(step),
      })),
    },
    issues: [...noticesOf(workspace, settings), ...plan.issues.filter(({ code }) => code !== "E001")],
    /** Those that the task would use. */
    roles,
    outline: outlineOf({ ...plan, steps }, config),
  };
}

function firstStatus({ done, optional }: { done: boolean; optional?: boolean }) {
  if (done) return "completed";
  return optional ? "skipped" : "pending";
}
