import { setTimeout as sleep } from "node:timers/promises";
import { type Forge, ForgeError, type PullRequest } from "../../forge/forge.ts";
import { openForge } from "../../forge/open.ts";
import { traitsOf } from "../../machines/added-steps.ts";
import { hasEnded, isFinished } from "../../machines/states.ts";
import { openDecisions } from "../../store/decisions.ts";
import { listEvents } from "../../store/events.ts";
import { listSteps, type StoredStep } from "../../store/steps.ts";
import type { JobServices } from "../context.ts";
import { checksOf } from "./checks.ts";
import { followingOf, HOUR_MS, remember } from "./look.ts";

/**
 * Runs a task, and looks at its pull request for as long as a decision is open, when no job does. It writes nothing to
 * the forge and moves no branch: it only withdraws what has become needless. `run` is told whether to stay for that.
 */
export async function watchingWhileHeld(
  services: JobServices,
  signal: AbortSignal,
  run: (stays: () => boolean) => Promise<void>,
): Promise<void> {
  const { driver, repository, env, tag, config } = services;
  const { follow } = driver.task.record.intent;
  if (!follow) return run(() => false);
  const done = new AbortController();
  const owner = { tag: `${tag}/job`, record() {} };
  const ends = AbortSignal.any([signal, done.signal]);
  const watch = new HeldWatch(services, openForge(repository, { env, owner, signal: ends }));
  const unlessEnded = (error: unknown) => (ends.aborted ? undefined : Promise.reject(error));
  const poll = async () => {
    while (!follow.once) await sleep(config.github.poll_seconds * 1000, null, { signal: ends }).then(watch.look);
  };
  await watch.look().catch(unlessEnded);
  let isPolling = !follow.once;
  const polling = poll().catch(unlessEnded);
  polling.catch(() => (isPolling = false));
  await run(() => isPolling && awaitsRerun(services)).finally(() => done.abort());
  await polling;
}

/** A repair of CI may need nobody, since a run that is repeated may pass. */
function awaitsRerun({ driver: { db, taskId, clock }, config }: JobServices): boolean {
  if (!listSteps(db, taskId, "waiting").some(({ spec }) => traitsOf(spec).kind === "ci")) return false;
  const [asked] = listEvents(db, taskId, { types: ["decision"], last: 1 });
  return clock.now() - (asked?.at ?? 0) < config.limits.follow_hours * HOUR_MS;
}

class HeldWatch {
  constructor(
    private readonly services: JobServices,
    private readonly forge: Forge,
  ) {}

  readonly look = async (): Promise<void> => {
    const { driver } = this.services;
    const url = driver.task.record.pullRequest;
    if (!url || !this.#isHeld()) return;
    try {
      const pull = await this.forge.pullRequest(url);
      driver.together(() => this.#isHeld() && this.#reconsider(pull));
    } catch (error) {
      // A person is being asked already, and the job that follows their answer reports what is wrong.
      if (!(error instanceof ForgeError)) throw error;
    }
  };

  #isHeld(): boolean {
    const { db, taskId, task } = this.services.driver;
    const isLookedAt = task.state === "following.watching" || hasEnded(task.state);
    return Boolean(task.record.following) && !isLookedAt && openDecisions(db, taskId).length > 0;
  }

  #reconsider(pull: PullRequest): void {
    const { driver } = this.services;
    if (driver.task.state === "following.waiting") {
      // The job asks again if it must.
      if (remember(this.services, pull)) driver.toTask({ type: "FOLLOW" });
      return;
    }
    const isOver = pull.state === "merged" || (pull.state === "closed" && pull.baseTip !== null);
    const open = listSteps(driver.db, driver.taskId).filter(({ state }) => !isFinished(state));
    const needless = open.flatMap((step) => {
      const why = isOver ? `the pull request is ${pull.state}` : whyNeedless(this.services, step, pull);
      return why ? { ...step, why } : [];
    });
    for (const { anchor, why } of needless) {
      driver.log({ type: "note", step: anchor, message: `withdrawn, since ${why}` });
      driver.toStep(anchor, { type: "SKIP" });
    }
    const keepsReplies = !isOver && !needless.some(({ spec }) => traitsOf(spec).replies);
    if (isOver || needless.length > 0) driver.toTask({ type: "WITHDRAWN", isOver, keepsReplies });
  }
}

function whyNeedless(services: JobServices, { spec }: StoredStep, pull: PullRequest): string | null {
  const { kind, merge } = traitsOf(spec);
  const { pushed, owed } = followingOf(services);
  if (kind === "comments") {
    const isOpen = (id: string | null) => !id || pull.threads.some((each) => each.id === id && !each.isResolved);
    return owed.length > 0 && !owed.some(({ thread }) => isOpen(thread)) ? "its threads are resolved" : null;
  }
  if (kind !== "ci" && kind !== "sync") return null;
  if (pull.head !== pushed && pull.head !== merge) return "a person has pushed to the pull request";
  return kind === "ci" && checksOf(pull) === "passed" ? "CI has passed" : null;
}
