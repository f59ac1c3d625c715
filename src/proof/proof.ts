import type { Finding, FindingKind } from "./finding.ts";
import { innermost, type TestResults } from "./test-results.ts";

/** How much was shown of a change. See docs/proof.md. */
export type Evidence = "tested" | "checked" | "unchecked" | "declared";

/** What running showed of one change. */
export interface Proof {
  /** What fails without the change and passes with it. Null if nothing does. */
  witness: Witness | null;
  findings: Finding[];
  /** The tests that were seen to run with the change, and how many of them are new. Null if none was seen. */
  counts: { passed: number; failed: number; skipped: number; added: number } | null;
  /** What could not be run or read. */
  notes: string[];
  /** The checks whose old tests both failed and passed on the new code. */
  unsteady?: string[];
}

export interface Witness {
  /** A test's name, or a step's command. */
  name: string;
  /** How many more tests do the same. */
  others: number;
  /** It fails only because its file does not load or compile, as when it imports something new. */
  onlyLoading: boolean;
  /** It fails only for want of a name that the change adds, or it is a command that only looks at files. */
  weakness?: "missing-name" | "only-looks";
  /** `name` is a check that gave no report. It fails with the new tests, and nothing says which of them, or why. */
  byExitCode?: boolean;
}

export const NO_PROOF: Proof = { witness: null, findings: [], counts: null, notes: [] };

export const NO_TESTS_SEEN =
  "no test was seen to run, so the proof goes by exit codes alone; for more from a runner that Pawl does not know, set `test_reports`";

const BLOCKING: FindingKind[] = ["weakened", "silenced", "vanished", "secret", "never-ran"];

export function blocks({ kind }: Pick<Finding, "kind">): boolean {
  return BLOCKING.includes(kind);
}

/** `isChecked` says that there was a check, and that it passed. */
export function evidenceLevel(proof: Proof | null, isChecked: boolean): Evidence {
  if (!isChecked) return "unchecked";
  return proof?.witness ? "tested" : "checked";
}

export function countsOf(base: TestResults, head: TestResults, pathAfter = (path: string) => path): Proof["counts"] {
  const tests = innermost(head.all);
  const old = new Set(base.all.map(({ file, titles }) => head.find({ file: file && pathAfter(file), titles })));
  const count = (status: string) => tests.filter((test) => test.status === status).length;
  const added = tests.filter((test) => !old.has(test)).length;
  return tests.length > 0
    ? { passed: count("passed"), failed: count("failed"), skipped: count("skipped"), added }
    : null;
}

/** Whether what fails without the change shows only that something was added, and not that it works. */
export function isWeak(proof: Pick<Proof, "witness"> | null): boolean {
  return Boolean(proof?.witness?.onlyLoading || proof?.witness?.weakness);
}
