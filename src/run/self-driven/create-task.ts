import { relative } from "node:path";
import { loadConfig } from "../../config/config.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { tipOf } from "../../git/branches.ts";
import { chooseTarget } from "../../git/repository.ts";
import { currentTagOf, type LoadedPlan, readRunnablePlan } from "../../plan-files/read.ts";
import { type Creation, nameForPlan, newBranchFor, taskForPlan } from "../create.ts";

/** Makes the task for a plan, as `pawl run` would. Of several processes that race to do so, one finds it new. */
export async function createTask(workspace: Workspace, file: string, creation: Creation, given?: LoadedPlan) {
  const { root } = workspace.repository;
  const loaded = given ?? readRunnablePlan(file, relative(workspace.cwd, file), currentTagOf(file));
  const name = creation.name ?? nameForPlan(workspace, file, loaded.plan.steps[0]?.tag);
  const target = creation.target ?? loadConfig(root).target;
  const forkedAt = workspace.taskByName(name) ? undefined : await forkOfLostTask(workspace, name, target);
  return taskForPlan(workspace, file, loaded, { ...creation, name, target, forkedAt });
}

/** Where a branch left the target, if it holds this task's commits although the store knows of no such task. */
async function forkOfLostTask(workspace: Workspace, name: string, target?: string) {
  const { git } = workspace.repository;
  const tip = await tipOf(git, newBranchFor(workspace, name));
  if (!tip) return undefined;
  const { base } = await chooseTarget(git, target);
  const own = await git.text(["rev-list", "-1", "--fixed-strings", `--grep=Pawl-Task: ${name}`, `${base}..${tip}`]);
  return (own && (await git.ask(["merge-base", base, tip]))) || undefined;
}
