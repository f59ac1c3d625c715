import type { Driver } from "../../engine/driver.ts";
import type { Report } from "../../engine/executor.ts";
import type { Forge, PullRequest } from "../../forge/forge.ts";
import { baseRemote } from "../../forge/remotes.ts";
import { fetchBranch } from "../../forge/transport.ts";
import type { Trust } from "../../forge/trust.ts";
import { forgeRef } from "../../git/refs.ts";
import { type Following, NEW_FOLLOWING } from "../../machines/following.ts";
import { digest } from "../../text/digest.ts";
import type { JobContext, JobServices } from "../context.ts";

/** One look at a pull request. */
export interface Look extends JobContext {
  forge: Forge;
  trust: Trust;
  pull: PullRequest;
}

/** What a look leads to: the end of the job, a wait for what it names, or another look at once. */
export type Next = Report | { kind: "wait"; waitingFor: string } | { kind: "again" };

export const AGAIN: Next = { kind: "again" };

export function waitFor(waitingFor: string): Next {
  return { kind: "wait", waitingFor };
}

export function followingOf({ driver }: JobServices): Following {
  return driver.task.record.following ?? NEW_FOLLOWING;
}

const lastSeen = new WeakMap<Driver, string>();

/** Remembers the pull request for as long as this run lasts. Gives whether it has changed since it was last seen. */
export function remember({ driver }: JobServices, pull: PullRequest): boolean {
  const [before, now] = [lastSeen.get(driver), digest(JSON.stringify(pull))];
  lastSeen.set(driver, now);
  return now !== before;
}

export const HOUR_MS = 3_600_000;

/** Stores whatever of this is new. A look that finds nothing new leaves nothing in the log. */
export function note(context: JobContext, seen: Partial<Following>): void {
  const known = followingOf(context);
  const news = Object.entries(seen).filter(
    ([key, value]) => JSON.stringify(value) !== JSON.stringify(known[key as keyof Following]),
  );
  if (news.length > 0) context.driver.toTask({ type: "LOOKED", news: Object.fromEntries(news) }, context.job.id);
}

/** The tip of the base, as the forge has it. The user's own branch of that name stays where it is. */
export async function fetchBase(look: Look): Promise<string> {
  const { pull, repository, driver } = look;
  const remote = await baseRemote(look.forge, repository.git, pull.home, driver.task.target);
  const base = await fetchBranch(repository.git, {
    remote,
    branch: pull.base,
    ref: forgeRef(driver.task.name, "base"),
  });
  note(look, { base });
  return base;
}
