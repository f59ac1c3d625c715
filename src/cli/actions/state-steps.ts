import { text as readAll } from "node:stream/consumers";
import { EXIT, PawlError } from "../../errors.ts";
import { type ChangeFlags, changesFromBatch, changesFromFlags } from "../../modes/self-driven/changes.ts";
import { nameOf, recordArtifact, update } from "../../modes/self-driven/checklist.ts";
import { claim, heartbeat, release, reset, start } from "../../modes/self-driven/claims.ts";
import { refuseDrift } from "../../modes/self-driven/open.ts";
import { callerOf } from "../../modes/self-driven/ownership.ts";
import { isoTime, itemData } from "../../modes/self-driven/plan-data.ts";
import { checklistOf } from "../../store/checklist.ts";
import { oneLine } from "../../text/inert.ts";
import { plural } from "../../text/phrases.ts";
import type { Reply } from "../reply.ts";
import { type OwnerFlags, openAs, openHere, replyAbout } from "../state-reply.ts";

type LeaseFlags = OwnerFlags & { leaseDuration: number; force?: boolean };

export async function claimStep(plan: string, flags: LeaseFlags): Promise<Reply> {
  const { open, caller } = await openAs(plan, flags);
  const claiming = { owner: caller.owner, leaseMs: Math.ceil(flags.leaseDuration * 1000), force: Boolean(flags.force) };
  const { step, reclaimed, ready, remaining } = await claim(open, claiming);
  const hold = step?.record.claim;
  const counts = { reclaimed, remaining_ready: ready, total_remaining: remaining };
  if (!step || !hold) {
    const said =
      remaining === 0
        ? "Every step is finished."
        : `No step is free now; ${plural(remaining, "step")} still to finish.`;
    return replyAbout(open, { claimed: false, ...counts, all_completed: remaining === 0 }, said);
  }
  const { anchor, position, spec } = step;
  const expires = isoTime(hold.expiresAt);
  const data = {
    claimed: true,
    anchor,
    title: spec.title,
    step_index: position,
    token: hold.token,
    lease_expires: expires,
    ...counts,
    all_completed: false,
    verify_only: spec.verifyOnly,
    body: spec.body,
    checklist: checklistOf(open.driver.db, open.driver.taskId, step).map(itemData),
  };
  const said = `${reclaimed ? "Reclaimed" : "Claimed"} ${anchor}: ${oneLine(spec.title)}\nThe lease ends at ${expires}. Token: ${hold.token}`;
  return replyAbout(open, data, said);
}

export async function startStep(plan: string, step: string, flags: OwnerFlags): Promise<Reply> {
  const { open, caller } = await openAs(plan, flags);
  const anchor = start(open.driver, step, caller);
  return replyAbout(open, { anchor, started: true }, `Started ${anchor}.`);
}

export async function renewLease(plan: string, step: string, flags: LeaseFlags): Promise<Reply> {
  const { open, caller } = await openAs(plan, flags);
  const { anchor, expiresAt } = heartbeat(open.driver, step, caller, Math.ceil(flags.leaseDuration * 1000));
  const expires = isoTime(expiresAt);
  return replyAbout(open, { anchor, lease_expires: expires }, `The lease on ${anchor} ends at ${expires}.`);
}

type UpdateFlags = OwnerFlags & ChangeFlags & { batch?: boolean; completeRemaining?: boolean; allowDrift?: boolean };

export async function updateItems(plan: string, step: string, flags: UpdateFlags): Promise<Reply> {
  const { batch = false, completeRemaining = false } = flags;
  if (batch && process.stdin.isTTY)
    throw new PawlError("USAGE", "--batch reads JSON from stdin. Pipe it in.", { exit: EXIT.usage });
  const changes = batch ? changesFromBatch(await readAll(process.stdin)) : changesFromFlags(flags);
  if (changes.length === 0 && !completeRemaining) {
    const message = "There is nothing to update. Name an item, as in --task 1:completed, or give --complete-remaining.";
    throw new PawlError("E047", message, { exit: batch ? EXIT.failed : EXIT.usage });
  }
  const { open, caller } = await openAs(plan, flags);
  if (!flags.allowDrift) refuseDrift(open);
  const { anchor, updated } = update(open, step, caller, changes, completeRemaining);
  const lines = updated.map((item) => `\n  ${nameOf(item)} is ${item.status}: ${oneLine(item.text, 80)}`);
  const data = { anchor, items_updated: updated.length, items: updated.map(itemData) };
  return replyAbout(open, data, `Updated ${plural(updated.length, "item")} of ${anchor}.${lines.join("")}`);
}

export async function addArtifact(plan: string, step: string, flags: OwnerFlags & { kind: string; summary: string }) {
  const { open, caller } = await openAs(plan, flags);
  const { anchor, id, kind, count } = recordArtifact(open.driver, step, caller, flags);
  return replyAbout(open, { anchor, artifact_id: id, kind, count }, `Recorded ${kind} number ${count} of ${anchor}.`);
}

export async function releaseStep(plan: string, step: string, flags: Partial<OwnerFlags> & { force?: boolean }) {
  const { worktree, token, force } = flags;
  if (worktree === undefined && !force)
    throw new PawlError("USAGE", "Say whose claim it is with --worktree, or take it from anyone with --force.", {
      exit: EXIT.usage,
    });
  const open = await openHere(plan);
  const caller = force || worktree === undefined ? null : callerOf(open.workspace, { worktree, token });
  const { anchor, formerOwner } = release(open.driver, step, caller);
  return replyAbout(open, { anchor, released: true, was_claimed_by: formerOwner }, `Released ${anchor}.`);
}

export async function resetStep(plan: string, step: string): Promise<Reply> {
  const open = await openHere(plan);
  const anchor = reset(open.driver, step);
  return replyAbout(open, { anchor, reset: true }, `${anchor} is pending.`);
}
