import { evidenceOf, failedLabels } from "../checks/result.ts";
import type { Report } from "../engine/executor.ts";
import { GitHistory } from "../engine/history.ts";
import { invariant } from "../errors.ts";
import { holdsWorkOf } from "../git/history.ts";
import { treeOf } from "../git/objects.ts";
import { SETUP_LABEL } from "../hosts/job-host.ts";
import { setupError } from "../hosts/local-job-host.ts";
import { plainCommand } from "../plan/plan.ts";
import { progressOf } from "../store/progress.ts";
import { runChecks } from "./check.ts";
import { ended, type JobContext } from "./context.ts";
import { runFinalChecks } from "./final-checks.ts";

async function checkCommit(context: JobContext, commit: string, checks: string[], tolerated: string[]) {
  const tree = await treeOf(context.repository.git, commit);
  const { results } = await runChecks(context, { commit, tree }, checks.map(plainCommand), tolerated);
  const setup = results.find(({ label, passed }) => label === SETUP_LABEL && !passed);
  if (setup && commit !== context.driver.task.record.stray?.commit) throw setupError(setup.output);
  return { failed: failedLabels(results), evidence: evidenceOf(results) };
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
  await new GitHistory(context.repository, context.driver).rewind(context.driver.task.record.tip);
  return ended(context, { type: "UNDONE" });
}
