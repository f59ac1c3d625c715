import type { AgentOutcome } from "../agents/agent.ts";
import type { CheckResult } from "../checks/result.ts";
import { PawlError } from "../errors.ts";
import { commitMessage, withOffered } from "../git/message.ts";
import { treeOf } from "../git/objects.ts";
import { enterThrowaway, leaveThrowaway } from "../git/throwaway.ts";
import { readResult } from "../roles/results.ts";
import { bullets } from "../text/markdown.ts";
import { some } from "../text/phrases.ts";
import { pinAgentSettings, unpinAgentSettings } from "./agent-settings.ts";
import type { CheckGate } from "./check-gate.ts";
import { type CommandSite, runSetup } from "./commands.ts";
import { commitWork, layOut } from "./commit-work.ts";
import { addDocuments } from "./documents.ts";
import type { CheckOrder, JobHandle, JobHost, WorkOrder, WorkReport } from "./job-host.ts";
import { noteStart, restoreIgnored } from "./left-out.ts";
import type { LentWorktree, Pool } from "./pool.ts";
import { runPushHook } from "./push-hook.ts";
import { type AgentSettings, isRunningReviewer, needsLinkedWorktree, runAgentIn } from "./run-agent.ts";
import { runCheckOrder } from "./run-checks.ts";
import { watchUsersGit } from "./unconfined.ts";

export interface LocalOptions extends AgentSettings {
  pool: Pool;
  checkGate: CheckGate;
}

const ONLY_READING =
  "with no sandbox, review is by reading alone. `sandbox = false` in pawl.toml lets reviewers run commands";
const FREE_VANISHINGS = 2;
const vanishings = new Map<string, number>();

/** Does jobs on this machine, in a pool of worktrees. */
export class LocalJobHost implements JobHost {
  readonly #options: LocalOptions;
  readonly #unwatchable = new Set<string>();
  #hasSaidUnconfined = false;
  #hasSaidReading = false;

  constructor(options: LocalOptions) {
    this.#options = options;
  }

  work(order: WorkOrder, job: JobHandle): Promise<WorkReport> {
    const { pool, boundary, task } = this.#options;
    const disposable = isRunningReviewer(order, boundary);
    return pool.lend(startOf(order), { user: order.step ?? "", disposable }, async (lent) => {
      const { worktree } = lent;
      const { prompt, conflicts } = await this.prepare(order, lent, job);
      const isLinked = needsLinkedWorktree(order);
      if (!isLinked) await enterThrowaway(worktree);
      const watch = isLinked && order.edit && !boundary.sandbox ? await watchUsersGit(worktree.repository, task) : null;
      const outcome = await runAgentIn(lent, { ...order, prompt }, job, this.#options);
      const doubt = await watch?.();
      const report = await this.conclude(order, outcome, lent, job);
      return { conflicts, ...report, refusal: doubt ?? report.refusal };
    });
  }

  /** Makes a worktree that holds `startOf(order)` ready for its agent. */
  protected async prepare(order: WorkOrder, lent: LentWorktree, job: JobHandle) {
    const { base, edit, settingsFrom = base } = order;
    const { worktree, copied } = lent;
    this.#sayIfUnconfined(job);
    // Roles that only read need no packages. A setup that the step's own work broke is the coder's to repair.
    const failure = edit && (await this.#setUp(lent, job));
    if (failure && startOf(order) === base && !edit?.isRepair) throw setupError(failure);
    const running = await this.#prepareToRun(order, lent, job);
    const conflicts = edit ? await layOut(lent, base, edit) : [];
    addDocuments(worktree, lent.documents);
    const pinned = await pinAgentSettings(worktree, { from: settingsFrom, copied, mayEdit: edit !== null });
    if (edit) noteStart(worktree, lent.slot);
    await restoreIgnored(worktree, edit?.leftOut ?? []);
    const parts = [order.prompt, running, describeConflicts(conflicts), pinned];
    return { prompt: parts.filter(Boolean).join("\n\n"), conflicts };
  }

  /** Sets a reviewer's worktree up as for the checks, and gives what the reviewer is told of running commands. */
  async #prepareToRun(order: WorkOrder, lent: LentWorktree, job: JobHandle): Promise<string> {
    if (order.ifRunning === undefined) return "";
    if (!this.#options.boundary.letsReviewersRun) {
      if (!this.#hasSaidReading) job.onActivity({ type: "warning", text: ONLY_READING });
      this.#hasSaidReading = true;
      return "There is no sandbox here, so run no commands: review by reading.";
    }
    await this.#setUp(lent, job, { isForChecks: true });
    return order.ifRunning;
  }

  /** Commits what an agent has left in its worktree. */
  protected async conclude(
    order: WorkOrder,
    outcome: AgentOutcome,
    lent: LentWorktree,
    job: JobHandle,
  ): Promise<Omit<WorkReport, "conflicts">> {
    const { base, edit, step } = order;
    const { worktree } = lent;
    const dropped = await leaveThrowaway(worktree);
    if (dropped.length > 0)
      job.onActivity({
        type: "warning",
        text: `the agent ${some(dropped)}, in a copy of the repository that is now dropped`,
      });
    if (await worktree.hasVanished()) return this.#afterVanishing(order, outcome, lent, job);
    // All that the agent started has ended, so any lock in its worktree is stale.
    worktree.clearLocks();
    worktree.relink();
    await unpinAgentSettings(worktree);
    job.signal.throwIfAborted();
    if (!edit) return { outcome, work: null, refusal: null };
    const { redact, task } = this.#options;
    const offered = outcome.kind === "finished" ? redact(readResult(outcome.result).commit_message) : "";
    const committed = await commitWork({
      lent,
      base,
      edit,
      message: outcome.kind === "finished" ? commitMessage(withOffered(edit, offered), task, step) : null,
      site: this.#siteOf(lent, job),
      warn: (text) => job.onActivity({ type: "warning", text }),
    });
    return { outcome, ...committed };
  }

  /** A worktree that was deleted under its coder is an interruption, and no change. One that always is, is a failure. */
  async #afterVanishing({ base, edit, step }: WorkOrder, outcome: AgentOutcome, lent: LentWorktree, job: JobHandle) {
    const reason = "its worktree was deleted while it worked";
    await lent.setAside(reason);
    job.signal.throwIfAborted();
    if (!edit) return { outcome, work: null, refusal: null };
    const key = `${this.#options.task} ${step}`;
    const times = (vanishings.get(key) ?? 0) + 1;
    vanishings.set(key, times);
    job.onActivity({ type: "warning", text: `the job starts again: ${reason}` });
    const tree = await treeOf(lent.worktree.repository.git, base);
    const stopped: AgentOutcome = times > FREE_VANISHINGS ? { kind: "failed", reason } : { kind: "paused" };
    return { outcome: stopped, work: edit.previous ?? { base, commit: base, tree, files: [] }, refusal: null };
  }

  check(order: CheckOrder, job: JobHandle): Promise<CheckResult[]> {
    this.#sayIfUnconfined(job);
    const { commit, push, limitMs = Infinity } = order;
    if (order.isReviewers && !this.#options.boundary.letsReviewersRun) return Promise.resolve([]);
    if (push)
      return this.#options.pool.lend(commit, { user: "", disposable: true }, async (lent) => {
        const failure = await this.#setUp(lent, job, { isForChecks: true });
        return [await runPushHook(this.#siteOf(lent, job), push, failure)];
      });
    return runCheckOrder(order, {
      pool: this.#options.pool,
      gate: this.#options.checkGate,
      unwatchable: this.#unwatchable,
      setUp: (lent) => this.#setUp(lent, job, { isForChecks: true }),
      siteOf: (lent) => ({ ...this.#siteOf(lent, job), jobMs: Math.min(limitMs, this.#options.jobMs) }),
    });
  }

  #setUp(lent: LentWorktree, job: JobHandle, { isForChecks = false } = {}): Promise<string | null> {
    return lent.setUp((command) => {
      job.onActivity({ type: "tool", tool: "setup", input: command });
      return runSetup(this.#siteOf(lent, job), command);
    }, isForChecks);
  }

  #siteOf({ worktree, slot }: LentWorktree, { owner, signal, onCommand }: JobHandle): CommandSite {
    return { ...this.#options, worktree, number: slot.number, owner, signal, onCommand };
  }

  #sayIfUnconfined(job: JobHandle): void {
    const { whyNoSandbox } = this.#options.boundary;
    if (!whyNoSandbox || this.#hasSaidUnconfined) return;
    this.#hasSaidUnconfined = true;
    const text = `jobs are not confined, since ${whyNoSandbox}. They can change whatever you can; \`pawl doctor\` says more`;
    job.onActivity({ type: "warning", text, unconfined: whyNoSandbox });
  }
}

/** The commit that an order's worktree starts from. */
export function startOf({ base, edit }: WorkOrder): string {
  return edit?.previous?.base === base ? edit.previous.commit : base;
}

export function setupError(evidence: string): PawlError {
  return new PawlError(
    "SETUP_FAILED",
    `The setup failed in a new worktree. Fix \`setup\` in pawl.toml, then run the same command.\n\n${evidence}`,
  );
}

function describeConflicts(conflicts: string[]): string {
  if (conflicts.length === 0) return "";
  const advice = "Resolve these first. Keep what both sides meant, and leave no conflict markers.";
  return `## There are merge conflicts in your worktree\n\n${advice}\n\n${bullets(conflicts)}`;
}
