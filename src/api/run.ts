import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { Driver } from "../engine/driver.ts";
import { findAnchor } from "../engine/steps.ts";
import { isUsersCopy } from "../engine/users-copy.ts";
import type { Workspace } from "../engine/workspace.ts";
import type { PawlError } from "../errors.ts";
import { usageError } from "../errors.ts";
import { hasEnded, isPlanning } from "../machines/states.ts";
import { fingerprint, readPlan } from "../plan/read.ts";
import { isPlanPath } from "../plan-files/folder.ts";
import { documentsOf } from "../plan-files/place.ts";
import { currentTagOf, planHintFor, readPlanFile, readRunnablePlan } from "../plan-files/read.ts";
import { isSlug, planPath } from "../roadmap/layout.ts";
import { nameForPlan, taskForPlan } from "../run/create.ts";
import { uncommittedNotice } from "../run/notices.ts";
import { rulesOf } from "../run/preflight.ts";
import { reconcile } from "../run/reconcile.ts";
import { isForItem } from "../run/roadmap/item-task.ts";
import { Roadmap } from "../run/roadmap/roadmap.ts";
import { findTask, isOver, planTextOf, unfinished } from "../store/tasks.ts";
import { didYouMean } from "../text/nearest.ts";
import type { Flags, TaskRun } from "./carry-on.ts";
import { carryOn, requireTaskName, settingsFor } from "./carry-on.ts";
import type { DryRun } from "./dry-run.ts";
import { dryRun } from "./dry-run.ts";
import type { Preparation } from "./prepare.ts";
import { prepare } from "./prepare.ts";

/** Starts a plan, or carries on with a task. */
export async function run(
  workspace: Workspace,
  subject: string | undefined,
  flags: Flags,
): Promise<TaskRun | DryRun | Preparation> {
  if (!subject || flags.all)
    throw usageError("Give a plan file or a task's name, as in `pawl run feature.md`, or else --all.");
  const file = workspace.planFileAt(subject);
  const isFile = isPlanPath(file);
  const owner = flags.name === undefined ? unfinished(workspace.taskForFile(file, flags.tag)) : null;
  // On another branch, the plan of a task that is under way may be an older version, or missing.
  const isElsewhere = owner && !(await isUsersCopy(workspace.repository, workspace.driverFor(owner.id), file));
  if (isFile && !isElsewhere) return runPlan(workspace, file, subject, flags);
  const found = owner ?? (workspace.hasStore ? findTask(workspace.db, subject) : null);
  if (!found) throw notFound(workspace, subject);
  await reconcile(workspace, workspace.driverFor(found.id));
  return runTaskAgain(workspace, workspace.driverFor(found.id), flags);
}

async function runTaskAgain(
  workspace: Workspace,
  driver: Driver,
  flags: Flags,
): Promise<TaskRun | DryRun | Preparation> {
  const { task } = driver;
  // A roadmap item's task that is still planning only prepares it. Another task builds it, once its dependencies merge.
  if (isForItem(task) && isPlanning(task.state) && !flags.dryRun && !flags.caller)
    return prepare(await Roadmap.open(workspace), task.name, flags);
  const hasCopy = existsSync(task.plan.file) && (await isUsersCopy(workspace.repository, driver, task.plan.file));
  // The file of a task that is over may hold the next plan by now.
  const hasNewPlan =
    isOver(task) && hasCopy && !["", fingerprint(readPlanFile(task.plan.file).text)].includes(task.plan.fingerprint);
  if (flags.fresh || hasNewPlan)
    return runPlan(workspace, task.plan.file, task.plan.path, { ...flags, name: task.name, tag: task.plan.tag });
  const settings = await settingsFor(workspace, flags, { task: unfinished(task), agentless: hasEnded(task.state) });
  if (!flags.dryRun) return carryOn(workspace, driver, settings, flags);
  const plan = hasCopy
    ? readRunnablePlan(task.plan.file, task.plan.path, task.plan.tag).plan
    : readPlan(planTextOf(driver.db, task.id), task.plan.tag);
  return dryRun(workspace, settings, task.name, plan, flags);
}

async function runPlan(workspace: Workspace, file: string, shownAs: string, flags: Flags): Promise<TaskRun | DryRun> {
  const loaded = readRunnablePlan(file, shownAs, flags.tag ?? currentTagOf(file));
  const { plan } = loaded;
  if (flags.tag !== undefined && plan.format !== "taskmaster")
    throw usageError(`--tag picks a list of a Task Master file, and ${shownAs} is none.`);
  const name =
    flags.name === undefined ? nameForPlan(workspace, file, plan.steps[0]?.tag) : requireTaskName(flags.name);
  const named = workspace.hasStore ? findTask(workspace.db, name) : null;
  if (named) await reconcile(workspace, workspace.driverFor(named.id));
  const owner = named?.plan.file === realpathSync(file) ? workspace.driverFor(named.id).task : null;
  const anchors = plan.steps.map(({ anchor }) => anchor);
  // A task may have steps that Pawl added, so it checks the names itself.
  if (!owner) for (const step of flags.skip ?? []) findAnchor(anchors, step, shownAs);
  const settings = await settingsFor(workspace, flags, { task: flags.fresh ? null : unfinished(owner) });
  if (flags.dryRun) return dryRun(workspace, settings, name, plan, flags);
  // A plan that Pawl drafted, and that waits for approval, is still that task's.
  if (owner && isPlanning(owner.state)) return carryOn(workspace, new Driver(workspace, owner.id), settings, flags);

  const creation = {
    name,
    target: settings.config.target,
    inputs: settings.inputs,
    rules: rulesOf(settings, flags),
    fresh: flags.fresh,
  };
  const { driver, isNew } = await taskForPlan(workspace, file, loaded, creation);
  const { path } = driver.task.plan;
  const given = [path, ...documentsOf(workspace.repository.root, driver.task.plan, plan)];
  const notices = [...plan.issues, ...(isNew ? await uncommittedNotice(workspace, settings, given) : [])];
  return carryOn(workspace, driver, settings, flags, { planFile: isNew ? null : file, notices });
}

function notFound(workspace: Workspace, subject: string): PawlError {
  const { cwd } = workspace;
  if (existsSync(resolve(cwd, subject)))
    return usageError(`${subject} is a folder. Name the plan's file.${planHintFor(subject)}`, "PLAN_NOT_FOUND");
  const { root } = workspace.repository;
  if (isSlug(subject) && existsSync(join(root, planPath(subject)))) {
    const fix = `Run its plan, with \`pawl run ${relative(cwd, join(root, planPath(subject)))} --merge\`, or every item with --all.`;
    return usageError(`${subject} is a roadmap item that has no task yet. ${fix}`, "NOT_FOUND");
  }
  const folder = dirname(subject);
  const files = statSync(resolve(cwd, folder), { throwIfNoEntry: false })?.isDirectory()
    ? readdirSync(resolve(cwd, folder)).filter((name) => /\.(?:md|txt|jsonl?)$/.test(name))
    : [];
  const hint = didYouMean(subject, [
    ...workspace.tasks().map(({ name }) => name),
    ...files.map((name) => join(folder, name)),
  ]);
  return usageError(`There is no plan file or task named "${subject}".${hint}`, "NOT_FOUND");
}
