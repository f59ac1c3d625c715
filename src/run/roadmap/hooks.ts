import { join } from "node:path";
import { loadConfig } from "../../config/config.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { PawlError } from "../../errors.ts";
import { GUARDING_HOOKS, type Habits, installedHooks } from "../../git/repository.ts";
import { Worktree } from "../../git/worktree.ts";
import { removeWorktreeFolder } from "../../git/worktree-folders.ts";
import { termsOf } from "../../hosts/boundary.ts";
import { commandSettings, runSetup } from "../../hosts/commands.ts";
import { runHooks } from "../../hosts/hooks.ts";
import { copyInto, lacksHooks } from "../../hosts/setup.ts";
import { copyPaths } from "../../jobs/secrets/known.ts";
import { oneLine } from "../../text/inert.ts";
import { some } from "../../text/phrases.ts";

interface Draft {
  tree: string;
  message: string;
}

/** Makes a commit of `path` under the user's hooks, in a worktree of its own, and gives what they made of it. */
export async function passHooks(
  workspace: Workspace,
  habits: Habits,
  base: string,
  draft: Draft,
  path: string,
): Promise<Draft> {
  const { repository } = workspace;
  const { poolFolder } = repository;
  if ((await installedHooks(repository, [...GUARDING_HOOKS, "post-commit"])).length === 0) return draft;
  const worktree = await Worktree.add(repository, join(poolFolder, "roadmap"), base);
  try {
    const message = await judge(workspace, habits, worktree, draft);
    const changed = await worktree.git.list(["diff", "--cached", "--name-only", "--no-renames", "-z", base]);
    const others = changed.filter((each) => each !== path);
    if (others.length > 0) throw refused(`A git hook also changed ${some(others)}, which no check has seen.`);
    return { tree: await worktree.git.text(["write-tree"]), message };
  } finally {
    await removeWorktreeFolder(repository, worktree.path);
  }
}

/** Gives the message. The setup may take minutes, so it is run only if the hooks are missing without it, or refuse. */
async function judge(
  workspace: Workspace,
  habits: Habits,
  worktree: Worktree,
  { tree, message }: Draft,
): Promise<string> {
  const { root } = workspace.repository;
  const config = loadConfig(root);
  const owner = { tag: `${workspace.tag}/job`, record() {} };
  const site = { ...(await commandSettings(workspace, config, termsOf(config))), worktree, owner };
  const commit = async (): Promise<{ message: string } | { fault: string }> => {
    if (lacksHooks(root, worktree.path, habits.hooksPath))
      return {
        fault: `A new worktree lacks the git hooks folder ${habits.hooksPath}. Have \`setup\` in pawl.toml make it.`,
      };
    await worktree.git.text(["read-tree", "--reset", "-u", tree]);
    const draft = { message, branch: `${config.branch_prefix}roadmap`, hooksFrom: await worktree.head(), asked: [] };
    const verdict = (await runHooks(site, draft)) ?? { message };
    return "kind" in verdict ? { fault: `A git hook refused the commit: ${oneLine(verdict.evidence, 400)}` } : verdict;
  };
  copyInto(
    worktree,
    (config.copy ? await copyPaths(workspace, config) : []).map((to) => ({ from: join(root, to), to })),
  );
  const first = await commit();
  if ("message" in first) return first.message;
  for (const command of config.setup) {
    const failure = await runSetup(site, command);
    if (failure) throw refused(`The hooks need the setup, which failed: ${oneLine(failure, 400)}`);
  }
  const second = config.setup.length > 0 ? await commit() : first;
  if ("fault" in second) throw refused(second.fault);
  return second.message;
}

function refused(message: string): PawlError {
  return new PawlError("HOOK_REFUSED", message);
}
