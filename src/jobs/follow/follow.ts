import { setTimeout as sleep } from "node:timers/promises";
import { confirmTip } from "../../engine/branch.ts";
import type { Report } from "../../engine/executor.ts";
import { type Forge, ForgeError } from "../../forge/forge.ts";
import { Trust } from "../../forge/trust.ts";
import { nextRequest } from "../../store/requests.ts";
import { oneLine } from "../../text/inert.ts";
import { duration, short } from "../../text/phrases.ts";
import { ended, type JobContext, NOTHING } from "../context.ts";
import { blockedBy, forgeFor, openPullRequest, updateBody } from "../pull-request.ts";
import { alignBranch, syncWithBase } from "./branch.ts";
import { checksOf, repairChecks, waitForChecks } from "./checks.ts";
import { addressComments, readComments } from "./comments.ts";
import { AGAIN, fetchBase, followingOf, type Look, type Next, note, waitFor } from "./look.ts";
import { postReplies } from "./replies.ts";

const HOUR_MS = 3_600_000;
/** News comes soonest after a push, so the pauses begin short, and double up to `poll_seconds`. */
const FIRST_PAUSE_MS = 4000;
/** So many looks in a row may lead straight to another. */
const MOST_QUICK_LOOKS = 5;

const HELD = {
  draft: "someone to mark it as ready",
  conflict: "GitHub to see that it no longer conflicts",
  behind: "its base to be merged into it",
  review: "a review",
  rules: "whatever else the branch's rules ask for",
  unknown: "GitHub to work out whether it can be merged",
};

/**
 * Watches the pull request until it ends, or needs a step or a person. Each look compares the forge with the store, and
 * writes only what is missing there, so a job that was cut short is simply run again.
 */
export async function follow(context: JobContext): Promise<Report> {
  const { driver, config, handle } = context;
  const forge = forgeFor(context);
  const trust = new Trust(forge, config.github.bots);
  for (let pauses = 0, quickLooks = 0; ; ) {
    const next = await lookOrWait(context, forge, trust);
    if (next.kind !== "wait" && next.kind !== "again") return next;
    if (next.kind === "again" && ++quickLooks <= MOST_QUICK_LOOKS) continue;
    const waitingFor = next.kind === "wait" ? next.waitingFor : "GitHub to catch up";
    const idleSince = followingOf(context).idleSince ?? driver.clock.now();
    note(context, { idleSince, waitingFor });
    const limitMs = config.limits.follow_hours * HOUR_MS;
    if (driver.clock.now() - idleSince > limitMs) {
      const why = `it has waited ${duration(limitMs)} for ${waitingFor}, which is the limit (limits.follow_hours)`;
      return ended(context, blockedBy(context, why));
    }
    if (driver.task.record.intent.follow?.once !== false) return ended(context, { type: "RESTED" });
    quickLooks = 0;
    await sleep(Math.min(FIRST_PAUSE_MS * 2 ** pauses++, config.github.poll_seconds * 1000), null, handle);
  }
}

/** A rate limit or a lost network is a wait. Any other refusal is for a person. */
async function lookOrWait(context: JobContext, forge: Forge, trust: Trust): Promise<Next> {
  const { driver, repository, config, job, redact } = context;
  if (!(await confirmTip(repository, driver))) return NOTHING;
  try {
    const { pullRequest: url, tip } = driver.task.record;
    if (!url?.includes("/pull/")) {
      const opened = await openPullRequest(context, forge);
      if (!opened.includes("/pull/")) throw new ForgeError("gh did not say at which address it is");
      driver.toTask({ type: "LOOKED", opened, news: { pushed: tip, downSince: null } }, job.id);
      return AGAIN;
    }
    const next = await act({ ...context, forge, trust, pull: await forge.pullRequest(url) });
    note(context, { downSince: null });
    return next;
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error;
    const downSince = followingOf(context).downSince ?? driver.clock.now();
    if (!error.isPassing || driver.clock.now() - downSince > config.limits.wait_hours * HOUR_MS)
      return ended(context, blockedBy(context, error.message));
    if (followingOf(context).downSince === null)
      driver.log({ type: "warning", jobId: job.id, message: oneLine(redact(error.message), 300) });
    note(context, { downSince });
    return waitFor(/rate limit/i.test(error.message) ? "GitHub's rate limit to lift" : "GitHub to answer");
  }
}

async function act(look: Look): Promise<Next> {
  const { driver, forge, pull } = look;
  if (pull.state === "merged" || pull.state === "closed") return end(look);
  const moved = await alignBranch(look);
  if (moved) return moved;
  note(look, { state: pull.state, checks: checksOf(pull), pushed: pull.head });
  await updateBody(look, forge, pull);
  await postReplies(look);
  const { requests, hasObjection } = await readComments(look);
  if (pull.state === "queued") {
    note(look, { queued: pull.head });
    return waitFor("the merge queue");
  }
  const { once = true, merge = false } = driver.task.record.intent.follow ?? {};
  const mayWork = !(once && followingOf(look).hadRound);
  const work =
    mayWork &&
    ((pull.held === "conflict" && (await syncWithBase(look))) ||
      (await repairChecks(look)) ||
      addressComments(look, requests));
  if (work) return work;
  if (requests.length > 0) return waitFor("the next round, which has comments to address");
  const forChecks = pull.held !== "conflict" && waitForChecks(look);
  if (forChecks) return forChecks;
  if (hasObjection) return waitFor("a review");
  if (pull.held === "behind" && merge && mayWork) return (await syncWithBase(look)) ?? waitFor(HELD.unknown);
  if (pull.held) return waitFor(HELD[pull.held]);
  return merge ? mergeIt(look) : waitFor("someone to merge it");
}

async function mergeIt(look: Look): Promise<Next> {
  const { forge, pull, config } = look;
  if (followingOf(look).queued === pull.head)
    return ended(look, blockedBy(look, "it was taken out of the merge queue; retry to queue it again"));
  if (nextRequest(look.driver.db, look.driver.taskId)) return NOTHING;
  await forge.merge(pull, config.github.merge_method);
  return AGAIN;
}

async function end(look: Look): Promise<Next> {
  const { driver, pull } = look;
  const { record, branch } = driver.task;
  const isPushed = pull.head === record.tip || followingOf(look).pushed === record.tip;
  if (isPushed) await postReplies(look);
  if (pull.state === "merged") await fetchBase(look);
  note(look, { state: pull.state, waitingFor: "" });
  if (pull.state === "closed") return ended(look, { type: "ABANDON" });
  if (!isPushed)
    driver.log({ type: "warning", message: `it was merged without ${short(record.tip)}, which stays on ${branch}` });
  return ended(look, { type: "DELIVERED", merged: true, pullRequest: null });
}
