import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Driver } from "../../engine/driver.ts";
import { asRunner } from "../../engine/runner-lock.ts";
import { PawlError } from "../../errors.ts";
import { describeGoal } from "../../jobs/briefing.ts";
import { phaseOf } from "../../machines/states.ts";
import { fingerprint } from "../../plan/read.ts";
import { needsWritingOut } from "../../plan/written-out.ts";
import { type LoadedPlan, loadPlan, readPlanFile, readRunnablePlan, requireRunnable } from "../../plan-files/read.ts";
import { type Board, type Entry, requireEntry } from "../../roadmap/board.ts";
import { planPath, requirementsPath } from "../../roadmap/layout.ts";
import { setDraftedPlan } from "../../store/roadmap.ts";
import { findTask, freeName } from "../../store/tasks.ts";
import { taskForGoal } from "../create.ts";
import { type RunOptions, runTask } from "../local.ts";
import { type RunSettings, rulesOf } from "../preflight.ts";
import { ask } from "../request.ts";
import { openPool } from "../worktrees.ts";
import { change } from "./change.ts";
import { draftFile, isPreparing, taskOf } from "./item-task.ts";
import { mark, writeMarks } from "./marks.ts";
import { isCheckedOut, type Roadmap } from "./roadmap.ts";

/** The paths of the documents that an item still lacks, in the order that they are written. */
export async function missingDocuments(roadmap: Roadmap, slug: string): Promise<string[]> {
  const paths = [requirementsPath(slug), planPath(slug)];
  const texts = await Promise.all(paths.map((path) => roadmap.text(path)));
  return paths.filter((_, index) => texts[index] === null);
}

/** An item's plan, from where the roadmap is read. Broken structure is an error, and a doubt is a warning. */
export async function planOfItem(roadmap: Roadmap, slug: string): Promise<LoadedPlan> {
  const [path, { target }] = [planPath(slug), roadmap];
  const loaded =
    target instanceof PawlError || (await isCheckedOut(target))
      ? readPlanFile(join(roadmap.root, path), path)
      : loadPlan((await roadmap.text(path)) ?? "", path);
  if (!needsWritingOut(loaded)) requireRunnable(loaded);
  roadmap.warnOf(loaded.plan.issues.filter(({ severity }) => severity !== "error"));
  return loaded;
}

/** Warns of what is doubtful in the plans of the ready items. A broken plan is left to fail when its item starts. */
export async function warnOfReadyPlans(roadmap: Roadmap, { entries }: Board): Promise<void> {
  for (const { slug, state } of entries) {
    try {
      if (state === "ready") await planOfItem(roadmap, slug);
    } catch (error) {
      if (!(error instanceof PawlError)) throw error;
    }
  }
}

/** Whether there is anything to write for an item. One that is being built has its plan already. */
export async function needsDocuments(roadmap: Roadmap, { slug, state }: Entry): Promise<boolean> {
  const isUnderWay = state === "in_progress" && taskOf(roadmap, slug) !== null;
  return state !== "done" && !isUnderWay && (await missingDocuments(roadmap, slug)).length > 0;
}

/** Promotes a pending item whose documents exist. An item in any other state stays in it. */
export async function markPrepared(roadmap: Roadmap, slug: string): Promise<Entry> {
  await roadmap.exclusively(async () => {
    const isPending = requireEntry(await roadmap.read(), slug).state === "pending";
    await (isPending ? mark(roadmap, slug, "ready") : writeMarks(roadmap));
    try {
      if (isPending) await planOfItem(roadmap, slug);
    } catch (error) {
      if (!(error instanceof PawlError)) throw error;
      roadmap.warn(error.code, `${planPath(slug)} cannot be run as it is: ${error.message}`);
    }
  });
  // After the mark, since a pending item with an abandoned task is one that a person gave up.
  await endDrafting(roadmap, slug);
  return requireEntry(await roadmap.read(), slug);
}

/** Ends a task that is still drafting documents which the item has got in some other way. */
export async function endDrafting(roadmap: Roadmap, slug: string): Promise<void> {
  const task = taskOf(roadmap, slug);
  if (!task || !isPreparing(task) || (await missingDocuments(roadmap, slug)).length > 0) return;
  const { workspace } = roadmap.requireTarget();
  await ask(workspace, workspace.driverFor(task.id), { type: "abandon", text: "the item has its documents" });
  freeName(workspace.db, slug);
}

export interface Drafting extends RunOptions {
  /** Called before any job starts. */
  onTask?(driver: Driver): void;
}

/**
 * Has the refiner and the planner write the documents that an item lacks, and marks it ready. If they stop short, for
 * a person or at an interruption, it gives their task, and calling it again carries on.
 */
export async function prepareItem(
  roadmap: Roadmap,
  entry: Entry,
  settings: RunSettings,
  { onTask, ...options }: Drafting,
): Promise<Driver | null> {
  const { slug } = entry;
  if (await needsDocuments(roadmap, entry)) {
    const { workspace } = roadmap.requireTarget();
    const missing = await missingDocuments(roadmap, slug);
    const { config } = settings;
    const roles = missing.includes(requirementsPath(slug)) ? config.roles : { ...config.roles, refiner: [] };
    const adjusted = { ...settings, config: { ...config, roles } };
    const driver = await draftingTask(roadmap, entry, adjusted, options);
    const isDrafted = () => {
      const { state } = driver.task;
      if (state === "abandoned") return false;
      return missing.includes(planPath(slug)) ? state === "approving.loading" : phaseOf(state) !== "refining";
    };
    onTask?.(driver);
    const until = () => isDrafted() || Boolean(options.until?.());
    await runTask(workspace, driver, adjusted, { ...options, skipApproval: true, until });
    if (!isDrafted()) return driver;
    await roadmap.exclusively(() => writeDocuments(roadmap, driver));
    // It has done what it was for, so it is not abandoned. It only leaves its name to the task that builds the item.
    await asRunner(workspace, driver, () =>
      openPool(workspace, driver, { habits: settings.habits, setup: [], copies: [] }).drain(),
    );
    freeName(workspace.db, slug);
  }
  await markPrepared(roadmap, slug);
  if (roadmap.workspace) rmSync(draftFile(roadmap.workspace, slug), { force: true });
  return null;
}

async function draftingTask(
  roadmap: Roadmap,
  { slug, description }: Entry,
  settings: RunSettings,
  options: RunOptions,
) {
  const { workspace, branch } = roadmap.requireTarget();
  const existing = taskOf(roadmap, slug);
  if (existing && isPreparing(existing)) return workspace.driverFor(existing.id);
  if (findTask(workspace.db, slug)?.record.merged) freeName(workspace.db, slug);
  const written = (await roadmap.text(requirementsPath(slug)))?.trim();
  const planned = (await missingDocuments(roadmap, slug)).includes(planPath(slug))
    ? ""
    : `Its plan is in ${planPath(slug)}.`;
  const planFile = draftFile(workspace, slug);
  rmSync(planFile, { force: true });
  return taskForGoal(workspace, {
    name: slug,
    goal: written || [`The roadmap item ${slug}.`, description, planned].filter(Boolean).join("\n\n"),
    images: [],
    planFile,
    target: branch,
    inputs: settings.inputs,
    rules: rulesOf(settings, { ...options, skipApproval: true }),
  });
}

/** A document that a person has written in the meantime stands. */
async function writeDocuments(roadmap: Roadmap, { db, task: { name, record, plan } }: Driver): Promise<void> {
  const add = (path: string, what: string, text: string) =>
    change(roadmap, { path, message: `roadmap(${name}): add the ${what}`, edit: () => text });
  const missing = await missingDocuments(roadmap, name);
  if (missing.includes(requirementsPath(name)) && record.planning)
    await add(requirementsPath(name), "requirements", `# ${name}\n\n${describeGoal(record.planning)}\n`);
  if (!missing.includes(planPath(name))) return;
  const { text } = readRunnablePlan(plan.file, plan.path);
  setDraftedPlan(db, name, record.vetted ? null : fingerprint(text));
  await add(planPath(name), "plan", text);
}
