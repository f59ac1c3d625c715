import { briefEvidenceOf, type CheckResult, failedTests } from "../../checks/result.ts";
import type { Config } from "../../config/config.ts";
import type { Toolchain } from "../../config/toolchains/toolchain.ts";
import type { Workspace } from "../../engine/workspace.ts";
import type { Git } from "../../git/git.ts";
import { editTree, scratchCommit } from "../../git/objects.ts";
import { termsOf } from "../../hosts/boundary.ts";
import { watchOptions } from "../../jobs/proof/change.ts";
import { plainCommand } from "../../plan/plan.ts";
import { isInTestFolder, isNamedAsTest, isTestPath } from "../../proof/guard/test-files.ts";
import { inert } from "../../text/inert.ts";
import { loneHost, loneWorktree, removeWorktrees } from "../lone-checks.ts";

/** What came of running a setup and its checks. */
export interface Trial extends Toolchain {
  /** Why they are no answer, in Markdown. Empty if they are one. */
  fault: string;
  /** How many tests were seen to pass. */
  tests: number;
}

export interface Watching {
  signal: AbortSignal;
  onProgress?(message: string): void;
}

/** Runs commands in a new worktree. They are an answer if they pass and run the project's tests, or if it has none. */
export async function tryCommands(
  workspace: Workspace,
  config: Config,
  head: string,
  { setup, checks }: Toolchain,
  watching: Watching,
): Promise<Trial> {
  const { repository } = workspace;
  const ended = (fault: string, tests = 0) => ({ setup, checks, fault, tests });
  if (checks.length === 0) return ended("No checks were found.");
  const { slot, shared } = await loneWorktree(repository);
  try {
    const tried = { ...config, setup, checks, laterSetup: undefined };
    const { check } = await loneHost(workspace, tried, termsOf(config), shared, watching);
    const watch = watchOptions({ ...config, proof: true });
    const run = (commit: string, tolerated: string[] = []) =>
      check(commit, checks.map(plainCommand), { tolerated, watch });
    watching.onProgress?.(`trying ${checks.join(", ")}`);
    const results = await run(head);
    const fault = briefEvidenceOf(results) || hiddenFailure(results);
    const tests = results.flatMap(({ report }) => report?.tests ?? []).filter(({ status }) => status === "passed");
    if (fault || tests.length > 0) return ended(fault, tests.length);
    const files = await testFilesIn(repository.git, head);
    if (files.length === 0) return ended("");
    // A runner that gives no report shows that it runs the tests by missing them: it fails, or counts fewer.
    watching.onProgress?.("trying them without the test files");
    const without = await run(await commitWithout(repository.git, head, files), checks);
    const isBlind = !without.some((after) => {
      const before = results.find(({ label }) => label === after.label);
      if (!before || before.report?.tests.length) return false;
      return !after.passed || testsCountedIn(after.output) < testsCountedIn(before.output);
    });
    return ended(isBlind ? `The checks pass, but were not seen to run a test, such as those in ${files[0]}.` : "");
  } finally {
    await removeWorktrees(repository, slot.path);
  }
}

/** The sum of counts such as "Ran 3 tests", "3 passing" and "# tests 3". A summary may repeat one, so it is only to compare. */
function testsCountedIn(output: string): number {
  const counts = inert(output).matchAll(
    /\b(\d+) (?:(?:test|example|spec|run)s?|pass\w*)\b|\btests(?: run)?[: ]+(\d+)/gi,
  );
  return [...counts].reduce((sum, [, before, after]) => sum + Number(before ?? after), 0);
}

function hiddenFailure(results: CheckResult[]): string {
  const hiding = results.find((result) => failedTests(result).length > 0);
  return hiding ? `\`${hiding.label}\` passes although a test fails.` : "";
}

async function testFilesIn(git: Git, commit: string): Promise<string[]> {
  const files = await git.list(["ls-tree", "-r", "-z", "--name-only", commit]);
  const named = files.filter((path) => isTestPath(path) || isNamedAsTest(path));
  if (named.length > 0) return named;
  // Rust keeps its tests among the sources.
  const inline = await git.ask(["grep", "-l", "-F", "#[test]", commit, "--", "*.rs"]);
  return inline?.split("\n").map((line) => line.slice(commit.length + 1)) ?? files.filter(isInTestFolder);
}

async function commitWithout(git: Git, commit: string, files: string[]): Promise<string> {
  const tree = await editTree(git, commit, async (env) => {
    await git.text(["update-index", "--force-remove", "-z", "--stdin"], { env, input: `${files.join("\0")}\0` });
  });
  return scratchCommit(git, tree, commit, "Without the tests");
}
