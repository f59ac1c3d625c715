import { join } from "node:path";
import { keyNamesOf } from "../../agents/roster.ts";
import { evidenceOf } from "../../checks/result.ts";
import { runCheck } from "../../checks/run.ts";
import { loadConfig } from "../../config/config.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { PawlError } from "../../errors.ts";
import { readCommit } from "../../git/objects.ts";
import { GUARDING_HOOKS, type Habits, installedHooks } from "../../git/repository.ts";
import { Worktree } from "../../git/worktree.ts";
import { plainCommand } from "../../plan/plan.ts";
import { without, worktreeEnvironment } from "../../system/environment.ts";
import { oneLine } from "../../text/inert.ts";
import { shellWord, some } from "../../text/phrases.ts";
import { copyInto, lacksHooks } from "../../worktrees/setup.ts";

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
    await commitIn(workspace, habits, worktree, draft);
    const changed = await worktree.git.list(["diff", "--name-only", "--no-renames", "-z", base, "HEAD"]);
    const others = changed.filter((each) => each !== path);
    if (others.length > 0) throw refused(`A git hook also changed ${some(others)}, which no check has seen.`);
    const { tree, message } = await readCommit(git, await worktree.head());
    return { tree, message };
  } finally {
    await Worktree.remove(repository, worktree.path);
  }
}

/** The setup may take minutes, so it is run only if the hooks are missing without it, or refuse. */
async function commitIn(workspace: Workspace, habits: Habits, worktree: Worktree, draft: Draft): Promise<void> {
  const { root } = workspace.repository;
  const config = loadConfig(root);
  const run = async (command: string) => {
    const result = await runCheck(plainCommand(command), {
      cwd: worktree.path,
      env: without(worktreeEnvironment(workspace.env, root, worktree.path), keyNamesOf(config)),
      owner: { tag: `${workspace.tag}/job`, record() {} },
      timeoutMs: config.limits.job_minutes * 60_000,
      redact: workspace.redact,
    });
    return result.passed ? null : result;
  };
  const commit = async () => {
    if (lacksHooks(root, worktree.path, habits.hooksPath))
      return `A new worktree lacks the git hooks folder ${habits.hooksPath}. Have \`setup\` in pawl.toml make it.`;
    await worktree.git.text(["read-tree", "--reset", "-u", draft.tree]);
    const failure = await run(`git commit --quiet --no-gpg-sign --message ${shellWord(draft.message)}`);
    return failure && `A git hook refused the commit: ${oneLine(failure.output, 400)}`;
  };
  copyInto(
    worktree,
    (config.copy ?? []).map((to) => ({ from: join(root, to), to })),
  );
  const first = await commit();
  if (!first) return;
  for (const command of config.setup) {
    const failure = await run(command);
    if (failure) throw refused(`The hooks need the setup, which failed: ${oneLine(evidenceOf([failure]), 400)}`);
  }
  const second = config.setup.length > 0 ? await commit() : first;
  if (second) throw refused(second);
}

function refused(message: string): PawlError {
  return new PawlError("HOOK_REFUSED", message);
}
