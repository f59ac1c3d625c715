// One pass over an order's commands, in one worktree.
import { posix } from "node:path";
import { failsAgain, filesWithoutFailures } from "../checks/failed-tests.ts";
import type { CheckResult } from "../checks/result.ts";
import { literal } from "../git/worktree.ts";
import { type Command, labelOf } from "../plan/plan.ts";
import type { CheckGate } from "./check-gate.ts";
import { type CommandSite, runCommand } from "./commands.ts";
import { addDocuments, removeDocuments } from "./documents.ts";
import { mentionsPort, together, withheldFromTests } from "./hindrance.ts";
import { type CheckOrder, SETUP_LABEL } from "./job-host.ts";
import { buildsIn, watchAdditions } from "./leftovers.ts";
import { watchPictures } from "./pictures.ts";
import type { LentWorktree, Pool } from "./pool.ts";

export interface Checking {
  pool: Pool;
  gate: CheckGate;
  /** The labels of the checks that fail only when they are watched. It grows as those are found. */
  unwatchable: Set<string>;
  /** Readies a worktree for checks. Gives the output of a setup command that failed, or null. */
  setUp(lent: LentWorktree): Promise<string | null>;
  siteOf(lent: LentWorktree): CommandSite;
}

interface Pass {
  lent: LentWorktree;
  site: CommandSite;
  order: CheckOrder;
  checking: Checking;
  /** Each command runs alone, and its first result stands. */
  isRepeat: boolean;
}

export async function runIn(
  lent: LentWorktree,
  order: CheckOrder,
  checking: Checking,
  isRepeat: boolean,
): Promise<CheckResult[]> {
  const { commands, repeat } = order;
  const { git } = lent.worktree;
  const output = await checking.setUp(lent);
  if (output)
    return [{ label: SETUP_LABEL, passed: false, flaky: false, ending: "see its output", output, durationMs: 0 }];
  const pass = { lent, site: checking.siteOf(lent), order, checking, isRepeat };
  const lines = commands.map(({ run }) => run);
  const variables = order.searchesTests ? await withheldFromTests(pass.site.boundary, git, lines) : [];
  const results: CheckResult[] = [];
  for (const command of commands) {
    if (labelOf(command) === repeat?.label) {
      const last = await untilItFails(repeat.times, () => runOne(pass, command, true));
      if (!last.passed) checking.unwatchable.delete(repeat.label);
      return [...results, last];
    }
    const result = await runAndRetry(pass, command);
    if (variables.length > 0) result.hindrance = together([result.hindrance, { variables }]);
    results.push(result);
  }
  return results;
}

async function runAndRetry(pass: Pass, command: Command): Promise<CheckResult> {
  const { lent, order, checking, isRepeat } = pass;
  const label = labelOf(command);
  const isUnwatchable = checking.unwatchable.has(label);
  const outputs = order.commands.length > 1 && order.watch ? await buildsIn(lent.worktree) : null;
  const first = await runOne(pass, command, isRepeat, isUnwatchable ? undefined : order.watch);
  if (isUnwatchable) Object.assign(first, { unread: true, isUnwatchable });
  if (outputs && !first.report) first.leftNothing = String(await buildsIn(lent.worktree)) === String(outputs);
  if (first.passed || first.timedOut || order.tolerated.includes(label)) return first;
  if (!isRepeat && (await passesAgain(lent, order.commit, first, () => runOne(pass, command, true))))
    return { ...first, passed: true, flaky: true };
  const isPortsFault = order.searchesTests && (await passesWithoutPort(pass, command));
  return isPortsFault ? { ...first, hindrance: together([first.hindrance, { portless: [label] }]) } : first;
}

/** Every command gets a free PORT, which a test of defaults may not expect. */
async function passesWithoutPort(pass: Pass, command: Command): Promise<boolean> {
  if (!(await mentionsPort(pass.lent.worktree.git))) return false;
  return (await runOne(pass, { ...command, run: `unset PORT; ${command.run}` }, true)).passed;
}

/** A check that rewrites tracked files has tested another tree. That is noted, and the next check gets them back. */
function runOne({ lent, site, order, checking }: Pass, command: Command, alone: boolean, watch?: CheckOrder["watch"]) {
  const { worktree } = lent;
  const run = async () => {
    const removeAdditions = command.leavesNothing ? await watchAdditions(worktree) : null;
    addDocuments(
      worktree,
      lent.documents.filter(({ to }) => command.run.includes(posix.basename(to))),
    );
    const newPictures = order.isReviewers ? await watchPictures(worktree, site.redact) : null;
    const result = await runCommand(site, command, { watch }).finally(() => removeDocuments(worktree));
    // Others read this output, elsewhere: a coder in another worktree, or a pull request's readers.
    if (order.isReviewers) result.output = result.output.replaceAll(`${worktree.path}/`, "");
    if (newPictures) result.pictures = await newPictures();
    await removeAdditions?.();
    const rewrote = (await worktree.changedFiles()).filter((path) => !lent.copied.includes(path));
    if (rewrote.length === 0) return result;
    const stamped = await worktree.stampedFiles();
    await lent.restore(order.commit);
    return { ...result, rewrote, stamped };
  };
  return checking.gate.enter(alone, run, site.signal);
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
