import { posix } from "node:path";
import { type Command, labelOf } from "../../plan/plan.ts";
import { Asked } from "../../proof/asked.ts";
import {
  judgeExemptions,
  judgeSuppressions,
  judgeUnexecuted,
  mayHoldLinterSettings,
} from "../../proof/changed-lines.ts";
import { judgeOldTests, passesWithoutChange, witnessIn } from "../../proof/crosswise.ts";
import { ChangedFiles } from "../../proof/guard/change.ts";
import { isNamedAsTest, mayHoldTests, type TestCase } from "../../proof/guard/test-files.ts";
import { judgeNewFiles, judgeVanished } from "../../proof/not-run.ts";
import { blocks, countsOf, NO_PROOF, NO_TESTS_SEEN, type Proof, type Witness } from "../../proof/proof.ts";
import { lostCases, rewrittenCases } from "../../proof/rewritten.ts";
import { changesTests, pathOf, sidesOf } from "../../proof/sides.ts";
import { TestResults } from "../../proof/test-results.ts";
import { pipelinesIn } from "../../text/shell.ts";
import { judgeByExitCodes } from "./by-exit-code.ts";
import { type Comparison, guard, readAddedLines, readChange } from "./change.ts";
import { unconcernedFiles } from "./crosswise-commits.ts";
import { ProofRuns, type Running } from "./runs.ts";

/** The first kind of command runs no test. The second may make what a test or a step's command needs. */
const ONLY_READS = /\b(?:lint|type-?check|check-types|noEmit|vet|mypy|ruff|clippy|fmt|format|prettier|biome|eslint)\b/;
/** These take the tests' folder as an argument, and run nothing in it. */
const READS_TESTS =
  /(?<![\w,.]|--(?:with|group|extra)[ =])(?:mypy|pyright|ruff|flake8|pylint|black|eslint|biome|prettier|tsc|clippy|vet|rubocop|shellcheck)(?: |$)/;
/** After these, a linter's name is only one of several tasks. */
const RUNS_TASKS = /["'|]|test|spec|\b(?:g?make|just|task|tox|nox|rake|turbo|nx|run-[sp]|npm-run-all)\b/;
const SOURCE_FILE = /\.(?:[cm]?[jt]sx?|py|rb|sh|bats|php|exs|lua|pl|t|go|rs|java|kt|cs|c|cc|cpp)$/;
const BUILDS = /\b(?:build|compile)\b/;

/**
 * The whole judgement of a change whose checks have run: the guard, and then what running shows. A step's job, the
 * end of a task and `pawl prove` all come here. Without `running`, as after a red check, the change is only read.
 */
export async function proveChange(comparison: Comparison, running: Running | null): Promise<Proof> {
  const change = await readChange(comparison);
  if (!comparison.config.proof) return { ...NO_PROOF, findings: await guard(comparison, change) };
  const added = await readAddedLines(comparison);
  const suppressed = judgeSuppressions(added);
  for (const [file, lines] of added) {
    // A linter that is new exempts nothing that was checked before.
    if (mayHoldLinterSettings(file) && ((await change.read("before", file)) !== null || file.endsWith("ignore")))
      suppressed.push(...judgeExemptions(file, (await change.read("after", file)) ?? "", lines));
  }
  if (!running) return { ...NO_PROOF, findings: [...(await guard(comparison, change)), ...suppressed] };

  const sides = await sidesOf(new ChangedFiles(change));
  const runs = new ProofRuns(comparison, running, sides);
  const head = await runs.on("head", [...running.checks, ...(running.finalChecks ?? []), ...running.own]);
  const isCode = sides.source.length > 0 || changesTests(sides);
  for (const { label, report } of head.runs) if (report?.tests.length) runs.reported.add(label);
  for (const file of head.files) runs.seen.add(file);
  const commands = testingCommands(running, head);
  const unreported = unreportedChecks(runs, head, commands);
  const named =
    isCode && (head.all.length > 0 || !head.runs.some(({ unread }) => unread))
      ? await judgeTests(runs, head, commands, unreported.length === 0)
      : { ...NO_PROOF, counts: countsOf(head, head), leftOut: [] };
  const unnamed = await judgeByExitCodes(runs, commands, unreported);
  const { counts } = named;
  const [witness, findings] = [named.witness ?? unnamed.witness, [...named.findings, ...unnamed.findings]];
  const weakened = await guard(comparison, change, await findRewritten(runs, head, commands, named.leftOut));
  const source = new Set(sides.source.map(pathOf));
  const unexecuted = judgeUnexecuted(new Map([...added].filter(([path]) => source.has(path))), head.runs);
  return {
    witness: witness && !witness.onlyLoading ? witness : ((await commandWitness(runs, head)) ?? witness),
    findings: [...weakened, ...findings, ...unexecuted, ...suppressed],
    counts,
    notes: head.all.length === 0 && head.runs.length > 0 ? [NO_TESTS_SEEN] : [...runs.notes],
  };
}

/** Makes no more runs than the change calls for. Where only one side changed, the two ends are the crosswise runs. */
async function judgeTests(
  runs: ProofRuns,
  head: TestResults,
  commands: Command[],
  seesAll: boolean,
): Promise<Omit<Proof, "notes"> & { leftOut: string[] }> {
  const { comparison, running, sides } = runs;
  const asked = new Asked(comparison.asked);
  const base = await runs.on("base", commands.length > 0 ? commands : running.checks);
  const isCrosswise = changesTests(sides) && sides.source.length > 0 && head.all.length > 0;
  const ran = [...new Set([...base.files, ...head.files])];
  // A test that was red before may be the one that the change makes pass, wherever it is.
  const narrows = isCrosswise && seesAll && base.with("failed").length === 0;
  const leftOut = narrows ? await unconcernedFiles(comparison, sides, ran, commands.map(labelOf)) : [];
  const onlyAddsFiles =
    sides.spliced.length === 0 && sides.tests.every((file) => !file.before && ran.includes(pathOf(file)));
  const uncrossed = changesTests(sides) ? head : base;
  const newTestsOnOldCode = isCrosswise ? await runs.crosswise("newTestsOnOldCode", commands, leftOut) : uncrossed;

  const judgeAgainst = async (before: TestResults, afresh: boolean) => {
    const hasOldTests = isCrosswise && !onlyAddsFiles && before.all.length > 0;
    const crossed = hasOldTests
      ? await runs.crosswise("oldTestsOnNewCode", commands, leftOut, { afresh })
      : new TestResults([]);
    // A test that fails although its command passes is an old test that fails on the new code, too.
    const hidden = new TestResults(head.runs.filter(({ passed }) => passed)).with("failed");
    const all = { base: before, head, oldTestsOnNewCode: crossed.and(hidden), newTestsOnOldCode };
    const vanished = await judgeVanished(before, head, sides, asked);
    const isExplained = vanished.length > 0 && (await asksForSettings(comparison));
    return [...judgeOldTests(all, sides, asked), ...(isExplained ? [] : vanished)];
  };
  const first = await judgeAgainst(base, false);
  // Neither a flaky test nor a result from another day may hold a change.
  const ofOldTests = first.some(blocks)
    ? await judgeAgainst(await runs.on("base", commands, { afresh: true }), true)
    : first;
  const moreChecks = comparison.config.final_checks.length > 0 && !running.finalChecks;
  return {
    witness: witnessIn({ head, newTestsOnOldCode }),
    findings: [
      ...ofOldTests,
      ...(await judgeNewFiles(head, sides, asked, moreChecks)),
      ...(isCrosswise ? passesWithoutChange({ base, head, newTestsOnOldCode }, sides) : []),
    ],
    counts: countsOf(base, head, sides.pathAfter),
    leftOut,
  };
}

/** Most of the runs that it asks for have been made by now. */
async function findRewritten(
  runs: ProofRuns,
  head: TestResults,
  commands: Command[],
  leftOut: string[],
): Promise<TestCase[]> {
  const { sides } = runs;
  if (lostCases(sides).length === 0 || commands.length === 0) return [];
  const base = await runs.on("base", commands);
  const isCrosswise = sides.source.length > 0;
  const oldTestsOnNewCode = isCrosswise ? await runs.crosswise("oldTestsOnNewCode", commands, leftOut) : base;
  const newTestsOnOldCode = isCrosswise ? await runs.crosswise("newTestsOnOldCode", commands, leftOut) : head;
  return rewrittenCases({ base, head, oldTestsOnNewCode, newTestsOnOldCode }, sides);
}

/** The labels of the checks that are judged by their exit codes. */
function unreportedChecks({ sides, running }: ProofRuns, head: TestResults, commands: Command[]): string[] {
  const { files } = head;
  // Where reports name every test file that changed, an exit code can add nothing.
  const isAllNamed =
    sides.spliced.length === 0 &&
    !head.runs.some(({ unread }) => unread) &&
    sides.tests.every((file) => files.includes(pathOf(file)));
  // One check may start two runners, of which only one gives a report.
  const heard = new Set(files.map(kindOfFile));
  const hasUnheardTests = sides.tests.some(
    ({ before, after }) =>
      before &&
      after &&
      SOURCE_FILE.test(after) &&
      !files.includes(after) &&
      (!heard.has(kindOfFile(after)) || commands.some(({ run }) => run.includes(after))),
  );
  return commands
    .filter((command) => !isAllNamed && running.checks.includes(command))
    .filter((command) => mayTestUnseen(command, head) || (hasUnheardTests && runsTests(command, head)))
    .map(labelOf);
}

function kindOfFile(path: string): string {
  return posix.extname(path).replace(/^\.[cm]?[jt]sx?$/, ".js");
}

function runsTests(command: Command, head: TestResults): boolean {
  return head.runs.some(({ label, report }) => report && label === labelOf(command));
}

function isEach(pattern: Pick<RegExp, "test">, { run }: Command): boolean {
  return pipelinesIn(run).every((part) => pattern.test(part) || part.startsWith("cd "));
}

/** Whether a check passed that gave no whole report, and that does not say of itself that it only reads or builds. */
function mayTestUnseen(command: Command, head: TestResults): boolean {
  const run = head.runs.find(({ label }) => label === labelOf(command));
  const saysOther = (part: string) =>
    (READS_TESTS.test(part) && !RUNS_TASKS.test(part.slice(0, part.search(READS_TESTS)))) ||
    ((ONLY_READS.test(part) || BUILDS.test(part)) && !/test|spec/.test(part));
  const isOther = isEach({ test: saysOther }, command);
  return run?.passed === true && (run.unread === true || (!run.report?.tests.length && !isOther));
}

/**
 * The checks that run tests, and whatever ran before them, but for one that was seen to make nothing and says that it
 * only reads. A step's commands stand in if no check is seen to run any.
 */
function testingCommands({ checks, own }: Running, head: TestResults): Command[] {
  const tests = (check: Command) => runsTests(check, head) || mayTestUnseen(check, head);
  const isNeedless = (check: Command) =>
    isEach(ONLY_READS, check) && head.runs.some(({ label, leftNothing }) => leftNothing && label === labelOf(check));
  const standIns = checks.some((check) => runsTests(check, head)) ? [] : own.filter((each) => runsTests(each, head));
  const all = [...checks, ...standIns];
  return all.slice(0, all.findLastIndex(tests) + 1).filter((check) => tests(check) || !isNeedless(check));
}

/** A script or a setting that a step asked to loosen explains which tests run from then on. */
async function asksForSettings(comparison: Comparison): Promise<boolean> {
  const held = (await guard(comparison)).map(({ message }) => message);
  const allowed = (await guard({ ...comparison, asked: [] })).filter(({ message }) => !held.includes(message));
  return allowed.some(({ file }) => !mayHoldTests(file) && !isNamedAsTest(file ?? ""));
}

/** A step's command that fails on the old code. A check that runs tests has been heard through them already. */
async function commandWitness(runs: ProofRuns, head: TestResults): Promise<Witness | null> {
  const { running, sides } = runs;
  const isHeard = (command: Command) =>
    runsTests(command, head) && running.checks.some(({ run }) => run === command.run);
  const commands = running.own.filter((command) => !isHeard(command));
  if (commands.length === 0 || sides.files.all.length === sides.tests.length) return null;
  const labels = commands.map(labelOf);
  const builds = running.checks.filter(({ run }) => BUILDS.test(run) && !labels.includes(run));
  const failed = (await runs.onOldCode([...builds, ...commands])).filter(
    ({ label, passed }) => !passed && labels.includes(label),
  );
  const plain = failed.find(({ report }) => !report);
  if (plain) return { name: plain.label, others: 0, onlyLoading: false };
  return witnessIn({ head, newTestsOnOldCode: new TestResults(failed) });
}
