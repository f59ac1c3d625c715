import { posix } from "node:path";
import { failsAgain, filesWithoutFailures } from "../checks/failed-tests.ts";
import type { CheckResult } from "../checks/result.ts";
import { literal } from "../git/worktree.ts";
import type { Command } from "../plan/plan.ts";
import type { CheckGate } from "./check-gate.ts";
import { type CommandSite, runCommand } from "./commands.ts";
import { addDocuments, removeDocuments } from "./documents.ts";
import { together, withheldFromTests } from "./hindrance.ts";
import { describeLacking, withoutAgentsIgnored } from "./ignored.ts";
import { type CheckOrder, SETUP_LABEL } from "./job-host.ts";
import type { LentWorktree, Pool } from "./pool.ts";

export interface Checking {
  pool: Pool;
  gate: CheckGate;
  /** Runs the setup if it is due. Gives the output of a command that failed, or null. */
  setUp(lent: LentWorktree): Promise<string | null>;
  siteOf(lent: LentWorktree): CommandSite;
}

/**
 * A check that fails has its failed tests tried again where they are, and alone, since another check may have been in their way. That is cheap, and
 * mostly confirms the failure. But a pass there may be by what the first run left, so it counts only if the whole check repeats it
 * from the commit alone, in a new worktree.
 */
export async function runCheckOrder(order: CheckOrder, checking: Checking): Promise<CheckResult[]> {
  const { commit, step, fresh } = order;
  const { pool } = checking;
  const inNewWorktree = (isRepeat: boolean) =>
    pool.lendNew(commit, async (lent) => {
      const results = await runIn(lent, order, checking, isRepeat);
      const red = results.find(({ passed, label }) => !passed && !order.tolerated.includes(label));
      if (red) red.output += `\n\n${await describeLacking(lent.worktree, pool.worktrees, red.output)}`;
      return results;
    });
  const inWarmWorktree = () =>
    pool.lend(commit, { user: step ?? "", disposable: true }, async (lent) => {
      const results = await runIn(lent, order, checking, false);
      // What the first run left must help no later check either.
      if (results.some(({ flaky }) => flaky)) await lent.discard();
      return results;
    });

  const first = await (fresh ? inNewWorktree(false) : inWarmWorktree());
  if (!first.some(({ flaky, label }) => flaky || (fresh && label === SETUP_LABEL))) return first;
  const flakes = new Map(first.filter(({ flaky }) => flaky).map((result) => [result.label, result]));
  return (await inNewWorktree(true)).map((result) => {
    const flake = result.passed && flakes.get(result.label);
    return flake ? { ...result, flaky: true, output: flake.output } : result;
  });
}

/** No check may pass by a rewrite of tracked files, its own or an earlier check's, so those are put back before each. */
async function runIn(
  lent: LentWorktree,
  order: CheckOrder,
  checking: Checking,
  isRepeat: boolean,
): Promise<CheckResult[]> {
  const { commit, commands, tolerated } = order;
  const output = await checking.setUp(lent);
  if (output)
    return [{ label: SETUP_LABEL, passed: false, flaky: false, ending: "see its output", output, durationMs: 0 }];
  const site = checking.siteOf(lent);
  const runOne = async (command: Command) => {
    addDocuments(
      lent.worktree,
      lent.documents.filter(({ to }) => command.run.includes(posix.basename(to))),
    );
    return runCommand(site, command, { watch: order.watch }).finally(() => removeDocuments(lent.worktree));
  };
  const variables = order.isBase
    ? await withheldFromTests(
        site.boundary,
        lent.worktree.git,
        commands.map(({ run }) => run),
      )
    : [];
  const results = await withoutAgentsIgnored(lent.worktree, async () => {
    const results: CheckResult[] = [];
    for (const command of commands) {
      const run = (alone: boolean) => checking.gate.enter(alone, () => runOne(command), site.signal);
      const changed = results.length > 0 ? (await lent.worktree.status()).changed : [];
      if (changed.some((path) => !lent.copied.includes(path))) await lent.restore(commit);
      const { timedOut, ...first } = await run(isRepeat);
      if (first.passed || timedOut || isRepeat || tolerated.includes(first.label)) {
        results.push(first);
        continue;
      }
      const second = await runAgain(lent, commit, first, () => run(true));
      results.push(second.passed ? { ...second, flaky: true, output: first.output } : second);
    }
    return results;
  });
  if (variables.length === 0) return results;
  return results.map((result) => ({ ...result, hindrance: together([result.hindrance, { variables }]) }));
}

/** Runs a failed check again, without the test files that passed. If it then fails in some other way, it needed them. */
async function runAgain(
  lent: LentWorktree,
  commit: string,
  first: CheckResult,
  run: () => Promise<CheckResult>,
): Promise<CheckResult> {
  await lent.restore(commit);
  const leftOut = filesWithoutFailures(first);
  if (leftOut.length === 0) return run();
  const remove = ["rm", "--quiet", "--force", "--ignore-unmatch", "--pathspec-from-file=-", "--pathspec-file-nul"];
  await lent.worktree.git.text(remove, { input: leftOut.map(literal).join("\0") });
  const second = await run();
  await lent.restore(commit);
  if (second.passed) return second;
  return failsAgain(first, second) ? first : run();
}
