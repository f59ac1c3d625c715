import { existsSync } from "node:fs";
import { join, posix, relative } from "node:path";
import type { Driver } from "../engine/driver.ts";
import { importPlan } from "../engine/plan-import.ts";
import { isUsersCopy } from "../engine/users-copy.ts";
import { tipOf } from "../git/branches.ts";
import { fileAt } from "../git/objects.ts";
import type { Repository } from "../git/repository.ts";
import { literal } from "../git/worktree.ts";
import type { Copy } from "../hosts/setup.ts";
import { traitsOf } from "../machines/added-steps.ts";
import type { Plan } from "../plan/plan.ts";
import { fingerprint } from "../plan/read.ts";
import { filesOfPlan } from "../plan-files/folder.ts";
import { documentsOf, placeOf } from "../plan-files/place.ts";
import { type LoadedPlan, loadPlan, readPlanFile, readRunnablePlan, requireRunnable } from "../plan-files/read.ts";
import { listSteps } from "../store/steps.ts";
import { planTextOf, setOnTask, type Task } from "../store/tasks.ts";
import { pathWithin } from "../system/files.ts";

/** The plan and its documents, as far as the branch does not hold them. */
export async function uncommittedCopies(
  { git, root }: Repository,
  { base, record, plan: place }: Task,
  plan: Plan,
): Promise<Copy[]> {
  // A plan that is yet to be drafted is copied once it is there.
  const files = existsSync(place.file) ? filesOfPlan(place.file) : [place.file];
  const copies: Copy[] =
    place.ticks === "in-place"
      ? files.map((from) => ({ from, to: posix.join(place.path, relative(place.file, from)), kind: "plan" }))
      : [];
  for (const path of documentsOf(root, place, plan)) {
    // A cited file that is merely modified is the user's work in progress, unless it sits in the plan's own folder.
    const isSibling = posix.dirname(path) === posix.dirname(place.path) && posix.dirname(path) !== ".";
    // One that a step has removed is missing from the tip too, and must stay so.
    const isMissing = (await fileAt(git, record.tip, path)) === null && (await fileAt(git, base, path)) === null;
    if (isMissing || (isSibling && (await git.ask(["diff", "--quiet", "HEAD", "--", literal(path)])) === null)) {
      copies.push({ from: join(root, path), to: path, kind: "cited" });
    }
  }
  return copies;
}

/** Takes a task's steps afresh from the user's copy of its plan, unless that is another branch's. Gives what changed. */
export async function rereadPlan(repository: Repository, driver: Driver, file: string): Promise<string[]> {
  if (!existsSync(file) || !(await isUsersCopy(repository, driver, file))) return [];
  const { record, target, base } = driver.task;
  const loaded = readPlanFile(file, pathWithin(repository.root, file) ?? file, driver.task.plan.tag);
  const { draft } = driver.task.plan;
  if (!draft && isReadAnotherWay(driver, loaded)) {
    const message =
      "this version of Pawl finds other steps in the plan, and the task keeps those that it began with. " +
      "To use the new ones, abandon it and run the plan with --fresh";
    setOnTask(driver.db, driver.taskId, "plan", { ...driver.task.plan, fingerprint: fingerprint(loaded.text) });
    driver.log({ type: "warning", message });
    return [];
  }
  const placeIn = (commit: string) => placeOf(repository, file, loaded.text, commit);
  const place = await placeIn((await tipOf(repository.git, target)) ?? base);
  // Ticks go into commits if the user's copy is committed, on the target or on the branch, and the branch has the file.
  const isOnBranch =
    place.ticks === "branch"
      ? (await fileAt(repository.git, record.tip, place.path)) !== null
      : (await placeIn(record.tip)).ticks === "branch";
  const steps = draft ? writtenOut(driver, draft, loaded) : requireRunnable(loaded);
  return importPlan(driver, steps, { ...place, ticks: isOnBranch ? "branch" : "in-place" });
}

/** The steps of a plan that was written out are those of the planner's file, which a person may edit too. */
function writtenOut(driver: Driver, draft: string, source: LoadedPlan): LoadedPlan {
  const { path, fingerprint: known } = driver.task.plan;
  if (fingerprint(source.text) !== known) {
    const message = `${path} was edited after the planner wrote it out, and the steps have not changed with it. To change them, edit ${draft}`;
    driver.log({ type: "warning", message });
  }
  return existsSync(draft) ? readRunnablePlan(draft) : loadPlan(planTextOf(driver.db, driver.taskId), draft);
}

/**
 * Whether the text is the task's own, and yet lacks a step that was built from it, which importing would build again.
 * A reading that is not certain may differ in no step.
 */
function isReadAnotherWay({ db, taskId }: Driver, { text, plan }: LoadedPlan): boolean {
  const read = new Map(plan.steps.map((step) => [step.anchor, step]));
  const planned = listSteps(db, taskId).filter(({ spec }) => traitsOf(spec).isPlanned);
  const differs = planned.some(({ anchor, spec, record }) => {
    const step = read.get(anchor);
    if (plan.certain) return record.completion?.commit && step?.title !== spec.title;
    return step?.title !== spec.title || step.optional !== spec.optional || read.size !== planned.length;
  });
  return differs && fingerprint(planTextOf(db, taskId)) === fingerprint(text);
}
