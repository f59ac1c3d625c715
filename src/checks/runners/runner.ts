import type { TestResult } from "../../proof/test-results.ts";

/** One run of a check that is being watched. */
export interface Watch {
  /** The worktree. */
  root: string;
  /** A scratch folder outside it, of this runner's own. */
  folder: string;
  /** The files whose coverage is wanted, from the root. */
  cover: string[];
  crosswise: boolean;
  startedAtMs: number;
}

/** How one test runner is made to say which tests it ran, without a change to the project or to the verdict. */
export interface Runner {
  name: string;
  /** That of the files it runs. */
  extension: string;
  /** Files that it needs in its folder. */
  files?: Record<string, string>;
  /**
   * Lines of `sh` for a script that stands first on PATH in place of each of `programs`. They may use `$pawl_real`, the program
   * itself; `$pawl_script`, the file that `node` is to run; `$pawl_folder`; `$pawl_out`, a new path in it; and the flags `$pawl_cover` and `$pawl_crosswise`. Where they know the
   * arguments they call `begin`, and then run the program. Otherwise they do nothing. To leave `$pawl_out` empty
   * is to say that tests may have run unseen.
   */
  shim?: { programs: string[]; lines: string };
  environment?(watch: Watch, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv;
  /** `outputs` are the files at each `$pawl_out`. Paths in the results may be absolute. */
  read(outputs: string[], watch: Watch): TestResult[];
  /** Whether an output names every test that ran. By default, any that is not empty does. */
  isWhole?(output: string): boolean;
  /** The lines that nothing ran, for those files of `watch.cover` that were measured. */
  unexecuted?(watch: Watch): Record<string, number[]>;
}

/** The objects in a file with one on each line. A line that a crash cut short is left out. */
export function jsonLines<T>(text: string): T[] {
  return text.split("\n").flatMap((line) => {
    try {
      return line.startsWith("{") ? [JSON.parse(line)] : [];
    } catch {
      return [];
    }
  });
}

/** For a runner whose listener writes Pawl's own results. */
export function testsIn(outputs: string[]): TestResult[] {
  return outputs.flatMap((text) => jsonLines<TestResult>(text));
}
