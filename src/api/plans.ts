import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import type { TaskRef, Workspace } from "../engine/workspace.ts";
import { codeOf, EXIT, PawlError, usageError } from "../errors.ts";
import { isPlanning } from "../machines/states.ts";
import { decode } from "../plan/encoding.ts";
import { criticalPath, waves } from "../plan/graph.ts";
import { mermaidOf } from "../plan/mermaid.ts";
import { asTaskName, taskNameOf } from "../plan/name.ts";
import { outlineOf } from "../plan/outline.ts";
import { type Item, labelOf, type Step } from "../plan/plan.ts";
import skeleton from "../plan/skeleton.md";
import { validatePlan } from "../plan/validate.ts";
import { currentTagOf, examinePlanFile, locatePlan, readRunnablePlan } from "../plan-files/read.ts";
import { planTextOf, stepsFileOf } from "../store/tasks.ts";
import { readIfPresent } from "../system/files.ts";

/** How a plan is read. It succeeds on any plan that has steps, and lists what is wrong under `issues`. */
export function showPlan(name: string, { tag }: { tag?: string } = {}) {
  const file = locatePlan(name);
  const examined = examinePlanFile(file, tag);
  const { plan } = examined;
  const { format, certain, title, steps } = plan;
  return {
    data: { format, certain, title, steps: steps.map(stepData), criteria: plan.criteria.map(itemData) },
    issues: validatePlan(examined, "normal").issues.map((issue) => ({ ...issue, file })),
    exit: steps.length > 0 ? EXIT.done : EXIT.failed,
    file,
    outline: outlineOf(plan, { setup: [], checks: [], final_checks: [] }),
  };
}

function stepData(step: Step) {
  const { anchor, title, line, done, optional, commit } = step;
  return {
    anchor,
    title,
    line,
    done,
    optional,
    verify_only: step.verifyOnly,
    depends_on: step.dependsOn,
    commit,
    tasks: step.tasks.map(itemData),
    tests: step.tests.map(itemData),
    checkpoints: step.checkpoints.map(itemData),
  };
}

function itemData({ text, done, command, manual, optional }: Item) {
  const isPlain = !command || labelOf(command) === command.run;
  return {
    text,
    done,
    command: command?.run ?? null,
    ...(!isPlain && { check: labelOf(command) }),
    ...(manual && { manual }),
    ...(optional && { optional }),
  };
}

/** The order of a plan's steps. `unbuilt` names those that are listed and not built. */
export function graphPlan(name: string) {
  const { steps, issues } = readRunnablePlan(locatePlan(name), locatePlan(name), currentTagOf(name)).plan;
  const waveOf = waves(steps);
  const critical = criticalPath(steps);
  const nodes = steps.map(({ anchor, title, done, dependsOn }) => ({
    anchor,
    title,
    done,
    depends_on: dependsOn,
    wave: waveOf.get(anchor) ?? 0,
  }));
  const unbuilt = steps.flatMap(({ anchor, optional }) => (optional ? anchor : []));
  return { data: { steps: nodes, critical_path: critical, mermaid: mermaidOf(steps, critical) }, issues, unbuilt };
}

/** Writes a skeleton to fill in. */
export function newPlan(given: string) {
  const path = pathFor(given);
  const words = taskNameOf(basename(path)).replace(/[-_]+/g, " ");
  const text = skeleton
    .replace("{{title}}", () => words.charAt(0).toUpperCase() + words.slice(1))
    .replace("{{date}}", new Date().toISOString().slice(0, 10));
  mkdirSync(dirname(path), { recursive: true });
  try {
    writeFileSync(path, text, { flag: "wx" });
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
    throw new PawlError("PLAN_EXISTS", `${path} already exists, and was left as it is. Choose another name.`);
  }
  return { path, name: taskNameOf(path) };
}

/** A project that keeps its plans in `.tugtool` gets the next one there. */
function pathFor(given: string): string {
  if (given.endsWith(".md")) return given;
  const name = asTaskName(given);
  if (!name || /[\\/]/.test(given)) {
    const message = `"${given}" cannot be a plan's name. Use letters, digits and hyphens, or a path that ends in .md.`;
    throw usageError(message);
  }
  return existsSync(".tugtool") ? `.tugtool/tugplan-${name.replace(/^tugplan-/, "")}.md` : `${name}.md`;
}

/** A task's plan. Until it is approved that is its file, which a person may edit at any time. */
export function planText(workspace: Workspace, ref: TaskRef): string {
  const { db, task } = workspace.driverFor(ref);
  if (!isPlanning(task.state)) return planTextOf(db, task.id);
  return task.record.planning?.drafts ? decode(readIfPresent(stepsFileOf(task)) ?? new Uint8Array()).text : "";
}

/** Opens the plan that waits for approval in the person's editor, and returns when they close it. */
export function editPlan(workspace: Workspace, ref: TaskRef): void {
  const { env } = workspace;
  const { task } = workspace.driverFor(ref);
  if (task.state !== "approving.waiting")
    throw new PawlError("NO_DECISION", `${task.name} has no plan that waits for approval.`);
  const editor = env.VISUAL || env.EDITOR || "vi";
  // As git does it: the variable may hold arguments, and the path stays one word.
  const { status: code } = spawnSync("/bin/sh", ["-c", `${editor} "$1"`, editor, stepsFileOf(task)], {
    stdio: "inherit",
    env,
  });
  if (code !== 0)
    throw new PawlError(
      "EDITOR_FAILED",
      `The editor (${editor}) failed, so the plan was not approved. Set EDITOR, or edit ${stepsFileOf(task)} yourself.`,
    );
}
