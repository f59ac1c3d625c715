import { posix } from "node:path";
import { failsAgain, filesWithoutFailures } from "../checks/failed-tests.ts";
import type { CheckResult } from "../checks/result.ts";
import { treeOf } from "../git/objects.ts";
import { literal } from "../git/worktree.ts";
import { type Command, labelOf } from "../plan/plan.ts";
import type { CheckGate } from "./check-gate.ts";
import { type CommandSite, runCommand } from "./commands.ts";
import { addDocuments, removeDocuments } from "./documents.ts";
import { together, withheldFromTests } from "./hindrance.ts";
import { type CheckOrder, SETUP_LABEL } from "./job-host.ts";
import { describeLacking, outputsIn } from "./leftovers.ts";
import type { LentWorktree, Pool } from "./pool.ts";

export interface Checking {
  pool: Pool;
  gate: CheckGate;
  /** The labels of the checks that fail only when they are watched. It grows as those are found. */
  unwatchable: Set<string>;
  /** Readies a worktree for checks on a tree. Gives the output of a setup command that failed, or null. */
  setUp(lent: LentWorktree, tree: string): Promise<string | null>;
  siteOf(lent: LentWorktree): CommandSite;
}

/**
 * A check that fails has its failed tests tried again where they are: alone, since another check may have been in their
 * way, and unwatched. That is cheap, and mostly confirms the failure. But a pass there may be by what the first run left,
 * so it counts only if the whole check repeats it from the commit alone, in a new worktree.
 */
export async function runCheckOrder(order: CheckOrder, checking: Checking): Promise<CheckResult[]> {
  const { commit, step, commands, tolerated, repeat } = order;
  const { pool, unwatchable } = checking;
  const isRed = ({ passed, label }: CheckResult) => !passed && !tolerated.includes(label);
  // What is named after a slot, such as a database, lies outside the worktree and keeps what other trees did to it.
  const usesSlot = () => pool.usesSlot(commit, commands);
  const inNewWorktree = async (isRepeat: boolean, plain: string[] = []) =>
    pool.lendNew(commit, await usesSlot(), async (lent) => {
      const how = plain.length > 0 ? { ...checking, unwatchable: new Set([...unwatchable, ...plain]) } : checking;
      const results = await runIn(lent, order, how, isRepeat);
      const red = results.find(isRed);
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

  // Each repeat gets a slot of its own.
  if (repeat && repeat.times > 1 && (await usesSlot())) {
    const again = (times: number) => runCheckOrder({ ...order, repeat: { ...repeat, times } }, checking);
    const results = await again(1);
    return results.at(-1)?.passed ? again(repeat.times - 1) : results;
  }
  const isFresh = order.fresh || ((order.isProof || repeat !== undefined) && (await usesSlot()));
  const first = await (isFresh ? inNewWorktree(false) : inWarmWorktree());
  const mayBeStale = !isFresh && !repeat && first.some(isRed) && (await usesSlot());
  if (!mayBeStale && !first.some(({ flaky, label }) => flaky || (isFresh && label === SETUP_LABEL))) return first;
  const flakes = new Map(
    first.filter((result) => result.flaky || isRed(result)).map((result) => [result.label, result]),
  );
  const withFlakes = (results: CheckResult[]) =>
    results.map((result) => {
      const flake = result.passed && flakes.get(result.label);
      return flake ? { ...result, flaky: true, output: flake.output } : result;
    });
  const second = await inNewWorktree(true);
  // The old slot may have been at fault, so one more pass on a new one is enough.
  if (mayBeStale && !first.some(({ flaky }) => flaky) && !second.some(isRed)) {
    const third = await inNewWorktree(true);
    return withFlakes(second).map((result) => {
      const repeated = third.find(({ label }) => label === result.label);
      if (result.flaky) return { ...result, repeated };
      return repeated && isRed(repeated) ? { ...result, flaky: true, output: repeated.output } : result;
    });
  }
  const suspects = second.filter(
    (result) => isRed(result) && flakes.get(result.label)?.flaky && (result.report || result.unread),
  );
  if (suspects.length === 0) return withFlakes(second);

  // These have failed whenever they were watched, and passed when they were not. If that repeats, the plain run decides.
  const labels = suspects.map(({ label }) => label);
  const plain = await inNewWorktree(true, labels);
  if (plain.some(isRed)) return withFlakes(plain);
  const watched = await inNewWorktree(true);
  if (!watched.some(isRed)) return withFlakes(watched);
  for (const label of labels) unwatchable.add(label);
  return withFlakes(plain);
}

async function runIn(
  lent: LentWorktree,
  order: CheckOrder,
  checking: Checking,
  isRepeat: boolean,
): Promise<CheckResult[]> {
  const { commit, commands, tolerated, repeat } = order;
  const { worktree } = lent;
  const output = await checking.setUp(lent, await treeOf(worktree.git, commit));
  if (output)
    return [{ label: SETUP_LABEL, passed: false, flaky: false, ending: "see its output", output, durationMs: 0 }];
  const site = checking.siteOf(lent);
  const lines = commands.map(({ run }) => run);
  const variables = order.searchesTests ? await withheldFromTests(site.boundary, worktree.git, lines) : [];
  const results: CheckResult[] = [];
  for (const command of commands) {
    const label = labelOf(command);
    const run = (alone: boolean, watch?: CheckOrder["watch"]) =>
      checking.gate.enter(alone, () => runOne(lent, site, commit, command, watch), site.signal);
    if (label === repeat?.label) {
      const last = await untilItFails(repeat.times, () => run(true));
      if (!last.passed) checking.unwatchable.delete(label);
      return [...results, last];
    }
    const isUnwatchable = checking.unwatchable.has(label);
    const outputs = commands.length > 1 && order.watch ? await outputsIn(worktree) : null;
    const { timedOut, ...first } = await run(isRepeat, isUnwatchable ? undefined : order.watch);
    if (isUnwatchable) Object.assign(first, { unread: true, isUnwatchable });
    if (outputs && !first.report) first.leftNothing = String(await outputsIn(worktree)) === String(outputs);
    if (variables.length > 0) first.hindrance = together([first.hindrance, { variables }]);
    if (first.passed || timedOut || isRepeat || tolerated.includes(label)) results.push(first);
    else
      results.push(
        (await passesAgain(lent, commit, first, () => run(true))) ? { ...first, passed: true, flaky: true } : first,
      );
  }
  return results;
}

/** A check that rewrites tracked files has tested another tree. That is noted, and the next check gets them back. */
async function runOne(
  lent: LentWorktree,
  site: CommandSite,
  commit: string,
  command: Command,
  watch: CheckOrder["watch"],
) {
  const { worktree } = lent;
  addDocuments(
    worktree,
    lent.documents.filter(({ to }) => command.run.includes(posix.basename(to))),
  );
  const result = await runCommand(site, command, { watch }).finally(() => removeDocuments(worktree));
  const rewrote = (await worktree.changedFiles()).filter((path) => !lent.copied.includes(path));
  if (rewrote.length === 0) return result;
  await lent.restore(commit);
  return { ...result, rewrote };
}

async function untilItFails(times: number, run: () => Promise<CheckResult>): Promise<CheckResult> {
  const result = await run();
  return result.passed && times > 1 ? untilItFails(times - 1, run) : result;
}

/** Runs a failed check again, without the test files that passed. If it then fails in some other way, it needed them. */
async function passesAgain(
  lent: LentWorktree,
  commit: string,
  first: CheckResult,
  run: () => Promise<CheckResult>,
): Promise<boolean> {
  const leftOut = filesWithoutFailures(first);
  if (leftOut.length === 0) return (await run()).passed;
  const remove = ["rm", "--quiet", "--force", "--ignore-unmatch", "--pathspec-from-file=-", "--pathspec-file-nul"];
  await lent.worktree.git.text(remove, { input: leftOut.map(literal).join("\0") });
  const second = await run();
  await lent.restore(commit);
  return second.passed || (!failsAgain(first, second) && (await run()).passed);
}
