import { basename } from "node:path";
import { KnownRuns } from "../checks/known-runs.ts";
import { missingPrograms } from "../checks/missing-program.ts";
import { briefEvidenceOf, type CheckResult, failedLabels, failedTests } from "../checks/result.ts";
import type { Report } from "../engine/executor.ts";
import { havePassed } from "../engine/target-gate.ts";
import { treeOf } from "../git/objects.ts";
import { describeHindrance, together } from "../hosts/hindrance.ts";
import { SETUP_LABEL } from "../hosts/job-host.ts";
import { setupError } from "../hosts/local-job-host.ts";
import type { Rules } from "../machines/rules.ts";
import { plainCommand } from "../plan/plan.ts";
import { NO_TESTS_SEEN } from "../proof/proof.ts";
import type { TestResult } from "../proof/test-results.ts";
import { planPath } from "../roadmap/layout.ts";
import { listTasks, planTextOf, setOnTask } from "../store/tasks.ts";
import { some } from "../text/phrases.ts";
import { commandsIn } from "../text/shell.ts";
import { runChecks } from "./check.ts";
import { ended, type JobContext, NOTHING } from "./context.ts";

/** What is outside the tree, such as a tool or a database, may have changed since an older run. */
const RECENT_MS = 60 * 60_000;
const CODE = /\.(?:[cm]?[jt]sx?|vue|svelte|py|rb|sh|php|exs?|lua|go|rs|java|kt|scala|swift|dart|zig|hs|cs|c|cc|cpp)$/;
const SETTINGS = /(?:^|\/)(?:\.|setup\.py$|[^/]*\.config\.)/;
const TRY = "`pawl init --try` looks for commands that work.";

/** Finds out which checks are red before any work. One that was added to pawl.toml later starts from the last checked tip. */
export async function baseline(context: JobContext): Promise<Report> {
  const { driver, config, repository, job } = context;
  const { checkedTip, baselined } = driver.task.record;
  const checks = config.checks.filter((check) => !baselined.includes(check));
  const [known, tree] = [new KnownRuns(repository.commonDir), await treeOf(repository.git, checkedTip)];
  const earlier = await lastItemsRun(context, checks);
  if (earlier) {
    const runs = checks.flatMap((check) => known.find(earlier.tree, check) ?? []);
    known.save(tree, runs);
    driver.log({
      type: "note",
      jobId: job.id,
      message: `the checks passed on this code at the end of ${earlier.name}`,
    });
  }
  const failed = earlier ? [] : await tryBase(context, checks);
  if (!failed) return NOTHING;
  if (config.proof && baselined.length === 0 && !checks.some((check) => known.find(tree, check)?.report?.tests.length))
    driver.log({ type: "warning", jobId: job.id, message: NO_TESTS_SEEN });
  return ended(context, { type: "BASELINED", checks, failed });
}

/**
 * Runs the checks before any work, and gives those that are red. It gives null if the boundary may be the cause, or
 * refused them a folder, or a red check may be a wrong guess: no agent could mend that, so a person is asked first.
 */
export async function tryBase(context: JobContext, checks: string[]): Promise<string[] | null> {
  const { driver, repository, job } = context;
  const { checkedTip: commit, acceptsBoundary, acceptsGuess } = driver.task.record;
  const at = { commit, tree: await treeOf(repository.git, commit), isBase: true };
  const { results } = await runChecks(context, at, checks.map(plainCommand));
  const setup = results.find(({ label, passed }) => label === SETUP_LABEL && !passed);
  if (setup) throw setupError(`${setup.output}${context.config.guessed.setup ? `\n\nPawl guessed it. ${TRY}` : ""}`);
  const failed = failedLabels(results);
  const hindrance = together(results.map((result) => result.hindrance));
  const advice = describeHindrance(hindrance);
  if (!advice && failed.length > 0 && context.config.sandbox !== false) {
    const message =
      "if a red check passes in your checkout, it may need a variable or a folder: see `env` and `writable` in pawl.toml";
    driver.log({ type: "note", jobId: job.id, message });
  }
  const guesses = acceptsGuess ? [] : await doubtfulGuesses(context, results);
  const isHindered = advice && !acceptsBoundary && (failed.length > 0 || hindrance.refused.length > 0);
  if (!isHindered && guesses.length === 0) {
    if (advice) driver.log({ type: "warning", jobId: job.id, message: advice });
    return failed;
  }
  const red = failed.length > 0 ? `${some(failed.map((check) => `\`${check}\``))} failed before any work. ` : "";
  const baseDoubt: Rules["baseDoubt"] =
    guesses.length > 0
      ? { reason: "guess", message: describeGuesses(guesses, advice) }
      : { reason: "boundary", message: `${red}${advice}\nThen run the same command. Or approve, to go on without` };
  setOnTask(driver.db, driver.taskId, "rules", { ...driver.task.rules, baseDoubt });
  return null;
}

/** The detected checks that are red and name no failing test, unless making them pass may be a part of the work. */
async function doubtfulGuesses({ driver, config, repository, env }: JobContext, results: CheckResult[]) {
  const red = config.guessed.checks ? results.filter(({ passed }) => !passed) : [];
  if (red.length === 0) return [];
  const { checkedTip, planning } = driver.task.record;
  const files = await repository.git.list(["ls-tree", "-r", "-z", "--name-only", checkedTip]);
  if (!files.some((path) => CODE.test(path) && !SETTINGS.test(path))) return [];
  const plan = `${planning?.goal ?? ""}\n${planTextOf(driver.db, driver.taskId)}`;
  // A program that is not installed has a question of its own.
  const lacking = missingPrograms(config, repository.root, env).map(({ check }) => check);
  // A test file that does not load names no test, but the plan may speak of it.
  const isNamed = ({ titles, file }: TestResult) => titles.length > 0 || plan.includes(basename(file ?? "\0"));
  return red.filter(({ label, report }) => {
    const isPlanned = names(plan, commandsIn(label).at(-1) ?? label);
    return !isPlanned && !lacking.includes(label) && !failedTests({ report }).some(isNamed);
  });
}

/** "To make tests faster" does not name `make test`, and neither does `make test:e2e`. */
function names(plan: string, command: string): boolean {
  return plan
    .split(command)
    .slice(1)
    .some((rest) => !/^[:-]?\w/.test(rest));
}

function describeGuesses(guesses: CheckResult[], advice: string): string {
  const checks = some(guesses.map(({ label }) => `\`${label}\``));
  return [
    `Pawl guessed ${checks}, which failed before any work and named no failing test`,
    briefEvidenceOf(guesses),
    advice,
    `${TRY} Or set \`checks\` in pawl.toml. Then run the same command. Or approve, to have the task make it pass.`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

/**
 * For a roadmap item, the final run of the item before it, if only the roadmap's own files have changed since. It says
 * only that no check is red, which excuses nothing and proves no step.
 */
async function lastItemsRun({ driver, repository }: JobContext, checks: string[]) {
  const { name, plan, record } = driver.task;
  if (plan.path !== planPath(name)) return null;
  const merged = listTasks(driver.db).filter((task) => task.record.merged);
  const [last] = merged.sort((a, b) => b.updatedAt - a.updatedAt);
  const final = last?.record.final;
  if (!last || !final || driver.clock.now() - last.updatedAt > RECENT_MS) return null;
  if (!(await havePassed(repository, checks, final, record.checkedTip))) return null;
  return { name: last.name, tree: await treeOf(repository.git, final.tip) };
}
