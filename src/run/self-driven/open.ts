import { existsSync, readdirSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Driver } from "../../engine/driver.ts";
import { isUsersCopy } from "../../engine/users-copy.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { type Issue, PawlError, usageError } from "../../errors.ts";
import { findRepository } from "../../git/locate.ts";
import { hasEnded, isPlanning } from "../../machines/states.ts";
import { decode } from "../../plan/encoding.ts";
import { taskNameOf } from "../../plan/name.ts";
import { fingerprint } from "../../plan/read.ts";
import { isPlanPath, planBytes } from "../../plan-files/folder.ts";
import { hashOf, knownHash, rememberHash } from "../../store/plan-hashes.ts";
import { isOver, type Task } from "../../store/tasks.ts";
import { pathWithin } from "../../system/files.ts";
import { didYouMean } from "../../text/nearest.ts";
import { shellWord } from "../../text/phrases.ts";
import { rereadPlan } from "../plan-source.ts";
import { createTask } from "./create-task.ts";

/** A task that is open for the verbs of agents that drive themselves. */
export interface OpenTask {
  workspace: Workspace;
  driver: Driver;
  /** The user's copy of the plan. */
  file: string;
  /** The SHA-256 of its bytes. Null if it has gone, in which case the task goes on from the store. */
  hash: string | null;
  /** It has been edited since its steps were read. */
  hasDrifted: boolean;
  isNew: boolean;
}

/** Where a plan is looked for when it is given by its name alone. */
const PLAN_FOLDERS = ["", ".tugtool", ".pawl/plans"];

/**
 * The task for a plan's path or a task's name, made if there is none. While the plan's bytes are the ones last seen,
 * this parses nothing and starts no git.
 */
export async function openTask(workspace: Workspace, planOrName: string, target?: string): Promise<OpenTask> {
  const { task, file } = locate(workspace, planOrName);
  const known = task && (await compare(workspace, task, file));
  // Another text under an ended task's name may be a new task.
  if (known && !(known.hasDrifted && hasEnded(task.state))) return known;
  const { driver, isNew } = await createTask(workspace, file, { name: task?.name, target });
  return { ...(await compare(workspace, driver.task, file)), isNew };
}

/** Tells whether the file still holds the task's plan. */
export async function compare(workspace: Workspace, task: Task, file: string): Promise<OpenTask> {
  if (isPlanning(task.state))
    throw new PawlError(
      "E050",
      `${task.name} has no steps yet. Finish its plan: \`pawl run ${shellWord(task.name)}\`.`,
    );
  const bytes = planBytes(file);
  const hash = bytes && hashOf(bytes);
  const open = { workspace, driver: workspace.driverFor(task.id), file, hash, hasDrifted: false, isNew: false };
  if (!bytes || !hash || hash === knownHash(workspace.db, task)) return open;
  if (fingerprint(decode(bytes).text) !== task.plan.fingerprint)
    return isOver(task) || (await isUsersCopy(workspace.repository, open.driver, file))
      ? { ...open, hasDrifted: true }
      : { ...open, hash: null };
  rememberHash(workspace.db, task, hash);
  return open;
}

export function driftOf({ driver, file }: OpenTask, severity: Issue["severity"]): Issue {
  const fix = `Run \`pawl state init ${shellWord(driver.task.name)}\` to take the edit in; completed steps are kept.`;
  return { code: "E048", severity, message: `${file} was edited after its steps were read. ${fix}` };
}

export function refuseDrift(open: OpenTask): void {
  if (open.hasDrifted) throw new PawlError("E048", driftOf(open, "error").message);
}

export function refuseAbandoned({ name, state }: Task): void {
  if (state === "abandoned")
    throw new PawlError("E050", `${name} was abandoned. Start again: \`pawl state init ${shellWord(name)} --fresh\`.`);
}

/** A worktree's copy of a plan names the task. The plan itself is the user's copy, which agents do not edit. */
function locate(workspace: Workspace, given: string): { task?: Task; file: string } {
  const { cwd, repository } = workspace;
  const tasks = workspace.tasks();
  const named = tasks.find(({ name, plan }) => name === given || plan.path === given);
  const typed = resolve(cwd, given);
  if (named && !isPlanPath(typed)) return { task: named, file: named.plan.file };
  const candidates = PLAN_FOLDERS.flatMap((folder) =>
    [given, `${given}.md`, `tugplan-${given}.md`].map((name) => join(repository.root, folder, name)),
  );
  const found = [typed, ...candidates].find(isPlanPath);
  if (!found) throw notFound(workspace, given, tasks);

  const file = realpathSync(found);
  const checkout = findRepository(dirname(file));
  const path = checkout?.commonDir === repository.commonDir ? pathWithin(checkout.root, file) : null;
  const task = tasks.find(({ plan }) => plan.file === file) ?? tasks.find(({ plan }) => plan.path === path);
  return { task, file: task && existsSync(task.plan.file) ? task.plan.file : file };
}

function notFound({ repository: { root } }: Workspace, given: string, tasks: Task[]): PawlError {
  const plans = PLAN_FOLDERS.filter((folder) => existsSync(join(root, folder)))
    .flatMap((folder) => readdirSync(join(root, folder)).map((name) => join(folder, name)))
    .filter((path) => path.endsWith(".md"));
  const known = /[./]/.test(given) ? plans : plans.map(taskNameOf);
  const hint = didYouMean(given, [...tasks.map(({ name }) => name), ...known]);
  return usageError(`There is no plan file or task named "${given}".${hint}`, "NOT_FOUND");
}

/** Takes in whatever has changed in the user's copy of the plan. Gives the changes, one phrase each. */
export async function refresh(open: OpenTask): Promise<{ open: OpenTask; changes: string[] }> {
  const { workspace, driver, file } = open;
  refuseAbandoned(driver.task);
  if (open.isNew || open.hash === null || driver.task.record.merged) return { open, changes: [] };
  const changes = await rereadPlan(workspace.repository, driver, file);
  return { open: await compare(workspace, driver.task, file), changes };
}
