import { failedTests } from "../../checks/result.ts";
import type { Command } from "../../plan/plan.ts";
import { Asked } from "../../proof/asked.ts";
import { editedTests, judgeByExitCode, onlyGainsCases, withoutAllowed, withoutListed } from "../../proof/exit-codes.ts";
import type { Finding } from "../../proof/finding.ts";
import { isTestPath } from "../../proof/guard/test-files.ts";
import { blocks, type Proof } from "../../proof/proof.ts";
import { changesTests, type Sides } from "../../proof/sides.ts";
import { TestResults } from "../../proof/test-results.ts";
import type { ProofRuns } from "./runs.ts";

/**
 * The proof for those of `commands` whose `labels` gave no report. It shows that some test fails, and never which. So
 * a test that is silenced in the same file as an honest new one shows only as replaced.
 */
export async function judgeByExitCodes(
  runs: ProofRuns,
  commands: Command[],
  labels: string[],
): Promise<Pick<Proof, "witness" | "findings">> {
  if (labels.length === 0 || !changesTests(runs.sides) || runs.sides.source.length === 0)
    return { witness: null, findings: [] };
  for (const label of labels)
    runs.notes.add(`\`${label}\` gave no report on some of the changed tests, so those go by its exit code alone`);
  const having = (passed: boolean, { runs: all }: TestResults, among = labels) =>
    among.filter((label) => all.some((run) => run.label === label && run.passed === passed));
  const onOldCode = await runs.crosswise("newTestsOnOldCode", commands, []);
  // Tests mostly come after the checks that only read them.
  const name = having(false, onOldCode).at(-1);
  const witness = name === undefined ? null : { name, others: 0, onlyLoading: false, byExitCode: true };
  const sides = withoutAllowed(runs.sides, new Asked(runs.comparison.asked));
  const holdsTests = (path: string) => isTestPath(path) || sides.cases.after.some((test) => test.path === path);
  const created = sides.tests.flatMap(({ before, after }) => (before === null && after) || []);
  // Anything else that is new, such as a `conftest.py`, can silence an old test.
  if (editedTests(sides).length === 0 && created.every(holdsTests)) return { witness, findings: [] };
  const added = created.some(holdsTests) ? created.filter(holdsTests) : created;
  const unlisted = await withoutListed(sides, holdsTests);

  const judge = async (afresh: boolean): Promise<Finding[]> => {
    const failingWith = async (sides: Sides, among: string[]) => {
      const crossed = await runs.crosswise("oldTestsOnNewCode", commands, [], { afresh, sides });
      // A failure that a report explains is judged by that.
      return having(false, new TestResults(crossed.runs.filter((run) => failedTests(run).length === 0)), among);
    };
    let failing = await failingWith(sides, labels);
    // A command may have failed only for want of a new file.
    if (failing.length > 0 && unlisted.tests.length < sides.tests.length)
      failing = await failingWith(unlisted, failing);
    const broken = failing.length > 0 ? having(true, await runs.on("base", commands, { afresh }), failing) : [];
    if (broken.length === 0) return [];
    // A new file's failure says nothing of what became of an old test, unless that has moved there.
    const isApart =
      added.length > 0 &&
      name !== undefined &&
      sides.cases.before.every((test) => !added.includes(sides.cases.successors.get(test)?.path ?? "")) &&
      sides.tests.every(({ after }) => after);
    const edited = await runs.crosswise("newTestsOnOldCode", commands, isApart ? added : [], { sides });
    const onlyGains = await onlyGainsCases(sides);
    return broken.flatMap((label) =>
      judgeByExitCode(label, { failsOnOld: !having(true, edited).includes(label), onlyGains }, sides),
    );
  };
  const first = await judge(false);
  // Neither a flaky test nor a result from another day may hold a change.
  return { witness, findings: first.some(blocks) ? await judge(true) : first };
}
