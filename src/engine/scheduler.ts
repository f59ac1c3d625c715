import { hasEnded, phaseOf } from "../machines/states.ts";
import type { PauseReason } from "../machines/task-context.ts";
import { isRole } from "../roles/roles.ts";
import type { Absence } from "../store/availability.ts";
import { checkRunsOn } from "../store/check-runs.ts";
import { heldSteps } from "../store/claims.ts";
import { type Job, openJobs, setRunning, setWaiting } from "../store/jobs.ts";
import { hasDependants, nextReadyStep } from "../store/steps.ts";
import type { Task } from "../store/tasks.ts";
import { duration } from "../text/phrases.ts";
import type { Budget, Limits } from "./budget.ts";
import type { AgentChooser } from "./choose-agent.ts";
import type { Driver } from "./driver.ts";

export interface Schedule {
  /** Jobs that are now marked as running. Those that land come as one batch. */
  batches: [Job, ...Job[]][];
  /** When an agent that a job waits for comes back. */
  wakeAt: number | null;
  /** Whether anything waits only for room under the `jobs` limit. */
  crowded: boolean;
}

export interface Load {
  /** How many jobs the task may run at once, and how many it does. */
  room: number;
  used: number;
  landing: boolean;
}

interface Pause {
  reason: PauseReason;
  message: string;
}

/** Landing, and the task's own checks, run outside the `jobs` limit. */
export function countsTowardLimit({ kind, step }: Job): boolean {
  return isRole(kind) || (step !== null && kind !== "land");
}

/** Picks what starts now, in one transaction. Steps under way come before new ones. */
export function schedule(driver: Driver, chooser: AgentChooser, budget: Budget, limits: Limits, load: Load): Schedule {
  const { db, taskId } = driver;
  return db.jot(() => {
    const barred = whyNoAgents(driver, budget);
    const hasMoreSteps = startSteps(driver, barred ? 0 : load.room);
    const { task } = driver;
    const open = openJobs(db, taskId);
    const queued = open.filter((job) => job.status === "queued" && mayStart(job, driver, task));
    const wantsAgent = hasMoreSteps || queued.some(({ kind }) => isRole(kind));
    const allowed = queued.filter(({ kind }) => kind !== "land" && !(barred && isRole(kind)));
    const { pause, ...plan } = startJobs(driver, allowed, { chooser, budget, limits, load, open });
    plan.crowded ||= hasMoreSteps && !barred && load.room <= 0;
    if (!load.landing) plan.batches.push(...startLanding(driver, queued));
    setPause(
      driver,
      task.record.pause,
      pause ?? (wantsAgent || barred?.reason === task.rules.baseDoubt?.reason ? barred : null),
    );
    return plan;
  });
}

/** Starts each job for which there is room, an agent and money. */
function startJobs(
  driver: Driver,
  jobs: Job[],
  {
    chooser,
    budget,
    limits,
    load,
    open,
  }: { chooser: AgentChooser; budget: Budget; limits: Limits; load: Load; open: Job[] },
) {
  const plan: Schedule & { pause: Pause | null } = { batches: [], wakeAt: null, crowded: false, pause: null };
  let { used } = load;
  for (const job of jobs) {
    const chosen = isRole(job.kind) ? chooser.choose(job, job.kind) : { agent: null };
    if ("until" in chosen) {
      const tooLong = awaitAgent(driver, job, chosen, limits);
      if (tooLong) plan.pause = tooLong;
      else plan.wakeAt = Math.min(plan.wakeAt ?? chosen.until, chosen.until);
    } else if (countsTowardLimit(job) && used >= load.room) {
      plan.crowded = true;
    } else if (chosen.agent === null || budget.reserve({ ...job, agent: chosen.agent }, open)) {
      used += Number(countsTowardLimit(job));
      plan.batches.push([start(driver, job, chosen.agent)]);
    }
  }
  return plan;
}

/** All that waits to land is one batch. */
function startLanding(driver: Driver, queued: Job[]): Schedule["batches"] {
  const landing = queued.filter(({ kind }) => kind === "land");
  const [first, ...rest] = waitsToLandTogether(driver, landing) ? [] : landing.map((job) => start(driver, job, null));
  return first ? [[first, ...rest]] : [];
}

/**
 * Steps that land together share one run of the checks. So if other steps are being checked or reviewed, one that no
 * step needs waits for them, for up to half the time that such a run takes.
 */
function waitsToLandTogether(driver: Driver, landing: Job[]): boolean {
  const { db, taskId, clock } = driver;
  const [first] = landing;
  if (!first?.step || landing.some(({ step }) => step && hasDependants(db, taskId, step))) return false;
  const others = openJobs(db, taskId).filter(({ step, status }) => step !== null && status === "running");
  if (!others.some(({ kind }) => kind === "check" || kind === "reviewer")) return false;
  const runs = checkRunsOn(db, taskId, driver.step(first.step).record.work?.tree ?? "");
  return clock.now() - first.queuedAt < runs.reduce((sum, { durationMs }) => sum + durationMs, 0) / 2;
}

function whyNoAgents(driver: Driver, budget: Budget): Pause | null {
  const spent = budget.whySpent();
  if (spent) return { reason: "budget", message: spent };
  const { rules, record } = driver.task;
  if (rules.baseDoubt && !hasEnded(driver.task.state)) return rules.baseDoubt;
  const { missingPrograms: message } = rules;
  return message && message !== record.despite ? { reason: "program", message } : null;
}

function start({ db, clock }: Driver, job: Job, agent: string | null): Job {
  setRunning(db, job.id, agent, clock.now());
  return { ...job, status: "running", agent, startedAt: clock.now() };
}

/** Has a job wait for an agent to come back. Gives a pause if that would take too long. */
function awaitAgent(
  { db, clock }: Driver,
  job: Job,
  { until, reason }: Omit<Absence, "agent">,
  limits: Limits,
): Pause | null {
  const since = job.waitingSince ?? clock.now();
  if (job.waitingSince === null) setWaiting(db, job.id, since);
  const patienceMs = limits.wait_hours * 3_600_000;
  if (until - since <= patienceMs) return null;
  const back = `every agent for the ${job.kind} is unavailable until ${new Date(until).toISOString()} (${reason})`;
  return { reason: "agents", message: `${back}, a longer wait than ${duration(patienceMs)} (limits.wait_hours)` };
}

/** Starts ready steps until `room` are under way. Gives whether more are ready. */
function startSteps(driver: Driver, room: number): boolean {
  const { db, taskId, clock, task } = driver;
  if (task.state !== "executing.building" || task.record.tip !== task.record.checkedTip) return false;
  const expired = heldSteps(db, taskId).filter(({ expiresAt }) => expiresAt <= clock.now());
  for (const { anchor } of expired) driver.toStep(anchor, { type: "RELEASE" });
  const isActive = (job: Job) =>
    countsTowardLimit(job) && (job.status === "running" || !job.step || driver.step(job.step).unmet === 0);
  for (let active = openJobs(db, taskId).filter(isActive).length; ; active++) {
    const anchor = nextReadyStep(db, taskId);
    if (!anchor || active >= room) return anchor !== undefined;
    driver.toStep(anchor, { type: "START" });
  }
}

export function mayStart({ step, kind }: Job, driver: Driver, { state, record, rules }: Task = driver.task): boolean {
  if (step === null) return !(kind === "baseline" && rules.baseDoubt);
  if (phaseOf(state) !== "executing" || record.tip !== record.checkedTip) return false;
  // An undo may have taken what a step needs off the branch, to be landed again.
  const needsOthers = () => driver.step(step).unmet > 0;
  if (kind === "land") return state === "executing.building" && !needsOthers();
  if ((kind === "coder" || kind === "tick") && needsOthers()) return false;
  // A stray commit may be a person's fix, which the next attempt should build on.
  if (record.stray && (kind === "coder" || kind === "tick")) return false;
  // Until the baseline is in, nobody knows which failures are the step's own, or whether the checks work at all.
  return state !== "executing.baselining";
}

/** A pause lasts exactly as long as its cause, so raising a limit in pawl.toml lifts it too. */
function setPause(driver: Driver, current: Pause["reason"] | null, pause: Pause | null): void {
  if (current === (pause?.reason ?? null)) return;
  if (current) driver.toTask({ type: "UNPAUSE" });
  if (pause) driver.toTask({ type: "PAUSE", ...pause });
}
