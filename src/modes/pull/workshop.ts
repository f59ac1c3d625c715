import { setTimeout as sleep } from "node:timers/promises";
import type { AgentOutcome } from "../../agents/agent.ts";
import { readExtras } from "../../agents/command.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { invariant } from "../../errors.ts";
import { treeOf } from "../../git/objects.ts";
import { absences } from "../../store/availability.ts";
import {
  findHandout,
  forgetClosedBriefs,
  type Handout,
  markLost,
  offer,
  partOfHandout,
  withdraw,
} from "../../store/handouts.ts";
import { type LocalOptions, LocalWorkshop, startOf } from "../../worktrees/local.ts";
import type { JobHandle, WorkOrder, WorkReport } from "../../worktrees/orders.ts";
import type { Lease } from "../../worktrees/pool.ts";

const POLL_MS = 50;

/** A job as it was offered. A later runner goes by this, since the branch may have moved since. */
export interface Brief {
  order: WorkOrder;
  conflicts: string[];
}

/** Offers each agent's job to MCP callers, and waits for its result. All else is done here as it always is. */
export class PullWorkshop extends LocalWorkshop {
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
    const earlier = findHandout(db, job.id);
    if (earlier) {
      const brief = partOfHandout<Brief>(db, job.id, "brief");
      const report = await pool.reclaim(earlier.worktree, user, (lease) => this.#collect(brief, lease, job));
      return report ?? this.#nothingDone(order);
    }
    return pool.lend(startOf(order), { user, disposable: false, forGuest: true }, async (lease) => {
      const { prompt, conflicts } = await this.prepare(order, lease, job);
      const brief: Brief = { order: { ...order, prompt }, conflicts };
      offer(db, job.id, lease.worktree.path, jobMs, brief);
      return this.#collect(brief, lease, job);
    });
  }

  resumes({ id }: { id: number }): boolean {
    return findHandout(this.workspace.db, id) !== undefined;
  }

  async close(): Promise<void> {
    forgetClosedBriefs(this.workspace.db);
  }

  async #collect({ order, conflicts }: Brief, lease: Lease, job: JobHandle): Promise<WorkReport> {
    const { db, clock } = this.workspace;
    const handout = await this.#awaitCaller(job);
    if (handout?.state !== "reported") {
      if (handout) {
        job.onActivity({ type: "warning", text: `job ${job.id} was not reported, so it will be handed out again` });
        await lease.rescue();
      }
      // What is left would be taken for work, and rescued a second time.
      lease.worktree.clearLocks();
      await lease.worktree.reset(order.base, { clean: true });
      lease.worktree.forgetMoves();
      return this.#nothingDone(order);
    }
    const result = partOfHandout<unknown>(db, job.id, "result");
    const outcome: AgentOutcome = readExtras(result, job) ?? { kind: "finished", result };
    const elapsedMs = (handout.reportedAt ?? clock.now()) - (handout.takenAt ?? 0);
    return { outcome, conflicts, elapsedMs, ...(await this.conclude(order, outcome, lease, job)) };
  }

  /** Gives the handout once it is reported or lost, or nothing if the offer was taken back. */
  async #awaitCaller({ id, signal }: JobHandle): Promise<Handout | undefined> {
    const { db, clock } = this.workspace;
    for (; ; await sleep(POLL_MS, undefined, { signal })) {
      const handout = findHandout(db, id);
      invariant(handout, `job ${id} is on offer`);
      const { state, agent, expiresAt } = handout;
      if (state === "reported" || state === "lost") return handout;
      if (expiresAt !== null && expiresAt <= clock.now()) markLost(db, id);
      const isMiscast = state === "offered" && absences(db, clock.now()).some((absence) => absence.agent === agent);
      if (isMiscast && withdraw(db, id)) return undefined;
    }
  }

  /** The job is queued again under a fresh id, and spends no attempt. */
  async #nothingDone({ base, edit }: WorkOrder): Promise<WorkReport> {
    const work = edit && { base, commit: base, tree: await treeOf(this.workspace.repository.git, base), files: [] };
    return { outcome: { kind: "paused" }, work, conflicts: [], refusal: null };
  }
}
