import { type CheckResult, evidenceOf, failedLabels } from "../checks/result.ts";
import { ownCommands } from "../engine/added-step.ts";
import type { Report } from "../engine/executor.ts";
import { invariant } from "../errors.ts";
import { diff, fileAt, mergeTrees } from "../git/objects.ts";
import type { Setback } from "../machines/setback.ts";
import type { Work } from "../machines/step-context.ts";
import { type Command, labelOf, plainCommand } from "../plan/plan.ts";
import { Asked } from "../proof/asked.ts";
import { type Finding, lineToAllow, messagesOf } from "../proof/finding.ts";
import { guardChange } from "../proof/guard.ts";
import type { StepText } from "../proof/request-lines.ts";
import { DEPENDENCIES_FILE, ROADMAP_FILE } from "../roadmap/layout.ts";
import { addCheckRun, checkRunsOn } from "../store/check-runs.ts";
import { listEvents } from "../store/events.ts";
import { listSteps, type StoredStep } from "../store/steps.ts";
import { bullets } from "../text/markdown.ts";
import { duration, some } from "../text/phrases.ts";
import { filesWithMarkers, MARKERS_FIX, speaksOfConflicts } from "../worktrees/markers.ts";
import { forkPoint, tickedPlan } from "./briefing.ts";
import { ended, type JobContext, type JobServices } from "./context.ts";

export interface Checked {
  results: CheckResult[];
  /** Those that failed and had to pass. */
  failures: CheckResult[];
}

/**
 * Runs commands on a commit and stores the results. If all have passed on this very tree, none runs again.
 * Otherwise all do, since a later one may need what an earlier one builds. A `fresh` run is in a new worktree, and
 * only another such run can stand for it.
 */
export async function runChecks(
  context: JobContext,
  at: Pick<Work, "commit" | "tree">,
  commands: Command[],
  tolerated: string[] = [],
  fresh = false,
): Promise<Checked> {
  const { driver, host, job, handle } = context;
  const wanted = new Map(commands.map((command) => [labelOf(command), command]));
  const known = checkRunsOn(driver.db, job.taskId, at.tree).filter(({ passed, label }) => passed && wanted.has(label));
  const mayReuse = !fresh || wanted.size === 0 || driver.task.record.freshTip === at.commit;
  if (mayReuse && known.length === wanted.size) return { results: known, failures: [] };
  const results = await host.check(
    { step: job.step, commit: at.commit, commands: [...wanted.values()], tolerated, fresh },
    handle,
  );
  driver.db.jot(() => {
    for (const result of results) {
      const { label, passed, flaky, ending, durationMs, output } = result;
      const how = flaky ? "failed, then passed when run again alone" : passed ? "passed" : `failed (${ending})`;
      addCheckRun(driver.db, job.taskId, { ...result, jobId: job.id, step: job.step, tree: at.tree });
      const data = { label, passed, flaky, tree: at.tree, ...((flaky || !passed) && { output: output.slice(-4000) }) };
      driver.log({
        type: "check",
        step: job.step,
        jobId: job.id,
        message: `${label} ${how} in ${duration(durationMs)}`,
        data,
      });
    }
  });
  return { results, failures: results.filter(({ passed, label }) => !passed && !tolerated.includes(label)) };
}

/** The configured checks and the steps' own commands. A red check that a step names as its own must turn green. */
export function checksFor(
  { config }: JobServices,
  own: Command[],
  red: string[],
): [commands: Command[], tolerated: string[]] {
  const labels = own.map(labelOf);
  return [[...config.checks.map(plainCommand), ...own], red.filter((check) => !labels.includes(check))];
}

/** Judges a step's commit: conflict markers first, then the checks and the guard on them. */
export async function check(context: JobContext, step: StoredStep): Promise<Report> {
  const { work, disputes } = step.record;
  invariant(work, "a step that is checked has work");
  const verdict = (setback: Setback | null, disputed: string[] = []) =>
    ended(context, { type: "CHECKED", setback, disputed });
  const mayHoldMarkers = !step.record.conflicted && speaksOfConflicts(step.spec.body);
  const marked = mayHoldMarkers ? [] : await filesWithMarkers(context.repository.git, work.base, work.commit);
  if (marked.length > 0) {
    return verdict({
      kind: "conflict",
      summary: `conflict markers are left in ${some(marked)}`,
      evidence: MARKERS_FIX,
    });
  }
  // On an older base, a check that has since turned green may still be red. Landing holds it to the tip's standard.
  const { tip, red, redAtStart } = context.driver.task.record;
  const [commands, tolerated] = checksFor(
    context,
    ownCommands(context.config, step.spec),
    work.base === tip ? red : redAtStart,
  );
  const contested = disputes.map(({ command }) => command);
  const guarding = guard(context, step, work);
  // The guard reads beside the checks. Its failure is thrown once they have ended.
  guarding.catch(() => {});
  // A repair may be of what fails only in a new worktree.
  const fresh = step.spec.added?.kind === "repair";
  const { results, failures } = await runChecks(context, work, commands, [...tolerated, ...contested], fresh);
  const found = await guarding;
  const findings = messagesOf(found);
  const weakened = findings.length > 0 ? `Undo these, which weaken the checks:\n\n${bullets(findings)}` : "";
  const disputed = failedLabels(results).filter((label) => contested.includes(label));
  if (failures.length > 0) {
    const summary = `check failed: ${some(failedLabels(failures))}${weakened && `; and the change ${some(findings, 3)}`}`;
    return verdict({ kind: "checks", summary, evidence: `${evidenceOf(failures)}\n\n${weakened}`.trim() }, disputed);
  }
  const advice = isVetted(context, step) ? `If that is meant, add this line to the step: ${lineToAllow(found)}` : "";
  return verdict(
    weakened ? { kind: "guard", summary: `the change ${some(findings, 3)}`, evidence: weakened, advice } : null,
    disputed,
  );
}

/** What a step's change is measured from. For a merge, that is what git would have made of it alone. */
export async function originOf(
  { repository }: Pick<JobServices, "repository">,
  { spec }: StoredStep,
  work: Pick<Work, "base">,
): Promise<string> {
  return spec.added?.merge ? (await mergeTrees(repository.git, work.base, spec.added.merge)).tree : work.base;
}

/** Whether a person handed this step over or approved it. Only such a step can allow a removal. */
function isVetted({ driver }: JobServices, { spec }: StoredStep): boolean {
  return driver.task.record.vetted && !spec.added;
}

async function guard(context: JobContext, step: StoredStep, work: Work): Promise<Finding[]> {
  if (work.commit === work.base) return [];
  const asked = isVetted(context, step) ? [step.spec] : [];
  return guardWork(context, await originOf(context, step, work), work.commit, asked);
}

/** What an agent that drives itself commits has met no guard. So such a task's whole change does, before it leaves. */
export async function guardDeclaredWork(services: JobServices): Promise<string[]> {
  const { db, taskId, task } = services.driver;
  const { tip, accepted = [] } = task.record;
  if (listEvents(db, taskId, { types: ["DECLARED"], last: 1 }).length === 0) return [];
  const asked = listSteps(db, taskId, "completed").flatMap((step) => (isVetted(services, step) ? step.spec : []));
  const findings = messagesOf(await guardWork(services, await forkPoint(services), tip, asked));
  return findings.filter((finding) => !accepted.includes(finding));
}

/** How the change between two commits weakens the checks, beyond what `asked` allows. */
export async function guardWork(
  services: JobServices,
  before: string,
  after: string,
  asked: StepText[],
): Promise<Finding[]> {
  const {
    repository: { git },
    config,
  } = services;
  const change = {
    listing: await diff(git, before, after, tickedPlan(services), ["--name-status", "-z"]),
    read: async (side: "before" | "after", path: string) =>
      (await fileAt(git, side === "before" ? before : after, path))?.toString() ?? null,
  };
  // An agent that ticked another item would have it count as done.
  const protect = [...config.protect, ROADMAP_FILE, DEPENDENCIES_FILE];
  return guardChange(change, { checks: [...config.checks, ...config.final_checks], protect, asked: new Asked(asked) });
}
