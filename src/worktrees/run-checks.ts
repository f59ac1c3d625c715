import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { CheckResult } from "../checks/result.ts";
import { type CheckOptions, runCheck } from "../checks/run.ts";
import { removeFolder } from "../git/worktree-folders.ts";
import type { CheckGate } from "./check-gate.ts";
import type { CheckOrder } from "./job-host.ts";
import type { LentWorktree } from "./pool.ts";

export interface CheckTurn {
  gate: CheckGate;
  /** Whether no other check may run beside these. */
  alone?: boolean;
}

/**
 * No check may pass by what a check has written: tracked files are put back before each, and whatever a check that
 * failed has made is removed. One that fails runs once more, alone, since another may have been in its way.
 */
export async function runChecksIn(
  lent: LentWorktree,
  { commit, commands, tolerated, fresh }: CheckOrder,
  options: CheckOptions,
  { gate, alone = false }: CheckTurn,
): Promise<CheckResult[]> {
  const { worktree } = lent;
  const results: CheckResult[] = [];
  for (const command of commands) {
    const changed = results.length > 0 ? (await worktree.status()).changed : [];
    if (changed.some((path) => !lent.copied.includes(path))) await lent.restore(commit);
    const before = new Set(await pathsUnder(worktree.path));
    const run = async (isAlone: boolean) => {
      const result = await gate.enter(isAlone, () => runCheck(command, options), options.signal);
      if (result.passed) return result;
      for (const path of await pathsUnder(worktree.path)) if (!before.has(path)) await removeFolder(path);
      await lent.restore(commit);
      return result;
    };
    const { timedOut, ...first } = await run(alone);
    // What failed in a new worktree gets its second run in another.
    if (first.passed || timedOut || fresh || tolerated.includes(first.label)) results.push(first);
    else {
      const { timedOut: _, ...second } = await run(true);
      results.push(afterSecondRun(first, second));
    }
  }
  return results;
}

export function afterSecondRun(first: CheckResult | undefined, second: CheckResult): CheckResult {
  return second.passed && first && !first.passed ? { ...second, flaky: true, output: first.output } : second;
}

/** Every file and folder, ignored or not. Links are not followed. */
async function pathsUnder(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const inner = entries.map(async (entry) => {
    const path = join(folder, entry.name);
    return entry.isDirectory() ? [path, ...(await pathsUnder(path))] : [path];
  });
  return (await Promise.all(inner)).flat();
}
