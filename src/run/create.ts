import { existsSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { loadConfig } from "../config/config.ts";
import type { Driver } from "../engine/driver.ts";
import { importPlan } from "../engine/plan-import.ts";
import { untickInPlace } from "../engine/plan-ticks.ts";
import type { Workspace } from "../engine/workspace.ts";
import { PawlError, usageError } from "../errors.ts";
import { currentBranch, moveBranch, tipOf } from "../git/branches.ts";
import { isAncestor } from "../git/objects.ts";
import { rescueRef, setRef } from "../git/refs.ts";
import { chooseTarget, type Repository } from "../git/repository.ts";
import { DEFAULT_RULES, type Rules } from "../machines/rules.ts";
import { isPlanning } from "../machines/states.ts";
import { newTask, type Origin } from "../machines/task-context.ts";
import { asTaskName, taskNameOf } from "../plan/name.ts";
import { fingerprint } from "../plan/read.ts";
import { needsWritingOut } from "../plan/written-out.ts";
import { placeOf, placeOfDraft } from "../plan-files/place.ts";
import { draftsFolder, type LoadedPlan, readPlanFile, requireRunnable } from "../plan-files/read.ts";
import { type Inputs, saveInputs } from "../store/inputs.ts";
import type { LegacyPlan } from "../store/legacy.ts";
import { withLock } from "../store/lock.ts";
import { listSteps } from "../store/steps.ts";
import { findTask, getTask, insertTask, isOver, type PlanFile, type Task } from "../store/tasks.ts";
import { reviseHint } from "../text/commands.ts";
import { shellWord } from "../text/phrases.ts";
import { reconcile } from "./reconcile.ts";
import { ask } from "./request.ts";
import { adoptLegacyState, adoptLegacyWork, legacyStateOf } from "./tugtool/adopt-state.ts";

export interface Creation {
  /** The branch to build on. By default, the one that is checked out. */
  target?: string;
  rules?: Rules;
  /** By default, the branch that is checked out, with the settings that the first run finds. */
  inputs?: Inputs;
  /** In place of the name that the plan's path gives. */
  name?: string;
  /** Start again although a task of this name has ended. What its branch holds goes to a rescue ref. */
  fresh?: boolean;
  /** Carry on with the branch as it is, which left the target at this commit. It is for a task whose store was lost. */
  forkedAt?: string;
  /** tugtool's state for the plan. By default it is looked for in the repository. */
  legacy?: LegacyPlan;
  /** False for a plan that an agent wrote and no person approved. */
  vetted?: boolean;
  /** Have the planner write out a plan whose reading is not certain. Otherwise it is taken as it is read. */
  writesOut?: boolean;
}

/** The task that carries out a plan, made if there is none. A different plan under an ended task's name is a new task. */
export async function taskForPlan(
  workspace: Workspace,
  file: string,
  loaded: LoadedPlan,
  creation: Creation,
): Promise<{ driver: Driver; isNew: boolean }> {
  const { repository } = workspace;
  const tag = loaded.plan.steps[0]?.tag;
  const name = creation.name ?? nameForPlan(workspace, file, tag);
  const existing = workspace.taskByName(name);
  const driver = existing && workspace.driverFor(existing.id);
  if (driver && (await carriesOn(workspace, driver, file, loaded, creation))) return { driver, isNew: false };
  const current = existing?.plan.ticks === "in-place" && existsSync(file) ? readPlanFile(file, file, tag) : loaded;
  if (creation.writesOut && needsWritingOut(current))
    return writeOut(workspace, name, existing, file, current.text, creation);
  requireRunnable(current);
  const legacy = existing ? undefined : (creation.legacy ?? legacyStateOf(workspace, file));
  const created = await create(workspace, name, existing, creation, async (base) => {
    const place = await placeOf(repository, file, current.text, base);
    return {
      place,
      begin(driver) {
        importPlan(driver, current, place);
        driver.toTask({ type: "PLAN_GIVEN", vetted: creation.vetted });
        if (legacy) adoptLegacyState(workspace, driver, legacy);
        driver.addRestorePoint("the start");
      },
    };
  });
  if (legacy && created.isNew) await adoptLegacyWork(workspace, created.driver);
  return created;
}

/** Whether the task of a plan's name is the one for it. If not, that task is readied for being replaced. */
async function carriesOn(workspace: Workspace, driver: Driver, file: string, loaded: LoadedPlan, creation: Creation) {
  await reconcile(workspace, driver);
  const { state, record, plan } = driver.task;
  const isSamePlan = plan.fingerprint === fingerprint(loaded.text);
  const isOther = isAnother(plan, await placeOf(workspace.repository, file, loaded.text, record.tip));
  // Nothing is built yet of a plan that is being written out, so an edit to the file, or --as-read, starts it again.
  if (plan.draft && isPlanning(state) && !isOther && (record.planning?.source !== loaded.text || !creation.writesOut)) {
    if (!creation.writesOut) requireRunnable(loaded);
    await ask(workspace, driver, { type: "abandon", text: "its plan is read afresh" });
    return false;
  }
  const hasEnded = isOver(driver.task);
  if (creation.fresh ? !(hasEnded || state === "complete") : !hasEnded && !isSamePlan && isOther)
    throw nameInUse(driver.task);
  if (!creation.fresh && (!hasEnded || isSamePlan)) return true;
  // The work behind these ticks stays on the old branch.
  const built = listSteps(driver.db, driver.taskId, "completed").filter((step) => step.record.completion?.commit);
  if (!record.merged) untickInPlace(driver, new Set(built.map(({ anchor }) => anchor)));
  return false;
}

/** The planner is paid for every character. */
const MOST_SOURCE_CHARS = 200_000;

function writeOut(
  workspace: Workspace,
  name: string,
  replaced: Task | null,
  file: string,
  source: string,
  creation: Creation,
) {
  const { repository } = workspace;
  if (source.length > MOST_SOURCE_CHARS)
    throw new PawlError(
      "PLAN_UNCERTAIN",
      "Pawl is not certain how to read this plan, and a planner is given 200,000 characters at most. Split it, or see `pawl plan show` and run it with --as-read.",
    );
  return create(workspace, name, replaced, creation, async (base) => {
    const place = { ...(await placeOf(repository, file, source, base)), draft: freeDraftFile(repository, name) };
    const goal = `Build what is still open in ${place.path}.`;
    return {
      place: { ...place, fingerprint: fingerprint(source) },
      begin: (driver) => void driver.toTask({ type: "GOAL_GIVEN", goal, images: [], source }),
    };
  });
}

/** An earlier task's plan is never written over. */
function freeDraftFile(repository: Repository, name: string): string {
  let file = join(draftsFolder(repository), `${name}.md`);
  for (let number = 2; existsSync(file); number++) file = join(draftsFolder(repository), `${name}-${number}.md`);
  return file;
}

/** The name of a plan's task. If another plan's task has it, the folders above the plan are put before it. Each Task Master tag is a task of its own. */
export function nameForPlan(workspace: Workspace, file: string, tag?: string): string {
  const owner = workspace.taskForFile(file, tag);
  if (owner) return owner.name;
  const path = relative(workspace.repository.root, file);
  const folders = dirname(path)
    .split(sep)
    .filter((folder) => !/^\.+$/.test(folder));
  const tasks = workspace.tasks();
  let name = tag === undefined || tag === "master" ? taskNameOf(path) : asTaskName(`${taskNameOf(path)}-${tag}`);
  const isTaken = () => tasks.some((task) => task.name === name && isAnother(task.plan, { path }));
  while (isTaken() && folders.length > 0) name = asTaskName(`${folders.pop()}-${name}`);
  return name;
}

function isAnother(stored: PlanFile, given: Pick<PlanFile, "path">): boolean {
  return stored.path !== given.path && existsSync(stored.file);
}

export interface Goal extends Creation {
  name: string;
  goal: string;
  images: string[];
  /** The goal is the one step. */
  quick?: boolean;
  issue?: Origin;
  /** Where among the drafts the plan is to be written. */
  planFile?: string;
}

/** The task for a goal. The same goal under the same name carries on; any other needs a name that is free. */
export async function taskForGoal(
  workspace: Workspace,
  { goal, images, quick, issue, name, planFile, ...creation }: Goal,
): Promise<Driver> {
  const { repository } = workspace;
  const existing = workspace.taskByName(name);
  if (existing) await reconcile(workspace, workspace.driverFor(existing.id));
  // The same file is now a spec to plan from, and no plan to write out.
  if (
    existing &&
    isPlanning(existing.state) &&
    existing.record.planning?.source?.replace(/\r\n?/g, "\n").trim() === goal
  )
    await ask(workspace, workspace.driverFor(existing.id), { type: "abandon", text: "its file is a spec" });
  const task = existing && getTask(workspace.db, existing.id);
  // Words that were carried out once ask for the same again. But a run that was killed after its merge has yet to end.
  const isDone = task?.state === "abandoned" || (task?.record.merged && !task.runner && !issue);
  if (task && !isDone && task.record.planning?.goal === goal) return workspace.driverFor(task.id);
  if (task && !isOver(task)) throw nameInUse(task);
  const file = planFile ?? freeDraftFile(repository, name);
  const { driver } = await create(workspace, name, existing, creation, async () => ({
    place: placeOfDraft(repository, file),
    begin: (created) => void created.toTask({ type: "GOAL_GIVEN", goal, images, quick, issue }),
  }));
  return driver;
}

export function nameInUse({ name, plan, state }: Task): PawlError {
  const fix =
    state === "complete"
      ? `Give another with --name. ${reviseHint(name)}`
      : `Give another with --name, or carry that task on with \`pawl run ${shellWord(name)}\`, or end it with \`pawl abandon ${shellWord(name)}\`.`;
  return usageError(
    `The name "${name}" is already in use, by the task for ${plan.path} (${state.split(".")[0]}). ${fix}`,
    "NAME_IN_USE",
  );
}

/** A task keeps its branch, whatever `branch_prefix` becomes later. */
export function newBranchFor({ repository }: Workspace, name: string): string {
  return loadConfig(repository.root).branch_prefix + name;
}

type Beginning = (base: string) => Promise<{ place: Omit<PlanFile, "fingerprint">; begin(driver: Driver): void }>;

export async function create(
  workspace: Workspace,
  name: string,
  replaced: Task | null,
  creation: Creation,
  beginning: Beginning,
) {
  const { repository, clock } = workspace;
  const { target, base: targetTip } = await chooseTarget(repository.git, creation.target);
  const base = creation.forkedAt ?? targetTip;
  const branch = newBranchFor(workspace, name);
  if (target === branch)
    throw new PawlError(
      "ON_TASK_BRANCH",
      `${branch} is checked out. Switch to the branch that the task is to merge into.`,
    );
  const { place, begin } = await beginning(base);
  const inputs = creation.inputs ?? { branch: await currentBranch(repository.git), settings: null };
  const { db } = workspace;
  return withLock(db, "create", async () => {
    const rival = findTask(db, name);
    if (rival && rival.id !== replaced?.id) return { driver: workspace.driverFor(rival.id), isNew: false };
    if (!creation.forkedAt) await resetBranch(workspace, { name, branch, base }, replaced?.branch === branch);
    return db.write(() => {
      const fields = {
        name,
        title: name,
        state: "created" as const,
        record: newTask(base),
        rules: creation.rules ?? DEFAULT_RULES,
        branch,
        target,
        base,
      };
      const id = insertTask(db, { ...fields, plan: { fingerprint: "", ...place }, createdAt: clock.now() });
      const driver = workspace.driverFor(id);
      saveInputs(db, driver.taskId, { ...inputs, branch: inputs.branch || target });
      begin(driver);
      return { driver, isNew: true };
    });
  });
}

/** Frees a new task's branch. One that holds unmerged work is given up only if it was an ended task's, and is rescued. */
async function resetBranch({ repository }: Workspace, task: Pick<Task, "name" | "branch" | "base">, wasPawls: boolean) {
  const { name, branch, base } = task;
  const at = await tipOf(repository.git, branch);
  if (at === null) return;
  // Under any other prefix people name branches too, and a task's branch is moved, pushed and in the end deleted.
  if (!wasPawls && !branch.startsWith("pawl/"))
    throw new PawlError(
      "BRANCH_EXISTS",
      `The branch ${branch} already exists. Give the task another name with --name.`,
    );
  if (at === base) return;
  const inTheWay = new PawlError(
    "BRANCH_EXISTS",
    `The branch ${branch} already exists, with work of its own. Rename or delete it, or give the plan another name.`,
  );
  if (!(await isAncestor(repository.git, at, base))) {
    if (!wasPawls) throw inTheWay;
    await setRef(repository.git, rescueRef(name, at), at);
  }
  if (!(await moveBranch(repository, branch, at, base)).moved) throw inTheWay;
}
