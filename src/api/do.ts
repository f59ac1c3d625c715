import { existsSync, statSync } from "node:fs";
import { relative, resolve } from "node:path";
import type { Workspace } from "../engine/workspace.ts";
import { usageError } from "../errors.ts";
import { isPlanning } from "../machines/states.ts";
import { taskNameFor, taskNameOf } from "../plan/name.ts";
import { oneStepPlan } from "../plan/one-step.ts";
import { readPlan } from "../plan/read.ts";
import { readText } from "../plan-files/read.ts";
import { taskForGoal } from "../run/create.ts";
import type { IssueGoal } from "../run/issue.ts";
import { uncommittedNotice } from "../run/notices.ts";
import { rulesOf } from "../run/preflight.ts";
import { withoutSecrets } from "../run/secrets.ts";
import { isOver, unfinished } from "../store/tasks.ts";
import { carryOn, type Flags, requireTaskName, settingsFor, type TaskRun, taskRun } from "./carry-on.ts";
import { type DryRun, dryRun } from "./dry-run.ts";

/** Refines a goal, plans it, and runs the plan. */
export async function doGoal(workspace: Workspace, words: string, flags: Flags): Promise<TaskRun | DryRun> {
  const spec = specIn(workspace, words.trim());
  const goal = spec?.goal ?? words.trim();
  if (!goal) throw usageError('The goal is empty. Say what you want, as in `pawl do "add rate limiting to the API"`.');
  return startGoal(
    workspace,
    { goal, name: spec?.name ?? (await nameForGoal(workspace, goal)), document: words.trim() },
    flags,
  );
}

/** A goal's first words, and a number if another goal's task has those: a task that gives up its name is seen no more. */
async function nameForGoal(workspace: Workspace, goal: string): Promise<string> {
  const stem = taskNameFor(await withoutSecrets(workspace, goal));
  const tasks = workspace.tasks();
  const own = tasks.filter(({ name, record }) => name.startsWith(stem) && record.planning?.goal === goal);
  const same = own.find((task) => !isOver(task)) ?? own[0];
  let name = stem;
  for (let number = 2; tasks.some((task) => task.name === name); number++) name = `${stem}-${number}`;
  return same?.name ?? name;
}

interface Wanted extends Partial<IssueGoal> {
  goal: string;
  name: string;
  /** The path that the goal's text may have come from. */
  document?: string;
}

/** Makes the task for a goal, or finds it, and runs it. */
export async function startGoal(
  workspace: Workspace,
  { goal, issue, document = "", ...wanted }: Wanted,
  flags: Flags,
): Promise<TaskRun | DryRun> {
  if (flags.quick && flags.planOnly)
    throw usageError("A quick task has no plan to stop at. Drop --quick or --plan-only.");
  const name = requireTaskName(flags.name ?? wanted.name);
  const images = (flags.image ?? []).map((image) => {
    if (!statSync(resolve(workspace.cwd, image), { throwIfNoEntry: false })?.isFile())
      throw usageError(`There is no image ${image}.`);
    if (!/\.(?:png|jpe?g|gif|webp)$/i.test(image))
      throw usageError(`${image} is not an image that models take. Use PNG, JPEG, GIF or WebP.`);
    return resolve(workspace.cwd, image);
  });

  const settings = await settingsFor(workspace, flags, { task: unfinished(workspace.findTask(name)) });
  if (flags.dryRun)
    return dryRun(workspace, settings, name, readPlan(flags.quick ? oneStepPlan(goal) : ""), { ...flags, skip: [] });
  const given = [document, ...images].map((path) => relative(workspace.repository.root, resolve(workspace.cwd, path)));
  const notices = [...(wanted.notices ?? []), ...(await uncommittedNotice(workspace, settings, given))];
  const driver = await taskForGoal(workspace, {
    name,
    goal,
    images: [...images, ...(wanted.images ?? [])],
    issue,
    quick: flags.quick,
    target: settings.config.target,
    inputs: settings.inputs,
    rules: rulesOf(settings, flags),
  });
  if (flags.planOnly && !isPlanning(driver.task.state)) return taskRun(workspace, driver);
  return carryOn(workspace, driver, settings, flags, { notices });
}

/** A goal is in every planning prompt, and is paid for in each. */
const MOST_SPEC_CHARS = 200_000;

/** A goal that is the path of a document, such as a spec, stands for that document's text. */
function specIn({ cwd, repository }: Workspace, words: string): { goal: string; name: string } | null {
  const file = resolve(cwd, words);
  if (!/\.(?:md|markdown|txt|rst)$/i.test(words)) return null;
  if (!existsSync(file) && /\s/.test(words)) return null;
  const goal = readText(file, words).replace(/\r\n?/g, "\n").trim();
  if (goal.length > MOST_SPEC_CHARS)
    throw usageError(
      `${words} is over the limit of 200,000 characters for a goal. Say in a sentence which part to build, and name the file.`,
    );
  return { goal, name: taskNameOf(relative(repository.root, file)) };
}
