import type { CheckResult } from "../checks/result.ts";
import { type CheckOptions, runCheck } from "../checks/run.ts";
import type { Gate } from "../system/gate.ts";
import type { CheckOrder } from "./job-host.ts";
import type { LentWorktree } from "./pool.ts";

/** No check may pass by a rewrite of tracked files, its own or an earlier check's, so those are put back before each. */
export async function runChecksIn(
  lent: LentWorktree,
  { commit, commands, tolerated }: CheckOrder,
  options: CheckOptions,
  gate: Gate,
): Promise<CheckResult[]> {
  const results: CheckResult[] = [];
  for (const command of commands) {
    const changed = results.length > 0 ? (await lent.worktree.status()).changed : [];
    if (changed.some((path) => !lent.copied.includes(path))) await lent.restore(commit);
    const { timedOut, ...first } = await gate.together(() => runCheck(command, options));
    if (first.passed || timedOut || tolerated.includes(first.label)) {
      results.push(first);
      continue;
    }
    // It may have failed only because another check ran beside it.
    await lent.restore(commit);
    const { timedOut: _, ...second } = await gate.alone(() => runCheck(command, options));
    results.push(second.passed ? { ...second, flaky: true, output: first.output } : second);
  }
  return results;
}
