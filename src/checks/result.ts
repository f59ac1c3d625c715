import { quoted } from "../proof/finding.ts";
import { type CommandRun, innermost, nameOf, type TestResult } from "../proof/test-results.ts";
import { clip } from "../text/clip.ts";
import { bullets, fenced } from "../text/markdown.ts";
import { some } from "../text/phrases.ts";

export interface CheckResult extends CommandRun {
  /** It both failed and passed on this tree. */
  flaky: boolean;
  /** The tests that failed in its red run, if it is flaky. */
  flakyTests?: string[];
  /** It fails only when it is watched, so this run was a plain one. */
  isUnwatchable?: boolean;
  hindrance?: Hindrance;
  /** Those that it wrote, where they were asked for. */
  pictures?: { name: string; type: string; base64: string }[];
}

/** What the boundary may have kept from a command. */
export interface Hindrance {
  /** The withheld variables that it mentions. */
  variables: string[];
  /** The paths that it could not write to or see, and the folders for `writable` that would let it. */
  refused: string[];
  folders: string[];
  /** The checks that pass once they have no PORT. */
  portless?: string[];
}

export function failedLabels(results: readonly CheckResult[]): string[] {
  return results.filter(({ passed }) => !passed).map(({ label }) => label);
}

export function passedLabels(results: readonly CheckResult[]): string[] {
  return results.filter(({ passed }) => passed).map(({ label }) => label);
}

const EVIDENCE_CHARS = 12_000;

const TESTS_SHOWN = 8;
/** Where the failing tests are known, their log only adds what they printed. */
const LOG_BESIDE_TESTS_CHARS = 2000;

/** The failures as Markdown: the failing tests with their messages, and then the output. */
export function evidenceOf(results: readonly CheckResult[]): string {
  const failures = results.filter(({ passed }) => !passed);
  return failures
    .map(({ label, ending, output, report }) => {
      const tests = failedTests({ report });
      const room = Math.floor(EVIDENCE_CHARS / failures.length);
      const log = fenced(
        clip(output.trim(), tests.length > 0 ? Math.min(room, LOG_BESIDE_TESTS_CHARS) : room) || "(no output)",
      );
      const shown = tests.slice(0, TESTS_SHOWN).map((test) => {
        const place = test.file && test.titles.length > 0 ? ` in ${test.file}` : "";
        return `"${nameOf(test)}"${place}${test.message ? `\n${fenced(test.message)}` : ""}`;
      });
      const rest =
        tests.length > TESTS_SHOWN
          ? [
              some(
                tests.slice(TESTS_SHOWN).map((test) => quoted(nameOf(test))),
                20,
              ),
            ]
          : [];
      const parts =
        tests.length > 0 ? [bullets([...shown, ...rest]), ...(output ? ["From its output:", log] : [])] : [log];
      return [`\`${label}\` failed (${ending}):`, ...parts].join("\n\n");
    })
    .join("\n\n");
}

const LINES_SHOWN = { message: 6, log: 25 };

/** For a person: the failing tests with the start of their messages or, where none is named, the end of the log. */
export function briefEvidenceOf(results: readonly CheckResult[]): string {
  const brief = results.map((result) => {
    const tests = failedTests(result).map((test) => ({
      ...test,
      message: test.message?.split("\n").slice(0, LINES_SHOWN.message).join("\n"),
    }));
    if (tests.length > 0 && result.report && !result.flaky)
      return { ...result, output: "", report: { ...result.report, tests } };
    const lines = result.output.trim().split("\n");
    // An unsteady check's last line is the verdict, which names the tests. A log that does not mention them stays.
    const isLogged = (name: string) =>
      lines.slice(0, -1).some((line) => line.includes(name.split(" > ").at(-1) ?? name));
    if (result.flakyTests?.some(isLogged)) return { ...result, output: lines.at(-1) ?? "" };
    const cut =
      lines.length > LINES_SHOWN.log ? [`[${lines.length - LINES_SHOWN.log} earlier lines are left out]`] : [];
    return { ...result, output: [...cut, ...lines.slice(-LINES_SHOWN.log)].join("\n") };
  });
  return evidenceOf(brief);
}

export function failedTests({ report }: Pick<CheckResult, "report">): TestResult[] {
  return innermost(report?.tests.filter(({ status }) => status === "failed") ?? []);
}

/** The end of a sentence about a flaky check: the tests that failed, or nothing if none is known. */
export function whereFlaky({ flakyTests = [] }: CheckResult): string {
  return flakyTests.length > 0 ? `, in ${some(flakyTests.map(quoted), 3)}` : "";
}
