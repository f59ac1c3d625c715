import { KnownRuns } from "../checks/known-runs.ts";
import { evidenceOf, failedLabels, passedLabels } from "../checks/result.ts";
import { reproductionsOf } from "../engine/own-commands.ts";
import { checksOfTarget } from "../engine/target-checks.ts";
import { tipOf } from "../git/branches.ts";
import { isAncestor } from "../git/objects.ts";
import { SETUP_LABEL } from "../hosts/job-host.ts";
import { traitsOf } from "../machines/added-steps.ts";
import { upheldCommands, type Work } from "../machines/step-context.ts";
import type { FinalRun } from "../machines/task-context.ts";
import { acceptanceCommandsOf, type Command, commandsOf, labelOf, plainCommand } from "../plan/plan.ts";
import { type AddedLines, judgeUnexecuted } from "../proof/changed-lines.ts";
import { isOnTestsSide } from "../proof/guard/test-files.ts";
import { listSteps } from "../store/steps.ts";
import { forkPoint } from "./briefing.ts";
import { runChecks } from "./check.ts";
import type { JobContext } from "./context.ts";
import { readAddedLines } from "./proof/change.ts";
import { comparisonOf } from "./proof/in-task.ts";

export interface FinalResult {
  /** What had to pass and did not, with its output. `unmet` are the plan's acceptance commands among that. */
  failed: string[];
  evidence: string;
  unmet: Command[];
  final: FinalRun;
}

/**
 * Runs all that bears on a final tree, in a new worktree. The checks and the plan's acceptance commands must pass. The
 * steps' own commands bind no later step, so one that fails is only shown as broken.
 */
export async function runFinalChecks(
  context: JobContext,
  at: Pick<Work, "commit" | "tree">,
  given?: string[],
): Promise<FinalResult> {
  const { driver, job } = context;
  const steps = listSteps(driver.db, driver.taskId, "completed").filter(
    ({ record }) => record.completion?.how === "landed",
  );
  const disputed = steps.flatMap(({ record }) => upheldCommands(record));
  const checks = given ?? (await checksOn(context, at.commit));
  const besides = (labels: string[]) => (command: Command) => !labels.includes(labelOf(command));
  const criteria = acceptanceCommandsOf(context.plan()).filter(besides([...disputed, ...checks]));
  const binding = [...checks, ...criteria.map(labelOf)];
  const own = steps
    .flatMap((step) => [...(traitsOf(step.spec).isPlanned ? commandsOf(step.spec) : []), ...reproductionsOf(step)])
    .filter(besides([...disputed, ...binding]));
  const commands = [...checks.map(plainCommand), ...criteria, ...own];
  const added = steps.length > 1 && context.config.proof ? await addedSource(context, at.commit) : null;
  const files = [...(added?.keys() ?? [])];
  const { results, failures } = await runChecks(context, { ...at, files }, commands, own.map(labelOf), true);
  for (const label of failedLabels(results.filter((result) => !failures.includes(result))))
    driver.log({
      type: "warning",
      jobId: job.id,
      message: `\`${label}\` passed when its step landed, and fails on the final tree`,
    });
  // The setup has worked before, so on the final tree it is the steps that broke it.
  const failed = failedLabels(failures).includes(SETUP_LABEL) ? binding : failedLabels(failures);
  return {
    failed,
    evidence: evidenceOf(failures),
    unmet: criteria.filter((command) => failed.includes(labelOf(command))),
    final: {
      tip: at.commit,
      passed: passedLabels(results),
      failed: failedLabels(results),
      ...(added && { untested: untestedLines(context, at, added, passedLabels(results)) }),
    },
  };
}

async function addedSource(context: JobContext, commit: string): Promise<AddedLines> {
  const added = await readAddedLines(comparisonOf(context, await forkPoint(context, commit), commit));
  return new Map([...added].filter(([path]) => !isOnTestsSide(path)));
}

/** One step may move, test or stop reaching the lines of another, so only the finished code says which no test runs. */
function untestedLines(
  { repository }: JobContext,
  { commit, tree }: Pick<Work, "commit" | "tree">,
  added: AddedLines,
  labels: string[],
): FinalRun["untested"] {
  const known = new KnownRuns(repository.commonDir);
  const runs = labels.flatMap((label) => known.find(tree, label) ?? []);
  const files = [...new Set(runs.flatMap(({ report }) => Object.keys(report?.unexecuted ?? {})))];
  return { files, findings: judgeUnexecuted(added, runs, commit) };
}

/** A tree that is to merge gets the target's checks too, once it holds the target, whose files they may need. */
async function checksOn({ driver, repository, config }: JobContext, commit: string): Promise<string[]> {
  const { target, record } = driver.task;
  const theirs = record.intent.delivery === "merge" && (await tipOf(repository.git, target));
  if (theirs && (await isAncestor(repository.git, theirs, commit)))
    return (await checksOfTarget(repository, target, config)).checks;
  return [...config.checks, ...config.final_checks];
}
