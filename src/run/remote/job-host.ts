import { setTimeout as sleep } from "node:timers/promises";
import type { CheckResult } from "../../checks/result.ts";
import type { Config } from "../../config/config.ts";
import type { Driver } from "../../engine/driver.ts";
import { countsTowardLimit } from "../../engine/scheduler.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { invariant, messageOf, PawlError } from "../../errors.ts";
import { setRef } from "../../git/refs.ts";
import { installedHooks } from "../../git/repository.ts";
import type { CheckOrder, JobHandle, JobHost, WorkOrder, WorkReport } from "../../hosts/job-host.ts";
import type { LocalOptions } from "../../hosts/local-job-host.ts";
import type { Copy } from "../../hosts/setup.ts";
import { openGate } from "../../jobs/secrets/gate.ts";
import { secretsInTask } from "../../jobs/secrets/in-task.ts";
import { messagesOf } from "../../proof/finding.ts";
import { findJob, recordUpdate } from "../../store/jobs.ts";
import { addUsage } from "../../store/spending.ts";
import { listSteps } from "../../store/steps.ts";
import { pathWithin } from "../../system/files.ts";
import { digest } from "../../text/digest.ts";
import { inert, oneLine } from "../../text/inert.ts";
import { some } from "../../text/phrases.ts";
import { type RunSettings, termsFor } from "../preflight.ts";
import { Calls, type Listener } from "./calls.ts";
import { packRequest, type Sender } from "./job-request.ts";
import { callId, jobOf, type Order, PROTOCOL, type Ticket } from "./protocol.ts";
import { sweep } from "./sweep.ts";
import { type Link, openLink } from "./temporal.ts";

const WATCH_MS = 2000;
const SWEEP_MS = 30_000;
const HEARTBEAT_SECONDS = 15;
/** A job that outlasts this many workers may be what kills them. */
const MAX_WORKERS_LOST = 8;

/** `documents` are the plan and its documents, as far as no commit holds them. */
export async function openRemoteJobHost(
  workspace: Workspace,
  driver: Driver,
  { config, copies }: RunSettings,
  { task, jobMs, silenceMs }: LocalOptions,
  documents: Copy[],
): Promise<JobHost> {
  const { repository } = workspace;
  // Job ids are unique only within a store.
  const taskKey = `${task}-${digest(`${repository.commonDir} ${driver.taskId} ${driver.task.createdAt}`)}`;
  const { setup, copy, check_jobs: checkJobs } = config;
  const hooks = await installedHooks(repository);
  await refuseUnsentSecrets(workspace, driver, config);
  return new RemoteJobHost(driver, config, await openLink(workspace, config), {
    repository,
    hideKeys: workspace.hideKeys,
    gate: await openGate(workspace, config),
    terms: { task, taskKey, setup, copy, boundary: termsFor(config, driver.task), checkJobs, jobMs, silenceMs, hooks },
    // A `copy` file stays on its machine, even if the plan cites it.
    documents: documents.filter(({ from }) => copies.every((own) => pathWithin(own.from, from) === null)),
  });
}

/** Work that was done without workers has yet to reach the remote. A worker answers for its own. */
async function refuseUnsentSecrets({ repository, env }: Workspace, driver: Driver, config: Config): Promise<void> {
  const unlanded = listSteps(driver.db, driver.taskId).flatMap(({ state, record }) =>
    state === "completed" || state === "skipped" ? [] : (record.work?.commit ?? []),
  );
  const secrets = messagesOf(await secretsInTask({ repository, env, driver, config }, unlanded));
  if (secrets.length === 0) return;
  const fix = "Workers would get it through the git remote. Carry on without them until it is taken out or approved.";
  throw new PawlError("SECRET", `The task's work ${some(secrets, 3)}. ${fix}`);
}

/** Has jobs done by workers on other machines. */
class RemoteJobHost implements JobHost {
  readonly #driver: Driver;
  readonly #config: Config;
  readonly #link: Link;
  readonly #sender: Sender;
  readonly #calls: Calls;
  /** Calls that are known to have ended, and whose refs are still on the remote. */
  readonly #ended = new Set<string>();
  readonly #closing = new AbortController();
  #sweeping = Promise.resolve();

  constructor(driver: Driver, config: Config, link: Link, sender: Sender) {
    const minutes = config.temporal?.wait_minutes;
    this.#driver = driver;
    this.#config = config;
    this.#link = link;
    this.#sender = sender;
    this.#calls = new Calls({
      ...link,
      waitMs: minutes && minutes * 60_000,
      say: (type, message) => driver.log({ type, message }),
    });
    this.#repeat(WATCH_MS, () => this.#calls.keepWatch());
    this.#repeat(SWEEP_MS, () => this.#sweep());
  }

  /** A job asks for work once. Its prompt may read differently after a restart, so that is no part of its name. */
  async work(order: WorkOrder, job: JobHandle): Promise<WorkReport> {
    const report = await this.#call<WorkReport>("work", { work: order }, job);
    const { work } = report;
    if (order.edit && work && work.commit !== work.base)
      await setRef(this.#sender.repository.git, order.edit.ref, work.commit);
    return report;
  }

  check(order: CheckOrder, job: JobHandle): Promise<CheckResult[]> {
    return this.#call(`check-${digest(JSON.stringify(order))}`, { check: order }, job);
  }

  resumes({ id }: { id: number }): boolean {
    const agent = findJob(this.#driver.db, id)?.agent;
    return !agent || Object.hasOwn(this.#config.agents, agent);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#sweep();
    await this.#link.queue.close();
  }

  async #call<Report>(name: string, order: Order, handle: JobHandle): Promise<Report> {
    const { exchange } = this.#link;
    const job = findJob(this.#driver.db, handle.id);
    invariant(job, `job ${handle.id} exists`);
    const id = callId(this.#sender.terms.taskKey, job.id, name);
    const { request, commits } = await packRequest(this.#sender, handle, order);
    const ticket: Ticket = { protocol: PROTOCOL, parcel: await exchange.send(id, "order", request, commits) };
    const call = {
      input: ticket,
      lane: countsTowardLimit(job) ? ("steps" as const) : ("landing" as const),
      heartbeatMs: Math.round((this.#config.temporal?.heartbeat_seconds ?? HEARTBEAT_SECONDS) * 1000),
      maxAttempts: MAX_WORKERS_LOST,
    };
    const listen = this.#listener(id, handle);
    const receipt = await this.#calls.make(id, call, listen, handle.signal).catch(async (error: unknown) => {
      const isTaken = Boolean(findJob(this.#driver.db, job.id)?.place);
      if (await this.#calls.recall(id, isTaken ? listen : null)) this.#ended.add(id);
      throw error;
    });
    this.#ended.add(id);
    const worker = oneLine(receipt.worker, 100);
    handle.onPlace(worker);
    if ("error" in receipt)
      throw new PawlError(receipt.error.code, `On the worker ${worker}: ${inert(receipt.error.message)}`);
    return exchange.receive(receipt.parcel);
  }

  /** Takes each update in once. A worker that was replaced has still spent what it says, but is not heard further. */
  #listener(id: string, job: Pick<JobHandle, "id" | "onPlace" | "onUsage" | "onActivity">): Listener {
    const { db } = this.#driver;
    let latest = 0;
    return ({ worker, attempt, source, number, usage, activity }) => {
      latest = Math.max(latest, attempt);
      db.jot(() => {
        if (!recordUpdate(db, job.id, source, number)) return;
        // If the flag is lost, the job's next use raises it again.
        if (usage.map(job.onUsage).includes(false)) this.#link.queue.flag(id).catch(() => {});
        if (attempt < latest) return;
        if (number === 1) this.#notePlace(job, oneLine(worker, 100), attempt);
        for (const entry of activity) job.onActivity(entry);
      });
    };
  }

  #notePlace({ id, onPlace }: Pick<JobHandle, "id" | "onPlace">, place: string, attempt: number): void {
    const { kind, step, place: before } = findJob(this.#driver.db, id) ?? {};
    const moved = attempt > 1 && before;
    const message = moved ? `${before} was lost; the ${kind} job moves to ${place}` : `${kind} runs on ${place}`;
    onPlace(place);
    this.#driver.log({ type: moved ? "warning" : "job", step, jobId: id, message, data: { place } });
  }

  /** One sweep at a time. What a failed one leaves, the next finds. */
  #sweep(): Promise<void> {
    const driver = this.#driver;
    const { repository, terms } = this.#sender;
    const end = async (id: string) => this.#ended.delete(id) || this.#calls.recall(id, this.#orphanListener(id));
    this.#sweeping = this.#sweeping
      .then(() => sweep({ driver, git: repository.git, exchange: this.#link.exchange, taskKey: terms.taskKey, end }))
      .catch((error: unknown) =>
        driver.log({ type: "warning", message: `the remote was not tidied: ${oneLine(messageOf(error), 300)}` }),
      );
    return this.#sweeping;
  }

  /** Of a job that a dead coordinator left and nobody wants, only the cost still counts. */
  #orphanListener(id: string): Listener {
    const { db, taskId } = this.#driver;
    const job = jobOf(id);
    return ({ source, number, usage }) =>
      db.write(() => {
        if (recordUpdate(db, job, source, number)) for (const used of usage) addUsage(db, taskId, job, used);
      });
  }

  /** The first round waits until the runner has picked up, or given up, the jobs of the last one. */
  async #repeat(everyMs: number, round: () => Promise<void>): Promise<void> {
    const { signal } = this.#closing;
    for (let pauseMs = WATCH_MS; await sleep(pauseMs, true, { signal }).catch(() => false); pauseMs = everyMs)
      // What fails here is the store, and the next job to use that says so.
      await round().catch(() => {});
  }
}
