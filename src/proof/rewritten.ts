// The guard cannot tell a test that was rewritten, or folded into another, from one that was removed. Running can.

import { isGutted } from "./guard/body.ts";
import type { TestCase } from "./guard/test-files.ts";
import { caseOf, type Sides } from "./sides.ts";
import type { Runs, TestResult, TestResults } from "./test-results.ts";

/** A new or edited case that runs, with those of its results that are new and that pass on the old code too. */
interface Heir {
  test: TestCase;
  /** Its values, but for those that it had before. */
  gained: Set<string>;
  places: (TestResult | TestCase)[];
}

/** The old cases that the text shows no successor of. */
export function lostCases({ cases }: Sides): TestCase[] {
  return cases.before.filter((test) => !cases.successors.has(test));
}

/**
 * The lost cases whose loss hides nothing: each still passes on the new code, and another test stands for it. That is
 * one which has taken in its values, or a new one of the same subject that passes on both old and new code, as it
 * does. A new test that fails on the old code tests something else, and one new result stands for one case only.
 * A case that fails on the new code, as after a rename, must be in a fold that fails on the old: it is then replaced.
 */
export function rewrittenCases(runs: Runs, sides: Sides): TestCase[] {
  const lost = lostCases(sides);
  const heirs = lost.length > 0 ? heirsIn(runs, sides) : [];
  const taken = new Set<TestResult | TestCase>();
  // A fold holds all the values of several old cases, one of which may have been paired with it.
  const isFold = (heir: Heir) =>
    sides.cases.before.filter(
      (old) => isHeldBy(heir, old) && (sides.cases.successors.get(old) ?? heir.test) === heir.test,
    ).length > 1;
  const isReplacedBy = (heir: Heir, old: TestCase) =>
    isHeldBy(heir, old) && isFold(heir) && !passes(heir.test, runs.newTestsOnOldCode, sides.cases.after);
  return lost.filter((old) => {
    const able = heirs.filter(({ test }) => !isGutted(old.body, test.body));
    if (!passes(old, runs.oldTestsOnNewCode, sides.cases.before)) return able.some((heir) => isReplacedBy(heir, old));
    if (able.some((heir) => hasTakenIn(heir, old))) return true;
    if (runs.head.all.length === 0 && isRowOf(able, old, sides)) return true;
    const places = able.flatMap((heir) => (hasSubjectOf(heir, old) ? heir.places : rowsNaming(old, heir)));
    const place = places.find((each) => !taken.has(each));
    if (place) taken.add(place);
    return place !== undefined;
  });
}

function isHeldBy({ test }: Heir, { body: { values } }: TestCase): boolean {
  return new Set(values).size > 1 && values.every((value) => test.body.values.includes(value));
}

function hasTakenIn({ test, gained }: Heir, { body: { values } }: TestCase): boolean {
  return values.some((value) => gained.has(value)) && values.every((value) => test.body.values.includes(value));
}

/** With no report, the rows of a table that stands outside its test cannot be counted. They are known by their values. */
function isRowOf(heirs: Heir[], { path, body: { values } }: TestCase, sides: Sides): boolean {
  const hasTest = heirs.some(({ test }) => test.path === sides.pathAfter(path) && test.body.asserts);
  if (!hasTest || values.length < 2) return false;
  const rows = sides.rowValuesOf(path);
  return values.every((value) => rows.has(value));
}

/** A test with fewer values is a token in the old one's place, unless its rows stand outside it. */
function hasSubjectOf({ test: { body }, places }: Heir, old: TestCase): boolean {
  const isAsFull = places.length > 1 || new Set(body.values).size >= Math.min(2, new Set(old.body.values).size);
  return isAsFull && [...old.body.names].some((name) => body.names.has(name));
}

/** A table may hold even the function. A row is then known by its name, which has the old case's values. */
function rowsNaming({ body: { values } }: TestCase, { places }: Heir): Heir["places"] {
  const names = (title: string) => values.every((value) => title.includes(value.replace(/^"|"$/g, "")));
  return places.filter(
    (row) => values.length > 1 && places.length > 1 && "titles" in row && names(row.titles.join(" ")),
  );
}

function heirsIn({ base, head, newTestsOnOldCode }: Runs, { cases }: Sides): Heir[] {
  const predecessors = new Map([...cases.successors].map(([old, now]) => [now, old]));
  return cases.after.flatMap((test) => {
    const old = predecessors.get(test);
    if (old?.body.print === test.body.print || test.skip || !passes(test, head, cases.after)) return [];
    const gained = new Set(test.body.values.filter((value) => !old?.body.values.includes(value)));
    if (head.all.length === 0) return { test, gained, places: !old && isGreen(newTestsOnOldCode) ? [test] : [] };
    const fresh = resultsOf(test, head, cases.after).filter(
      (result) => !base.find(result) && newTestsOnOldCode.outcomeOf(result) !== "failed",
    );
    // One that was renamed stands for itself first.
    return { test, gained, places: old && old.name !== test.name ? fresh.slice(1) : fresh };
  });
}

/** Where no test is named, the exit codes speak for all. */
function passes(test: TestCase, results: TestResults, cases: TestCase[]): boolean {
  if (results.all.length === 0) return isGreen(results);
  const own = resultsOf(test, results, cases);
  return own.some(({ status }) => status === "passed") && own.every(({ status }) => status !== "failed");
}

function isGreen({ runs }: TestResults): boolean {
  return runs.length > 0 && runs.every(({ passed }) => passed);
}

/** A case that no result names may make its names up as it runs, so it has those that no other case gave. */
function resultsOf(test: TestCase, results: TestResults, cases: TestCase[]): TestResult[] {
  const from = (source: TestCase | null) =>
    results.inFile(test.path).filter((result) => caseOf(result, cases) === source);
  const own = from(test);
  return own.length > 0 ? own : from(null);
}
