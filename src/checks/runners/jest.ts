import type { TestResult } from "../../proof/test-results.ts";
import { jsonLines, type Runner } from "./runner.ts";

interface FileResult {
  name: string;
  status: string;
  message?: string;
  assertionResults: { ancestorTitles: string[]; title: string; status: string; failureMessages?: string[] | null }[];
}

/** Jest reads its arguments as it starts. Its tests may read them too, so Pawl's are gone by then. */
const PRELOAD = `process.execArgv.splice(process.execArgv.indexOf(__filename) - 1, 2);
const flags = ["--json", "--outputFile=" + process.env.PAWL_REPORT];
delete process.env.PAWL_REPORT;
process.argv.splice(2, 0, ...flags);
setImmediate(() => process.argv.splice(process.argv.indexOf(flags[1]) - 1, 2));
`;

function readReport(text: string): TestResult[] {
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

const SHIM = `case "$pawl_script" in */.bin/jest | /*/bin/jest | */jest/bin/jest* | */jest-cli/bin/jest*)
  begin
  case " $* " in *" --json"* | *" --outputFile"* | *" --listTests"* | *" --showConfig"*) exec "$pawl_real" "$@" ;; esac
  PAWL_REPORT="$pawl_out" exec "$pawl_real" --require "$pawl_folder/preload.cjs" "$@"
esac`;

export const jest: Runner = {
  name: "jest",
  extension: ".js",
  files: { "preload.cjs": PRELOAD },
  shim: { programs: ["node"], lines: SHIM },
  read: (outputs) => outputs.flatMap(readReport),
};
