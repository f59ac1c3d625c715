import { spawnSync } from "node:child_process";
import type { Driver } from "../engine/driver.ts";
import { requireStep } from "../engine/steps.ts";
import type { TaskRef, Workspace } from "../engine/workspace.ts";
import { readPatch } from "../git/patches.ts";
import { originOf } from "../jobs/check.ts";
import { traitsOf } from "../machines/added-steps.ts";
import { reconcile } from "../run/reconcile.ts";
import { learnSecrets, learnSecretsIn } from "../run/secrets.ts";
import { eventsOfType } from "../store/events.ts";
import { listSteps } from "../store/steps.ts";
import { changeOf, ticksOf } from "./patches.ts";
import type { DiffData } from "./shapes.ts";

/** A task's whole change, or one step's, without the plan's ticks. A step that has not landed gives its latest work. */
export async function diffOfTask(workspace: Workspace, task: TaskRef, step?: string): Promise<DiffData> {
  const driver = workspace.driverFor(task);
  await Promise.all([learnSecrets(workspace), reconcile(workspace, driver)]);
  const { base, head } = await rangeOf(workspace, driver, step);
  const { patch, files, leftOut } = await readPatch(workspace.repository.git, base, head, ticksOf(driver.task));
  await learnSecretsIn(workspace, [patch], driver.task.base);
  return { base, head, files, left_out: leftOut, patch: patch && `${workspace.redact(patch)}\n` };
}

async function rangeOf(workspace: Workspace, driver: Driver, anchor: string | undefined) {
  const { tip } = driver.task.record;
  if (anchor === undefined) return { base: await startOf(workspace, driver), head: tip };
  const step = driver.step(requireStep(driver, anchor));
  const undone = step.record.undone?.commit;
  const change = changeOf(step) ?? (undone ? { base: `${undone}^`, commit: undone } : null);
  return change ? { base: await originOf(workspace, step, change), head: change.commit } : { base: tip, head: tip };
}

/** The last commit of the target that the branch took in. Once it is merged, git alone cannot tell that. */
export async function startOf({ repository: { git } }: Workspace, { db, taskId, task }: Driver): Promise<string> {
  const fork = await git.ask(["merge-base", `refs/heads/${task.target}`, task.record.tip]);
  if (fork && fork !== task.record.tip) return fork;
  const merges = new Map(listSteps(db, taskId).map(({ anchor, spec }) => [anchor, traitsOf(spec).merge]));
  const takenIn = [
    ...eventsOfType(db, taskId, "ADVANCED").map(({ id, data }) => ({ id, commit: data.merged })),
    ...eventsOfType(db, taskId, "LANDED").map(({ id, step }) => ({ id, commit: merges.get(step ?? "") })),
  ];
  return takenIn.sort((a, b) => a.id - b.id).findLast(({ commit }) => commit)?.commit ?? task.base;
}

/** Shows text through the pager that git would use, and returns when the person leaves it. False if there is none. */
export async function showInPager({ repository: { git }, env }: Workspace, text: string): Promise<boolean> {
  const pager = await git.ask(["var", "GIT_PAGER"]);
  if (!pager || pager === "cat") return false;
  // These are git's own defaults for less and lv.
  const options = { input: text, env: { LESS: "FRX", LV: "-c", ...env } };
  return spawnSync("/bin/sh", ["-c", pager], { ...options, stdio: ["pipe", "inherit", "inherit"] }).status !== 127;
}
