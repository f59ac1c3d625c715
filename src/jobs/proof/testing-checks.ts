// Which checks run the tests that a change touches. A report says so. Of a check that gives none, only a trial does.
import { posix } from "node:path";
import { KnownRuns } from "../../checks/known-runs.ts";
import { type Command, labelOf, plainCommand } from "../../plan/plan.ts";
import { DATA } from "../../proof/guard/test-files.ts";
import { changesTests, pathOf, type Sides } from "../../proof/sides.ts";
import type { CommandRun } from "../../proof/test-results.ts";
import { commandsIn } from "../../text/shell.ts";
import type { ProofRuns } from "./runs.ts";

export interface TestingChecks {
  /** The checks that run tests, and whatever those may need to have run first. */
  commands: Command[];
  /** The same, and the checks that may have run tests before the change although they name none now. */
  onBase: Command[];
  /** The labels of those that are judged by their exit codes. */
  unreported: string[];
}

/** It only raises a doubt, which running then settles. */
const SOUNDS_LIKE_READING =
  /\b(?:lint|type-?check|check-types|tsc|vet|mypy|pyright|ruff|flake8|pylint|black|clippy|fmt|format|prettier|biome|eslint|rubocop|shellcheck)\b/;
const SOUNDS_LIKE_BUILDING = /\b(?:build|compile)\b/;
const SOURCE_FILE = /\.(?:[cm]?[jt]sx?|py|rb|sh|bats|php|exs|lua|pl|t|go|rs|java|kt|cs|c|cc|cpp)$/;

/** Whether later commands may need what a check leaves, going by its name and by a run of it. */
export function mayBuild({ run }: Command, seen?: CommandRun | null): boolean {
  return SOUNDS_LIKE_BUILDING.test(run) || seen?.leftNothing === false;
}

/** The checks that may run tests, with those that build. A linter would object to a mutant, and show nothing by that. */
export function withoutLinters(checks: Command[], ran: CommandRun[]): Command[] {
  const runOf = (check: Command) => ran.find(({ label }) => label === labelOf(check));
  const onlyReads = (check: Command) =>
    commandsIn(check.run).every((part) => part.startsWith("cd ") || SOUNDS_LIKE_READING.test(part));
  return checks.filter((check) => runOf(check)?.report || mayBuild(check, runOf(check)) || !onlyReads(check));
}

/** Those of the checks that may build, going by their runs on a tree. */
export function buildsAmong(checks: string[], commonDir: string, tree: string): Command[] {
  const known = new KnownRuns(commonDir);
  return checks.map(plainCommand).filter((check) => mayBuild(check, known.find(tree, check.run)));
}

export async function testingChecks(runs: ProofRuns): Promise<TestingChecks> {
  const { checks, own } = runs.running;
  const unreported = await withoutReaders(
    runs,
    checks.filter((check) => mayTestUnseen(runs, check)),
  );
  // A step's commands stand in if no check is seen to run any.
  const standIns = checks.some((check) => runs.isReported(check)) ? [] : own.filter((each) => runs.isReported(each));
  const all = [...checks, ...standIns];
  const testing = all.filter((each) => runs.isReported(each) || unreported.includes(each));
  return {
    commands: withWhatTheyNeed(runs, testing, all),
    onBase: withWhatTheyNeed(runs, [...testing, ...checks.filter((check) => !isIdleLinter(runs, check))], all),
    unreported: unreported.map(labelOf),
  };
}

/** Whatever ran before them comes along, but for a linter that was seen to leave no file. */
function withWhatTheyNeed(runs: ProofRuns, wanted: Command[], all: Command[]): Command[] {
  const last = all.findLastIndex((check) => wanted.includes(check));
  return all.slice(0, last + 1).filter((check) => wanted.includes(check) || !isIdleLinter(runs, check));
}

function isIdleLinter(runs: ProofRuns, check: Command): boolean {
  const parts = commandsIn(check.run).filter((part) => !part.startsWith("cd "));
  return runs.onHead(check)?.leftNothing === true && parts.every((part) => SOUNDS_LIKE_READING.test(part));
}

/** The changed files on the tests' side that no report names. */
function unnamedFiles({ sides, head }: ProofRuns): string[] {
  return sides.tests.map(pathOf).filter((path) => head.inFile(path).length === 0);
}

function hasUnseenRust({ sides, head }: ProofRuns): boolean {
  return sides.spliced.length > 0 && !head.runs.some(({ report }) => report?.extensions.includes(".rs"));
}

function mayTestUnseen(runs: ProofRuns, check: Command): boolean {
  const { sides, head } = runs;
  const run = runs.onHead(check);
  if (!run?.passed || !changesTests(sides)) return false;
  if (run.unread) return true;
  const unnamed = unnamedFiles(runs);
  if (!runs.isReported(check)) return unnamed.length > 0 || hasUnseenRust(runs);
  // One check may start two runners, of which only one gives a report.
  const kindOf = (path: string) => posix.extname(path).replace(/^\.[cm]?[jt]sx?$/, ".js");
  const heard = new Set(head.files.map(kindOf));
  const mayBeTest = (path: string) =>
    holdsCases(sides, path) || (SOURCE_FILE.test(path) && (!heard.has(kindOf(path)) || check.run.includes(path)));
  return sides.tests.some(({ before, after }) => before && after && unnamed.includes(after) && mayBeTest(after));
}

function holdsCases({ cases }: Sides, path: string): boolean {
  return cases.after.some((test) => test.path === path);
}

/**
 * A linter or a compiler reads the tests, and so can fail crosswise too. So a check that is in doubt is tried on a tree
 * where the changed tests fail as soon as they are run. If it passes there, it does not run them.
 */
async function withoutReaders(runs: ProofRuns, suspects: Command[]): Promise<Command[]> {
  const { sides, running } = runs;
  const isInDoubt = ({ run }: Command) =>
    SOUNDS_LIKE_READING.test(run) ||
    SOUNDS_LIKE_BUILDING.test(run) ||
    (running.checks.length > 1 && !/test|spec/.test(run));
  const doubted = suspects.filter(
    (check) => isInDoubt(check) && !runs.isReported(check) && !runs.onHead(check)?.unread,
  );
  if (doubted.length === 0 || sides.source.length === 0 || hasUnseenRust(runs)) return suspects;
  const files = new Map<string, string>();
  for (const path of unnamedFiles(runs)) {
    const text = failingAtOnce(path, (await sides.files.text("after", path)) ?? "", holdsCases(sides, path));
    if (text === null) return suspects;
    files.set(path, text);
  }
  const tried = await runs.withFiles(files, withWhatTheyNeed(runs, doubted, running.checks));
  const isReader = (check: Command) => tried.some(({ label, passed }) => passed && label === labelOf(check));
  return suspects.filter((check) => !(doubted.includes(check) && isReader(check)));
}

/** A text that linters accept and no run survives, or null if none is known. A helper keeps its own, for its importers. */
function failingAtOnce(path: string, text: string, isTest: boolean): string | null {
  const kept = isTest || /exit|__main__|__END__/i.test(text) ? "" : text;
  if (/\.[cm]?[jt]sx?$/.test(path)) return `${kept}throw new Error()${/;\s*$/m.test(text) ? ";" : ""}\n`;
  if (path.endsWith(".py")) return `${kept && `${kept}\n\n`}raise RuntimeError\n`;
  if (path.endsWith(".rb")) return "# frozen_string_literal: true\n\nraise\n";
  if (/\.(?:sh|bash|bats)$/.test(path)) return "#!/bin/sh\nexit 1\n";
  return DATA.test(path) ? "}{\n" : null;
}
