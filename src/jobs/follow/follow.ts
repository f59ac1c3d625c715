import { setTimeout as sleep } from "node:timers/promises";
import { confirmTip } from "../../engine/branch.ts";
import type { Report } from "../../engine/executor.ts";
import { type Forge, ForgeError, isFault, type PullRequest } from "../../forge/forge.ts";
import { Trust } from "../../forge/trust.ts";
import { partsOf } from "../../git/message.ts";
import { hasCommit, isAncestor } from "../../git/objects.ts";
import { nextRequest } from "../../store/requests.ts";
import { listSteps } from "../../store/steps.ts";
import { oneLine } from "../../text/inert.ts";
import { duration, some } from "../../text/phrases.ts";
import { ended, type JobContext, NOTHING } from "../context.ts";
import { blockedBy, forgeFor, openPullRequest, updateBody } from "../pull-request.ts";
import { isSquashed } from "../squash.ts";
import { taskMessage } from "../task-message.ts";
import { alignBranch, alignTarget, syncWithBase } from "./branch.ts";
import { checksOf, optionalFailures, repairChecks, waitForChecks, withAwaitedChecks } from "./checks.ts";
import { addressComments, type Request, readComments } from "./comments.ts";
import { AGAIN, fetchBase, followingOf, HOUR_MS, type Look, type Next, note, remember, waitFor } from "./look.ts";
import { postReplies } from "./replies.ts";

/** News comes soonest after a push, so the pauses begin short, and double up to `poll_seconds`. */
const FIRST_PAUSE_MS = 4000;
/** So many looks in a row may lead straight to another. */
const MOST_QUICK_LOOKS = 5;

/**
 * Watches the pull request until it ends, or needs a step or a person. Each look compares the forge with the store, and
 * writes only what is missing there, so a job that was cut short is simply run again.
 */
export async function follow(context: JobContext): Promise<Report> {
  const { config, handle } = context;
  const forge = forgeFor(context);
  const trust = new Trust(forge, config.github.bots);
  for (let pauses = 0, quickLooks = 0; ; ) {
    const next = await lookOrWait(context, forge, trust);
    if (next.kind !== "wait" && next.kind !== "again") return next;
    if (next.kind === "again" && ++quickLooks <= MOST_QUICK_LOOKS) continue;
    const stop = noteWait(context, next.kind === "wait" ? next.waitingFor : `${forge.name} to catch up`);
    if (stop) return stop;
    quickLooks = 0;
    await sleep(Math.min(FIRST_PAUSE_MS * 2 ** pauses++, config.github.poll_seconds * 1000), null, handle);
  }
}

/** Gives the job's report if it is not to wait. */
function noteWait(context: JobContext, waitingFor: string): Report | null {
  const { driver, config } = context;
  const idleSince = followingOf(context).idleSince ?? driver.clock.now();
  note(context, { idleSince, waitingFor });
  const limitMs = config.limits.follow_hours * HOUR_MS;
  if (driver.clock.now() - idleSince > limitMs) {
    const why = `it has waited ${duration(limitMs)} for ${waitingFor}, which is the limit (limits.follow_hours)`;
    return ended(context, blockedBy(context, why));
  }
  return driver.task.record.intent.follow?.once === false ? null : ended(context, { type: "RESTED" });
}

async function lookOrWait(context: JobContext, forge: Forge, trust: Trust): Promise<Next> {
  const { driver, repository, job } = context;
  if (!(await confirmTip(repository, driver))) return NOTHING;
  try {
    const { pullRequest: url, tip } = driver.task.record;
    if (!url || !forge.isPullRequest(url)) {
      const opened = await openPullRequest(context, forge);
      if (!forge.isPullRequest(opened)) throw new ForgeError("refused", `${forge.name} gave no address for it`);
      driver.toTask({ type: "LOOKED", opened, news: { pushed: tip, downSince: null } }, job.id);
      return AGAIN;
    }
    const next = await act({ ...context, forge, trust, pull: await forge.pullRequest(url) });
    note(context, { downSince: null });
    return next;
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error;
    return afterFailure(context, forge, error);
  }
}

/** A rate limit or a lost network is a wait. Any other refusal is for a person. */
function afterFailure(context: JobContext, { name }: Forge, error: ForgeError): Next {
  const { driver, config, job, redact } = context;
  const now = driver.clock.now();
  const downSince = followingOf(context).downSince ?? now;
  if (!error.isPassing || now - downSince > config.limits.wait_hours * HOUR_MS)
    return ended(context, blockedBy(context, error.message, error));
  if (followingOf(context).downSince === null)
    driver.log({ type: "warning", jobId: job.id, message: oneLine(redact(error.message), 300) });
  note(context, { downSince });
  return waitFor(error.kind === "limited" ? `${name}'s rate limit to lift` : `${name} to answer`);
}

async function act(look: Look): Promise<Next> {
  const { pull } = look;
  remember(look, pull);
  await alignTarget(look);
  if (pull.state === "merged" || pull.state === "closed") return end(look);
  note(look, { state: pull.state });
  const moved = await alignBranch(look);
  return moved ?? actOnOpen({ ...look, pull: withAwaitedChecks(look) });
}

async function actOnOpen(look: Look): Promise<Next> {
  const { driver, forge, pull } = look;
  note(look, { checks: checksOf(pull), pushed: pull.head });
  await updateBody(look, forge, pull);
  await postReplies(look);
  const { requests, hasObjection } = await readComments(look);
  if (pull.state === "queued") {
    note(look, { queued: pull.head });
    return waitFor("the merge queue");
  }
  const { once = true, merge = false } = driver.task.record.intent.follow ?? {};
  const mayWork = !(once && followingOf(look).hadRound);
  const next = (mayWork && (await work(look, requests))) || waitForOthers(look, requests, hasObjection);
  if (next) return next;
  if (pull.held === "behind" && merge && mayWork) return (await syncWithBase(look)) ?? waitForRules(forge, "unknown");
  if (pull.held) return waitForRules(forge, pull.held);
  return merge ? mergeIt(look) : waitFor("someone to merge it");
}

async function work(look: Look, requests: Request[]): Promise<Next | null> {
  const synced = look.pull.held === "conflict" && (await syncWithBase(look));
  return synced || (await repairChecks(look)) || addressComments(look, requests);
}

function waitForOthers(look: Look, requests: Request[], hasObjection: boolean): Next | null {
  if (requests.length > 0) return waitFor("the next round, which has comments to address");
  const forChecks = look.pull.held !== "conflict" && waitForChecks(look);
  return forChecks || (hasObjection ? waitFor("a review") : null);
}

function waitForRules({ name }: Forge, held: NonNullable<PullRequest["held"]>): Next {
  const reasons = {
    draft: "someone to mark it as ready",
    conflict: `${name} to see that it no longer conflicts`,
    behind: "its base to be merged into it",
    review: "a review",
    rules: "whatever else the branch's rules ask for",
    unknown: `${name} to work out whether it can be merged`,
  };
  return waitFor(reasons[held]);
}

async function mergeIt(look: Look): Promise<Next> {
  const { driver, forge, pull, config } = look;
  if (followingOf(look).queued === pull.head)
    return ended(look, blockedBy(look, "it was taken out of the merge queue; retry to queue it again"));
  const squashed = isSquashed(look) && (await taskMessage(look, { onto: await fetchBase(look) }));
  if (nextRequest(driver.db, driver.taskId)) return NOTHING;
  try {
    if (squashed) await forge.merge(pull, "squash", partsOf(squashed).body);
    else await forge.merge(pull, config.github.merge_method);
  } catch (error) {
    if (!isFault(error, "refused")) throw error;
    // It lost a race if the pull request is no longer what was looked at.
    const now = await forge.pullRequest(driver.task.record.pullRequest ?? "");
    if ((["head", "baseTip", "state", "held"] as const).every((key) => now[key] === pull[key])) throw error;
    return AGAIN;
  }
  const failed = optionalFailures(pull);
  if (failed.length > 0)
    driver.log({ type: "warning", message: `it merges although ${some(failed)} failed, which is not required` });
  return AGAIN;
}

async function end(look: Look): Promise<Next> {
  const { pull } = look;
  const missed = await stepsMissingFrom(look);
  if (pull.state === "closed" && !pull.baseTip) {
    const fix = "Restore that branch and reopen the pull request, or abandon the task";
    note(look, { state: pull.state });
    return ended(look, blockedBy(look, `it was closed, and its base, ${pull.base}, is deleted. ${fix}`));
  }
  if (missed.length === 0) await postReplies(look);
  if (pull.state === "merged" && pull.baseTip) await fetchBase(look);
  note(look, { state: pull.state, waitingFor: "" });
  if (pull.state === "closed") return ended(look, { type: "ABANDON" });
  if (missed.length > 0) note(look, { missed });
  return ended(look, { type: "DELIVERED", merged: true, pullRequest: null });
}

/** The steps that landed after the pull request last took in a push. Its head may be someone else's, and unknown here. */
async function stepsMissingFrom(look: Look): Promise<string[]> {
  const {
    driver,
    pull,
    repository: { git },
  } = look;
  const { tip } = driver.task.record;
  const isOwn = (await hasCommit(git, pull.head)) && (await isAncestor(git, pull.head, tip));
  const head = isOwn ? pull.head : (followingOf(look).pushed ?? tip);
  const commits = (await git.text(["rev-list", `${head}..${tip}`])).split("\n");
  return listSteps(driver.db, driver.taskId, "completed").flatMap(({ anchor, record }) =>
    commits.some((commit) => commit === record.completion?.commit) ? anchor : [],
  );
}
