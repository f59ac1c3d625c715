import type { Roster } from "../agents/roster.ts";
import { PawlError } from "../errors.ts";
import { codersFor } from "../machines/rules.ts";
import type { Role } from "../roles/roles.ts";
import { type Absence, absences, setUnavailable } from "../store/availability.ts";
import { type Job, lastAgents, setWaiting } from "../store/jobs.ts";
import type { Driver } from "./driver.ts";

/** How long an agent is left alone when its usage limit names no time. */
const UNKNOWN_LIMIT_MS = 30 * 60_000;
const PAUSE_MS = { first: 2000, longest: 5 * 60_000 };

/** Chooses the agent for each job, and keeps track of those that are out. */
export class AgentChooser {
  readonly #driver: Driver;
  readonly #roster: Roster;
  /** Agents that cannot be used at all. The next run tries them again, since the user may have fixed them. */
  readonly #unusable = new Map<string, string>();
  /** The last pause of each agent that has not worked since. */
  readonly #pauses = new Map<string, number>();

  constructor(driver: Driver, roster: Roster) {
    this.#driver = driver;
    this.#roster = roster;
  }

  /** The first agent that is free, or else the one that comes back first. */
  choose(job: Job, role: Role): { agent: string } | Omit<Absence, "agent"> {
    const candidates = this.#candidates(job, role);
    const away = absences(this.#driver.db, this.#driver.clock.now()).filter(({ agent }) => candidates.includes(agent));
    const agent = candidates.find((name) => !away.some((absence) => absence.agent === name));
    return agent === undefined ? { until: away[0]?.until ?? 0, reason: away[0]?.reason ?? "" } : { agent };
  }

  noteWorked({ agent }: Job): void {
    if (agent) this.#pauses.delete(agent);
  }

  noteUnavailable(job: Job, until: number | null, reason: string): void {
    const { db, clock } = this.#driver;
    const now = clock.now();
    const agent = job.agent ?? "";
    // An outage names no time, and a reset time may have passed already. So the pause doubles until the agent works.
    const pause = Math.min((this.#pauses.get(agent) ?? PAUSE_MS.first / 2) * 2, PAUSE_MS.longest);
    this.#pauses.set(agent, pause);
    const absence = {
      agent,
      until: until === null ? now + UNKNOWN_LIMIT_MS : Math.max(until, now + pause),
      reason,
    };
    setUnavailable(db, absence);
    setWaiting(db, job.id, job.waitingSince ?? now);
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
    const { roles, defaulted, nameable } = this.#roster;
    const step = job.step ? this.#driver.step(job.step) : null;
    // A role may have been turned off after its job was queued.
    const listed = roles[role].length > 0 ? roles[role] : roles.coder;
    const named = role === "coder" ? codersFor({ coders: listed, nameable }, step?.spec.agent) : listed;
    const usable = named.filter((name) => !this.#unusable.has(name));
    if (usable.length === 0) {
      const reasons = named.map((name) => `${name}: ${this.#unusable.get(name)}`).join("; ") || "none was found";
      throw new PawlError(
        "AGENT_UNUSABLE",
        `No agent can be the ${role} (${reasons}). Once that is fixed, the same command carries on.`,
      );
    }
    const record = step?.record;
    if (role === "coder") {
      const fresh = usable.filter((name) => !record?.benched.includes(name));
      return fresh.length > 0 ? fresh : usable;
    }
    // Unless the user gave an order, a change is not reviewed by the agent that wrote it.
    const author = role === "reviewer" && defaulted.includes(role) ? record?.coder?.agent : undefined;
    // Those that have just failed to give a verdict come last of all.
    const { db, taskId, task } = this.#driver;
    const failed = lastAgents(db, taskId, job, (record ?? task.record).reasks);
    const rank = (name: string) => 2 * failed.filter((each) => each === name).length + Number(name === author);
    return usable.toSorted((a, b) => rank(a) - rank(b));
  }
}
