import type { Workspace } from "../../engine/workspace.ts";
import { EXIT, PawlError, usageError } from "../../errors.ts";
import type { Artifact } from "../../run/artifacts.ts";
import { type ChangeFlags, changesFromBatch, changesFromFlags } from "../../run/self-driven/changes.ts";
import { recordArtifact, update } from "../../run/self-driven/checklist.ts";
import { claim, heartbeat, release, reset, start } from "../../run/self-driven/claims.ts";
import { type Completing, complete } from "../../run/self-driven/complete.ts";
import { openTask, refuseDrift } from "../../run/self-driven/open.ts";
import { callerOf } from "../../run/self-driven/ownership.ts";
import { checklistItemData, isoTime } from "../../run/self-driven/plan-data.ts";
import { checklistOf } from "../../store/checklist.ts";
import { type Owned, openAs, resultAbout } from "./open.ts";

interface Leasing {
  leaseDuration: number;
}

/** Takes the first step that is free. */
export async function claimStep(workspace: Workspace, flags: Omit<Owned, "step"> & Leasing & { force?: boolean }) {
  const { open, caller } = await openAs(workspace, flags);
  const claiming = { owner: caller.owner, leaseMs: Math.ceil(flags.leaseDuration * 1000), force: Boolean(flags.force) };
  const { step, reclaimed, ready, remaining } = await claim(open, claiming);
  const hold = step?.record.claim;
  const counts = { reclaimed, remaining_ready: ready, total_remaining: remaining };
  if (!step || !hold) return resultAbout(open, { claimed: false as const, ...counts, all_completed: remaining === 0 });
  const { anchor, position, spec } = step;
  return resultAbout(open, {
    claimed: true as const,
    anchor,
    title: spec.title,
    step_index: position,
    token: hold.token,
    lease_expires: isoTime(hold.expiresAt),
    ...counts,
    all_completed: false,
    verify_only: spec.verifyOnly,
    body: spec.body,
    checklist: checklistOf(open.driver.db, open.driver.taskId, step).map(checklistItemData),
  });
}

export async function startStep(workspace: Workspace, flags: Owned) {
  const { open, caller } = await openAs(workspace, flags);
  return resultAbout(open, { anchor: start(open.driver, flags.step, caller), started: true });
}

export async function renewLease(workspace: Workspace, flags: Owned & Leasing) {
  const { open, caller } = await openAs(workspace, flags);
  const { anchor, expiresAt } = heartbeat(open.driver, flags.step, caller, Math.ceil(flags.leaseDuration * 1000));
  return resultAbout(open, { anchor, lease_expires: isoTime(expiresAt) });
}

/** `batch` is a JSON list of changes, in place of the flags that name items. */
export async function updateItems(
  workspace: Workspace,
  flags: Owned & ChangeFlags & { batch?: string; completeRemaining?: boolean; allowDrift?: boolean },
) {
  const { batch, completeRemaining = false } = flags;
  const changes = batch === undefined ? changesFromFlags(flags) : changesFromBatch(batch);
  if (changes.length === 0 && !completeRemaining) {
    const message = "There is nothing to update. Name an item, as in --task 1:completed, or give --complete-remaining.";
    throw new PawlError("E047", message, { exit: batch === undefined ? EXIT.usage : EXIT.failed });
  }
  const { open, caller } = await openAs(workspace, flags);
  if (!flags.allowDrift) refuseDrift(open);
  const { anchor, updated } = update(open, flags.step, caller, changes, completeRemaining);
  return resultAbout(open, { anchor, items_updated: updated.length, items: updated.map(checklistItemData) });
}

export async function addArtifact(workspace: Workspace, flags: Owned & Artifact) {
  const { open, caller } = await openAs(workspace, flags);
  const { anchor, id, kind, count } = recordArtifact(open.driver, flags.step, caller, flags);
  return resultAbout(open, { anchor, artifact_id: id, kind, count });
}

export async function completeStep(workspace: Workspace, flags: Owned & Completing & { allowDrift?: boolean }) {
  const { open, caller } = await openAs(workspace, flags);
  if (!flags.allowDrift) refuseDrift(open);
  const completed = await complete(open, flags.step, caller, flags);
  const { anchor, commit, allStepsCompleted } = completed;
  const forced = Boolean(flags.force);
  const data = { anchor, completed: true, forced, commit_hash: commit, all_steps_completed: allStepsCompleted };
  return { ...resultAbout(open, data), completed };
}

export async function releaseStep(
  workspace: Workspace,
  flags: Omit<Owned, "worktree"> & { worktree?: string; force?: boolean },
) {
  const { plan, step, worktree, token, force } = flags;
  if (worktree === undefined && !force)
    throw usageError("Say whose claim it is with --worktree, or take it from anyone with --force.");
  const open = await openTask(workspace, plan);
  const caller = force || worktree === undefined ? null : callerOf(workspace, { worktree, token });
  const { anchor, formerOwner } = release(open.driver, step, caller);
  return resultAbout(open, { anchor, released: true, was_claimed_by: formerOwner });
}

export async function resetStep(workspace: Workspace, plan: string, step: string) {
  const open = await openTask(workspace, plan);
  return resultAbout(open, { anchor: reset(open.driver, step), reset: true });
}

export type { Completed } from "../../run/self-driven/complete.ts";
