import { mkdirSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import type { AgentOutcome } from "../agents/agent.ts";
import { createAgent } from "../agents/create.ts";
import type { CheckResult } from "../checks/result.ts";
import { PawlError } from "../errors.ts";
import { commitMessage } from "../git/message.ts";
import { readResult } from "../roles/results.ts";
import { afterAwake } from "../system/clock.ts";
import type { Gate } from "../system/gate.ts";
import { withPort } from "../system/ports.ts";
import { bullets } from "../text/markdown.ts";
import { duration, some } from "../text/phrases.ts";
import { type CommandSettings, commandOptions, environmentIn, runSetup } from "./commands.ts";
import { commitWork, layOut } from "./commit-work.ts";
import { ignoredPaths, noteAgentsIgnored, withoutAgentsIgnored } from "./ignored.ts";
import {
  type CheckOrder,
  type JobHandle,
  type JobHost,
  SETUP_LABEL,
  type WorkOrder,
  type WorkReport,
} from "./job-host.ts";
import type { LentWorktree, Pool } from "./pool.ts";
import { runChecksIn } from "./run-checks.ts";

export interface LocalOptions extends CommandSettings {
  task: string;
  pool: Pool;
  /** The `check_jobs` limit. */
  checkGate: Gate;
  silenceMs: number;
}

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
      const uncommitted = ignored ? await noteAgentsIgnored(lent.worktree, ignored) : [];
      if (uncommitted.length > 0)
        job.onActivity({
          type: "text",
          text: `git ignores these, so neither the commit nor the checks have them: ${some(uncommitted)}`,
        });
      return { outcome, conflicts, ...(await this.conclude(order, outcome, lent, job)) };
    });
  }

  /** Makes a worktree that holds `startOf(order)` ready for its agent. */
  protected async prepare(order: WorkOrder, lent: LentWorktree, job: JobHandle) {
    const { base, edit } = order;
    // Roles that only read need no packages. A setup that the step's own work broke is the coder's to repair.
    const failure = edit && (await this.#setUp(lent, job));
    if (failure && startOf(order) === base) throw setupError(failure);
    const conflicts = edit ? await layOut(lent, base, edit) : [];
    return { prompt: withConflicts(order.prompt, conflicts), conflicts };
  }

  /** Commits what an agent has left in its worktree. */
  protected async conclude(
    { base, edit, step }: WorkOrder,
    outcome: AgentOutcome,
    lent: LentWorktree,
    job: JobHandle,
  ): Promise<Pick<WorkReport, "work" | "refusal">> {
    job.signal.throwIfAborted();
    if (!edit) return { work: null, refusal: null };
    const { redact, task } = this.#options;
    const reworded = outcome.kind === "finished" && edit.mayReword && readResult(outcome.result).commit_message;
    return commitWork({
      lent,
      base,
      edit,
      message:
        outcome.kind === "finished" ? commitMessage(reworded ? redact(reworded) : edit.message, task, step) : null,
      hookOptions: commandOptions(lent.slot, this.#options, job),
      warn: (text) => job.onActivity({ type: "warning", text }),
    });
  }

  check(order: CheckOrder, job: JobHandle): Promise<CheckResult[]> {
    return this.#options.pool.lend(order.commit, { user: order.step ?? "", disposable: true }, async (lent) => {
      const failure = await this.#setUp(lent, job);
      if (failure)
        return [
          { label: SETUP_LABEL, passed: false, flaky: false, ending: "see its output", output: failure, durationMs: 0 },
        ];
      const options = commandOptions(lent.slot, this.#options, job);
      return withoutAgentsIgnored(lent.worktree, () => runChecksIn(lent, order, options, this.#options.checkGate));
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
    rmSync(scratch, { recursive: true, force: true });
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
      await rm(scratch, { recursive: true, force: true });
      // All that the agent started has ended, so any lock in its worktree is stale.
      lent.worktree.clearLocks();
      lent.worktree.relink();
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
  return `# There are merge conflicts in your worktree\n\n${advice}\n\n${bullets(conflicts)}\n\n${prompt}`;
}
