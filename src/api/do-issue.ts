import { loadConfig } from "../config/config.ts";
import type { Workspace } from "../engine/workspace.ts";
import { invariant, usageError } from "../errors.ts";
import { openForge } from "../forge/open.ts";
import { findHome } from "../forge/remotes.ts";
import { chooseTarget } from "../git/repository.ts";
import { hasEnded } from "../machines/states.ts";
import { type IssueSource, issueUrl, readIssue, taskOfIssue } from "../run/issue.ts";
import { isOver, type Task } from "../store/tasks.ts";
import { amendmentOf, type Flags, type TaskRun } from "./carry-on.ts";
import { doGoal, startGoal } from "./do.ts";
import type { DryRun } from "./dry-run.ts";
import { followEach, hasOpenPullRequest } from "./follow.ts";
import { type Attempt, attempt, type ManyRuns, manyRuns } from "./many.ts";

/** `pawl do`, whose goal is some words, an issue, or each issue with a label. */
export async function doAny(workspace: Workspace, words = "", flags: Flags): Promise<TaskRun | DryRun | ManyRuns> {
  const { issue, label } = flags;
  if (issue === undefined && label === undefined) return doGoal(workspace, words, flags);
  if (words.trim() || (issue !== undefined && label !== undefined))
    throw usageError("Give one of a goal, --issue and --label. To add to an issue, comment on it, or use `pawl tell`.");
  if (label !== undefined) return doLabel(workspace, label.trim(), flags);
  const source = await sourceOf(workspace, flags);
  return doIssue(workspace, source, await issueUrl(source, String(issue).trim()), flags);
}

async function sourceOf({ repository, env, tag }: Workspace, { signal, dryRun, label }: Flags): Promise<IssueSource> {
  const { git, root } = repository;
  const config = loadConfig(root);
  const forge = openForge(repository, { env, signal, owner: { tag: `${tag}/job`, record() {} } });
  const home = await findHome(forge, git, (await chooseTarget(git, config.target)).target);
  if (!home) throw usageError(`No git remote of this repository is on ${forge.name}. Add one.`, "NO_FORGE");
  return { forge, home, bots: config.github.bots, dryRun, label: label?.trim() };
}

/** An issue is read once. Its task carries on from that text, whatever has been edited or added since. */
async function doIssue(
  workspace: Workspace,
  source: IssueSource,
  url: string,
  flags: Flags,
): Promise<TaskRun | DryRun> {
  const task = await taskOfIssue(workspace, source, url);
  const planning = task?.state !== "abandoned" && (flags.name ?? task?.name) === task?.name && task?.record.planning;
  const goal = task && planning ? { ...planning, name: task.name } : await readIssue(workspace, source, url);
  return startGoal(workspace, goal, flags);
}

async function doLabel(workspace: Workspace, label: string, flags: Flags): Promise<ManyRuns> {
  if (!label) throw usageError("The label is empty. Name one, as in `pawl do --label pawl`.");
  const stray = (["name", "image", "skip", "dryRun"] as const).find((flag) => flags[flag]);
  if (stray) throw usageError(`--${stray.replace("R", "-r")} is for one task. Use it with --issue, and not --label.`);
  const isFollowed = amendmentOf(flags).follow !== undefined;
  const source = await sourceOf(workspace, flags);
  const urls = await source.forge.labelled(source.home, label);
  const isDue = (task: Task | undefined) => !task || !hasEnded(task.state) || (isFollowed && !isOver(task));
  // Neither a decision nor a review may hold up the next issue.
  const each = { ...flags, once: isFollowed, linger: undefined };
  const attempts: Attempt[] = [];
  for (const url of urls) {
    if (flags.signal.aborted || !isDue(await taskOfIssue(workspace, source, url))) continue;
    const run = async () => {
      const result = await doIssue(workspace, source, url, each);
      invariant(result.kind === "task", "a label has no dry run");
      return result;
    };
    attempts.push(await attempt(url, run));
  }
  if (isFollowed && !flags.once && !flags.signal.aborted) {
    const found = await Promise.all(urls.map((url) => taskOfIssue(workspace, source, url)));
    const tasks = found.flatMap((task) => task ?? []).filter(hasOpenPullRequest);
    attempts.push(...(await followEach(workspace, tasks, flags)));
  }
  return manyRuns(attempts, flags);
}
