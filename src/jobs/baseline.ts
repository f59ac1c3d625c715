import { KnownRuns } from "../checks/known-runs.ts";
import type { Report } from "../engine/executor.ts";
import { diff, resolve, treeOf } from "../git/objects.ts";
import { NO_TESTS_SEEN } from "../proof/proof.ts";
import { isRoadmapPath, planPath } from "../roadmap/layout.ts";
import { listTasks } from "../store/tasks.ts";
import { ended, type JobContext } from "./context.ts";
import { checkCommit } from "./tip.ts";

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
  const { failed } = earlier ? { failed: [] } : await checkCommit(context, checkedTip, checks);
  if (config.proof && baselined.length === 0 && !checks.some((check) => known.find(tree, check)?.report?.tests.length))
    driver.log({ type: "warning", jobId: job.id, message: NO_TESTS_SEEN });
  return ended(context, { type: "BASELINED", checks, failed });
}

/**
 * For a roadmap item, the final run of the item before it, if only the roadmap's own files have changed since. It says
 * only that no check is red, which excuses nothing and proves no step.
 */
async function lastItemsRun({ driver, repository: { git } }: JobContext, checks: string[]) {
  const { name, plan, record } = driver.task;
  if (plan.path !== planPath(name)) return null;
  const merged = listTasks(driver.db).filter((task) => task.record.merged);
  const [last] = merged.sort((a, b) => b.updatedAt - a.updatedAt);
  const final = last?.record.final;
  if (!last || !final || driver.clock.now() - last.updatedAt > RECENT_MS) return null;
  if (!checks.every((check) => final.passed.includes(check)) || !(await resolve(git, final.tip))) return null;
  const changed = await diff(git, final.tip, record.checkedTip, [], ["--name-only", "--no-renames", "-z"]);
  if (!changed.split("\0").filter(Boolean).every(isRoadmapPath)) return null;
  return { name: last.name, tree: await treeOf(git, final.tip) };
}
