import { join } from "node:path";
import { type Config, loadConfig, readConfigText } from "../config/config.ts";
import { CONFIG_FILE } from "../config/parse.ts";
import { isUsersCopy } from "../engine/users-copy.ts";
import type { Workspace } from "../engine/workspace.ts";
import { currentBranch, isAt, tipOf } from "../git/branches.ts";
import { fileAt } from "../git/objects.ts";
import { decode } from "../plan/encoding.ts";
import { type Inputs, inputsOf } from "../store/inputs.ts";
import type { Task } from "../store/tasks.ts";

/** The settings for a new task, or for one that carries on. Those of the second do not change with the branch that is checked out. */
export async function configFor(
  workspace: Workspace,
  task?: Task | null,
): Promise<{ config: Config; inputs: Inputs; notice?: string }> {
  const { repository } = workspace;
  const { git, root } = repository;
  const inputs = task ? inputsOf(workspace.db, task) : { branch: (await currentBranch(git)) ?? "", settings: null };
  const origin = task && (await tipOf(git, inputs.branch));
  // An agent that drives itself calls Pawl from a worktree, whose copy it may have edited.
  const isPawls = root.startsWith(repository.poolFolder);
  if (!task || !origin || (!isPawls && (await isAt(git, origin)))) {
    const config = loadConfig(root);
    return { config, inputs: { ...inputs, settings: config.saved } };
  }
  const saved = inputs.settings ?? { text: decode((await fileAt(git, origin, CONFIG_FILE)) ?? new Uint8Array()).text };
  const inCheckout = readConfigText(root);
  const isEdited = !isPawls && (await isUsersCopy(repository, workspace.driverFor(task.id), join(root, CONFIG_FILE)));
  const config = loadConfig(root, isEdited ? { ...saved, text: inCheckout } : saved);
  const notice = `${task.name} was started from ${inputs.branch}, so it keeps the plan and the settings that it had there. To change them, switch to ${inputs.branch}`;
  return { config, inputs: { ...inputs, settings: config.saved }, notice: isPawls ? undefined : notice };
}
