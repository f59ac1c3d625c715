import { advance, noteRescue } from "../../engine/branch.ts";
import { mergeTips } from "../../engine/merge-tips.ts";
import { isFault } from "../../forge/forge.ts";
import { pushRemote } from "../../forge/remotes.ts";
import { fetchBranch } from "../../forge/transport.ts";
import { holdsWorkOf } from "../../git/history.ts";
import { isAncestor } from "../../git/objects.ts";
import { forgeRef, rescueRef, setRef } from "../../git/refs.ts";
import type { Risk } from "../../machines/task-context.ts";
import { short, some } from "../../text/phrases.ts";
import { ended, NOTHING } from "../context.ts";
import { catchUp } from "../deliver.ts";
import { blockedBy, pushTask, updateBody } from "../pull-request.ts";
import { AGAIN, fetchBase, followingOf, type Look, type Next, note, waitFor } from "./look.ts";

/** The task goes where its pull request goes. Its branch stays on the remote that it was pushed to. */
export async function alignTarget({ driver, repository: { git }, pull }: Look): Promise<void> {
  const { branch, target } = driver.task;
  if (pull.base === target) return;
  const remote = await pushRemote(git, driver.task);
  if (remote !== (await pushRemote(git, { branch, target: pull.base })))
    await git.text(["config", `branch.${branch}.pushRemote`, remote]);
  driver.retarget(pull.base);
}

/** Pushes what Pawl has, or takes in what a person pushed. Null if the pull request is at the task's tip already. */
export async function alignBranch(look: Look): Promise<Next | null> {
  const { driver, repository, forge, pull } = look;
  const { git } = repository;
  const { name, branch, record } = driver.task;
  const { tip } = record;
  if (pull.head === tip) return null;
  // The forge's API lags behind a push, so git is asked.
  const remote = await pushRemote(git, driver.task);
  const theirs = await fetchBranch(git, { remote, branch, ref: forgeRef(name, "head"), pushed: true });
  if (theirs === tip) {
    note(look, { pushed: tip, checks: "none" });
    await updateBody(look, forge, pull);
    return waitFor(`${forge.name} to see the push`);
  }
  const { pushed } = followingOf(look);
  const wasRewritten = pushed !== null && !(await isAncestor(git, pushed, theirs));
  if (!wasRewritten && (await isAncestor(git, theirs, tip))) return pushTip(look, remote);
  return takeIn(look, theirs, wasRewritten ? pushed : null);
}

async function pushTip(look: Look, remote: string): Promise<Next> {
  try {
    await pushTask(look, remote);
    note(look, { pushed: look.driver.task.record.tip, checks: "none" });
  } catch (error) {
    // If a person pushed just now, the next look finds it.
    if (!isFault(error, "raced")) throw error;
  }
  return AGAIN;
}

/** `rewritten` is what Pawl had pushed, if `theirs` does not follow from that. */
async function takeIn(look: Look, theirs: string, rewritten: string | null): Promise<Next> {
  const { driver, repository } = look;
  const { git } = repository;
  const { name, branch, record } = driver.task;
  const { tip } = record;
  const { pushed } = followingOf(look);
  const blocked = (why: string, risk?: Risk) => ended(look, blockedBy(look, why, { risk }));
  if (theirs === pushed)
    return blocked(
      `${branch} lacks commits that were pushed, and Pawl never force-pushes. Push it yourself, and retry`,
    );
  const mayLoseWork = record.consent === "rewritten-branch";
  if (rewritten && !mayLoseWork && !(await holdsWorkOf(git, theirs, rewritten)))
    return blocked(
      `someone rewrote its branch, and ${short(theirs)} lacks work that Pawl pushed. Retry to adopt it all the same`,
      "rewritten-branch",
    );
  if (await isAncestor(git, tip, theirs)) return adopt(look, theirs, theirs);
  if (tip !== pushed && !(await holdsWorkOf(git, theirs, tip))) return mergeIn(look, theirs);
  noteRescue(driver, await setRef(git, rescueRef(name, tip), tip), null, "the branch from before it was rewritten");
  return adopt(look, theirs, theirs);
}

/** As with any declared work, the task goes on to check the new tip. */
async function adopt({ driver, repository, job }: Look, tip: string, pushed: string): Promise<Next> {
  await advance(repository, driver, driver.task.record.tip, tip, [
    { job: null, event: { type: "LOOKED", news: { pushed, idleSince: null, waitingFor: "Pawl to check a push" } } },
    { job: job.id, event: { type: "DECLARED", tip } },
  ]);
  return NOTHING;
}

/** A person pushed while Pawl was working. */
async function mergeIn(look: Look, theirs: string): Promise<Next> {
  const { driver, repository } = look;
  const { name, branch, record } = driver.task;
  const title = `Merge what was pushed to ${branch}`;
  const merge = await mergeTips(repository, { parents: [record.tip, theirs], title, task: name });
  if ("commit" in merge) return adopt(look, merge.commit, theirs);
  const brief = `A person pushed to the pull request, and their commits are being merged in. Keep the work of both. They conflict in ${some(merge.conflicts, 20)}.`;
  return ended(look, { type: "DIVERGED", step: { kind: "sync", title, brief, checks: [], merge: theirs } });
}

/** Merges the base into the branch and checks that, for the next look to push. Null if the branch has the base. */
export async function syncWithBase(look: Look): Promise<Next | null> {
  const base = await fetchBase(look);
  if (await isAncestor(look.repository.git, base, look.driver.task.record.tip)) return null;
  return (await catchUp(look, base)) ?? AGAIN;
}
