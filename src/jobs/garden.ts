import type { Report } from "../engine/executor.ts";
import { defaultSubject } from "../git/message.ts";
import { diff } from "../git/objects.ts";
import { workRef } from "../git/refs.ts";
import { messagesOf } from "../proof/finding.ts";
import { ROLE_TABLE } from "../roles/roles.ts";
import { bullets } from "../text/markdown.ts";
import { short, some } from "../text/phrases.ts";
import { resultOf, runAgent, stoppedReport } from "./agent-job.ts";
import { forkPoint, tickedPlan } from "./briefing.ts";
import { ended, type JobContext } from "./context.ts";
import { guard } from "./proof/change.ts";
import { comparisonOf } from "./proof/in-task.ts";
import { describeTask } from "./review.ts";
import { secretsInCommit } from "./secrets/in-task.ts";

/** The gardener often changes nothing, so it is told what changed, and reads only what it needs. */
const GOAL_CHARS = 3000;
const MOST_FILES = 100;

/** Has the documents brought in line with the change. A failure is noted, and never blocks. */
export async function garden(context: JobContext): Promise<Report> {
  const { driver, habits, job } = context;
  const { name, plan, record } = driver.task;
  const base = await forkPoint(context);
  const files = await diff(context.repository.git, base, record.tip, tickedPlan(context), ["--name-only", "-z"]);
  const { outcome, work, refusal } = await runAgent(context, {
    role: "gardener",
    values: {
      ...(await describeTask(context, GOAL_CHARS)),
      base: short(base),
      files: some(files.split("\0").filter(Boolean), MOST_FILES),
      subjects: bullets(habits.subjects),
    },
    edit: {
      previous: null,
      merge: null,
      message: defaultSubject(`Update the docs for ${name}`, "docs", habits.conventional),
      mayReword: true,
      plan: plan.ticks === "branch" ? { path: plan.path, from: record.tip, ticks: [] } : null,
      docsOnly: ROLE_TABLE.gardener.edits === "docs",
      branch: driver.task.branch,
      ref: workRef(name, `gardener-${job.id}`),
    },
  });
  const failed = (summary: string) => ended(context, { type: "GARDENED", summary, work: null });
  if (outcome.kind === "failed" || outcome.kind === "unusable") return failed(outcome.reason);
  if (outcome.kind !== "finished") return stoppedReport(outcome) ?? failed("it was stopped");
  if (refusal) return failed(refusal.summary);
  const findings = work?.files.length
    ? messagesOf([
        ...(await secretsInCommit(context, work.commit, [work.base])),
        ...(await guard(comparisonOf(context, work.base, work.commit))),
      ])
    : [];
  if (findings.length > 0) return failed(`its change ${some(findings)}`);
  return ended(context, { type: "GARDENED", summary: resultOf(outcome).summary, work });
}
