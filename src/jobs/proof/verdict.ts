// A check's verdict comes from all of its runs on a tree, and from how it behaves on the base.
import { KnownRuns } from "../../checks/known-runs.ts";
import { type CheckResult, failedTests, whereFlaky } from "../../checks/result.ts";
import { changedBetween } from "../../git/merged.ts";
import { fileAt, treeOf } from "../../git/objects.ts";
import type { Repository } from "../../git/repository.ts";
import { type CheckOrder, SETUP_LABEL } from "../../hosts/job-host.ts";
import { quoted } from "../../proof/finding.ts";
import { type CommandRun, nameOf, type TestResult, TestResults } from "../../proof/test-results.ts";
import { plural, some } from "../../text/phrases.ts";

export interface Trial {
  repository: Repository;
  head: string;
  /** The commit that the change is measured from. */
  base: string;
  /** The labels of the checks that were red before any work. */
  red: string[];
  /** The checks that an earlier attempt made unsteady, each with a commit on which it was steady. */
  steadyOn?: Map<string, string>;
  /** Runs all the commands once on a commit, whatever becomes of them. */
  run(commit: string, repeat?: CheckOrder["repeat"]): Promise<CheckResult[]>;
}

export interface CheckVerdict extends CheckResult {
  /** It was red before, and no test fails that did not. */
  isExcused?: boolean;
}

/** A check that fails one run in three gets through these about once in ten. The base must show more, since the change is blamed. */
const REPEATS = { head: 6, base: 10 };

const UNSTEADY = "on some runs";
const REWROTE = "it rewrote";

export const isUnsteady = ({ ending }: CheckResult): boolean => ending === UNSTEADY;

/** Whether a pass belies an earlier verdict on its tree. One that rewrites files again has done just the same. */
export function contradicts(result: CheckResult, earlier: CheckResult): boolean {
  const isAlike = result.rewrote !== undefined && earlier.ending.startsWith(REWROTE);
  return result.label === earlier.label && result.passed && !earlier.passed && !isAlike;
}

/** Makes more runs only for a check that failed, flaked, rewrote a file or was made unsteady, when one pass may be luck. */
export async function verdictsOf(results: CheckResult[], trial: Trial): Promise<CheckVerdict[]> {
  const verdicts: CheckVerdict[] = [];
  for (const result of results) {
    const steadyOn = trial.steadyOn?.get(result.label);
    const isInDoubt = result.flaky || (result.passed && steadyOn !== undefined);
    const steady = isInDoubt ? await judgeFlake(result, { ...trial, base: steadyOn ?? trial.base }) : result;
    const judged = steady.passed && steady.rewrote ? await judgeRewrite(steady, trial) : steady;
    verdicts.push(!result.passed && trial.red.includes(result.label) ? await judgeRed(judged, trial) : judged);
  }
  return verdicts;
}

/** A check's run on the base, which is made only if none is known. */
export async function runOnBase(
  label: string,
  { repository, base, run }: Pick<Trial, "repository" | "base" | "run">,
): Promise<CommandRun | undefined> {
  const [known, tree] = [new KnownRuns(repository.commonDir), await treeOf(repository.git, base)];
  const found = known.find(tree, label);
  if (found) return found;
  const runs = await run(base);
  known.save(tree, runs);
  return runs.find((each) => each.label === label);
}

/** One failure may be the machine's. A second, alone, is the change's, if the base has none. */
async function judgeFlake(result: CheckResult, trial: Trial): Promise<CheckResult> {
  const { label } = result;
  const failure = async (side: "head" | "base") =>
    (await trial.run(trial[side], { label, times: REPEATS[side] })).find(
      (each) => !each.passed && (each.label === label || each.label === SETUP_LABEL),
    );
  const [known, tree] = [new KnownRuns(trial.repository.commonDir), await treeOf(trial.repository.git, trial.base)];
  const onBase = known.find(tree, label);
  if (onBase?.isUnsteady) return result;
  const again = await failure("head");
  if (again?.label === SETUP_LABEL) return result;
  if (!again || again.passed) return { ...result, flaky: result.flaky && !result.isUnwatchable };
  const before = trial.head === trial.base ? again : await failure("base");
  if (before) {
    if (onBase && before.label === label) known.save(tree, [{ ...onBase, isUnsteady: true }]);
    return { ...result, flaky: true };
  }
  const why = `It passes on some runs and fails on others${whereFlaky(result)}. Without the change it passed ${REPEATS.base} times in a row, so the change made it unsteady. Look for a race, or a reliance on time, order or chance.`;
  return {
    ...again,
    flaky: true,
    flakyTests: result.flakyTests,
    ending: UNSTEADY,
    output: `${again.output}\n\n${why}`,
  };
}

/**
 * A file that the check rewrites on the base too is its output, unless the change has touched it. But one that only gets
 * a stamp there is kept up to date, and may get no more than that here.
 */
async function judgeRewrite(result: CheckResult, trial: Trial): Promise<CheckResult> {
  const { repository, base, head } = trial;
  if (base === head) return result;
  const { rewrote: usual = [], stamped = [] } = (await runOnBase(result.label, trial)) ?? {};
  const changed = await changedBetween(repository.git, base, head, null);
  const isOutput = (path: string) => {
    const [before, now] = [stamped, result.stamped].map((files) => files?.find((each) => each.path === path));
    return before ? now && (now.isBare || !before.isBare) : usual.includes(path) && !changed.includes(path);
  };
  const files = result.rewrote?.filter((path) => !isOutput(path)) ?? [];
  if (files.length === 0) return result;
  const output = `It rewrote the tracked ${some(files, 10)}, so what it tested is not what was committed. Run it, and keep what it changes.`;
  return { ...result, passed: false, ending: `${REWROTE} ${some(files, 3)}`, output };
}

/** The tests that were red may stay so, and no others. With no report on both sides, the whole check may. */
async function judgeRed(result: CheckResult, trial: Trial): Promise<CheckVerdict> {
  if (trial.base === trial.head) return { ...result, isExcused: true };
  const excused = { ...result, isExcused: true, ending: `${result.ending}, and was red before; ${seenIn(result)}` };
  if (result.unread && failedTests(result).length === 0) return excused;
  const onBase = await runOnBase(result.label, trial);
  if (!onBase?.report?.tests.length) return excused;
  const before = new TestResults([onBase]);
  if (!result.report?.tests.length && before.with("passed").length > 0)
    return { ...result, ending: "no test ran, although some passed before" };
  const broken: TestResult[] = [];
  for (const test of failedTests(result)) if (await isNewFailure(test, onBase, result, trial)) broken.push(test);
  const again = broken.length > 0 ? (await trial.run(trial.head)).find(({ label }) => label === result.label) : null;
  const tests = broken.filter((test) => again && failuresLike(test, again) > failuresLike(test, onBase));
  if (tests.length === 0) return excused;
  const names = some(
    tests.map((test) => quoted(nameOf(test))),
    3,
  );
  const report = result.report && { ...result.report, tests };
  return { ...result, report, ending: `it was red before, but not in ${names}` };
}

/** A red check may have stopped at its first failure, as `pytest -x` and `a && b` do. */
function seenIn(result: CheckResult): string {
  const passed = new TestResults([result]).with("passed").length;
  return `${plural(passed, "test")} seen to pass, and any that it did not reach may be broken`;
}

/** Tests may share a name, so failures are counted. */
function failuresLike(test: TestResult, run: CommandRun): number {
  const count = failedTests(run).filter((each) => each.file === test.file && nameOf(each) === nameOf(test)).length;
  return test.titles.length > 0 ? count : Math.min(count, 1);
}

/** A test that the base never reached, as after `--bail`, may have been red all along. So may one that was moved. */
async function isNewFailure(
  test: TestResult,
  onBase: CommandRun,
  onHead: CommandRun,
  { repository, base }: Trial,
): Promise<boolean> {
  const before = new TestResults([onBase]);
  const outcome = before.outcomeOf(test);
  if (outcome === "failed")
    return failuresLike(test, onBase) > 0 && failuresLike(test, onHead) > failuresLike(test, onBase);
  if (outcome !== "unknown") return outcome === "passed";
  const namesakes = (run: CommandRun) => failedTests(run).filter(({ titles }) => titles.at(-1) === test.titles.at(-1));
  if (test.titles.length > 0 && namesakes(onHead).length <= namesakes(onBase).length) return false;
  const old = test.file === null ? null : await fileAt(repository.git, base, test.file);
  if (test.titles.length === 0) return old === null || before.inFile(test.file).length > 0;
  return test.file !== null && !old?.includes((test.titles.at(-1) ?? "").replace(/[[(].*/s, ""));
}

/** For a check that rewrites tracked files before any change. */
export function describeRewrite({ label, rewrote = [] }: CommandRun): string {
  return `\`${label}\` rewrites the tracked ${some(rewrote)}. Pawl puts that back after each run, and does not count a run that rewrites more because of a change`;
}
