import { spawn } from "node:child_process";
import type { Workspace } from "../../engine/workspace.ts";
import { EXIT, PawlError } from "../../errors.ts";
import { absences } from "../../store/availability.ts";
import { findErrand, markWanted, type Purpose, saveErrand } from "../../store/errands.ts";
import { findHandout, type Handout, markLost, markReported, markTaken, openHandouts } from "../../store/handouts.ts";
import { markPlace } from "../../store/jobs.ts";
import { isAlive, processName } from "../../system/processes.ts";
import { mapStrings } from "../../text/redact.ts";

/** The agent at the other end of this process. Its leases end with the process, or when their time is up. */
export class Caller {
  readonly name = processName(process.pid);
  /** How the audit trail names it. */
  label = "an MCP client";
  /** Whether it has had a job since it was last told that all is done. */
  hasWorked = false;

  constructor(
    readonly workspace: Workspace,
    /** The program and arguments that, followed by an errand's name, run it. */
    private readonly runner: readonly [string, ...string[]],
  ) {}

  /** Leases the first job on offer, going by the order of `tasks`. */
  take(tasks: readonly string[]): Handout | undefined {
    const { db, clock } = this.workspace;
    const hasLapsed = ({ state, expiresAt, caller }: Handout) =>
      state === "taken" && ((expiresAt ?? 0) <= clock.now() || !isAlive(caller));
    const open = () => openHandouts(db).filter(({ task }) => tasks.includes(task));
    if (!open().some((handout) => handout.state === "offered" || hasLapsed(handout))) return undefined;
    return db.write(() => {
      for (const { id } of open().filter(hasLapsed)) markLost(db, id);
      const away = absences(db, clock.now()).map(({ agent }) => agent);
      const [first] = open()
        .filter(({ state, agent }) => state === "offered" && !away.includes(agent))
        .sort((a, b) => tasks.indexOf(a.task) - tasks.indexOf(b.task));
      if (!first) return undefined;
      markTaken(db, first.id, this.name, clock.now());
      markPlace(db, first.id, this.label);
      this.hasWorked = true;
      return findHandout(db, first.id);
    });
  }

  /** The jobs that it has taken, and has yet to report. */
  held(): Handout[] {
    return openHandouts(this.workspace.db).filter(({ state, caller }) => state === "taken" && caller === this.name);
  }

  /** A job that may still be reported, or that has been. Any other is refused. */
  require(id: number): Handout {
    const { db, clock } = this.workspace;
    const handout = findHandout(db, id);
    if (!handout || handout.state === "offered")
      throw new PawlError("STALE_JOB", `Job ${id} has not been handed out.`, { exit: EXIT.usage });
    const { state, status, expiresAt } = handout;
    if (state === "reported" || (state === "taken" && status === "running" && (expiresAt ?? 0) > clock.now()))
      return handout;
    const why = status === "cancelled" ? "its task no longer needs it" : "its lease has ended";
    throw new PawlError("STALE_JOB", `Job ${id} is no longer yours: ${why}. Stop working in ${handout.worktree}.`);
  }

  /** Hands in a job's result, or with null gives the job back. False if it had been reported already. */
  report(id: number, result: object | null): boolean {
    const { db, clock, redact } = this.workspace;
    return db.write(() => {
      if (this.require(id).state === "reported") return false;
      if (result) markReported(db, id, mapStrings(result, redact), clock.now());
      else markLost(db, id);
      return true;
    });
  }

  /** Has a detached runner carry out an errand, unless one is at it already. Gives whether it started one. */
  send(name: string, purpose: Purpose): boolean {
    const { db, clock, repository, env } = this.workspace;
    const [program, ...args] = this.runner;
    return db.write(() => {
      const isDue = !isAlive(findErrand(db, name)?.process ?? null);
      if (isDue) {
        const child = spawn(program, [...args, name], { cwd: repository.root, env, detached: true, stdio: "ignore" });
        child.on("error", () => {}).unref();
        if (child.pid === undefined) throw new PawlError("NO_RUNNER", `${program} could not be started. Try again.`);
        saveErrand(db, name, purpose, processName(child.pid));
      }
      markWanted(db, name, this.name, clock.now());
      return isDue;
    });
  }
}
