import { posix } from "node:path";
import { isTestPath } from "../proof/guard/test-files.ts";
import { TestResults } from "../proof/test-results.ts";
import type { CheckResult } from "./result.ts";

/**
 * The test files that a second run can do without. With them gone, any command runs only the files that failed. There
 * are none unless the runner named the file of each failed test.
 */
export function filesWithoutFailures(result: CheckResult): string[] {
  const tests = new TestResults([result]);
  const failed = tests.with("failed").map(({ file }) => file);
  if (failed.length === 0 || failed.includes(null)) return [];
  // Go compiles a folder's tests together.
  const unitOf = (file: string) => (file.endsWith(".go") ? posix.dirname(file) : file);
  const kept = new Set(failed.map((file) => unitOf(file ?? "")));
  return tests.files.filter(
    (file) =>
      isTestPath(file) &&
      !file.endsWith(".rs") &&
      !kept.has(unitOf(file)) &&
      !result.label.includes(posix.basename(file)),
  );
}

/** Whether a second run, which was not watched, speaks of a test that failed in the first. */
export function failsAgain(first: CheckResult, { output }: CheckResult): boolean {
  const failed = new TestResults([first]).with("failed");
  return failed.some(({ file, titles }) => output.includes(titles.at(-1) ?? posix.basename(file ?? "\0")));
}
