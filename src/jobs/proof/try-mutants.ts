import { type CheckResult, failedTests } from "../../checks/result.ts";
import { type Command, labelOf } from "../../plan/plan.ts";
import type { Finding } from "../../proof/finding.ts";
import { ChangedFiles } from "../../proof/guard/change.ts";
import { type Mutant, mutantsOf } from "../../proof/mutants.ts";
import type { Proof } from "../../proof/proof.ts";
import { pathOf, type Sides, sidesOf } from "../../proof/sides.ts";
import { TestResults } from "../../proof/test-results.ts";
import { awakeNow } from "../../system/clock.ts";
import { oneLine } from "../../text/inert.ts";
import { duration, plural } from "../../text/phrases.ts";
import { type Comparison, readAddedLines, readChange } from "./change.ts";
import { commitWithFiles, unconcernedFiles } from "./crosswise-commits.ts";
import { withoutLinters } from "./testing-checks.ts";

const MOST = { mutants: 12, shown: 3, ms: 10 * 60_000 };
/** A mutant may loop for ever. That is a failure, once it has taken this long, or three times what the checks did. */
const SHORTEST_LIMIT_MS = 10_000;

interface Mutating {
  checks: Command[];
  /** How they did on the change, where all passed. */
  ran: CheckResult[];
  run(commit: string, commands: Command[], limitMs: number): Promise<CheckResult[]>;
  onProgress?(message: string): void;
}

/** Breaks changed lines one at a time, and finds those that no test needs. */
export async function tryMutants(
  comparison: Comparison,
  mutating: Mutating,
): Promise<Pick<Proof, "findings" | "notes">> {
  const sides = await sidesOf(new ChangedFiles(await readChange(comparison)));
  const mutants = await chooseMutants(comparison, sides, mutating.ran);
  const commands = withoutLinters(mutating.checks, mutating.ran);
  if (commands.length === 0) return { findings: [], notes: ["no mutant was tried, since no check runs tests"] };
  if (mutants.length === 0) return { findings: [], notes: ["no changed line that the tests run could be mutated"] };

  const deadline = awakeNow() + MOST.ms;
  const failuresOn = await mutantRunner(comparison, sides, { ...mutating, checks: commands });
  const findings: Finding[] = [];
  const broken = new Set<string>();
  let [tried, caught] = [0, 0];
  for (const mutant of mutants) {
    if (tried === MOST.mutants || findings.length === MOST.shown || awakeNow() > deadline) break;
    const place = `line ${mutant.line} of ${mutant.file}`;
    if (broken.has(place)) continue;
    mutating.onProgress?.(`trying mutant ${++tried}, on ${place}`);
    const failures = await failuresOn(mutant);
    if (failures.some((failure) => mayBeByTest(failure, mutating.ran))) caught++;
    if (failures.length > 0) continue;
    broken.add(place);
    const message = `has ${place}, \`${oneLine(mutant.original, 80)}\`, and no test fails when ${mutant.how}`;
    findings.push({ kind: "not-asserted", file: mutant.file, test: null, message });
  }
  const late = awakeNow() > deadline ? `, within the limit of ${duration(MOST.ms)}` : "";
  const refused = tried - caught - findings.length;
  return {
    findings,
    notes: [
      `tried ${tried} of ${plural(mutants.length, "mutant")}${late}; the tests caught ${caught}`,
      ...(refused > 0
        ? [
            `nothing is known of ${plural(refused, "mutant")}, on which a check failed but no test did. A linter may object: give it a line of its own under \`checks\``,
          ]
        : []),
    ],
  };
}

/** A check may lint or compile too. So one that reports its tests must name a failed one, unless it never ends. */
function mayBeByTest(failure: CheckResult, ran: CheckResult[]): boolean {
  const { report, unread } = ran.find(({ label }) => label === failure.label) ?? {};
  return !report || unread || failure.ending.startsWith("timed out") || failedTests(failure).length > 0;
}

/** A line that no test runs is a finding already. */
async function chooseMutants(comparison: Comparison, sides: Sides, ran: CheckResult[]): Promise<Mutant[]> {
  const texts = new Map<string, string>();
  for (const path of sides.source.map(pathOf)) texts.set(path, (await sides.files.text("after", path)) ?? "");
  const isUnexecuted = ({ file, line }: Mutant) => {
    const measured = ran.flatMap(({ report }) =>
      report && Object.hasOwn(report.unexecuted, file) ? [report.unexecuted[file]] : [],
    );
    return measured.length > 0 && measured.every((lines) => lines?.includes(line));
  };
  return mutantsOf(await readAddedLines(comparison), texts).filter((mutant) => !isUnexecuted(mutant));
}

/** The changed test files go first, if they pass without the others. Only a mutant that they miss gets the whole suite. */
async function mutantRunner(comparison: Comparison, sides: Sides, { checks, ran, run }: Mutating) {
  const { repository, head } = comparison;
  const limitMs = Math.max(SHORTEST_LIMIT_MS, 3 * ran.reduce((sum, { durationMs }) => sum + durationMs, 0));
  const failuresWith = async (files: Map<string, string>, leftOut: string[]) =>
    (await run(await commitWithFiles(repository.git, head, files, leftOut), checks, limitMs)).filter(
      ({ passed }) => !passed,
    );
  const others =
    sides.tests.length > 0
      ? await unconcernedFiles(comparison, sides, new TestResults(ran).files, checks.map(labelOf))
      : [];
  const hasShortRun = others.length > 0 && (await failuresWith(new Map(), others)).length === 0;
  return async ({ file, text }: Mutant) => {
    const files = new Map([[file, text]]);
    const early = hasShortRun ? await failuresWith(files, others) : [];
    return early.length > 0 ? early : failuresWith(files, []);
  };
}
