import { invariant } from "../errors.ts";
import { type Forge, ForgeError, type PullRequest } from "../forge/forge.ts";
import { openForge } from "../forge/open.ts";
import { findHome, forkOwner, pushRemote } from "../forge/remotes.ts";
import { push, pushUrl } from "../forge/transport.ts";
import { partsOf } from "../git/message.ts";
import { resolve } from "../git/objects.ts";
import { installedHooks } from "../git/repository.ts";
import type { Risk, TaskEvent } from "../machines/task-context.ts";
import { messagesOf } from "../proof/finding.ts";
import { clip } from "../text/clip.ts";
import { inert, oneLine } from "../text/inert.ts";
import { some } from "../text/phrases.ts";
import type { JobContext } from "./context.ts";
import { markOfTitle, newBody, updatedBody } from "./pull-request-body.ts";
import { secretsInTask } from "./secrets/in-task.ts";
import { taskMessage } from "./task-message.ts";

/** A forge takes no longer title. */
const TITLE_CHARS = 255;

export function forgeFor({ repository, env, handle: { owner, signal } }: JobContext): Forge {
  return openForge(repository, { env, owner, signal });
}

/** Opens the pull request, or brings the one that is open up to date, and leaves it to people. */
export async function deliverPullRequest(context: JobContext): Promise<TaskEvent> {
  try {
    return { type: "DELIVERED", merged: false, pullRequest: await openPullRequest(context, forgeFor(context)) };
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error;
    return blockedBy(context, error.message, error);
  }
}

export function blockedBy(
  { redact }: JobContext,
  why: string,
  { risk, output }: { risk?: Risk; output?: string } = {},
): TaskEvent {
  const obstacle = `the pull request waits: ${oneLine(redact(why), 500)}`;
  return { type: "BLOCKED", obstacle, risk, ...(output && { output: clip(redact(inert(output)), 12_000) }) };
}

/** Pushes the task's tip, unless that would publish a secret or the user's hook objects. */
export async function pushTask(context: JobContext, remote: string): Promise<void> {
  const { branch, record } = context.driver.task;
  const secrets = messagesOf(await secretsInTask(context));
  if (secrets.length > 0) throw new ForgeError("refused", `nothing was pushed, since ${branch} ${some(secrets, 3)}`);
  await passPushHook(context, remote);
  await push(context.repository, remote, record.tip, branch);
}

/** The hook is about what is pushed, so it runs as a check does: on that commit, in a worktree. */
async function passPushHook({ driver, repository, host, handle }: JobContext, remote: string): Promise<void> {
  if ((await installedHooks(repository, ["pre-push"])).length === 0) return;
  const { git } = repository;
  const { branch, record } = driver.task;
  const from = record.following?.pushed ?? (await resolve(git, `refs/remotes/${remote}/${branch}`));
  const push = { remote, url: (await pushUrl(git, remote)).replace(/^(https?:\/\/)[^/@]*@/, "$1"), branch, from };
  const [result] = await host.check({ step: null, commit: record.tip, commands: [], tolerated: [], push }, handle);
  invariant(result, "the hook was run");
  if (!result.passed)
    throw new ForgeError("refused", `nothing was pushed, since ${result.label} failed (${result.ending})`, result);
}

/** Pushes the checked commit and opens a pull request for it. Doing so twice finds the first one. Gives its address. */
export async function openPullRequest(context: JobContext, forge: Forge): Promise<string> {
  const { git } = context.repository;
  const { task } = context.driver;
  const { branch, target: base, record } = task;
  const home = await findHome(forge, git, base);
  const merged = home && (await forge.mergedWith(home, branch, record.tip));
  if (merged) return merged;
  const remote = await pushRemote(git, task);
  await pushTask(context, remote);
  const title = await titleOf(context);
  const fork = await forkOwner(forge, git, remote, home);
  const { url, isNew } = await forge.open({
    home,
    base,
    branch,
    fork,
    title,
    body: await newBody(context, forge, title),
  });
  if (!isNew && home && forge.isPullRequest(url)) await updateBody(context, forge, await forge.pullRequest(url));
  return url;
}

/** One that is too long ends after a whole word. The body has all of it. */
async function titleOf(context: JobContext): Promise<string> {
  const { subject } = partsOf(await taskMessage(context));
  if (subject.length <= TITLE_CHARS) return subject;
  return oneLine(`${subject.slice(0, subject.lastIndexOf(" ", TITLE_CHARS - 2))} …`, TITLE_CHARS);
}

/** An undo or a revision may change the title too. One that a person has changed stays. */
export async function updateBody(context: JobContext, forge: Forge, pull: PullRequest): Promise<void> {
  const title = await titleOf(context);
  const body = await updatedBody(context, pull.body, title);
  if (body !== null) await forge.edit(pull, { body, ...(pull.body.includes(markOfTitle(pull.title)) && { title }) });
}
