import { setTimeout as sleep } from "node:timers/promises";
import type { AgentOutcome } from "../../agents/agent.ts";
import { readExtras } from "../../agents/command.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { invariant } from "../../errors.ts";
import { treeOf } from "../../git/objects.ts";
import { enterThrowaway } from "../../git/throwaway.ts";
import type { JobHandle, WorkOrder, WorkReport } from "../../hosts/job-host.ts";
import { LocalJobHost, type LocalOptions, startOf } from "../../hosts/local-job-host.ts";
import type { LentWorktree } from "../../hosts/pool.ts";
import { absences } from "../../store/availability.ts";
import {
  findPulledJob,
  forgetClosedBriefs,
  offer,
  type PulledJob,
  partOfPulledJob,
  setLost,
  withdraw,
} from "../../store/pulled-jobs.ts";

const POLL_MS = 50;

/** A job as it was offered. A later runner goes by this, since the branch may have moved since. */
export interface Brief {
  order: WorkOrder;
  conflicts: string[];
}

/** Offers each agent's job to MCP callers, and waits for its result. All else is done here as it always is. */
export class PullJobHost extends LocalJobHost {
  constructor(
    private readonly workspace: Workspace,
    private readonly local: LocalOptions,
  ) {
    super(local);
  }

  override async work(order: WorkOrder, job: JobHandle): Promise<WorkReport> {
    if (!order.agent) return super.work(order, job);
    const { db } = this.workspace;
    const { pool, jobMs } = this.local;
    const user = order.step ?? "";
    const earlier = findPulledJob(db, job.id);
    if (earlier) {
      const brief = partOfPulledJob<Brief>(db, job.id, "brief");
      const report = await pool.reclaim(earlier.worktree, user, (lent) => this.#collect(brief, lent, job));
      return report ?? this.#nothingDone(order);
    }
    return pool.lend(startOf(order), { user, disposable: false, forGuest: true }, async (lent) => {
      const { prompt, conflicts } = await this.prepare(order, lent, job);
      await enterThrowaway(lent.worktree);
      const brief: Brief = { order: { ...order, prompt }, conflicts };
      offer(db, job.id, lent.worktree.path, jobMs, brief);
      return this.#collect(brief, lent, job);
    });
  }

  resumes({ id }: { id: number }): boolean {
    return findPulledJob(this.workspace.db, id) !== undefined;
  }

  async close(): Promise<void> {
    forgetClosedBriefs(this.workspace.db);
  }

  async #collect({ order, conflicts }: Brief, lent: LentWorktree, job: JobHandle): Promise<WorkReport> {
    const { db, clock } = this.workspace;
    const pulled = await this.#awaitCaller(job);
    if (pulled?.state !== "reported") {
      if (pulled)
        job.onActivity({ type: "warning", text: `job ${job.id} was not reported, so it will be handed out again` });
      await lent.clear(pulled !== undefined);
      return this.#nothingDone(order);
    }
    const result = partOfPulledJob<unknown>(db, job.id, "result");
    const outcome: AgentOutcome = readExtras(result, job) ?? { kind: "finished", result };
    const elapsedMs = (pulled.reportedAt ?? clock.now()) - (pulled.takenAt ?? 0);
    return { conflicts, elapsedMs, ...(await this.conclude(order, outcome, lent, job)) };
  }

  /** Gives the job once it is reported or lost, or nothing if the offer was taken back. */
  async #awaitCaller({ id, signal }: JobHandle): Promise<PulledJob | undefined> {
    const { db, clock } = this.workspace;
    for (; ; await sleep(POLL_MS, undefined, { signal })) {
      const pulled = findPulledJob(db, id);
      invariant(pulled, `job ${id} is on offer`);
      const { state, agent, expiresAt } = pulled;
      if (state === "reported" || state === "lost") return pulled;
      if (expiresAt !== null && expiresAt <= clock.now()) setLost(db, id);
      const isAgentAway = state === "offered" && absences(db, clock.now()).some((absence) => absence.agent === agent);
      if (isAgentAway && withdraw(db, id)) return undefined;
    }
  }

  /** The job is queued again under a fresh id, and spends no attempt. */
  async #nothingDone({ base, edit }: WorkOrder): Promise<WorkReport> {
    const work = edit && { base, commit: base, tree: await treeOf(this.workspace.repository.git, base), files: [] };
    return { outcome: { kind: "paused" }, work, conflicts: [], refusal: null };
  }
}
