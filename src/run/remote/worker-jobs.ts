import { existsSync } from "node:fs";
import { join } from "node:path";
import { keyNamesOf } from "../../agents/roster.ts";
import type { CheckResult } from "../../checks/result.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { messageOf, PawlError } from "../../errors.ts";
import { deleteRefs, setRef } from "../../git/refs.ts";
import { installedHooks } from "../../git/repository.ts";
import { openBoundary } from "../../hosts/boundary.ts";
import { CheckGate } from "../../hosts/check-gate.ts";
import { type JobHandle, SETUP_LABEL, type WorkReport } from "../../hosts/job-host.ts";
import { LocalJobHost } from "../../hosts/local-job-host.ts";
import { SecretGate } from "../../jobs/secrets/gate.ts";
import { copyPaths, knownSecrets, privatePaths } from "../../jobs/secrets/known.ts";
import { clip } from "../../text/clip.ts";
import { some } from "../../text/phrases.ts";
import { createHideKeys, mapStrings, type Redact } from "../../text/redact.ts";
import { secretsInEnvironment } from "../../text/secrets.ts";
import { preflight, type RunSettings } from "../preflight.ts";
import { commitsIn, unpackRequest } from "./job-request.ts";
import { JobUpdates } from "./job-updates.ts";
import { type JobRequest, type Order, type Parcel, PROTOCOL, type Receipt, type Ticket } from "./protocol.ts";
import type { Attempt, Link } from "./temporal.ts";
import { withoutSecrets } from "./withhold.ts";
import type { JobPlace, WorkerWorktrees } from "./worker-worktrees.ts";

/** Holds an agent's commit until it is on the remote. */
export const UNSENT = "refs/pawl/worker/unsent/";
const ERROR_CHARS = 20_000;

export type Say = (type: "note" | "warning", message: string) => void;

export interface WorkerSite {
  workspace: Workspace;
  link: Link;
  worktrees: WorkerWorktrees;
  name: string;
  say: Say;
}

interface Doing {
  attempt: Attempt;
  request: JobRequest;
  settings: RunSettings;
  updates: JobUpdates;
}

/** Does the orders that reach a worker, in the same host as a local run's, with this machine's keys and files. */
export class WorkerJobs {
  finished = 0;
  readonly #site: WorkerSite;
  readonly #gates = new Map<number | undefined, CheckGate>();
  /** Every variable that a coordinator has said holds a key. */
  readonly #keyNames = new Set<string>();
  #hideKeys: Redact = String;
  #prepared: { copy: string | null; settings: RunSettings } | undefined;

  constructor(site: WorkerSite) {
    this.#site = site;
  }

  /** Rejects only if the attempt is aborted. Any other failure is for the coordinator to show. */
  async handle(attempt: Attempt): Promise<Receipt> {
    const { link, name: worker, say } = this.#site;
    const updates = new JobUpdates(link.queue, attempt, worker, this.#redact);
    try {
      const parcel = await this.#carryOut(attempt, updates);
      attempt.signal.throwIfAborted();
      this.finished++;
      say("note", `${attempt.id}: done`);
      return { worker, parcel };
    } catch (error) {
      const message = clip(this.#redact(messageOf(error)), ERROR_CHARS);
      say("warning", `${attempt.id}: ${attempt.signal.aborted ? "stopped" : message}`);
      attempt.signal.throwIfAborted();
      return { worker, error: { code: error instanceof PawlError ? error.code : "WORKER_FAILED", message } };
    } finally {
      await updates.flush();
    }
  }

  readonly #redact: Redact = (text) => this.#site.workspace.redact(this.#hideKeys(text));

  async #carryOut(attempt: Attempt, updates: JobUpdates): Promise<Parcel> {
    const { workspace, link, worktrees, say } = this.#site;
    const { protocol, parcel } = attempt.input as Ticket;
    if (protocol !== PROTOCOL)
      throw new PawlError("WORKER_VERSION", "It runs another version of Pawl. Install the same one on every machine.");
    const request = await link.exchange.receive<JobRequest>(parcel);
    const { order, task, taskKey, documents, refs } = request;
    const { step } = "work" in order ? order.work : order.check;
    say("note", `${attempt.id}: ${"work" in order ? order.work.role : "checks"} for ${step ?? task}`);
    const settings = await this.#prepare(request, updates);
    if ("work" in order && order.work.edit) await this.#requireHooks(request.hooks);
    for (const [ref, commit] of refs) await setRef(workspace.repository.git, ref, commit);
    const copied = [...settings.copies.map(({ to }) => to), ...documents.map(({ path }) => path)];
    return worktrees.lend({ task, taskKey, step, copied }, parcel.commit, (place) =>
      this.#doAndSend({ attempt, request, settings, updates }, place),
    );
  }

  /** Whatever ends the job, what it wrote goes to the coordinator, unless it holds a secret. */
  async #doAndSend({ attempt, request, settings, updates }: Doing, place: JobPlace): Promise<Parcel> {
    const { workspace, link } = this.#site;
    const { git, root } = workspace.repository;
    const { order, copies } = unpackRequest(request, root, place.folder);
    const rescued: string[] = [];
    const pool = place.pool({
      setup: request.setup,
      copies: [...settings.copies, ...copies],
      onRescue: (ref) => rescued.push(ref),
      onNotice: (text) => updates.onActivity({ type: "warning", text: `on the worker ${this.#site.name}, ${text}` }),
    });
    const host = new LocalJobHost({
      ...request,
      pool,
      boundary: await openBoundary(workspace, { ...request.boundary, keyNames: [...this.#keyNames] }),
      redact: this.#redact,
      checkGate: this.#gate(settings.config.check_jobs ?? request.checkJobs),
    });
    const { onActivity, onUsage } = updates;
    const { job: id, budgetUsd: shareUsd } = request;
    const budgetUsd = shareUsd === undefined ? undefined : () => Math.max(shareUsd - updates.billedUsd, 0);
    const job = { id, signal: attempt.signal, owner: place.owner, onActivity, onUsage, budgetUsd, onPlace() {} };
    const ref = `${UNSENT}${attempt.id}-${attempt.number}`;
    const [result] = await Promise.allSettled([this.#do(host, order, job, ref)]);
    await pool.recover();
    const places = {
      keyNames: [...this.#keyNames],
      paths: await privatePaths(
        workspace,
        settings.copies.map(({ to }) => to),
      ),
    };
    const gate = new SecretGate(git, knownSecrets(workspace, places));
    const sendable = await this.#sendable(rescued, gate, order, updates);
    if (result.status === "rejected") {
      if (sendable.length > 0) await link.exchange.send(attempt.id, "report", null, sendable);
      throw result.reason;
    }
    const done = result.value;
    const report =
      "work" in order && "work" in done ? await withoutSecrets({ git, gate }, order.work, done, ref) : done;
    const work = "work" in report ? report.work : null;
    const made = work && work.commit !== work.base ? [work.commit] : [];
    const parcel = await link.exchange.send(attempt.id, "report", report, [...made, ...sendable]);
    if (made.length > 0 && report === done) await deleteRefs(git, [ref]);
    return parcel;
  }

  /** The rescue refs that hold no secret. */
  async #sendable(refs: string[], gate: SecretGate, order: Order, { onActivity }: Doing["updates"]): Promise<string[]> {
    const sendable: string[] = [];
    for (const ref of refs) {
      if ((await gate.judge([ref], commitsIn(order))).length === 0) sendable.push(ref);
      else onActivity({ type: "warning", text: `${ref} holds a secret, so it stays on the worker ${this.#site.name}` });
    }
    return sendable;
  }

  async #do(host: LocalJobHost, order: Order, job: JobHandle, ref: string): Promise<WorkReport | CheckResult[]> {
    const here = `on the worker ${this.#site.name}`;
    if ("check" in order) {
      const results = await host.check(order.check, job);
      return results.map((result) =>
        result.label === SETUP_LABEL ? { ...result, output: `This was ${here}. ${result.output}` } : result,
      );
    }
    const { edit } = order.work;
    const startedAt = Date.now();
    const report = await host.work({ ...order.work, edit: edit && { ...edit, ref } }, job);
    const outcome = mapStrings(report.outcome, order.work.role === "planner" ? this.#hideKeys : this.#redact);
    if (outcome.kind === "unusable") outcome.reason = `${here}, ${outcome.reason}`;
    return { ...report, outcome, refusal: mapStrings(report.refusal, this.#redact), elapsedMs: Date.now() - startedAt };
  }

  /** This clone's own `copy` list comes first. Without one, it copies its own files of the coordinator's names. */
  async #prepare({ copy, boundary: { keyNames } }: JobRequest, updates: JobUpdates): Promise<RunSettings> {
    const { workspace, name } = this.#site;
    if (this.#prepared?.copy !== String(copy)) {
      const settings = await preflight(workspace, {
        agentless: true,
        adjust: (config) => ({ ...config, copy: config.copy ?? copy }),
      });
      const wanted = await copyPaths(workspace, settings.config);
      const lacking = wanted.filter((path) => !existsSync(join(workspace.repository.root, path)));
      if (lacking.length > 0)
        updates.onActivity({ type: "warning", text: `${name} has no ${some(lacking)} to copy; put it in its clone` });
      // What is lacking is looked for again, so that it can be mended without a restart.
      this.#prepared = { copy: lacking.length > 0 ? null : String(copy), settings };
    }
    const { settings } = this.#prepared;
    for (const keyName of [...keyNames, ...keyNamesOf(settings.config)]) this.#keyNames.add(keyName);
    const names = [...this.#keyNames];
    this.#hideKeys = createHideKeys(secretsInEnvironment(workspace.env, names), names);
    return settings;
  }

  /** Hooks are not in the repository, and a commit made here must not skip one that the user's commits run. */
  async #requireHooks(wanted: string[]): Promise<void> {
    const { repository } = this.#site.workspace;
    const own = wanted.length > 0 ? await installedHooks(repository) : [];
    const lacking = wanted.filter((hook) => !own.includes(hook));
    if (lacking.length === 0) return;
    const fix = "Install your git hooks there too, then run the same command.";
    throw new PawlError("HOOKS_MISSING", `Its clone, ${repository.root}, lacks the hook ${some(lacking)}. ${fix}`);
  }

  #gate(checkJobs: number | undefined): CheckGate {
    const gate = this.#gates.get(checkJobs) ?? new CheckGate(this.#site.workspace.repository.commonDir, checkJobs);
    this.#gates.set(checkJobs, gate);
    return gate;
  }
}
