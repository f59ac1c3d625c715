import { spawn } from "node:child_process";
import { join } from "node:path";
import type { Workspace } from "../../engine/workspace.ts";
import { PawlError, usageError } from "../../errors.ts";
import { absences } from "../../store/availability.ts";
import { findBackgroundRun, type Purpose, saveBackgroundRun, setWanted } from "../../store/background-runs.ts";
import { setPlace } from "../../store/jobs.ts";
import {
  findPulledJob,
  openPulledJobs,
  type PulledJob,
  setLost,
  setReported,
  setTaken,
} from "../../store/pulled-jobs.ts";
import { DIST } from "../../system/installation.ts";
import { isAlive, processName } from "../../system/processes.ts";
import { mapStrings } from "../../text/redact.ts";

/** The agent at the other end of this process. Its leases end with the process, or when their time is up. */
export class Caller {
  readonly name = processName(process.pid);
  /** How the audit trail names it. */
  label = "an MCP client";
  /** Whether it has had a job since it was last told that all is done. */
  hasWorked = false;

  constructor(readonly workspace: Workspace) {}

  /** Leases the first job on offer, going by the order of `tasks`. */
  take(tasks: readonly string[]): PulledJob | undefined {
    const { db, clock } = this.workspace;
    const hasLapsed = ({ state, expiresAt, caller }: PulledJob) =>
      state === "taken" && ((expiresAt ?? 0) <= clock.now() || !isAlive(caller));
    const open = () => openPulledJobs(db).filter(({ task }) => tasks.includes(task));
    if (!open().some((pulled) => pulled.state === "offered" || hasLapsed(pulled))) return undefined;
    return db.write(() => {
      for (const { id } of open().filter(hasLapsed)) setLost(db, id);
      const away = absences(db, clock.now()).map(({ agent }) => agent);
      const [first] = open()
        .filter(({ state, agent }) => state === "offered" && !away.includes(agent))
        .sort((a, b) => tasks.indexOf(a.task) - tasks.indexOf(b.task));
      if (!first) return undefined;
      setTaken(db, first.id, this.name, clock.now());
      setPlace(db, first.id, this.label);
      this.hasWorked = true;
      return findPulledJob(db, first.id);
    });
  }

  /** The jobs that it has taken, and has yet to report. */
  held(): PulledJob[] {
    return openPulledJobs(this.workspace.db).filter(({ state, caller }) => state === "taken" && caller === this.name);
  }

  /** A job that may still be reported, or that has been. Any other is refused. */
  require(id: number): PulledJob {
    const { db, clock } = this.workspace;
    const pulled = findPulledJob(db, id);
    if (!pulled || pulled.state === "offered") throw usageError(`Job ${id} has not been handed out.`, "STALE_JOB");
    const { state, status, expiresAt } = pulled;
    if (state === "reported" || (state === "taken" && status === "running" && (expiresAt ?? 0) > clock.now()))
      return pulled;
    const why = status === "cancelled" ? "its task no longer needs it" : "its lease has ended";
    throw new PawlError("STALE_JOB", `Job ${id} is no longer yours: ${why}. Stop working in ${pulled.worktree}.`);
  }

  /** Hands in a job's result, or with null gives the job back. False if it had been reported already. */
  report(id: number, result: object | null): boolean {
    const { db, clock, redact, hideKeys } = this.workspace;
    return db.write(() => {
      if (this.require(id).state === "reported") return false;
      if (result) setReported(db, id, mapStrings(result, "plan" in result ? hideKeys : redact), clock.now());
      else setLost(db, id);
      return true;
    });
  }

  /** Has a detached runner carry out a background run, unless one is at it already. Gives whether it started one. */
  send(name: string, purpose: Purpose): boolean {
    const { db, clock, repository, env } = this.workspace;
    const program = process.execPath;
    return db.write(() => {
      const isDue = !isAlive(findBackgroundRun(db, name)?.process ?? null);
      if (isDue) {
        const child = spawn(program, [join(DIST, "background.js"), name], {
          cwd: repository.root,
          env,
          detached: true,
          stdio: "ignore",
        });
        child.on("error", () => {}).unref();
        if (child.pid === undefined) throw new PawlError("NO_RUNNER", `${program} could not be started. Try again.`);
        saveBackgroundRun(db, name, purpose, processName(child.pid));
      }
      setWanted(db, name, this.name, clock.now());
      return isDue;
    });
  }
}
