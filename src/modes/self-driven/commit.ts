import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { completedTicks } from "../../engine/plan-ticks.ts";
import { EXIT, PawlError } from "../../errors.ts";
import { currentBranch } from "../../git/branches.ts";
import { Git } from "../../git/git.ts";
import { gitDirOf } from "../../git/locate.ts";
import { commitMessage, defaultSubject } from "../../git/message.ts";
import { isAncestor, resolve } from "../../git/objects.ts";
import { type Habits, readHabits, requireIdentity, requireSigner } from "../../git/repository.ts";
import { listTaskWorktrees } from "../../git/task-worktrees.ts";
import { literal } from "../../git/worktree.ts";
import { ticked } from "../../plan/ticks.ts";
import type { StoredStep } from "../../store/steps.ts";
import { pathWithin, readIfPresent } from "../../system/files.ts";
import { checkoutAt } from "../../tasks/declare-work.ts";
import { shellWord, some } from "../../text/phrases.ts";
import { lacksHooks } from "../../worktrees/setup.ts";
import { type Completed, completable, complete } from "./complete.ts";
import { type OpenTask, refuseDrift } from "./open.ts";
import type { Caller } from "./ownership.ts";

const HOOK_PATIENCE_MS = 60 * 60_000;

export interface Committing {
  step: string;
  message?: string;
  summary?: string;
}

export interface Committed {
  /** The commit that holds the step's work. It may be there although the step was not completed. */
  commit: string | null;
  files: string[];
  completed: Completed | null;
  /** Why the step was not completed. */
  failure: PawlError | null;
}

/**
 * Commits all that is in the owner's worktree, and completes the step. Whatever would refuse the completion refuses
 * the commit first. After a crash between the two, the same call finds the commit and completes the step with it.
 */
export async function commitStep(open: OpenTask, caller: Caller, committing: Committing): Promise<Committed> {
  const { driver } = open;
  const git = await worktreeOf(open, caller);
  const made: Pick<Committed, "commit" | "files"> = { commit: null, files: [] };
  try {
    const step = completable(driver, committing.step, caller);
    refuseDrift(open);
    if (step.state === "completed") await requireNothingNew(open, git, step);
    else Object.assign(made, await commitWork(open, git, step, committing));
    const completed = await complete(open, step.anchor, caller, {});
    if (committing.summary && step.state !== "completed")
      driver.log({ type: "note", step: step.anchor, message: committing.summary });
    return { ...made, commit: completed.commit, completed, failure: null };
  } catch (error) {
    if (!(error instanceof PawlError)) throw error;
    const isOusted = error.code === "E049" || error.code === "E050";
    if (isOusted && made.commit && (await takeBack(open, git, made.commit))) made.commit = null;
    return { ...made, completed: null, failure: error };
  }
}

async function worktreeOf({ workspace, driver }: OpenTask, { owner }: Caller): Promise<Git> {
  const { commonDir, poolFolder, git: main } = workspace.repository;
  const { name, target } = driver.task;
  const fix = `Get a worktree with \`pawl worktree setup ${shellWord(name)}\`, and claim the step for it.`;
  const path = checkoutAt(workspace, owner);
  if (!path || pathWithin(poolFolder, path) !== null)
    throw new PawlError("NO_WORKTREE", `${owner} is not a worktree that an agent may commit in. ${fix}`, {
      exit: EXIT.usage,
    });
  const git = new Git(path, main.env);
  if (gitDirOf(path) === commonDir || (await currentBranch(git)) === target)
    throw new PawlError("MAIN_CHECKOUT", `${path} is the user's own checkout, where Pawl never commits. ${fix}`);
  return git;
}

async function requireNothingNew(open: OpenTask, git: Git, { anchor }: StoredStep): Promise<void> {
  const changed = await git.list(["status", "--porcelain", "-z", "--", ...committable(open, git)]);
  if (changed.length > 0)
    throw new PawlError(
      "E050",
      `${anchor} is already completed, so the worktree's changes were not committed. Claim the step that they belong to.`,
    );
}

function uncommittable({ workspace }: OpenTask, git: Git): string[] {
  return listTaskWorktrees(workspace.repository).find(({ path }) => path === git.cwd)?.uncommittable ?? [];
}

function committable(open: OpenTask, git: Git): string[] {
  return [".", ...uncommittable(open, git).map((path) => `:(literal,exclude)${path}`)];
}

/** Makes no commit for a step that only verifies, or whose work is committed already. */
async function commitWork(open: OpenTask, git: Git, step: StoredStep, { message }: Committing) {
  const { workspace, driver } = open;
  const { name, record } = driver.task;
  if ((await stage(open, git)).length === 0 && !(await resolve(git, "MERGE_HEAD"))) {
    if (step.spec.verifyOnly || !(await isAncestor(git, "HEAD", record.tip))) return {};
    const fix = "Build the step first. If it needs no change, use `pawl state complete` with a --reason.";
    throw new PawlError("NOTHING_TO_COMMIT", `Nothing has changed in ${git.cwd}. ${fix}`);
  }
  const habits = await readyToCommit(open, git);
  const text = message?.trim() || step.spec.commit || defaultSubject(step.spec.title, "feat", habits.conventional);
  const untick = await tick(open, git, step);
  const files = await stagedFiles(git);
  const args = ["commit", "--quiet", "--cleanup=whitespace", "--file", "-"];
  const input = commitMessage(workspace.redact(text), name, step.anchor);
  const result = await git.attempt(args, { input, timeoutMs: HOOK_PATIENCE_MS });
  if (result.code === 0) return { commit: await resolve(git, "HEAD"), files };
  await untick();
  if (result.code !== 1) throw git.failure(args, result);
  throw new PawlError(
    "HOOK_REFUSED",
    `A git hook refused the commit. Fix what it says, then run the same command.\n${result.stderr.trim()}`,
  );
}

/** Gives the staged paths. */
async function stage(open: OpenTask, git: Git): Promise<string[]> {
  const unmerged = await git.list(["diff", "--name-only", "--diff-filter=U", "-z"]);
  if (unmerged.length > 0)
    throw new PawlError(
      "CONFLICT",
      `There are conflicts in ${some(unmerged)}. Resolve them and \`git add\` each, then run the same command.`,
    );
  await git.text(["add", "--all"]);
  const copies = uncommittable(open, git);
  if (copies.length > 0) await git.text(["reset", "--quiet", "HEAD", "--", ...copies.map(literal)]);
  return stagedFiles(git);
}

function stagedFiles(git: Git): Promise<string[]> {
  return git.list(["diff", "--cached", "--name-only", "--no-renames", "-z"]);
}

async function readyToCommit({ workspace: { repository } }: OpenTask, git: Git): Promise<Habits> {
  const [habits] = await Promise.all([readHabits(repository), requireIdentity(git)]);
  if (habits.sign) await requireSigner(git);
  if (!lacksHooks(join(repository.commonDir, ".."), git.cwd, habits.hooksPath)) return habits;
  const fix = 'Make it there, as "npx husky" does, then run the same command.';
  throw new PawlError(
    "HOOKS_MISSING",
    `${git.cwd} lacks the git hooks folder ${habits.hooksPath}, so the commit would skip your hooks. ${fix}`,
  );
}

/** Stages the ticks of this step and of every completed one, if the branch carries the plan. Gives the way back. */
async function tick({ driver }: OpenTask, git: Git, { spec }: StoredStep): Promise<() => Promise<void>> {
  const { path, ticks } = driver.task.plan;
  const before = ticks === "branch" && readIfPresent(join(git.cwd, path));
  if (!before) return async () => {};
  const put = async (bytes: Buffer) => {
    writeFileSync(join(git.cwd, path), bytes);
    await git.text(["add", "--force", "--", literal(path)]);
  };
  await put(ticked(before, [...completedTicks(driver), spec]));
  return () => put(before);
}

/** The step was lost while the hooks ran. The commit is undone, and its changes stay staged in the worktree. */
async function takeBack({ driver }: OpenTask, git: Git, commit: string): Promise<boolean> {
  if (await isAncestor(git, commit, driver.task.record.tip)) return false;
  return (await git.ask(["update-ref", "-m", "pawl: the step was lost", "HEAD", `${commit}^`, commit])) !== null;
}
