import { mkdirSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import type { AgentOutcome } from "../agents/agent.ts";
import { createAgent } from "../agents/create.ts";
import { readResult } from "../agents/results.ts";
import { type CheckResult, evidenceOf } from "../checks/result.ts";
import { type CheckOptions, runCheck } from "../checks/run.ts";
import { PawlError } from "../errors.ts";
import { commitMessage } from "../git/message.ts";
import { plainCommand } from "../plan/plan.ts";
import { without, worktreeEnvironment } from "../system/environment.ts";
import type { Gate } from "../system/gate.ts";
import { runShell } from "../system/launch.ts";
import { withPort } from "../system/ports.ts";
import { bullets } from "../text/markdown.ts";
import { duration, some } from "../text/phrases.ts";
import type { Redact } from "../text/redact.ts";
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

export interface LocalOptions {
  task: string;
  pool: Pool;
  /** The user's checkout, which nothing in a worktree may lead back to. */
  checkout: string;
  env: NodeJS.ProcessEnv;
  keyNames: string[];
  redact: Redact;
  /** The `check_jobs` limit. */
  checkGate: Gate;
  jobMs: number;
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
      message: outcome.kind === "finished" ? commitMessage(redact(reworded || edit.message), task, step) : null,
      shell: async (command) => {
        const result = await runShell(command, { ...this.#checkOptions(lent, job), maxChars: 12_000 });
        job.signal.throwIfAborted();
        return result;
      },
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
      return withoutAgentsIgnored(lent.worktree, () => this.#runChecks(order, lent, job));
    });
  }

  /** No check may pass by a rewrite of tracked files, its own or an earlier check's, so those are put back before each. */
  async #runChecks(
    { commit, commands, tolerated }: CheckOrder,
    lent: LentWorktree,
    job: JobHandle,
  ): Promise<CheckResult[]> {
    const { checkGate } = this.#options;
    const options = this.#checkOptions(lent, job);
    const results: CheckResult[] = [];
    for (const command of commands) {
      const changed = results.length > 0 ? (await lent.worktree.status()).changed : [];
      if (changed.some((path) => !lent.copied.includes(path))) await lent.restore(commit);
      const { timedOut, ...first } = await checkGate.together(() => runCheck(command, options));
      if (first.passed || timedOut || tolerated.includes(first.label)) {
        results.push(first);
        continue;
      }
      // It may have failed only because another check ran beside it.
      await lent.restore(commit);
      const { timedOut: _, ...second } = await checkGate.alone(() => runCheck(command, options));
      results.push(second.passed ? { ...second, flaky: true, output: first.output } : second);
    }
    return results;
  }

  #setUp(lent: LentWorktree, job: JobHandle): Promise<string | null> {
    return lent.setUp(async (command) => {
      job.onActivity({ type: "tool", tool: "setup", input: command });
      const result = await runCheck(plainCommand(command), this.#checkOptions(lent, job));
      return result.passed ? null : evidenceOf([result]);
    });
  }

  async #runAgent(order: WorkOrder, lent: LentWorktree, job: JobHandle): Promise<AgentOutcome> {
    if (!order.agent) return { kind: "finished", result: undefined };
    const { task, keyNames, silenceMs, jobMs } = this.#options;
    const agent = await createAgent(order.agent);
    const scratch = `${lent.worktree.path}.scratch`;
    const limit = new AbortController();
    const timer = setTimeout(() => limit.abort(), Math.min(jobMs, 2 ** 31 - 1));
    rmSync(scratch, { recursive: true, force: true });
    mkdirSync(scratch);
    try {
      const outcome = await withPort((port) => {
        const env = { ...this.#environment(lent), PORT: String(port) };
        const signal = AbortSignal.any([job.signal, limit.signal]);
        return agent({ ...order, ...job, task, cwd: lent.worktree.path, scratch, env, keyNames, silenceMs, signal });
      });
      return limit.signal.aborted
        ? { kind: "failed", reason: `it ran out of time after ${duration(jobMs)} (limits.job_minutes)` }
        : outcome;
    } finally {
      clearTimeout(timer);
      await rm(scratch, { recursive: true, force: true });
      // All that the agent started has ended, so any lock in its worktree is stale.
      lent.worktree.clearLocks();
      lent.worktree.relink();
    }
  }

  #environment({ slot, worktree }: LentWorktree): NodeJS.ProcessEnv {
    const { env, checkout } = this.#options;
    return { ...worktreeEnvironment(env, checkout, worktree.path), PAWL_SLOT: String(slot.number) };
  }

  /** Checks and hooks run code that an agent wrote, so they get no provider key. */
  #checkOptions(lent: LentWorktree, { owner, signal }: JobHandle): CheckOptions {
    const { keyNames, jobMs, redact } = this.#options;
    return {
      cwd: lent.worktree.path,
      env: without(this.#environment(lent), keyNames),
      owner,
      signal,
      timeoutMs: jobMs,
      redact,
    };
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
