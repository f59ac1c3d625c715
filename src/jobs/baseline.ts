import { KnownRuns } from "../checks/known-runs.ts";
import { failedLabels } from "../checks/result.ts";
import type { Report } from "../engine/executor.ts";
import { havePassed } from "../engine/target-gate.ts";
import { treeOf } from "../git/objects.ts";
import { describeHindrance, together } from "../hosts/hindrance.ts";
import { SETUP_LABEL } from "../hosts/job-host.ts";
import { setupError } from "../hosts/local-job-host.ts";
import { plainCommand } from "../plan/plan.ts";
import { NO_TESTS_SEEN } from "../proof/proof.ts";
import { planPath } from "../roadmap/layout.ts";
import { listTasks, setOnTask } from "../store/tasks.ts";
import { some } from "../text/phrases.ts";
import { runChecks } from "./check.ts";
import { ended, type JobContext, NOTHING } from "./context.ts";

/** What is outside the tree, such as a tool or a database, may have changed since an older run. */
const RECENT_MS = 60 * 60_000;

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
 * refused them a folder: no agent could mend that, so a person is asked first.
 */
export async function tryBase(context: JobContext, checks: string[]): Promise<string[] | null> {
  const { driver, repository, job } = context;
  const { checkedTip: commit, acceptsBoundary } = driver.task.record;
  const at = { commit, tree: await treeOf(repository.git, commit), isBase: true };
  const { results } = await runChecks(context, at, checks.map(plainCommand));
  const setup = results.find(({ label, passed }) => label === SETUP_LABEL && !passed);
  if (setup) throw setupError(setup.output);
  const failed = failedLabels(results);
  const hindrance = together(results.map((result) => result.hindrance));
  const advice = describeHindrance(hindrance);
  if (!advice && failed.length > 0 && context.config.sandbox !== false) {
    const message =
      "if a red check passes in your checkout, it may need a variable or a folder: see `env` and `writable` in pawl.toml";
    driver.log({ type: "note", jobId: job.id, message });
  }
  if (!advice) return failed;
  if (acceptsBoundary || (failed.length === 0 && hindrance.refused.length === 0)) {
    driver.log({ type: "warning", jobId: job.id, message: advice });
    return failed;
  }
  const red = failed.length > 0 ? `${some(failed.map((check) => `\`${check}\``))} failed before any work. ` : "";
  const message = `${red}${advice}\nThen run the same command. Or approve, to go on without`;
  setOnTask(driver.db, driver.taskId, "rules", { ...driver.task.rules, hindrance: message });
  return null;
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
