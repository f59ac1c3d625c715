import { posix } from "node:path";

/** What a test runner said of one test. */
export interface TestResult {
  /** From the repository's root. Null where the runner does not say. */
  file: string | null;
  /** The names of its groups, and then its own. Empty for a file as a whole: a plain script, or one that did not load. */
  titles: string[];
  status: "passed" | "failed" | "skipped";
  /** Why it failed. */
  message?: string;
}

/** What was seen of the tests that one command ran. */
export interface TestReport {
  tests: TestResult[];
  /** The file extension of each runner that started, even if it then found no test. */
  extensions: string[];
  /** For the files that were asked about and measured, the lines that nothing ran. */
  unexecuted: Record<string, number[]>;
}

/** One command's run, as far as the proof cares. */
export interface CommandRun {
  label: string;
  passed: boolean;
  output: string;
  /** How it ended, such as "exit 1" or "timed out". */
  ending: string;
  durationMs: number;
  timedOut?: boolean;
  report?: TestReport;
  /** It started a test runner that could not be watched, so tests may have run that no report names. */
  unread?: boolean;
  /** It was seen to make no file that a later check could use. */
  leftNothing?: boolean;
  /** It has been seen to fail on this tree when it was repeated. */
  isUnsteady?: boolean;
  /** The tracked files that it changed. */
  rewrote?: string[];
  /** Those of them in which it replaced one line, which holds a stamp such as a time. `isBare` if only that differs. */
  stamped?: { path: string; isBare: boolean }[];
}

/** `broken` is a test whose file did not load or compile. `unknown` was not reached, as after `--bail`. */
export type Outcome = TestResult["status"] | "broken" | "unknown";

export function nameOf({ file, titles }: TestResult): string {
  return titles.join(" > ") || (file ?? "the tests");
}

const RANK = { skipped: 0, passed: 1, failed: 2 };
const keyOf = (file: string | null, titles: string[]) => JSON.stringify([file, titles]);

/** The tests of one tree, over all the commands that ran on it. */
export class TestResults {
  readonly runs: readonly CommandRun[];
  readonly #byKey = new Map<string, TestResult>();
  readonly #byFile: Map<string | null, TestResult[]>;

  /** `leftOut` are the test files that were taken out of the tree. */
  constructor(
    runs: readonly CommandRun[],
    private readonly leftOut: readonly string[] = [],
  ) {
    this.runs = runs;
    for (const test of runs.flatMap(({ report }) => report?.tests ?? [])) {
      const twin = this.find(test);
      if (!twin || RANK[test.status] > RANK[twin.status]) this.#byKey.set(keyOf(test.file, test.titles), test);
    }
    this.#byFile = byFile(this.all);
  }

  get all(): TestResult[] {
    return [...this.#byKey.values()];
  }

  get files(): string[] {
    return [...this.#byFile.keys()].filter((file) => file !== null);
  }

  with(status: TestResult["status"]): TestResult[] {
    return this.all.filter((test) => test.status === status);
  }

  inFile(file: string | null): TestResult[] {
    return this.#byFile.get(file) ?? [];
  }

  find({ file, titles }: Pick<TestResult, "file" | "titles">): TestResult | undefined {
    return this.#byKey.get(keyOf(file, titles));
  }

  outcomeOf(test: TestResult): Outcome {
    return this.find(test)?.status ?? (this.isBroken(test.file) ? "broken" : "unknown");
  }

  isBroken(file: string | null): boolean {
    if (this.find({ file, titles: [] })?.status === "failed") return true;
    if (file !== null && this.leftOut.includes(file)) return false;
    // A compiler that stops the command before any test runs names the file that it refuses.
    const names = ({ passed, output }: CommandRun) => !passed && output.includes(posix.basename(file ?? "\0"));
    return this.inFile(file).length === 0 && this.runs.some(names);
  }

  and(tests: TestResult[]): TestResults {
    const report = { tests, extensions: [], unexecuted: {} };
    const run = { label: "", passed: true, output: "", ending: "", durationMs: 0, report };
    return new TestResults([...this.runs, run], this.leftOut);
  }
}

/** Leaves out each test that merely holds another one of the list. */
export function innermost(tests: TestResult[]): TestResult[] {
  const parents = new Set(tests.flatMap(({ file, titles }) => titles.map((_, at) => keyOf(file, titles.slice(0, at)))));
  return tests.filter(({ file, titles }) => !parents.has(keyOf(file, titles)));
}

export function byFile(tests: TestResult[]): Map<string | null, TestResult[]> {
  const groups = new Map<string | null, TestResult[]>();
  for (const test of tests) {
    if (!groups.has(test.file)) groups.set(test.file, []);
    groups.get(test.file)?.push(test);
  }
  return groups;
}

/** The four ways to pair tests with code. */
export interface Runs {
  base: TestResults;
  head: TestResults;
  oldTestsOnNewCode: TestResults;
  newTestsOnOldCode: TestResults;
}
