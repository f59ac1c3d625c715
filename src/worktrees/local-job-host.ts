import { mkdirSync } from "node:fs";
import type { AgentOutcome } from "../agents/agent.ts";
import { createAgent } from "../agents/create.ts";
import type { CheckResult } from "../checks/result.ts";
import { PawlError } from "../errors.ts";
import { commitMessage } from "../git/message.ts";
import { treeOf } from "../git/objects.ts";
import { removeFolder } from "../git/worktree-folders.ts";
import { readResult } from "../roles/results.ts";
import { afterAwake } from "../system/clock.ts";
import { withPort } from "../system/ports.ts";
import { bullets } from "../text/markdown.ts";
import { duration, some } from "../text/phrases.ts";
import type { CheckGate } from "./check-gate.ts";
import { type CommandSettings, commandOptions, environmentIn, runSetup } from "./commands.ts";
import { commitWork, layOut } from "./commit-work.ts";
import { ignoredPaths, noteAgentsIgnored } from "./ignored.ts";
import type { CheckOrder, JobHandle, JobHost, WorkOrder, WorkReport } from "./job-host.ts";
import type { LentWorktree, Pool } from "./pool.ts";
import { runCheckOrder } from "./run-checks.ts";

export interface LocalOptions extends CommandSettings {
  task: string;
  pool: Pool;
  checkGate: CheckGate;
  silenceMs: number;
}

const FREE_VANISHINGS = 2;
const vanishings = new Map<string, number>();

/** Does jobs on this machine, in a pool of worktrees. */
export class LocalJobHost implements JobHost {
  readonly #options: LocalOptions;

  constructor(options: LocalOptions) {
    this.#options = options;
  }

  work(order: WorkOrder, job: JobHandle): Promise<WorkReport> {
    return this.#options.pool.lend(startOf(order), { user: order.step ?? "", disposable: false }, async (lent) => {
      const { prompt, conflicts } = await this.prepare(order, lent, job);
      const ignored = order.edit && (await ignoredPaths(lent.worktree));
      const outcome = await this.#runAgent({ ...order, prompt }, lent, job);
      return { conflicts, ...(await this.conclude(order, outcome, lent, job, ignored)) };
    });
  }

  /** Makes a worktree that holds `startOf(order)` ready for its agent. */
  protected async prepare(order: WorkOrder, lent: LentWorktree, job: JobHandle) {
    const { base, edit } = order;
    // Roles that only read need no packages. A setup that the step's own work broke is the coder's to repair.
    const failure = edit && (await this.#setUp(lent, job));
    if (failure && startOf(order) === base && !edit?.isRepair) throw setupError(failure);
    const conflicts = edit ? await layOut(lent, base, edit) : [];
    return { prompt: withConflicts(order.prompt, conflicts), conflicts };
  }

  /** Commits what an agent has left in its worktree. `ignored` are the paths that git ignored before it began. */
  protected async conclude(
    order: WorkOrder,
    outcome: AgentOutcome,
    lent: LentWorktree,
    job: JobHandle,
    ignored: string[] | null,
  ): Promise<Omit<WorkReport, "conflicts">> {
    const { base, edit, step } = order;
    const { worktree } = lent;
    if (await worktree.hasVanished()) return this.#afterVanishing(order, outcome, lent, job);
    // All that the agent started has ended, so any lock in its worktree is stale.
    worktree.clearLocks();
    worktree.relink();
    await lent.undoAccidents();
    const uncommitted = ignored ? await noteAgentsIgnored(worktree, ignored) : [];
    if (uncommitted.length > 0) {
      const text = `git ignores these, so neither the commit nor the checks have them: ${some(uncommitted)}`;
      job.onActivity({ type: "text", text });
    }
    job.signal.throwIfAborted();
    if (!edit) return { outcome, work: null, refusal: null };
    const { redact, task } = this.#options;
    const reworded = outcome.kind === "finished" && edit.mayReword && readResult(outcome.result).commit_message;
    const committed = await commitWork({
      lent,
      base,
      edit,
      message:
        outcome.kind === "finished" ? commitMessage(reworded ? redact(reworded) : edit.message, task, step) : null,
      hookOptions: commandOptions(lent.slot, this.#options, job),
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
    return runCheckOrder(order, {
      pool: this.#options.pool,
      gate: this.#options.checkGate,
      setUp: (lent) => this.#setUp(lent, job),
      optionsIn: (lent) => commandOptions(lent.slot, this.#options, job),
    });
  }

  #setUp(lent: LentWorktree, job: JobHandle): Promise<string | null> {
    return lent.setUp((command) => {
      job.onActivity({ type: "tool", tool: "setup", input: command });
      return runSetup(command, commandOptions(lent.slot, this.#options, job));
    });
  }

  async #runAgent(order: WorkOrder, lent: LentWorktree, job: JobHandle): Promise<AgentOutcome> {
    if (!order.agent) return { kind: "finished", result: undefined };
    const { task, keyNames, silenceMs, jobMs } = this.#options;
    const agent = await createAgent(order.agent);
    const scratch = `${lent.worktree.path}.scratch`;
    const limit = new AbortController();
    const cancelLimit = afterAwake(jobMs, () => limit.abort());
    await removeFolder(scratch);
    mkdirSync(scratch);
    try {
      const outcome = await withPort((port) => {
        const env = { ...environmentIn(lent.slot, this.#options), PORT: String(port) };
        const signal = AbortSignal.any([job.signal, limit.signal]);
        return agent({ ...order, ...job, task, cwd: lent.worktree.path, scratch, env, keyNames, silenceMs, signal });
      });
      return limit.signal.aborted
        ? { kind: "failed", reason: `it ran out of time after ${duration(jobMs)} (limits.job_minutes)` }
        : outcome;
    } finally {
      cancelLimit();
      await removeFolder(scratch);
    }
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

function withConflicts(prompt: string, conflicts: string[]): string {
  if (conflicts.length === 0) return prompt;
  const advice = "Resolve these first. Keep what both sides meant, and leave no conflict markers.";
  return `${prompt}\n\n## There are merge conflicts in your worktree\n\n${advice}\n\n${bullets(conflicts)}`;
}
