import { join } from "node:path";
import { loadConfig } from "../../config/config.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { PawlError } from "../../errors.ts";
import { readCommit } from "../../git/objects.ts";
import { GUARDING_HOOKS, type Habits, installedHooks } from "../../git/repository.ts";
import { Worktree } from "../../git/worktree.ts";
import { removeWorktreeFolder } from "../../git/worktree-folders.ts";
import { oneLine } from "../../text/inert.ts";
import { some } from "../../text/phrases.ts";
import { commandOptions, commandSettings, runSetup } from "../../worktrees/commands.ts";
import { commitWithHooks } from "../../worktrees/hooks.ts";
import { copyInto, lacksHooks } from "../../worktrees/setup.ts";
import { guardingUsersGit } from "../../worktrees/users-git.ts";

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
  const { git, poolFolder } = repository;
  if ((await installedHooks(repository, [...GUARDING_HOOKS, "post-commit"])).length === 0) return draft;
  const worktree = await Worktree.add(repository, join(poolFolder, "roadmap"), base);
  try {
    const watcher = { task: "roadmap", onNotice() {} };
    await guardingUsersGit(worktree, base, watcher, () => commitIn(workspace, habits, worktree, draft));
    const changed = await worktree.git.list(["diff", "--name-only", "--no-renames", "-z", base, "HEAD"]);
    const others = changed.filter((each) => each !== path);
    if (others.length > 0) throw refused(`A git hook also changed ${some(others)}, which no check has seen.`);
    const { tree, message } = await readCommit(git, await worktree.head());
    return { tree, message };
  } finally {
    await removeWorktreeFolder(repository, worktree.path);
  }
}

/** The setup may take minutes, so it is run only if the hooks are missing without it, or refuse. */
async function commitIn(workspace: Workspace, habits: Habits, worktree: Worktree, draft: Draft): Promise<void> {
  const { root } = workspace.repository;
  const config = loadConfig(root);
  const job = { owner: { tag: `${workspace.tag}/job`, record() {} } };
  const options = () => commandOptions(worktree, commandSettings(workspace, config), job);
  const commit = async () => {
    if (lacksHooks(root, worktree.path, habits.hooksPath))
      return `A new worktree lacks the git hooks folder ${habits.hooksPath}. Have \`setup\` in pawl.toml make it.`;
    await worktree.git.text(["read-tree", "--reset", "-u", draft.tree]);
    const failure = await commitWithHooks(worktree, { message: draft.message, sign: false }, options());
    return failure && `A git hook refused the commit: ${oneLine(failure.evidence, 400)}`;
  };
  copyInto(
    worktree,
    (config.copy ?? []).map((to) => ({ from: join(root, to), to })),
  );
  const first = await commit();
  if (!first) return;
  for (const command of config.setup) {
    const failure = await runSetup(command, options());
    if (failure) throw refused(`The hooks need the setup, which failed: ${oneLine(failure, 400)}`);
  }
  const second = config.setup.length > 0 ? await commit() : first;
  if (second) throw refused(second);
}

function refused(message: string): PawlError {
  return new PawlError("HOOK_REFUSED", message);
}
