import type { TestResult } from "../../proof/test-results.ts";
import { jsonLines, type Runner } from "./runner.ts";

interface FileResult {
  name: string;
  status: string;
  message?: string;
  assertionResults: { ancestorTitles: string[]; title: string; status: string; failureMessages?: string[] | null }[];
}

/** Vitest writes Jest's format too. */
export function readJestReport(text: string): TestResult[] {
  const files = jsonLines<{ testResults: FileResult[] }>(text).flatMap(({ testResults }) => testResults);
  return files.flatMap(({ name: file, status, message, assertionResults }) => {
    const tests = assertionResults.map(
      ({ ancestorTitles, title, status, failureMessages }): TestResult => ({
        file,
        titles: [...ancestorTitles.filter(Boolean), title],
        status: status === "passed" || status === "failed" ? status : "skipped",
        message: failureMessages?.[0],
      }),
    );
    const didNotLoad = status === "failed" && !tests.some((test) => test.status === "failed");
    return didNotLoad
      ? [{ file, titles: [], status, message }, ...tests.filter((test) => test.status === "passed")]
      : tests;
  });
}

export const jest: Runner = {
  name: "jest",
  extension: ".js",
  shim: {
    program: "node",
    lines: `case " $* " in *" --json"* | *" --outputFile"* | *" -- "*) ;; *"/.bin/jest "* | */jest/bin/jest* | */jest-cli/bin/jest*)
  begin
  exec "$pawl_real" "$@" --json --outputFile="$pawl_out"
esac`,
  },
  read: (outputs) => outputs.flatMap(readJestReport),
};
