import { randomUUID } from "node:crypto";
import type { Driver } from "../../engine/driver.ts";
import { PawlError } from "../../errors.ts";
import { reopenDeferred } from "../../store/checklist.ts";
import { countRemaining, firstReadyStep, type HeldStep, heldSteps } from "../../store/claims.ts";
import { isRunning } from "../../store/lock.ts";
import type { StoredStep } from "../../store/steps.ts";
import { shellWord } from "../../text/phrases.ts";
import { type OpenTask, refuseAbandoned, refuseDrift } from "./open.ts";
import { type Caller, claimedStep, heldStep, stepNamed } from "./ownership.ts";
import { recoverCommits } from "./reconcile.ts";

export interface Claiming {
  owner: string;
  leaseMs: number;
  /** Take a step although another agent's lease on it is live. A step that `pawl run` is building is never taken. */
  force: boolean;
}

export interface Claimed {
  /** Null if nothing can be claimed now. */
  step: StoredStep | null;
  reclaimed: boolean;
  /** How many other steps could be claimed now, and how many are not finished. */
  ready: number;
  remaining: number;
}

/** Takes the first step that is free. Every claim has a fresh token, which voids the last one even for the same owner. */
export async function claim(open: OpenTask, claiming: Claiming): Promise<Claimed> {
  const { driver } = open;
  const { db, taskId, clock } = driver;
  refuseDrift(open);
  // An owner may have died between its commit and the completion. That step is completed, and not built twice.
  await recoverCommits(open, takeable(driver, claiming));
  return db.write(() => {
    refuseAbandoned(driver.task);
    const [held] = takeable(driver, claiming);
    const pending = firstReadyStep(db, taskId);
    const next = held && !(pending && pending.position < held.position) ? held : pending;
    const now = clock.now();
    const hold = { owner: claiming.owner, token: randomUUID(), claimedAt: now, expiresAt: now + claiming.leaseMs };
    if (next) driver.toStep(next.anchor, { type: "CLAIM", claim: hold });
    const { ready, open: unfinished } = countRemaining(db, taskId, now);
    return next
      ? { step: driver.step(next.anchor), reclaimed: next === held, ready, remaining: unfinished - 1 }
      : { step: null, reclaimed: false, ready, remaining: unfinished };
  });
}

function takeable({ db, taskId, clock }: Driver, { owner, force }: Claiming): HeldStep[] {
  return heldSteps(db, taskId).filter(
    (step) => step.unmet === 0 && (force || step.owner === owner || step.expiresAt <= clock.now()),
  );
}

export function start(driver: Driver, name: string, caller: Caller): string {
  return driver.db.write(() => {
    const { anchor } = heldStep(driver, name, caller);
    if (!driver.toStep(anchor, { type: "BEGIN" })) throw new PawlError("E050", `${anchor} is already in progress.`);
    return anchor;
  });
}

/** Renews a lease from now. One that has run out cannot be renewed. */
export function heartbeat(driver: Driver, name: string, caller: Caller, leaseMs: number) {
  return driver.db.write(() => {
    const { anchor } = heldStep(driver, name, caller);
    const expiresAt = driver.clock.now() + leaseMs;
    driver.toStep(anchor, { type: "HEARTBEAT", expiresAt });
    return { anchor, expiresAt };
  });
}

/** Gives up the caller's claim. A null caller takes the step from whoever has it. */
export function release(driver: Driver, name: string, caller: Caller | null) {
  return driver.db.write(() => {
    const { anchor, state, record } = caller ? claimedStep(driver, name, caller) : stepNamed(driver, name);
    if (state === "pending" || state === "skipped")
      throw new PawlError("E050", `${anchor} is not claimed, so there is nothing to release.`);
    reset(driver, anchor);
    return { anchor, formerOwner: record.claim?.owner ?? null };
  });
}

/** Takes an unfinished step back to pending. Items that were completed stay so. */
export function reset(driver: Driver, name: string): string {
  const { db, taskId } = driver;
  return db.write(() => {
    const { anchor, state } = stepNamed(driver, name);
    const task = shellWord(driver.task.name);
    if (state === "completed")
      throw new PawlError("E050", `${anchor} is completed. To undo it, see \`pawl checkpoints ${task}\`.`);
    reopenDeferred(db, taskId, anchor);
    if (state === "pending" || driver.toStep(anchor, { type: "RELEASE" })) return anchor;
    if (state !== "skipped" && (driver.task.move || isRunning(db, taskId)))
      throw new PawlError("E049", `${anchor} belongs to \`pawl run ${task}\`. Let that run finish, or stop it first.`);
    driver.toStep(anchor, { type: "RESET" });
    return anchor;
  });
}
