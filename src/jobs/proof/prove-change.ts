import { type Command, labelOf } from "../../plan/plan.ts";
import { Asked } from "../../proof/asked.ts";
import { judgeSuppressions, judgeUnexecuted } from "../../proof/changed-lines.ts";
import { judgeOldTests, passesWithoutChange, witnessIn } from "../../proof/crosswise.ts";
import { ChangedFiles } from "../../proof/guard/change.ts";
import { isNamedAsTest, mayHoldTests } from "../../proof/guard/test-files.ts";
import { judgeNewFiles, judgeVanished } from "../../proof/not-run.ts";
import { blocks, countsOf, NO_PROOF, NO_TESTS_SEEN, type Proof, type Witness } from "../../proof/proof.ts";
import { changesTests, pathOf, sidesOf } from "../../proof/sides.ts";
import { TestResults } from "../../proof/test-results.ts";
import { type Comparison, guard, readAddedLines, readChange } from "./change.ts";
import { unconcernedFiles } from "./crosswise-commits.ts";
import { ProofRuns, type Running } from "./runs.ts";

/** A check of the first kind makes nothing that tests need. One of the second makes what a step's command may need. */
const ONLY_READS = /\b(?:lint|type-?check|check-types|noEmit|vet|mypy|ruff|clippy|fmt|format|prettier|biome|eslint)\b/;
const BUILDS = /\b(?:build|compile)\b/;

/**
 * The whole judgement of a change whose checks have run: the guard, and then what running shows. A step's job, the
 * end of a task and `pawl prove` all come here. Without `running`, as after a red check, the change is only read.
 */
export async function proveChange(comparison: Comparison, running: Running | null): Promise<Proof> {
  const change = await readChange(comparison);
  const weakened = await guard(comparison, change);
  if (!comparison.config.proof) return { ...NO_PROOF, findings: weakened };
  const added = await readAddedLines(comparison);
  const suppressed = judgeSuppressions(added);
  if (!running) return { ...NO_PROOF, findings: [...weakened, ...suppressed] };

  const sides = await sidesOf(new ChangedFiles(change));
  const runs = new ProofRuns(comparison, running, sides);
  const head = await runs.on("head", [...running.checks, ...(running.finalChecks ?? []), ...running.own]);
  const isCode = sides.source.length > 0 || changesTests(sides);
  const { witness, findings, counts } = isCode
    ? await judgeTests(runs, head)
    : { ...NO_PROOF, counts: countsOf(head, head) };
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
async function judgeTests(runs: ProofRuns, head: TestResults): Promise<Omit<Proof, "notes">> {
  const { comparison, running, sides } = runs;
  const asked = new Asked(comparison.asked);
  const commands = testingCommands(running, head);
  const base = await runs.on("base", commands);
  const isCrosswise = changesTests(sides) && sides.source.length > 0 && head.all.length > 0;
  const ran = [...new Set([...base.files, ...head.files])];
  // A test that was red before may be the one that the change makes pass, wherever it is.
  const narrows = isCrosswise && base.with("failed").length === 0;
  const leftOut = narrows ? await unconcernedFiles(comparison, sides, ran, commands.map(labelOf)) : [];
  const onlyAddsFiles =
    sides.spliced.length === 0 && sides.tests.every((file) => !file.before && ran.includes(pathOf(file)));
  const uncrossed = changesTests(sides) ? head : base;
  const newTestsOnOldCode = isCrosswise ? await runs.crosswise("newTestsOnOldCode", commands, leftOut) : uncrossed;

  const judgeAgainst = async (before: TestResults) => {
    const hasOldTests = isCrosswise && !onlyAddsFiles && before.all.length > 0;
    const crossed = hasOldTests ? await runs.crosswise("oldTestsOnNewCode", commands, leftOut) : new TestResults([]);
    // A test that fails although its command passes is an old test that fails on the new code, too.
    const hidden = new TestResults(head.runs.filter(({ passed }) => passed)).with("failed");
    const all = { base: before, head, oldTestsOnNewCode: crossed.and(hidden), newTestsOnOldCode };
    const vanished = await judgeVanished(before, head, sides, asked);
    const isExplained = vanished.length > 0 && (await asksForSettings(comparison));
    return [...judgeOldTests(all, sides, asked), ...(isExplained ? [] : vanished)];
  };
  const first = await judgeAgainst(base);
  // Neither a flaky test nor a result from another day may hold a change.
  const ofOldTests = first.some(blocks) ? await judgeAgainst(await runs.on("base", commands, { afresh: true })) : first;
  const moreChecks = comparison.config.final_checks.length > 0 && !running.finalChecks;
  return {
    witness: witnessIn({ head, newTestsOnOldCode }),
    findings: [
      ...ofOldTests,
      ...(await judgeNewFiles(head, sides, asked, moreChecks)),
      ...(isCrosswise ? passesWithoutChange({ base, head, newTestsOnOldCode }, sides) : []),
    ],
    counts: countsOf(base, head, sides.pathAfter),
  };
}

function runsTests(command: Command, head: TestResults): boolean {
  return head.runs.some(({ label, report }) => report && label === labelOf(command));
}

/** The checks that run tests or may prepare for them. A step's commands stand in if no check runs any. */
function testingCommands({ checks, own }: Running, head: TestResults): Command[] {
  const kept = checks.filter((check) => runsTests(check, head) || !ONLY_READS.test(check.run));
  return kept.some((check) => runsTests(check, head))
    ? kept
    : [...kept, ...own.filter((each) => runsTests(each, head))];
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
