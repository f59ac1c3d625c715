import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ErrorCode } from "../../error-codes.ts";
import { PawlError, usageError } from "../../errors.ts";
import { currentBranch } from "../../git/branches.ts";
import { Git } from "../../git/git.ts";
import { commitMessage } from "../../git/message.ts";
import { commitTree, isAncestor } from "../../git/objects.ts";
import { deleteRefs, workRef } from "../../git/refs.ts";
import { type Habits, readHabits, requireIdentity, requireSigner } from "../../git/repository.ts";
import { relinkIfKilled } from "../../git/throwaway.ts";
import { literal } from "../../git/worktree.ts";
import { commandSettings } from "../../hosts/commands.ts";
import { runHooks } from "../../hosts/hooks.ts";
import type { Refusal } from "../../hosts/job-host.ts";
import { lacksHooks } from "../../hosts/setup.ts";
import { restage, type Staging, stage } from "../../hosts/stage.ts";
import { messageOfLastResort } from "../../jobs/task-message.ts";
import type { StoredStep } from "../../store/steps.ts";
import { pathWithin, readIfPresent } from "../../system/files.ts";
import { oneLine } from "../../text/inert.ts";
import { shellWord, some } from "../../text/phrases.ts";
import { checkoutAt } from "../declare-work.ts";
import { termsFor } from "../preflight.ts";
import { configFor } from "../settings-source.ts";
import { isUsersCheckout, refuseMarkers, refuseStagedSecrets, stagingFor } from "./agent-work.ts";
import { type Completed, completable, complete } from "./complete.ts";
import { type OpenTask, refuseDrift } from "./open.ts";
import type { Caller } from "./ownership.ts";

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
    Object.assign(made, await commitWork(open, git.cwd, step, committing));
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

async function worktreeOf(open: OpenTask, { owner }: Caller): Promise<Git> {
  const { workspace, driver } = open;
  const { poolFolder, git: main } = workspace.repository;
  const { name } = driver.task;
  const fix = `Get a worktree with \`pawl worktree setup ${shellWord(name)}\`, and claim the step for it.`;
  const path = checkoutAt(workspace, owner);
  if (!path || pathWithin(poolFolder, path) !== null)
    throw usageError(`${owner} is not a worktree that an agent may commit in. ${fix}`, "NO_WORKTREE");
  const git = new Git(path, main.env);
  if (await isUsersCheckout(open, git))
    throw new PawlError("MAIN_CHECKOUT", `${path} is the user's own checkout, where Pawl never commits. ${fix}`);
  return git;
}

/** Makes no commit where there is nothing new, not even a tick. */
async function commitWork(open: OpenTask, path: string, step: StoredStep, { message }: Committing) {
  const { workspace, driver } = open;
  const { name, record, plan } = driver.task;
  const habits = await readHabits(workspace.repository);
  const staging = await stagingFor(open, path, step, habits);
  const { worktree } = staging;
  const { git } = worktree;
  if (step.state === "completed") return requireNothingNew(staging, step);
  await requireNoConflicts(git, plan.path);
  const planBefore = staging.plan && readIfPresent(join(path, plan.path));
  try {
    const { refusal } = await stage(staging);
    if (refusal) throw refused("COMMIT_REFUSED", refusal);
    await refuseMarkers(staging, await git.text(["write-tree"]), step);
    const files = await git.list(["diff", "--cached", "--name-only", "--no-renames", "-z"]);
    const hasWork = staging.merge || files.some((file) => file !== plan.path);
    if (!hasWork && !step.spec.verifyOnly && (await isAncestor(git, "HEAD", record.tip))) {
      const fix = "Build the step first. If it needs no change, use `pawl state complete` with a --reason.";
      throw new PawlError("NOTHING_TO_COMMIT", `Nothing has changed in ${path}. ${fix}`);
    }
    if (files.length === 0 && !staging.merge) return {};
    await requireReadyToCommit(open, git, habits);
    const text = message?.trim() || step.spec.commit || messageOfLastResort({ driver: open.driver, habits }, step);
    const whole = commitMessage(workspace.hideKeys(text), name, step.anchor);
    return { commit: await commitUnderHooks(open, staging, step, whole, habits), files };
  } catch (error) {
    // The step's ticks must not ride along in a commit that the agent makes itself.
    if (planBefore) writeFileSync(join(path, plan.path), planBefore);
    if (planBefore) await git.attempt(["add", "--force", "--", literal(plan.path)]);
    throw error;
  }
}

/** The hooks have no signing key, so the commit itself is made after them. */
async function commitUnderHooks(
  open: OpenTask,
  staging: Staging,
  step: StoredStep,
  message: string,
  { sign }: Habits,
): Promise<string> {
  const { workspace, driver } = open;
  const { worktree, base, merge } = staging;
  const { git } = worktree;
  const { config } = await configFor(workspace, driver.task);
  const settings = await commandSettings(workspace, config, termsFor(config, driver.task));
  const site = { ...settings, worktree, owner: { tag: `${workspace.tag}/job`, record() {} } };
  const [head, branch] = [await worktree.head(), (await currentBranch(git)) ?? driver.task.branch];
  const ref = workRef(driver.task.name, `${step.anchor}-hooks`);
  const draft = { message, branch, ref, hooksFrom: merge ?? base, asked: [step.spec] };
  const release = relinkIfKilled(worktree);
  const verdict = await runHooks(site, draft).finally(release);
  if (verdict) await deleteRefs(git, [ref]);
  if (verdict && "kind" in verdict) throw refused("HOOK_REFUSED", verdict);
  if (verdict) await restage(staging);
  const judged = verdict?.message ?? message;
  await refuseStagedSecrets(open, staging, judged);
  const parents = merge ? [head, merge] : [head];
  const commit = await commitTree(git, { tree: await git.text(["write-tree"]), parents, message: judged, sign });
  await git.text(["update-ref", "-m", `commit: ${oneLine(judged.split("\n")[0] ?? "")}`, "HEAD", commit, head]);
  worktree.dropUnfinished();
  return commit;
}

function refused(code: ErrorCode, { summary, evidence }: Refusal): PawlError {
  return new PawlError(
    code,
    `Nothing was committed: ${summary}. Fix that, then run the same command.\n${evidence.trim()}`,
  );
}

async function requireNothingNew({ worktree, copied }: Staging, { anchor }: StoredStep): Promise<object> {
  const { changed, untracked } = await worktree.status();
  if ([...changed, ...untracked].every((path) => copied.includes(path))) return {};
  throw new PawlError(
    "E050",
    `${anchor} is already completed, so the worktree's changes were not committed. Claim the step that they belong to.`,
  );
}

/** A conflict in the plan is no matter, since Pawl writes that file. */
async function requireNoConflicts(git: Git, plan: string): Promise<void> {
  const unmerged = (await git.list(["diff", "--name-only", "--diff-filter=U", "-z"])).filter((path) => path !== plan);
  if (unmerged.length === 0) return;
  const fix = "Resolve them and `git add` each, then run the same command.";
  throw new PawlError("CONFLICT", `There are conflicts in ${some(unmerged)}. ${fix}`);
}

async function requireReadyToCommit({ workspace: { repository } }: OpenTask, git: Git, habits: Habits): Promise<void> {
  await requireIdentity(git);
  if (habits.sign) await requireSigner(git);
  if (!lacksHooks(join(repository.commonDir, ".."), git.cwd, habits.hooksPath)) return;
  const fix = 'Make it there, as "npx husky" does, then run the same command.';
  throw new PawlError(
    "HOOKS_MISSING",
    `${git.cwd} lacks the git hooks folder ${habits.hooksPath}, so the commit would skip your hooks. ${fix}`,
  );
}

/** The step was lost while the hooks ran. The commit is undone, and its changes stay staged in the worktree. */
async function takeBack({ driver }: OpenTask, git: Git, commit: string): Promise<boolean> {
  if (await isAncestor(git, commit, driver.task.record.tip)) return false;
  return (await git.ask(["update-ref", "-m", "pawl: the step was lost", "HEAD", `${commit}^`, commit])) !== null;
}
