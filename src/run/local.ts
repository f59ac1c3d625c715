import { basename } from "node:path";
import { describeMissing, missingPrograms } from "../checks/missing-program.ts";
import type { Config } from "../config/config.ts";
import { confirmTip } from "../engine/branch.ts";
import type { Driver } from "../engine/driver.ts";
import { GitHistory } from "../engine/history.ts";
import { amend } from "../engine/intent.ts";
import { JobLimit } from "../engine/job-limit.ts";
import { isFromPlan, ownCommands } from "../engine/own-commands.ts";
import { completedTicks, tickInPlace } from "../engine/plan-ticks.ts";
import { reconcileSteps } from "../engine/reconcile-steps.ts";
import { carryOutRequests } from "../engine/requests.ts";
import { Runner, type RunnerOptions } from "../engine/runner.ts";
import { asRunner, needsRunnerAgain } from "../engine/runner-lock.ts";
import { skipSteps } from "../engine/steps.ts";
import type { Workspace } from "../engine/workspace.ts";
import { type BoundaryTerms, termsOf } from "../hosts/boundary.ts";
import { CheckGate } from "../hosts/check-gate.ts";
import { commandSettings } from "../hosts/commands.ts";
import type { JobHost } from "../hosts/job-host.ts";
import { LocalJobHost, type LocalOptions } from "../hosts/local-job-host.ts";
import type { Pool } from "../hosts/pool.ts";
import type { Copy } from "../hosts/setup.ts";
import { createExecutor } from "../jobs/executor.ts";
import { watchingWhileHeld } from "../jobs/follow/held.ts";
import { traitsOf } from "../machines/added-steps.ts";
import { hasEnded, isOneOf, isPlanning } from "../machines/states.ts";
import { lacksBaseline, planFor } from "../machines/task-context.ts";
import { acceptanceCommandsOf, labelOf, type Plan } from "../plan/plan.ts";
import { readPlan } from "../plan/read.ts";
import { saveInputs } from "../store/inputs.ts";
import { listSteps } from "../store/steps.ts";
import { planTextOf, setOnTask, type Task } from "../store/tasks.ts";
import { startNotifying } from "./notify.ts";
import { rereadPlan, uncommittedCopies } from "./plan-source.ts";
import { type Approvals, type RunSettings, rulesOf, termsFor, usesWorkers } from "./preflight.ts";
import { reconcile } from "./reconcile.ts";
import { markMerged } from "./roadmap/marks.ts";
import { openPool, tidyUp } from "./worktrees.ts";

export interface RunOptions extends Approvals, Pick<RunnerOptions, "signal" | "linger" | "until" | "leaves"> {
  skip?: string[];
  /** The user's copy of the plan, if it may have moved. Null if it is not to be read again. */
  planFile?: string | null;
  /** Limits that several tasks share. By default a task has its own, from the settings. */
  jobLimit?: JobLimit;
  checkGate?: CheckGate;
  /** Has jobs done somewhere other than in this machine's worktrees, by this machine's agents. */
  host?(local: LocalOptions): JobHost | Promise<JobHost>;
}

/** Runs a task until it ends, only a person can move it on, or `signal` is aborted. The store says which. */
export async function runTask(
  workspace: Workspace,
  driver: Driver,
  settings: RunSettings,
  options: RunOptions,
): Promise<void> {
  await runWithLock(workspace, driver, settings, options);
  // Whoever changes a task while its lock is held leaves the work to the holder, even one that is only tidying up.
  while (!options.signal.aborted && !options.until?.() && needsRunnerAgain(driver))
    await runWithLock(workspace, driver, { ...settings, amendment: {} }, options);
}

function runWithLock(workspace: Workspace, driver: Driver, settings: RunSettings, options: RunOptions): Promise<void> {
  return asRunner(workspace, driver, async () => {
    const stopNotifying = startNotifying(workspace, driver, settings.config.notify);
    try {
      await bringUpToDate(workspace, driver, settings, options);
      const plan = planReader(driver);
      const documents = await uncommittedCopies(workspace.repository, driver.task, plan());
      const copies = [...settings.copies, ...documents];
      const { setup, laterSetup } = settings.config;
      const pool = openPool(workspace, driver, { habits: settings.habits, setup, laterSetup, copies });
      const { host = usualHost(workspace, driver, settings, documents) } = options;
      await runJobs(workspace, driver, settings, { ...options, host }, pool, plan);
      // A merge may have changed which undone steps the target has.
      if (driver.task.record.merged) await reconcileSteps(driver, new GitHistory(workspace.repository, driver));
      await (hasEnded(driver.task.state) ? tidyUp(workspace, driver, pool) : pool.recover());
      await markMerged(workspace, driver, options.signal);
    } finally {
      await stopNotifying();
    }
  });
}

/** Tells the task what has changed since it last ran: the settings, the plan, the branch, and what is asked of it. */
async function bringUpToDate(
  workspace: Workspace,
  driver: Driver,
  settings: RunSettings,
  options: RunOptions,
): Promise<void> {
  const { repository } = workspace;
  const { db, taskId } = driver;
  await reconcile(workspace, driver);
  await carryOutRequests(driver, new GitHistory(repository, driver));
  const { state, record, plan } = driver.task;
  if (state === "abandoned" || record.merged) return;
  const rules = { ...rulesOf(settings, options), missingPrograms: unplannedPrograms(workspace, driver, settings) };
  setOnTask(db, taskId, "rules", rules);
  saveInputs(db, taskId, settings.inputs);

  if (!isPlanning(state)) {
    const file = options.planFile === undefined ? plan.file : options.planFile;
    if (file) await rereadPlan(repository, driver, file);
    await tickInPlace(repository, driver, completedTicks(driver));
  }
  const needless = await needlessRepairs(workspace, driver, settings);
  driver.together(() => {
    if (!isPlanning(state)) skipSteps(driver, options.skip ?? []);
    for (const anchor of needless) driver.toStep(anchor, { type: "SKIP" });
    if (mustReopen(driver)) driver.toTask({ type: "REOPEN" });
    if (mayGoOnUnattended(driver.task)) driver.toTask({ type: "APPROVE", unattended: true });
    amend(driver, settings.amendment);
    if (driver.task.state === "finalizing.waiting") driver.toTask({ type: "DELIVER" });
    if (driver.task.record.intent.follow) driver.toTask({ type: "FOLLOW" });
  });
  if (!isPlanning(state)) await confirmTip(repository, driver);
}

/** Whether the settings have a check with no baseline, or the plan has lost the commands that a repair waits for. */
function mustReopen(driver: Driver): boolean {
  const { state, record, rules } = driver.task;
  const unmet = state === "executing.waiting" ? record.wanted?.criteria : undefined;
  if (unmet?.length) return unmet.some((command) => !acceptanceLabels(driver).includes(labelOf(command)));
  return isOneOf(state, "executing.building", "executing.verifying") && lacksBaseline({ ...record, given: { rules } });
}

function mayGoOnUnattended({ state, rules, record }: Task): boolean {
  if (state === "refining.waiting") return !rules.askQuestions;
  return state === "approving.waiting" && !rules.askApproval && !record.planning?.doubt;
}

function acceptanceLabels({ db, taskId }: Driver): string[] {
  return acceptanceCommandsOf(readPlan(planTextOf(db, taskId))).map(labelOf);
}

/** The open repairs whose commands have all left the settings and the plan. */
async function needlessRepairs({ repository }: Workspace, driver: Driver, { config }: RunSettings): Promise<string[]> {
  const { db, taskId } = driver;
  const needless: string[] = [];
  for (const { anchor, spec, record } of [
    ...listSteps(db, taskId, "waiting"),
    ...listSteps(db, taskId, "in_progress"),
  ]) {
    if (traitsOf(spec).kind !== "repair") continue;
    const wanted = acceptanceLabels(driver);
    const own = await ownCommands({ repository, driver, config }, { spec, record });
    if (own.every((command) => isFromPlan(spec, command) && !wanted.includes(labelOf(command)))) needless.push(anchor);
  }
  return needless;
}

/** No coder can mend a check whose program is missing, unless bringing that program is a part of the work. */
function unplannedPrograms(
  { repository, env }: Workspace,
  { db, taskId, task }: Driver,
  { config }: RunSettings,
): string | undefined {
  const missing = usesWorkers(config) ? [] : missingPrograms(config, repository.root, env);
  const text = missing.length > 0 ? `${task.record.planning?.goal ?? ""} ${planTextOf(db, taskId)}` : "";
  const words = new Set(text.toLowerCase().match(/[\w+-]+(?:\.[\w+-]+)*/g));
  const unplanned = missing.filter(({ program }) => !words.has(basename(program).toLowerCase()));
  return unplanned.length > 0 ? describeMissing(unplanned) : undefined;
}

/** Parses the stored plan once for each text that it has. */
function planReader(driver: Driver): () => Plan {
  let cached: { text: string; plan: Plan } | undefined;
  return () => {
    const text = planTextOf(driver.db, driver.taskId);
    if (cached?.text !== text) cached = { text, plan: planFor(driver.task.record, readPlan(text)) };
    return cached.plan;
  };
}

/** This machine's worktrees, or the workers of the Temporal server that the settings name. */
function usualHost(workspace: Workspace, driver: Driver, settings: RunSettings, documents: Copy[]) {
  return async (local: LocalOptions): Promise<JobHost> => {
    if (!usesWorkers(settings.config)) return new LocalJobHost(local);
    const { openRemoteJobHost } = await import("./remote/job-host.ts");
    return openRemoteJobHost(workspace, driver, settings, local, documents).catch((error: unknown) => {
      // A task that has ended has no job to run. It only tidies up after a run that was killed, if it can.
      if (hasEnded(driver.task.state)) return new LocalJobHost(local);
      throw error;
    });
  };
}

/** A task that is over runs no job, and one on workers runs none on this machine. */
function termsHere(config: Config, { task }: Driver): BoundaryTerms {
  return task.state === "abandoned" || task.record.merged || usesWorkers(config)
    ? { ...termsOf(config), sandbox: false }
    : termsFor(config, task);
}

async function runJobs(
  workspace: Workspace,
  driver: Driver,
  settings: RunSettings,
  options: RunOptions & Required<Pick<RunOptions, "host">>,
  pool: Pool,
  plan: () => Plan,
): Promise<void> {
  const { repository, env, tag, redact, hideKeys } = workspace;
  const { config, habits, roster } = settings;
  const { limits } = config;
  const local: LocalOptions = {
    task: driver.task.name,
    pool,
    ...(await commandSettings(workspace, config, termsHere(config, driver))),
    checkGate: options.checkGate ?? new CheckGate(repository.commonDir, config.check_jobs),
    silenceMs: limits.silence_minutes * 60_000,
  };
  const host = await options.host(local);
  const { skip = [] } = options;
  const services = { driver, repository, habits, config, host, env, tag, redact, hideKeys, plan, skip };
  const executor = createExecutor(services);
  const { signal, linger, until, leaves, jobLimit = new JobLimit(config.jobs) } = options;
  try {
    await pool.recover();
    await watchingWhileHeld(services, signal, (stays) => {
      const options = { driver, executor, roster, limits, jobLimit, signal, until, leaves };
      return new Runner({ ...options, linger: () => linger?.() || stays() }).run();
    });
  } finally {
    await host.close?.();
  }
}
