import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import type { Driver } from "../engine/driver.ts";
import { findAnchor } from "../engine/steps.ts";
import { isUsersCopy } from "../engine/users-copy.ts";
import type { Workspace } from "../engine/workspace.ts";
import { type Issue, PawlError, usageError } from "../errors.ts";
import { hasEnded, isPlanning } from "../machines/states.ts";
import { doubtsOf, type Plan } from "../plan/plan.ts";
import { fingerprint, readPlan } from "../plan/read.ts";
import { hasBecomeDoubtful } from "../plan/written-out.ts";
import { isPlanPath } from "../plan-files/folder.ts";
import { documentsOf } from "../plan-files/place.ts";
import {
  currentTagOf,
  type LoadedPlan,
  planHintFor,
  readPlanFile,
  readRunnablePlan,
  readStartablePlan,
} from "../plan-files/read.ts";
import { isSlug, planPath } from "../roadmap/layout.ts";
import { nameForPlan, taskForPlan } from "../run/create.ts";
import { uncommittedNotice } from "../run/notices.ts";
import { type RunSettings, rulesOf } from "../run/preflight.ts";
import { reconcile } from "../run/reconcile.ts";
import { isPreparing } from "../run/roadmap/item-task.ts";
import { Roadmap } from "../run/roadmap/roadmap.ts";
import { isOver, planTextOf, stepsFileOf, type Task, unfinished } from "../store/tasks.ts";
import { didYouMean } from "../text/nearest.ts";
import { carryOn, type Flags, requireTaskName, settingsFor, type TaskRun } from "./carry-on.ts";
import { type DryRun, dryRun } from "./dry-run.ts";
import { type Preparation, prepare } from "./prepare.ts";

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
  const found = owner ?? workspace.taskByName(subject);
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
  if (isPreparing(task) && !flags.dryRun && !flags.caller)
    return prepare(await Roadmap.open(workspace), task.name, flags);
  const hasCopy = existsSync(task.plan.file) && (await isUsersCopy(workspace.repository, driver, task.plan.file));
  // The file of a task that is over may hold the next plan by now.
  const hasNewPlan =
    isOver(task) && hasCopy && !["", fingerprint(readPlanFile(task.plan.file).text)].includes(task.plan.fingerprint);
  const isBeingWrittenOut = hasCopy && task.plan.draft && isPlanning(task.state);
  if (flags.fresh || hasNewPlan || isBeingWrittenOut)
    return runPlan(workspace, task.plan.file, task.plan.path, { ...flags, name: task.name, tag: task.plan.tag });
  const settings = await settingsFor(workspace, flags, { task: unfinished(task), agentless: hasEnded(task.state) });
  if (!flags.dryRun && hasCopy) requireNoNewDoubt(driver, flags);
  if (!flags.dryRun) return carryOn(workspace, driver, settings, flags);
  const plan =
    hasCopy && !task.plan.draft
      ? readRunnablePlan(task.plan.file, task.plan.path, task.plan.tag).plan
      : readPlan(planTextOf(driver.db, task.id), task.plan.tag);
  return dryRun(workspace, settings, task.name, plan, flags);
}

/** An edit that makes the reading doubtful would drop work from a task that is under way. */
function requireNoNewDoubt({ db, task }: Driver, { asRead }: Flags): void {
  const file = stepsFileOf(task);
  if (asRead || isPlanning(task.state) || isOver(task) || !existsSync(file)) return;
  const { text, plan } = readPlanFile(file, task.plan.draft ?? task.plan.path, task.plan.tag);
  if (plan.certain || !hasBecomeDoubtful(planTextOf(db, task.id), text)) return;
  const message =
    "Since the plan was edited, Pawl is not certain how to read it. Correct it, or carry on with --as-read.";
  const doubts = doubtsOf(plan).map(({ suggestion: _, ...doubt }) => doubt);
  throw new PawlError("PLAN_UNCERTAIN", message, {
    issues: [{ code: "PLAN_UNCERTAIN", severity: "error", message }, ...doubts],
  });
}

async function runPlan(workspace: Workspace, file: string, shownAs: string, flags: Flags): Promise<TaskRun | DryRun> {
  const loaded = readGiven(file, shownAs, flags);
  const { plan } = loaded;
  const name =
    flags.name === undefined ? nameForPlan(workspace, file, plan.steps[0]?.tag) : requireTaskName(flags.name);
  const owner = await ownerOf(workspace, name, file);
  const going = flags.fresh ? null : unfinished(owner?.task);
  const writesOut = !flags.asRead && !plan.certain;
  const anchors = plan.steps.map(({ anchor }) => anchor);
  // A task may have steps that Pawl added, so it checks the names itself.
  if (!owner && !writesOut) for (const step of flags.skip ?? []) findAnchor(anchors, step, shownAs);
  const settings = await settingsFor(workspace, flags, { task: going });
  if (flags.dryRun) return dryRun(workspace, settings, name, planToShow(owner, going, plan, flags), flags);
  // A plan that Pawl drafted, and that waits for approval, is still that task's.
  if (owner && isPlanning(owner.task.state) && !owner.task.plan.draft)
    return carryOn(workspace, owner, settings, flags);
  if (owner && going) requireNoNewDoubt(owner, flags);
  return start(workspace, { file, loaded, name }, settings, flags);
}

function readGiven(file: string, shownAs: string, { asRead, tag }: Flags): LoadedPlan {
  const loaded = (asRead ? readRunnablePlan : readStartablePlan)(file, shownAs, tag ?? currentTagOf(file));
  if (tag !== undefined && loaded.plan.format !== "taskmaster")
    throw usageError(`--tag picks a list of a Task Master file, and ${shownAs} is none.`);
  return loaded;
}

/** The task of this name, if it is this file's. */
async function ownerOf(workspace: Workspace, name: string, file: string): Promise<Driver | null> {
  const named = workspace.taskByName(name);
  if (named) await reconcile(workspace, workspace.driverFor(named.id));
  return named?.plan.file === realpathSync(file) ? workspace.driverFor(named.id) : null;
}

/** For a dry run: the steps that the planner wrote out, or else the reading, and whether the planner comes first. */
function planToShow(owner: Driver | null, going: Task | null, plan: Plan, { asRead }: Flags): Plan {
  const isBuilding = going !== null && !isPlanning(going.state);
  if (owner && isBuilding && going.plan.draft) return readPlan(planTextOf(owner.db, going.id));
  return plan.certain || asRead || isBuilding ? plan : { ...plan, issues: writingOutNotices(plan) };
}

function writingOutNotices(plan: Plan): Issue[] {
  const doubts = doubtsOf(plan).map(({ suggestion: _, ...doubt }) => doubt);
  const why = plan.steps.length > 0 ? "Pawl is not certain how to read the plan" : "Pawl finds no steps in the plan";
  const otherwise =
    plan.steps.length > 0
      ? " --as-read runs what `pawl plan show` shows."
      : " If it is a spec, use `pawl do <file>` instead.";
  const message = `${why}, so the planner writes it out as steps for you to approve.${otherwise}`;
  return [...doubts, { code: "PLAN_UNCERTAIN", severity: "warning", message }];
}

async function start(
  workspace: Workspace,
  { file, loaded, name }: { file: string; loaded: LoadedPlan; name: string },
  settings: RunSettings,
  flags: Flags,
): Promise<TaskRun> {
  const { plan } = loaded;
  const creation = {
    name,
    target: settings.config.target,
    inputs: settings.inputs,
    rules: rulesOf(settings, flags),
    fresh: flags.fresh,
    writesOut: !flags.asRead,
  };
  const { driver, isNew } = await taskForPlan(workspace, file, loaded, creation);
  const { path, draft } = driver.task.plan;
  const given = [path, ...documentsOf(workspace.repository.root, driver.task.plan, plan)];
  const forNew = isNew
    ? [...(draft ? writingOutNotices(plan) : []), ...(await uncommittedNotice(workspace, settings, given))]
    : [];
  const notices = [...(draft ? [] : plan.issues), ...forNew];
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
