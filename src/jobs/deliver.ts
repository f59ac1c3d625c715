import { advance, confirmTip, move, TARGET_LOCK } from "../engine/branch.ts";
import type { Report } from "../engine/executor.ts";
import { GitHistory } from "../engine/history.ts";
import { mergeTips } from "../engine/merge-tips.ts";
import { completedTicks } from "../engine/plan-ticks.ts";
import { reconcileSteps } from "../engine/reconcile-steps.ts";
import { moveTarget } from "../engine/target-gate.ts";
import { checkoutOf, tipOf } from "../git/branches.ts";
import { isMergedInto } from "../git/merged.ts";
import { isAncestor, treeOf } from "../git/objects.ts";
import { installedHooks } from "../git/repository.ts";
import { traitsOf } from "../machines/added-steps.ts";
import { proofStep, type Risk, repairStep } from "../machines/task-context.ts";
import type { Command } from "../plan/plan.ts";
import { messagesOf } from "../proof/finding.ts";
import { eventsOfType } from "../store/events.ts";
import { withLock } from "../store/lock.ts";
import { findStep, listSteps } from "../store/steps.ts";
import { inert } from "../text/inert.ts";
import { some } from "../text/phrases.ts";
import { ended, type JobContext, NOTHING } from "./context.ts";
import { runFinalChecks } from "./final-checks.ts";
import { proveTask } from "./proof/in-task.ts";
import { deliverPullRequest } from "./pull-request.ts";
import { secretsInTask } from "./secrets/in-task.ts";
import { isSquashed, squash } from "./squash.ts";

const MAX_ROUNDS = 5;

/** Hands a task over, as was asked. Its tip has just passed every check. */
export async function deliver(context: JobContext): Promise<Report> {
  const { driver, repository, handle } = context;
  if (!(await confirmTip(repository, driver))) return NOTHING;
  await reconcileSteps(driver, new GitHistory(repository, driver));
  const { delivery, follow } = driver.task.record.intent;
  // No coder is asked: one more commit would leave the secret in the branch's history.
  const secrets = messagesOf(await secretsInTask(context));
  if (secrets.length > 0) {
    const obstacle = `the whole change ${some(secrets, 3)}. Take it out of the branch's history, or approve it`;
    return ended(context, { type: "BLOCKED", obstacle, weakened: secrets });
  }
  const { findings, isAllLanded } = await proveTask(context);
  const weakened = messagesOf(findings);
  if (weakened.length > 0) {
    // A coder gets one try, at what coders did.
    if (isAllLanded && !findStep(driver.db, driver.taskId, "proof-1"))
      return ended(context, { type: "DIVERGED", step: proofStep(weakened) });
    return ended(context, { type: "BLOCKED", obstacle: `the whole change ${some(weakened, 3)}`, weakened });
  }
  switch (delivery) {
    case "keep":
      return ended(context, { type: "DELIVERED", merged: false, pullRequest: null });
    case "pr":
      // Whatever follows a pull request also opens it and pushes to it, since it knows what others have done there.
      if (follow) return ended(context, { type: "DELIVERED", merged: false, pullRequest: null });
      return ended(context, await deliverPullRequest(context));
    case "merge":
      return withLock(driver.db, TARGET_LOCK, () => merge(context), handle.signal);
  }
}

const MERGED = { type: "DELIVERED", merged: true, pullRequest: null } as const;

function mergeWaits(context: JobContext, why: string, more: { risk?: Risk; output?: string } = {}): Report {
  const obstacle = `the merge into ${context.driver.task.target} waits: ${why}`;
  return ended(context, { type: "BLOCKED", obstacle, ...more });
}

/** The target only ever fast-forwards: to the task's tip, or to one commit with the same tree. */
async function merge(context: JobContext): Promise<Report> {
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const from = await tipOf(context.repository.git, context.driver.task.target);
    if (!from) return mergeWaits(context, "that branch no longer exists; create it again");
    const report = (await takeInTarget(context, from)) ?? (await moveTargetFrom(context, from));
    if (report) return report;
  }
  return mergeWaits(context, `it moved ${MAX_ROUNDS} times while the merge was being checked`);
}

/** Null once the task's tip follows from the target's. */
async function takeInTarget(context: JobContext, from: string): Promise<Report | null> {
  const { git } = context.repository;
  const { record, plan } = context.driver.task;
  const dropped = await droppedFrom(context, from);
  if (dropped) return mergeWaits(context, dropped, { risk: "dropped-commits" });
  if (await isAncestor(git, from, record.tip)) return null;
  return (await isMergedInto(git, record.tip, from, plan.path)) ? ended(context, MERGED) : catchUp(context, from);
}

/** Null if the target is no longer at `from`. */
async function moveTargetFrom(context: JobContext, from: string): Promise<Report | null> {
  const { driver, repository, config, job, redact } = context;
  const { target, plan, record } = driver.task;
  const to = isSquashed(context) ? await squash(context, from) : record.tip;
  if (typeof to !== "string") {
    const fix = "To keep the steps' commits, merge with --reset-flags, and without `squash` in pawl.toml";
    return mergeWaits(context, `as one commit, ${to.summary}. ${fix}`, { output: redact(inert(to.evidence)) });
  }
  const result = await moveTarget(repository, {
    target,
    from,
    to,
    checking: { config, earlier: record.final, run: (checks) => repairIfRed(context, record.tip, checks) },
    move: () => move(repository, driver, target, from, to, [{ job: job.id, event: MERGED }]),
  });
  if (result?.moved) await noteSkippedHook(context);
  if (!result || result.moved) return NOTHING;
  if ("red" in result) return result.red;
  if (!("obstacle" in result)) return null;
  const advice = result.files?.includes(plan.path) ? `. Commit ${plan.path}: it holds the ticks` : "";
  return mergeWaits(context, result.obstacle + advice);
}

async function noteSkippedHook({ driver, repository }: JobContext): Promise<void> {
  if ((await installedHooks(repository, ["post-merge"])).length === 0) return;
  const message = "your post-merge hook was not run, as it cannot be confined. To run it: git hook run post-merge -- 0";
  if (await checkoutOf(repository, driver.task.target)) driver.log({ type: "note", message });
}

async function repairIfRed(context: JobContext, commit: string, checks: string[]): Promise<Report | null> {
  const tree = await treeOf(context.repository.git, commit);
  const { failed, evidence, unmet } = await runFinalChecks(context, { commit, tree }, checks);
  return failed.length > 0 ? ended(context, { type: "DIVERGED", step: repairStep(failed, evidence, unmet) }) : null;
}

/** Says so if the target has lost commits that the task was built on, since merging would bring them back. */
async function droppedFrom({ driver, repository }: JobContext, theirs: string): Promise<string | null> {
  const {
    db,
    taskId,
    task: { base, record },
  } = driver;
  const mergedIn = [
    ...eventsOfType(db, taskId, "ADVANCED").flatMap(({ data }) => data.merged ?? []),
    ...listSteps(db, taskId, "completed").flatMap(({ spec }) => traitsOf(spec).merge ?? []),
  ];
  // A commit that was only rebased has its like on the target.
  const log = ["log", "--format=%h %s", "--no-show-signature", "--cherry-pick", "--left-only", "--no-merges"];
  const lines: string[] = [];
  for (const seen of new Set([base, ...mergedIn])) {
    if (seen !== theirs && (await isAncestor(repository.git, seen, record.tip)))
      lines.push(...(await repository.git.text([...log, `${seen}...${theirs}`])).split("\n"));
  }
  const lost = [...new Set(lines)].filter(Boolean);
  if (lost.length === 0 || record.consent === "dropped-commits") return null;
  return `it no longer has ${some(lost, 3)}, which the task was built on. Merging brings that back; retry to merge all the same`;
}

/** Merges the target into the task's branch and checks the result. Gives a report if the task cannot go on to merge. */
export async function catchUp(context: JobContext, theirs: string): Promise<Report | null> {
  const { driver, repository } = context;
  const { name, branch, target, plan, record } = driver.task;
  const diverged = (brief: string, checks: string[], criteria?: Command[]) =>
    ended(context, {
      type: "DIVERGED",
      step: { kind: "sync", title: `Merge ${target} into ${branch}`, brief, checks, criteria, merge: theirs },
    });
  const intro = `${target} moved while this task was being built, and is being merged into it. Keep the work of both.`;

  // The target may have a newer plan, so the ticks are written afresh into that.
  const ticks = { path: plan.path, ticks: completedTicks(driver), always: plan.ticks === "branch" };
  const title = `Merge ${branch} with ${target}`;
  const merge = await mergeTips(repository, { parents: [theirs, record.tip], title, task: name, plan: ticks });
  if ("conflicts" in merge) return diverged(`${intro} They conflict in ${some(merge.conflicts, 20)}.`, []);

  const { commit } = merge;
  const { failed, evidence, unmet, final } = await runFinalChecks(context, merge);
  if (failed.length > 0) return diverged(`${intro} Together they fail the checks.\n\n${evidence}`, failed, unmet);
  const advanced = await advance(repository, driver, record.tip, commit, [
    { job: null, event: { type: "ADVANCED", tip: commit, merged: theirs, passed: final.passed, final } },
  ]);
  return advanced ? null : NOTHING;
}
