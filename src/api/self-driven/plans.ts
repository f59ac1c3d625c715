import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Driver } from "../../engine/driver.ts";
import type { Workspace } from "../../engine/workspace.ts";
import type { Issue } from "../../errors.ts";
import { isPlanning } from "../../machines/states.ts";
import { listArtifacts } from "../../run/artifacts.ts";
import { createTask } from "../../run/self-driven/create-task.ts";
import { importLegacyStore } from "../../run/self-driven/legacy-import.ts";
import { compare, driftOf, type OpenTask, openTask, refresh } from "../../run/self-driven/open.ts";
import { planData } from "../../run/self-driven/plan-data.ts";
import { reconcile } from "../../run/self-driven/reconcile.ts";
import { groupSteps } from "../../store/claims.ts";
import { LEGACY_STORE } from "../../store/legacy.ts";
import { listSteps } from "../../store/steps.ts";
import { short } from "../../text/phrases.ts";
import { importWarnings, planWarnings, resultAbout } from "./open.ts";

function countsOf({ db, taskId }: Driver) {
  const specs = listSteps(db, taskId).map(({ spec }) => spec);
  return {
    step_count: specs.length,
    dep_count: specs.flatMap(({ dependsOn }) => dependsOn).length,
    checklist_count: specs.flatMap(({ tasks, tests, checkpoints }) => [...tasks, ...tests, ...checkpoints]).length,
  };
}

/** Reads a plan's steps, or takes in an edit. The counts are of what this call read, so they are 0 if it had nothing to do. */
export async function initPlan(workspace: Workspace, plan: string, { fresh = false }) {
  const found = await openTask(workspace, plan);
  const { open, changes } = await refresh(fresh && !found.isNew ? await startAgain(found) : found);
  const counts = countsOf(open.driver);
  const hasRead = open.isNew || found.hasDrifted || changes.length > 0;
  const data = {
    name: open.driver.task.name,
    plan_hash: open.hash,
    already_initialized: !open.isNew,
    ...(hasRead ? counts : { step_count: 0, dep_count: 0, checklist_count: 0 }),
    total_steps: counts.step_count,
    changes,
  };
  return { ...resultAbout(open, data, hasRead ? planWarnings(open) : []), hasRead };
}

async function startAgain({ workspace, driver: { task }, file }: OpenTask): Promise<OpenTask> {
  const { driver, isNew } = await createTask(workspace, file, { name: task.name, fresh: true });
  return { ...(await compare(workspace, driver.task, file)), isNew };
}

/** The steps, by whether they can be claimed. */
export async function readySteps(workspace: Workspace, plan: string) {
  const open = await openTask(workspace, plan);
  const groups = groupSteps(workspace.db, open.driver.taskId, workspace.clock.now());
  return { ...resultAbout(open, groups, driftWarnings(open)), groups };
}

export async function showState(workspace: Workspace, plan: string) {
  const open = await openTask(workspace, plan);
  return resultAbout(open, { plan: planData(open) }, driftWarnings(open));
}

export async function showEveryState(workspace: Workspace) {
  const tasks = workspace.tasks().filter(({ state }) => !isPlanning(state));
  const opened = await Promise.all(tasks.map((task) => compare(workspace, task, task.plan.file)));
  const canImport = existsSync(join(workspace.repository.root, LEGACY_STORE));
  return { data: { plans: opened.map(planData) }, issues: opened.flatMap(driftWarnings), canImport };
}

function driftWarnings(open: OpenTask): Issue[] {
  return open.hasDrifted ? [driftOf(open, "warning")] : [];
}

/** Completes the steps whose commits are in the history. */
export async function reconcileSteps(
  workspace: Workspace,
  plan: string,
  flags: { force?: boolean; worktree?: string },
) {
  const open = await openTask(workspace, plan);
  const { anchors, mismatches } = await reconcile(open, flags);
  const data = {
    reconciled_count: anchors.length,
    reconciled: anchors,
    skipped_count: mismatches.length,
    skipped_mismatches: mismatches.map(({ anchor, stored, found }) => ({
      step_anchor: anchor,
      db_hash: stored,
      git_hash: found,
    })),
  };
  const issues = mismatches.map(({ anchor, stored, found }): Issue => {
    const fix = flags.force ? "Pawl landed the first itself, so it stays." : "Use --force to store the second.";
    const message = `${anchor} is stored as ${short(stored)}, but the history has it as ${short(found)}. ${fix}`;
    return { code: "COMMIT_DIFFERS", severity: "warning", message };
  });
  return resultAbout(open, data, issues);
}

/** Takes over tugtool's step state. */
export async function importStore(workspace: Workspace, file: string | undefined) {
  const source = file === undefined ? join(workspace.repository.root, LEGACY_STORE) : resolve(workspace.cwd, file);
  const imported = await importLegacyStore(workspace, source);
  const plans = imported.map(({ path, driver }) => ({
    plan_path: path,
    imported: driver !== null,
    ...(driver && { name: driver.task.name, ...countsOf(driver), artifact_count: listArtifacts(driver).length }),
  }));
  const issues = imported.flatMap(({ driver }) => (driver ? importWarnings({ driver }) : []));
  return { data: { source, plans }, issues };
}

export type { PlanState } from "../../run/self-driven/plan-data.ts";
export type { ListedStep, StepGroups } from "../../store/claims.ts";
