// An old test that fails on the new code may have to change, and still pass on both, with nothing loosened.
import { assertionsIn } from "./guard/body.ts";
import { withoutAsync } from "./guard/surroundings.ts";
import { isRunnerSettings } from "./guard/test-files.ts";
import { caseOf, pathOf, type Sides, wordsIn } from "./sides.ts";
import type { Runs, TestResult } from "./test-results.ts";

/**
 * New code may need new settings to load, such as an alias, or new imports, as when a file has moved. Tests that then
 * pass as they were written are no looser.
 */
export function onlyLoadsDifferently(tests: TestResult[], { head }: Runs, sides: Sides): boolean {
  const { cases, pathAfter, keepsSurroundings, importsNothingNew } = sides;
  const hasNewSettings = sides.tests.map(pathOf).some(isRunnerSettings);
  const olds = cases.before.filter(({ path }) => tests.some(({ file }) => file === path));
  return (
    tests.every(({ file }) => keepsSurroundings(file) && (hasNewSettings || importsNothingNew(file ?? ""))) &&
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

const SAYS_A_NAME_IS_GONE =
  /is not (?:a function|a constructor|defined)|\b(?:no|have the) attribute|does not exist|(?:non-existent|undefined) property|cannot import name/;

/** It only drops its use of a name that the source has lost, such as a mock of a deleted helper, and keeps every assertion. */
export function onlyDropsLostName(test: TestResult, { oldTestsOnNewCode }: Runs, sides: Sides): boolean {
  const old = caseOf(test, sides.cases.before);
  const now = old && sides.cases.successors.get(old);
  if (!old || !now || !sides.keepsSurroundings(test.file)) return false;
  const tokens = now.body.print.split(" ");
  const kept = old.body.print.split(" ").reduce((count, token) => count + Number(token === tokens[count]), 0);
  const message = oldTestsOnNewCode.find(test)?.message ?? "";
  const [was, is, failure] = [old.body.print, now.body.print, message].map(wordsIn);
  return (
    kept === tokens.length &&
    SAYS_A_NAME_IS_GONE.test(message) &&
    assertionsIn(now.body) === assertionsIn(old.body) &&
    [...sides.lostNames].some((name) => was?.has(name) && failure?.has(name) && !is?.has(name))
  );
}
