import { KnownRuns } from "../checks/known-runs.ts";
import { evidenceOf, failedLabels } from "../checks/result.ts";
import { rewindBranch } from "../engine/branch.ts";
import type { Report } from "../engine/executor.ts";
import { invariant } from "../errors.ts";
import { holdsWorkOf } from "../git/history.ts";
import { treeOf } from "../git/objects.ts";
import { plainCommand } from "../plan/plan.ts";
import { NO_TESTS_SEEN } from "../proof/proof.ts";
import { progressOf } from "../store/progress.ts";
import { SETUP_LABEL } from "../worktrees/job-host.ts";
import { setupError } from "../worktrees/local-job-host.ts";
import { runChecks } from "./check.ts";
import { ended, type JobContext } from "./context.ts";
import { runFinalChecks } from "./final-checks.ts";

async function checkCommit(context: JobContext, commit: string, checks: string[], tolerated: string[] = []) {
  const tree = await treeOf(context.repository.git, commit);
  const { results } = await runChecks(context, { commit, tree }, checks.map(plainCommand), tolerated);
  const setup = results.find(({ label, passed }) => label === SETUP_LABEL && !passed);
  if (setup && commit !== context.driver.task.record.stray?.commit) throw setupError(setup.output);
  return { failed: failedLabels(results), evidence: evidenceOf(results) };
}

/** Finds out which checks are red before any work. One that was added to pawl.toml later starts from the last checked tip. */
export async function baseline(context: JobContext): Promise<Report> {
  const { driver, config, repository, job } = context;
  const { checkedTip, baselined } = driver.task.record;
  const checks = config.checks.filter((check) => !baselined.includes(check));
  const { failed } = await checkCommit(context, checkedTip, checks);
  const [known, tree] = [new KnownRuns(repository.commonDir), await treeOf(repository.git, checkedTip)];
  if (config.proof && baselined.length === 0 && !checks.some((check) => known.find(tree, check)?.report?.tests.length))
    driver.log({ type: "warning", jobId: job.id, message: NO_TESTS_SEEN });
  return ended(context, { type: "BASELINED", checks, failed });
}

/** Runs the checks on the tip. On the final tree, it runs all else that bears on that too. */
export async function verify(context: JobContext): Promise<Report> {
  const { driver, config, repository } = context;
  const { state, record } = driver.task;
  if (state !== "finalizing.checking")
    return ended(context, { type: "VERIFIED", ...(await checkCommit(context, record.tip, config.checks, record.red)) });
  const at = { commit: record.tip, tree: await treeOf(repository.git, record.tip) };
  const result = await runFinalChecks(context, at);
  const checks = [...config.checks, ...config.final_checks];
  if (checks.length > 0 && result.failed.length === 0) {
    const unproven = progressOf(driver.db, driver.taskId).steps.filter(
      ({ status, proven }) => status === "completed" && !proven,
    );
    driver.together(() => unproven.map(({ anchor }) => driver.toStep(anchor, { type: "PROVEN", passed: checks })));
  }
  return ended(context, { type: "VERIFIED", ...result });
}

export async function adopt(context: JobContext): Promise<Report> {
  const { stray, tip, red } = context.driver.task.record;
  invariant(stray, "there is a commit to adopt");
  if (!(await holdsWorkOf(context.repository.git, stray.commit, tip))) {
    const evidence = "It lacks commits that have landed. To go back on purpose, retry and then use `pawl restore`.";
    return ended(context, { type: "VERIFIED", failed: ["history"], evidence });
  }
  return ended(context, {
    type: "VERIFIED",
    ...(await checkCommit(context, stray.commit, context.config.checks, red)),
  });
}

export async function undo(context: JobContext): Promise<Report> {
  await rewindBranch(context.repository, context.driver, context.driver.task.record.tip);
  return ended(context, { type: "UNDONE" });
}
