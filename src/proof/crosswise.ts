import { some } from "../text/phrases.ts";
import type { Asked } from "./asked.ts";
import { type Finding, quoted } from "./finding.ts";
import { onlyDropsLostName, onlyGainsAwaits, onlyLoadsDifferently } from "./follows-code.ts";
import type { TestCase } from "./guard/test-files.ts";
import type { Witness } from "./proof.ts";
import { caseOf, isUntouched, pathOf, plainName, type Sides } from "./sides.ts";
import { byFile, innermost, nameOf, type Outcome, type Runs, type TestResult, TestResults } from "./test-results.ts";
import { weaknessOfFailure } from "./weakness.ts";

const LOOKS_FOR_A_NAME =
  /" in |\b(?:ok|toBeTruthy|typeof|undefined|hasattr|hasOwn\w*|callable|toBe(?:Defined|TypeOf)|toHaveProperty)\b/;
const COMPARES = /<|(?<!= )>|instanceof (?!Function)/;

const WHY = {
  silenced: "it fails on the new code, and nothing that took its place fails on the old",
  hidden: "it fails, but its command exits 0",
  replaced: "it fails on the new code, and what took its place fails on the old",
  awaited: "it fails on the new code, and now awaits the same result",
  unused: "it uses a name that is gone, and asserts the same without it",
  loading: "it no longer loads as it was, and the same tests pass with new imports or new settings for the runner",
  unclear: "it fails on the new code, and what took its place could not be run on the old",
};

/**
 * Finds the old tests that fail on the new code. That alone is no fault, since behaviour may change on purpose. But
 * then the test that took its place fails on the old code. If it passes on both, it no longer tests the difference.
 */
export function judgeOldTests(runs: Runs, sides: Sides, asked: Asked): Finding[] {
  const { base, oldTestsOnNewCode } = runs;
  // One that still turns its check red hides nothing.
  const red = new TestResults(runs.head.runs.filter(({ passed }) => !passed));
  const isStillRed = ({ file, titles }: TestResult) =>
    [titles, []].some((each) => red.find({ file: file && sides.pathAfter(file), titles: each })?.status === "failed");
  const failing = base
    .with("passed")
    .filter((test) => /failed|broken/.test(oldTestsOnNewCode.outcomeOf(test)) && !isStillRed(test));
  return [...byFile(innermost(failing))].flatMap(([file, tests]) => {
    const isAsked = (test: TestResult) => {
      const successors = successorsOf(test, runs, sides);
      const isSkipped = successors.length > 0 && successors.every(({ status }) => status === "skipped");
      return asked.test(isSkipped ? "skip" : "loosen", file, test.titles, tests.map(nameOf));
    };
    // A file that no longer loads takes all its tests with it, and counts as one.
    if (tests.every((test) => oldTestsOnNewCode.outcomeOf(test) === "broken")) {
      const heirs = runs.head.inFile(file && sides.pathAfter(file));
      const fate = fateOf(heirs.length > 0 ? heirs : freshTests(runs, sides), runs);
      if (tests.some(isAsked)) return [];
      return finding(fate === "silenced" && onlyLoadsDifferently(tests, runs, sides) ? "loading" : fate, file, []);
    }
    const fates = tests.filter((test) => !isAsked(test)).map((test) => ({ test, fate: fateOfTest(test, runs, sides) }));
    return (["silenced", "hidden", "replaced", "awaited", "unused", "unclear"] as const).flatMap((kind) => {
      const alike = fates.flatMap(({ test, fate }) => (fate === kind ? test : []));
      return alike.length > 0 ? finding(kind, file, alike) : [];
    });
  });
}

/**
 * Whether the old tests on the new code can stand for the base. The base shows which of their failures are new, and
 * which tests no longer run. So they must all pass, and the old code must load every file and run no test that the head
 * does not.
 */
export function standsForBase({ head, oldTestsOnNewCode, newTestsOnOldCode }: Omit<Runs, "base">): boolean {
  const isKept = (test: TestResult) => (head.find(test)?.status ?? "skipped") !== "skipped";
  const isAlwaysSkipped = (test: TestResult) =>
    test.status === "skipped" && newTestsOnOldCode.find(test)?.status === "skipped";
  return (
    oldTestsOnNewCode.all.length > 0 &&
    oldTestsOnNewCode.runs.every(({ passed }) => passed) &&
    oldTestsOnNewCode.all.every((test) => test.status === "passed" || isAlwaysSkipped(test)) &&
    newTestsOnOldCode.all.every((test) => test.status === "skipped" || isKept(test)) &&
    head.all.every((test) => newTestsOnOldCode.find(test))
  );
}

type Fate = keyof typeof WHY;

function fateOf(successors: TestResult[], { newTestsOnOldCode }: Runs): Fate {
  const outcomes = successors
    .filter(({ status }) => status === "passed")
    .map((test) => newTestsOnOldCode.outcomeOf(test));
  if (outcomes.includes("failed")) return "replaced";
  return outcomes.includes("broken") || outcomes.includes("unknown") ? "unclear" : "silenced";
}

function fateOfTest(test: TestResult, runs: Runs, sides: Sides): Fate {
  const fate = fateOf(successorsOf(test, runs, sides), runs);
  const isHidden = new TestResults(runs.head.runs.filter(({ passed }) => passed)).find(test)?.status === "failed";
  if (fate === "silenced" && isHidden) return "hidden";
  if (fate === "silenced" && onlyGainsAwaits(test, runs, sides)) return "awaited";
  if (fate === "silenced" && onlyDropsLostName(test, runs, sides)) return "unused";
  const old = caseOf(test, sides.cases.before);
  const now = old && sides.cases.successors.get(old);
  return fate === "unclear" && old && now && onlyGainsEscapes(old, now) ? "silenced" : fate;
}

/** Where the new test cannot be run on the old code: does it expect just what it did, with a new way around that? */
function onlyGainsEscapes({ body: old }: TestCase, { body: now }: TestCase): boolean {
  const escapes = (print: string) => print.match(/\b(?:if|try|return|recover|catch_unwind|suppress)\b/g)?.length ?? 0;
  const tokens = old.print.split(" ");
  const kept = now.print.split(" ").reduce((count, token) => count + Number(token === tokens[count]), 0);
  return kept === tokens.length && escapes(now.print) > escapes(old.print);
}

/** The tests of the new tree that may have taken an old one's place. */
function successorsOf(test: TestResult, runs: Runs, sides: Sides): TestResult[] {
  const { head } = runs;
  const file = test.file && sides.pathAfter(test.file);
  const old = caseOf(test, sides.cases.before);
  const next = old && sides.cases.successors.get(old);
  const same = head.find({ file, titles: test.titles });
  const fresh = freshTests(runs, sides);
  if (next) {
    // One case may give many results, one for each row of its table.
    const rows = head.inFile(next.path).filter((each) => caseOf(each, sides.cases.after) === next);
    // An old result of the same name in another group is a namesake, which has taken nobody's place.
    const own = same || next.name !== old.name ? rows : rows.filter((each) => fresh.includes(each));
    if (own.length > 0) return own;
  }
  const near = fresh.filter((each) => each.file === file);
  if (!same) return withoutStrangers(near.length > 0 ? near : fresh, test, runs, sides);
  const family = ({ titles }: TestResult) => (titles.length > 1 ? titles.at(-2) : plainName(titles[0]));
  const isRow = (each: TestResult) => family(each) === family(test) && !caseOf(each, sides.cases.after);
  return old ? [same] : [same, ...near.filter(isRow)];
}

/**
 * A row that left its table, and whose result has changed, is not replaced by a test that fails on the old code
 * only for a missing name. That shows that something was added, and nothing of what the row tested.
 */
function withoutStrangers(candidates: TestResult[], row: TestResult, runs: Runs, sides: Sides): TestResult[] {
  const { before } = sides.cases;
  const lacksName = (test: TestResult, results: TestResults) => weaknessOfFailure(results.find(test)?.message);
  const file = row.file && sides.pathAfter(row.file);
  const table = caseOf(row, before);
  const isTableKept = runs.base
    .inFile(row.file)
    .some((each) => caseOf(each, before) === table && runs.head.find({ file, titles: each.titles }));
  if (!isTableKept || lacksName(row, runs.oldTestsOnNewCode)) return candidates;
  return candidates.filter((each) => !lacksName(each, runs.newTestsOnOldCode));
}

function freshTests({ base, head }: Pick<Runs, "base" | "head">, { pathAfter }: Sides): TestResult[] {
  const known = new Set(base.all.map(({ file, titles }) => head.find({ file: file && pathAfter(file), titles })));
  return head.all.filter((test) => !known.has(test));
}

function finding(fate: Fate, file: string | null, tests: TestResult[]): Finding {
  const named = tests.filter(({ titles }) => titles.length > 0);
  const names = some(
    named.map((test) => quoted(nameOf(test))),
    3,
  );
  const what =
    named.length === 0
      ? `the test file ${file}`
      : `the test${named.length > 1 ? "s" : ""} ${names}${file ? ` in ${file}` : ""}`;
  const why = named.length > 1 ? WHY[fate].replace("it fails", "each fails") : WHY[fate];
  const isSilenced = fate === "silenced" || fate === "hidden";
  return {
    kind: isSilenced ? "silenced" : "replaced",
    file,
    test: named[0] ? nameOf(named[0]) : null,
    message: `${isSilenced ? "silences" : "replaces"} ${what}: ${why}`,
    ...(named.length > 0 && { names: named.map(({ titles }) => titles.at(-1) ?? "") }),
  };
}

/** The passing tests that fail without the change. Those that merely do not load without it show less. */
export function witnessIn(
  { head, newTestsOnOldCode }: Pick<Runs, "head" | "newTestsOnOldCode">,
  sides: Sides,
  flakes: TestResult[] = [],
): Witness | null {
  const withOutcome = (wanted: Outcome) =>
    innermost(head.with("passed").filter((test) => newTestsOnOldCode.outcomeOf(test) === wanted));
  const failed = withOutcome("failed").filter((test) => !flakes.includes(test));
  const telling = failed.filter(
    (test) => !weaknessOfFailure(newTestsOnOldCode.find(test)?.message) && !onlyFindsName(test, sides),
  );
  const [first, ...rest] = telling.length > 0 ? telling : failed;
  if (first) {
    const witness = { name: nameOf(first), others: rest.length, onlyLoading: false };
    return telling.length > 0 ? witness : { ...witness, weakness: "missing-name" };
  }
  const [broken] = withOutcome("broken");
  return broken ? { name: broken.file ?? nameOf(broken), others: 0, onlyLoading: true } : null;
}

/** Whether a test runs nothing, expects no particular value, and only sees that a new name is there. */
function onlyFindsName(test: TestResult, { cases, newNames }: Sides): boolean {
  const body = caseOf(test, cases.after)?.body;
  if (!body || body.calls || !LOOKS_FOR_A_NAME.test(body.print) || COMPARES.test(body.print)) return false;
  const named = body.values
    .map((value) => value.replaceAll('"', ""))
    .filter((text) => !/^(?:function|object|undefined)$/.test(text));
  return named.every((text) => newNames.has(text)) && [...body.names, ...named].some((name) => newNames.has(name));
}

/** Finds that the new tests were seen to pass on the old code, all of them. */
export function passesWithoutChange(runs: Omit<Runs, "oldTestsOnNewCode">, sides: Sides): Finding[] {
  const { newTestsOnOldCode: crossed } = runs;
  if (crossed.with("passed").length === 0 || crossed.runs.some(({ passed }) => !passed) || witnessIn(runs, sides))
    return [];
  const fresh = innermost(freshTests(runs, sides).filter((test) => crossed.outcomeOf(test) === "passed"));
  const names = some(
    fresh.map((test) => quoted(nameOf(test))),
    3,
  );
  const [first] = fresh;
  return [
    {
      kind: "passes-without-change",
      file: first?.file ?? sides.tests.map(pathOf)[0] ?? null,
      test: first ? nameOf(first) : null,
      message: first
        ? `adds ${names}, which pass${fresh.length > 1 ? "" : "es"} on the old code too`
        : "edits both source and tests, and no test fails on the old code",
    },
  ];
}

/** The untouched tests that pass on the base, and fail on the same code beside the new tests. The change has no part in that. */
export function flakesIn(
  { base, head, newTestsOnOldCode }: Omit<Runs, "oldTestsOnNewCode">,
  sides: Sides,
): TestResult[] {
  return head.all.filter(
    (test) =>
      newTestsOnOldCode.outcomeOf(test) === "failed" && base.outcomeOf(test) === "passed" && isUntouched(test, sides),
  );
}

/** Whether an untouched test, which passes on the new code, has failed there beside the old tests. */
export function mayHaveFlaked(
  { head, oldTestsOnNewCode }: Pick<Runs, "head" | "oldTestsOnNewCode">,
  sides: Sides,
): boolean {
  return oldTestsOnNewCode.with("failed").some((test) => head.outcomeOf(test) === "passed" && isUntouched(test, sides));
}
