// An old test that fails on the new code may have to change, and still pass on both, with nothing loosened.
import { assertionsIn } from "./guard/body.ts";
import { withoutAsync } from "./guard/surroundings.ts";
import { isRunnerSettings, type TestCase } from "./guard/test-files.ts";
import { caseOf, pathOf, type Sides } from "./sides.ts";
import type { Runs, TestResult } from "./test-results.ts";
import { weaknessOfFailure } from "./weakness.ts";

/** New code may need new settings to load, such as an alias. Tests that then pass as they were written are no looser. */
export function onlyNeedsSettings(tests: TestResult[], { head }: Runs, sides: Sides): boolean {
  const { cases, pathAfter, keepsSurroundings } = sides;
  const olds = cases.before.filter(({ path }) => tests.some(({ file }) => file === path));
  return (
    sides.tests.map(pathOf).some(isRunnerSettings) &&
    tests.every(({ file }) => keepsSurroundings(file)) &&
    olds.every((old) => cases.successors.get(old)?.body.print === old.body.print) &&
    tests.every(({ file, titles }) => head.find({ file: file && pathAfter(file), titles })?.status === "passed")
  );
}

/** A plain value may be awaited too, so a test that follows its code into being async passes on both, and is no looser. */
export function onlyGainsAwaits(test: TestResult, runs: Runs, sides: Sides): boolean {
  const { before, successors } = sides.cases;
  const own = caseOf(test, before);
  const named = new Set(runs.base.inFile(test.file).map((each) => caseOf(each, before)));
  // A row with a made-up name comes from one of the cases that no result names.
  const olds = own ? [own] : before.filter((each) => each.path === test.file && !named.has(each));
  const pairs = olds.map((old) => [old.body.print, successors.get(old)?.body.print ?? ""] as const);
  const awaits = (print: string) => print.match(/\bawait /g)?.length ?? 0;
  return (
    runs.head.find({ file: test.file && sides.pathAfter(test.file), titles: test.titles })?.status === "passed" &&
    pairs.every(([old, now]) => withoutAsync(old) === withoutAsync(now)) &&
    pairs.some(([old, now]) => awaits(now) > awaits(old)) &&
    sides.keepsSurroundings(test.file)
  );
}

/** It only drops its use of a name that is gone, such as a mock of a deleted helper, and keeps every assertion. */
export function onlyDropsMissingName(test: TestResult, { oldTestsOnNewCode }: Runs, sides: Sides): boolean {
  const [old, now] = versionsOf(test, sides);
  if (!old || !now || !weaknessOfFailure(oldTestsOnNewCode.find(test)?.message)) return false;
  const tokens = now.body.print.split(" ");
  const kept = old.body.print.split(" ").reduce((count, token) => count + Number(token === tokens[count]), 0);
  return (
    kept === tokens.length && now.body.print !== old.body.print && assertionsIn(now.body) === assertionsIn(old.body)
  );
}

const EXPECTS_AN_ERROR = /throw|raise|reject|panic|\berr/i;

/** It only swaps values that the new code refuses, and a test that fails on the old code now expects that of them. */
export function onlySwapsRefusedInput(test: TestResult, { head, newTestsOnOldCode }: Runs, sides: Sides): boolean {
  const [old, now] = versionsOf(test, sides);
  if (!old || !now) return false;
  const lost = old.body.values.filter((value, at) => value !== now.body.values[at]);
  const shapeOf = ({ body }: TestCase) => body.values.reduce((print, value) => print.replace(value, ""), body.print);
  const refuses = ({ body }: TestCase) =>
    EXPECTS_AN_ERROR.test(body.print) &&
    lost.every((value) => body.values.includes(value)) &&
    [...old.body.names].some((name) => body.names.has(name));
  const witnesses = head.with("passed").filter((each) => newTestsOnOldCode.outcomeOf(each) === "failed");
  return (
    lost.length > 0 &&
    shapeOf(old) === shapeOf(now) &&
    witnesses.flatMap((each) => caseOf(each, sides.cases.after) ?? []).some(refuses)
  );
}

/** A test's case before and after the change, where the code around it is the same. */
function versionsOf(test: TestResult, { cases, keepsSurroundings }: Sides): (TestCase | undefined)[] {
  const old = caseOf(test, cases.before);
  return old && keepsSurroundings(test.file) ? [old, cases.successors.get(old)] : [];
}
