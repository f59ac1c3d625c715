import { completedTicks } from "../../engine/plan-ticks.ts";
import { PawlError } from "../../errors.ts";
import { currentBranch, tipOf } from "../../git/branches.ts";
import type { Git } from "../../git/git.ts";
import { gitDirOf } from "../../git/locate.ts";
import { commitMessage, defaultSubject } from "../../git/message.ts";
import { commitTree, editTree, fileAt, resolve, treeOf } from "../../git/objects.ts";
import { type Habits, readHabits } from "../../git/repository.ts";
import { listTaskWorktrees } from "../../git/task-worktrees.ts";
import { Worktree } from "../../git/worktree.ts";
import { filesWithMarkers, MARKERS_FIX, speaksOfConflicts } from "../../hosts/markers.ts";
import { keepWanted, type Staging, stagedChanges } from "../../hosts/stage.ts";
import { decode } from "../../plan/encoding.ts";
import { fingerprint } from "../../plan/read.ts";
import type { StoredStep } from "../../store/steps.ts";
import { some } from "../../text/phrases.ts";
import { refuseSecrets } from "../secrets.ts";
import type { OpenTask } from "./open.ts";

export async function isUsersCheckout({ workspace, driver }: OpenTask, git: Git): Promise<boolean> {
  return gitDirOf(git.cwd) === workspace.repository.commonDir || (await currentBranch(git)) === driver.task.target;
}

/** The tips of the task and its target. What they hold is not the agent's work. */
export async function othersWork({ workspace, driver }: OpenTask): Promise<string[]> {
  const { record, target } = driver.task;
  return [record.tip, (await tipOf(workspace.repository.git, target)) ?? record.tip];
}

/** The rules for committing a step in an agent's own worktree. They reach back over the commits that it made itself. */
export async function stagingFor(open: OpenTask, path: string, step: StoredStep, habits: Habits): Promise<Staging> {
  const { workspace, driver } = open;
  const { plan, record } = driver.task;
  const worktree = new Worktree(workspace.repository, path);
  const { git } = worktree;
  const copied = listTaskWorktrees(workspace.repository).find((each) => each.path === path)?.uncommittable ?? [];
  worktree.ignore(habits.excludesFile, copied);
  const others = await othersWork(open);
  const starts = (await git.text(["rev-list", "--boundary", "HEAD", "--not", ...others])).match(/(?<=^-).+/gm) ?? [];
  const merge = await resolve(git, "MERGE_HEAD");
  const ticks = [...completedTicks(driver), step.spec];
  const warn = (message: string) => void driver.log({ type: "warning", step: step.anchor, message });
  return {
    worktree,
    // After a merge, what differs from where the agent started is not all its own.
    base: (starts.length === 1 && !merge && starts[0]) || (await worktree.head()),
    merge,
    plan: plan.ticks === "branch" ? { path: plan.path, from: record.tip, ticks } : null,
    docsOnly: false,
    copied,
    left: [],
    warn,
    onLeftOut: (paths, why) => warn(`left out of the commit: ${some(paths)}: ${why}`),
  };
}

export async function refuseMarkers({ worktree, base }: Staging, tree: string, { spec }: StoredStep): Promise<void> {
  const marked = speaksOfConflicts(spec.body) ? [] : await filesWithMarkers(worktree.git, base, tree);
  if (marked.length > 0)
    throw new PawlError("CONFLICT", `Conflict markers are left in ${some(marked)}. ${MARKERS_FIX}`);
}

/** Judges the commit that is about to be made, together with those that the agent has made itself. */
export async function refuseStagedSecrets(
  open: OpenTask,
  { worktree, merge }: Staging,
  message: string,
): Promise<void> {
  const { git } = worktree;
  const parents = [await worktree.head(), merge ?? []].flat();
  const draft = await commitTree(git, { tree: await git.text(["write-tree"]), parents, message });
  const fix = "Nothing was committed. Take it out, also of any commit that you made, then run the same command.";
  await refuseSecrets(open.workspace, draft, await othersWork(open), fix);
}

/**
 * For work that was committed with plain git. What `pawl commit` would have left out is taken off the branch by one more
 * commit, and stays in the worktree. Gives the worktree's last commit.
 */
export async function withoutUnwanted(open: OpenTask, path: string, step: StoredStep, head: string): Promise<string> {
  const habits = await readHabits(open.workspace.repository);
  const staging = await stagingFor(open, path, step, habits);
  const { git } = staging.worktree;
  await refuseMarkers(staging, head, step);
  const { name, plan } = open.driver.task;
  const planBytes = staging.plan && (await fileAt(git, head, plan.path));
  const hasPlan = planBytes && fingerprint(decode(planBytes).text) === plan.fingerprint;
  const copied = hasPlan ? staging.copied : [...staging.copied, plan.path];
  const tree = await editTree(git, head, async (env) => {
    await keepWanted({ ...staging, copied }, await stagedChanges(staging, env), env);
  });
  if (tree === (await treeOf(git, head))) return head;
  const subject = defaultSubject("Leave out what must not be committed", "chore", habits.conventional);
  const message = commitMessage(subject, name, null);
  const commit = await commitTree(git, { tree, parents: [head], message, sign: habits.sign });
  await git.text(["update-ref", "-m", "pawl", "HEAD", commit, head]);
  await git.attempt(["read-tree", "-i", "-m", head, commit]);
  return commit;
}
