import type { Roster } from "../agents/roster.ts";
import { PawlError } from "../errors.ts";
import type { Role } from "../roles/roles.ts";
import { absences, setUnavailable } from "../store/availability.ts";
import { type Job, setWaiting } from "../store/jobs.ts";
import type { Driver } from "./driver.ts";

/** How long an agent is left alone when its usage limit names no time. */
const UNKNOWN_LIMIT_MS = 30 * 60_000;

/** Chooses the agent for each job, and keeps track of those that are out. */
export class AgentChooser {
  readonly #driver: Driver;
  readonly #roster: Roster;
  /** Agents that cannot be used at all. The next run tries them again, since the user may have fixed them. */
  readonly #unusable = new Map<string, string>();

  constructor(driver: Driver, roster: Roster) {
    this.#driver = driver;
    this.#roster = roster;
  }

  /** The first agent that is free, or the time when one will be. */
  choose(job: Job, role: Role): { agent: string } | { until: number } {
    const candidates = this.#candidates(job, role);
    const away = absences(this.#driver.db, this.#driver.clock.now()).filter(({ agent }) => candidates.includes(agent));
    const agent = candidates.find((name) => !away.some((absence) => absence.agent === name));
    return agent === undefined ? { until: away[0]?.until ?? 0 } : { agent };
  }

  noteUnavailable(job: Job, until: number | null, reason: string): void {
    const { db, clock } = this.#driver;
    const now = clock.now();
    const since = job.waitingSince ?? now;
    // A reset time that has already passed must not make a tight loop, so the pause grows with the time waited.
    const pause = Math.min(Math.max(now - since, 1000), 5 * 60_000);
    const absence = {
      agent: job.agent ?? "",
      until: until === null ? now + UNKNOWN_LIMIT_MS : Math.max(until, now + pause),
      reason,
    };
    setUnavailable(db, absence);
    setWaiting(db, job.id, since);
    const message = `${job.agent} is unavailable until ${new Date(absence.until).toISOString()}: ${reason}`;
    this.#driver.log({ type: "warning", step: job.step, jobId: job.id, message, data: { ...absence } });
  }

  noteUnusable(job: Job, reason: string): void {
    if (!job.agent || this.#unusable.has(job.agent)) return;
    this.#unusable.set(job.agent, reason);
    this.#driver.log({
      type: "warning",
      step: job.step,
      jobId: job.id,
      message: `${job.agent} cannot be used: ${reason}`,
    });
  }

  #candidates(job: Job, role: Role): string[] {
    const { roles, defaulted } = this.#roster;
    // A role may have been turned off after its job was queued.
    const named = roles[role].length > 0 ? roles[role] : roles.coder;
    const usable = named.filter((name) => !this.#unusable.has(name));
    if (usable.length === 0) {
      const reasons = named.map((name) => `${name}: ${this.#unusable.get(name)}`).join("; ") || "none was found";
      throw new PawlError(
        "AGENT_UNUSABLE",
        `No agent can be the ${role} (${reasons}). Once that is fixed, the same command carries on.`,
      );
    }
    const record = job.step ? this.#driver.step(job.step).record : null;
    if (role === "coder") {
      const fresh = usable.filter((name) => !record?.benched.includes(name));
      return fresh.length > 0 ? fresh : usable;
    }
    // Unless the user gave an order, a change is not reviewed by the agent that wrote it.
    const author = role === "reviewer" && defaulted.includes(role) ? record?.coder?.agent : undefined;
    return [...usable.filter((name) => name !== author), ...usable.filter((name) => name === author)];
  }
}
