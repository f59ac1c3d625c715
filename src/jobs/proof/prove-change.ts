import { type Command, labelOf } from "../../plan/plan.ts";
import { Asked } from "../../proof/asked.ts";
import { judgeSuppressions, judgeUnexecuted } from "../../proof/changed-lines.ts";
import {
  flakesIn,
  judgeOldTests,
  mayHaveFlaked,
  passesWithoutChange,
  standsForBase,
  witnessIn,
} from "../../proof/crosswise.ts";
import { quoted } from "../../proof/finding.ts";
import { ChangedFiles } from "../../proof/guard/change.ts";
import { isNamedAsTest, mayHoldTests, type TestCase } from "../../proof/guard/test-files.ts";
import { judgeLinterSettings } from "../../proof/linter-settings.ts";
import { judgeNewFiles, judgeVanished } from "../../proof/not-run.ts";
import { blocks, countsOf, isWeak, NO_PROOF, NO_TESTS_SEEN, type Proof, type Witness } from "../../proof/proof.ts";
import { lostCases, rewrittenCases } from "../../proof/rewritten.ts";
import { changesTests, pathOf } from "../../proof/sides.ts";
import { nameOf, TestResults } from "../../proof/test-results.ts";
import { strongest, weaknessOfCommand } from "../../proof/weakness.ts";
import { some } from "../../text/phrases.ts";
import { judgeByExitCodes } from "./by-exit-code.ts";
import { type Comparison, guard, readAddedLines, readChange } from "./change.ts";
import { unconcernedFiles } from "./crosswise-commits.ts";
import { ProofRuns, type Running } from "./runs.ts";
import { mayBuild, type TestingChecks, testingChecks } from "./testing-checks.ts";

/** A test that fails one run in three is then taken for silenced once in 700. */
const FLAKE_REPEATS = 5;

/**
 * The whole judgement of a change whose checks have run: the guard, and then what running shows. A step's job, the
 * end of a task and `pawl prove` all come here. Without `running`, as after a red check, the change is only read.
 */
export async function proveChange(comparison: Comparison, running: Running | null): Promise<Proof> {
  const change = await readChange(comparison);
  if (!comparison.config.proof) return { ...NO_PROOF, findings: await guard(comparison, change) };
  const added = await readAddedLines(comparison);
  const files = new ChangedFiles(change);
  const suppressed = [...judgeSuppressions(added), ...(await judgeLinterSettings(files))];
  if (!running) return { ...NO_PROOF, findings: [...(await guard(comparison, change)), ...suppressed] };

  const runs = await ProofRuns.open(comparison, running, files);
  const { head, sides } = runs;
  const checks = await testingChecks(runs);
  const { commands, unreported } = checks;
  const named = (await mayNameTests(runs, checks))
    ? await judgeTests(runs, checks)
    : { ...NO_PROOF, counts: countsOf(head, head), leftOut: [], base: null };
  const unnamed = await judgeByExitCodes(runs, commands, unreported);
  const { counts } = named;
  const [witness, findings] = [named.witness ?? unnamed.witness, [...named.findings, ...unnamed.findings]];
  const weakened = await guard(comparison, change, await findRewritten(runs, commands, named));
  const source = new Set(sides.source.map(pathOf));
  const addedSource = new Map([...added].filter(([path]) => source.has(path)));
  const unexecuted = judgeUnexecuted(addedSource, head.runs, comparison.head);
  return {
    witness: witness && !isWeak({ witness }) ? witness : strongest([witness, await commandWitness(runs)]),
    findings: [...weakened, ...findings, ...unexecuted, ...suppressed],
    counts,
    notes: head.all.length === 0 && head.runs.length > 0 ? [NO_TESTS_SEEN] : [...runs.notes],
    ...(runs.unsteady.size > 0 && { unsteady: [...runs.unsteady] }),
  };
}

/** Where the head names no test, the base may still have. The old code is asked, if it is to be run anyway. */
async function mayNameTests(runs: ProofRuns, { commands, onBase }: TestingChecks): Promise<boolean> {
  const { sides, head } = runs;
  if (sides.source.length === 0 && !changesTests(sides)) return false;
  if (head.all.length > 0) return true;
  if (head.runs.some(({ unread }) => unread)) return false;
  const isCrosswise = changesTests(sides) && sides.source.length > 0;
  if (!isCrosswise || commands.length < onBase.length || head.runs.some(({ report }) => report)) return true;
  const onOldCode = await runs.crosswise("newTestsOnOldCode", commands, []);
  return onOldCode.runs.length === 0 || onOldCode.runs.some(({ report }) => report);
}

/** How the old tests did before the change, and which test files the crosswise runs can do without. */
interface Start {
  base: TestResults;
  leftOut: string[];
}

/** The base is run unless it is known, or the two crosswise runs are whole ones and leave it nothing to add. */
async function startOf(
  runs: ProofRuns,
  { commands, onBase, unreported }: TestingChecks,
  isCrosswise: boolean,
): Promise<Start> {
  const { comparison, sides, head } = runs;
  const unconcerned = (ran: string[]) =>
    isCrosswise && unreported.length === 0 ? unconcernedFiles(comparison, sides, ran, commands.map(labelOf)) : [];
  const editsTests = sides.spliced.length > 0 || sides.tests.some(({ before }) => before);
  const mayStandIn = isCrosswise && editsTests && commands.length === onBase.length;
  if (mayStandIn && !(await runs.known("base", onBase)) && (await unconcerned(head.files)).length === 0) {
    const newTestsOnOldCode = await runs.crosswise("newTestsOnOldCode", commands, []);
    const oldTestsOnNewCode = await runs.crosswise("oldTestsOnNewCode", commands, []);
    const isEnough = standsForBase({ head, oldTestsOnNewCode, newTestsOnOldCode });
    return { base: isEnough ? oldTestsOnNewCode : await runs.on("base", onBase), leftOut: [] };
  }
  const base = await runs.on("base", onBase);
  // A test that was red before may be the one that the change makes pass, wherever it is.
  const leftOut = base.with("failed").length > 0 ? [] : await unconcerned([...new Set([...base.files, ...head.files])]);
  return { base, leftOut };
}

/** Makes no more runs than the change calls for. Where only one side changed, the two ends are the crosswise runs. */
async function judgeTests(runs: ProofRuns, checks: TestingChecks): Promise<Omit<Proof, "notes"> & Start> {
  const { comparison, running, sides, head } = runs;
  const { commands } = checks;
  const asked = new Asked(comparison.asked);
  const isCrosswise = changesTests(sides) && sides.source.length > 0 && head.all.length > 0;
  const { base, leftOut } = await startOf(runs, checks, isCrosswise);
  const onlyAddsFiles =
    sides.spliced.length === 0 && sides.tests.every((file) => !file.before && head.inFile(pathOf(file)).length > 0);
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
    const findings = [...judgeOldTests(all, sides, asked), ...(isExplained ? [] : vanished)];
    return { findings, repeats: mayHaveFlaked(all, sides) ? FLAKE_REPEATS : 1 };
  };
  let ofOldTests = await judgeAgainst(base, false);
  // Neither a flaky test nor a result from another day may hold a change.
  const newBase = ofOldTests.findings.some(blocks) ? await runs.on("base", checks.onBase, { afresh: true }) : base;
  for (let count = 0; count < ofOldTests.repeats && ofOldTests.findings.some(blocks); count++)
    ofOldTests = await judgeAgainst(newBase, true);
  const flakes = flakesIn({ base, head, newTestsOnOldCode }, sides);
  if (flakes.length > 0)
    runs.notes.add(
      `${some(
        flakes.map((test) => quoted(nameOf(test))),
        3,
      )} both failed and passed on the old code`,
    );
  const moreChecks = comparison.config.final_checks.length > 0 && !running.finalChecks;
  return {
    witness: witnessIn({ head, newTestsOnOldCode }, sides, flakes),
    findings: [
      ...ofOldTests.findings,
      ...(await judgeNewFiles(head, sides, asked, moreChecks)),
      ...(isCrosswise ? passesWithoutChange({ base, head, newTestsOnOldCode }, sides) : []),
    ],
    counts: countsOf(base, head, sides.pathAfter),
    base,
    leftOut,
  };
}

/** Most of the runs that it asks for have been made by now. */
async function findRewritten(
  runs: ProofRuns,
  commands: Command[],
  { base: known, leftOut }: { base: TestResults | null; leftOut: string[] },
): Promise<TestCase[]> {
  const { sides, head } = runs;
  if (lostCases(sides).length === 0 || commands.length === 0) return [];
  const base = known ?? (await runs.on("base", commands));
  const isCrosswise = sides.source.length > 0;
  const oldTestsOnNewCode = isCrosswise ? await runs.crosswise("oldTestsOnNewCode", commands, leftOut) : base;
  const newTestsOnOldCode = isCrosswise ? await runs.crosswise("newTestsOnOldCode", commands, leftOut) : head;
  return rewrittenCases({ base, head, oldTestsOnNewCode, newTestsOnOldCode }, sides);
}

/** A script or a setting that a step asked to loosen explains which tests run from then on. */
async function asksForSettings(comparison: Comparison): Promise<boolean> {
  const held = (await guard(comparison)).map(({ message }) => message);
  const allowed = (await guard({ ...comparison, asked: [] })).filter(({ message }) => !held.includes(message));
  return allowed.some(({ file }) => !mayHoldTests(file) && !isNamedAsTest(file ?? ""));
}

/** A step's command that fails on the old code. A check that runs tests has been heard through them already. */
async function commandWitness(runs: ProofRuns): Promise<Witness | null> {
  const { running, sides, head } = runs;
  const isHeard = (command: Command) =>
    runs.isReported(command) && running.checks.some(({ run }) => run === command.run);
  const commands = running.own.filter((command) => !isHeard(command));
  if (commands.length === 0 || sides.files.all.length === sides.tests.length) return null;
  const labels = commands.map(labelOf);
  const builds = running.checks.filter((check) => mayBuild(check, runs.onHead(check)) && !labels.includes(check.run));
  const failed = (await runs.onOldCode([...builds, ...commands])).filter(
    ({ label, passed }) => !passed && labels.includes(label),
  );
  const plain = failed
    .filter(({ report }) => !report)
    .map(({ label, output }): Witness => {
      const weakness = weaknessOfCommand(commands[labels.indexOf(label)]?.run ?? label, output);
      return { name: label, others: 0, onlyLoading: false, ...(weakness && { weakness }) };
    });
  return strongest([...plain, witnessIn({ head, newTestsOnOldCode: new TestResults(failed) }, sides)]);
}
