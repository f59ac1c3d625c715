import type { Driver } from "../../engine/driver.ts";
import { requireStep } from "../../engine/steps.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { PawlError, usageError } from "../../errors.ts";
import { statusOf } from "../../machines/states.ts";
import { findStep, type StoredStep } from "../../store/steps.ts";
import { shellWord } from "../../text/phrases.ts";
import { checkoutAt } from "../declare-work.ts";

/** Who is asking. Without a token, any process that gives the owner's name counts as the owner. */
export interface Caller {
  owner: string;
  token?: string;
}

/** A checkout is one owner however its path is spelt. Any other name stands as it was typed. */
export function callerOf(workspace: Workspace, { worktree, token }: { worktree: string; token?: string }): Caller {
  if (!worktree.trim()) throw usageError("--worktree is empty. Give a path, or any name, for the owner.");
  return { owner: checkoutAt(workspace, worktree) ?? worktree, token };
}

/** The step that `step-3`, `#step-3` or `3` names. */
export function stepNamed(driver: Driver, name: string): StoredStep {
  try {
    return findStep(driver.db, driver.taskId, name.replace(/^#/, "")) ?? driver.step(requireStep(driver, name));
  } catch (error) {
    if (!(error instanceof PawlError && error.code === "STEP_NOT_FOUND")) throw error;
    throw usageError(error.message, "E059");
  }
}

/** The step, which the caller holds under a live lease. Call it in the transaction that writes. */
export function heldStep(driver: Driver, name: string, caller: Caller): StoredStep {
  const step = claimedStep(driver, name, caller);
  const expiresAt = step.record.claim?.expiresAt ?? 0;
  if (expiresAt > driver.clock.now()) return step;
  throw new PawlError(
    "E049",
    `The lease on ${step.anchor} ran out at ${new Date(expiresAt).toISOString()}. ${claimAdvice(driver, caller)}`,
  );
}

/** The step, whose latest claim is the caller's, whether or not its lease has run out. */
export function claimedStep(driver: Driver, name: string, caller: Caller): StoredStep {
  const step = stepNamed(driver, name);
  const { anchor, state } = step;
  if (state === "pending") throw new PawlError("E050", `${anchor} is not claimed. ${claimAdvice(driver, caller)}`);
  if (state === "completed" || state === "skipped") throw new PawlError("E050", `${anchor} is already ${state}.`);
  requireOwner(step, caller);
  return step;
}

export function requireOwner({ anchor, state, record: { claim } }: StoredStep, { owner, token }: Caller): void {
  const refuse = (why: string) => new PawlError("E049", `${anchor} ${why}. Stop work on it, and claim another step.`);
  if (!claim) throw refuse(`belongs to \`pawl run\` (${statusOf(state)})`);
  if (claim.owner !== owner) throw refuse(`belongs to ${claim.owner}, and not to ${owner}`);
  if (token !== undefined && token !== claim.token) throw refuse("has been claimed again, so this token is stale");
}

function claimAdvice({ task }: Driver, { owner }: Caller): string {
  return `Claim a step with \`pawl state claim ${shellWord(task.name)} --worktree ${shellWord(owner)}\`.`;
}
