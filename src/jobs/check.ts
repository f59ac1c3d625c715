import { KnownRuns } from "../checks/known-runs.ts";
import { type CheckResult, evidenceOf, failedLabels, passedLabels } from "../checks/result.ts";
import type { Config } from "../config/config.ts";
import type { Report } from "../engine/executor.ts";
import { ownCommands } from "../engine/own-commands.ts";
import { checksOfTarget } from "../engine/target-checks.ts";
import { invariant } from "../errors.ts";
import { mergeTrees } from "../git/objects.ts";
import type { CheckOrder } from "../hosts/job-host.ts";
import { filesWithMarkers, MARKERS_FIX, speaksOfConflicts } from "../hosts/markers.ts";
import { traitsOf } from "../machines/added-steps.ts";
import type { Setback } from "../machines/setback.ts";
import type { Work } from "../machines/step-context.ts";
import { type Command, labelOf, plainCommand } from "../plan/plan.ts";
import { lineToAllow, messagesOf } from "../proof/finding.ts";
import { blocks, NO_PROOF, type Proof } from "../proof/proof.ts";
import { addCheckRun, checkRunsOn, listCheckRuns } from "../store/check-runs.ts";
import type { StoredStep } from "../store/steps.ts";
import { bullets } from "../text/markdown.ts";
import { duration, some } from "../text/phrases.ts";
import { conflictWithTip } from "./conflicts.ts";
import { ended, type JobContext, type JobServices } from "./context.ts";
import { watchOptions } from "./proof/change.ts";
import { comparisonOf, isVetted, runningIn } from "./proof/in-task.ts";
import { proveChange } from "./proof/prove-change.ts";
import { mayBuild } from "./proof/testing-checks.ts";
import { type CheckVerdict, contradicts, describeRewrite, isUnsteady, verdictsOf } from "./proof/verdict.ts";
import { secretsInCommit, secretsToRemove } from "./secrets/in-task.ts";
import { undoneCodeIn } from "./undone.ts";

export interface Checked {
  results: CheckResult[];
  /** Those that failed and had to pass. */
  failures: CheckResult[];
}

/**
 * Runs commands on a commit and stores the results. What has passed on this very tree runs again only if the rest may
 * need what it builds. A `fresh` run is in a new worktree, and only another such run can stand for it. `base` is what
 * the commit is measured from, by default the task's base. `unsteady` are commands that have failed on its code before.
 */
export async function runChecks(
  context: JobContext,
  at: Pick<Work, "commit" | "tree"> & { base?: string; files?: string[]; isBase?: boolean; unsteady?: string[] },
  commands: Command[],
  tolerated: string[] = [],
  fresh = false,
): Promise<Checked> {
  const { driver, host, job, handle } = context;
  const wanted = new Map(commands.map((command) => [labelOf(command), command]));
  const earlier = checkRunsOn(driver.db, job.taskId, at.tree).filter(({ label }) => wanted.has(label));
  const known = earlier.filter(({ passed, label }) => passed && !at.unsteady?.includes(label));
  const mayReuse = !fresh || wanted.size === 0 || driver.task.record.freshTip === at.commit;
  if (mayReuse && known.length === wanted.size) return { results: known, failures: [] };
  const watch = watchOptions(context.config, { cover: at.files ?? [] });
  const order = { step: job.step, commit: at.commit, commands: [...wanted.values()], watch };
  const whole = { ...order, tolerated, fresh, searchesTests: at.isBase };
  const rest = fresh ? null : await runTheRest(context, whole, at.tree, passedLabels(known));
  const ran = rest ?? (await host.check(whole, handle));
  new KnownRuns(context.repository.commonDir).save(at.tree, ran);
  const hasFlaked = (result: CheckResult) =>
    at.unsteady?.includes(result.label) || (!at.isBase && earlier.some((run) => contradicts(result, run)));
  const base = at.isBase ? at.commit : (at.base ?? driver.task.base);
  const { red, redAtStart } = driver.task.record;
  let serial = 0;
  const results = await verdictsOf(
    ran.map((result) => (hasFlaked(result) ? { ...result, flaky: true } : result)),
    {
      repository: context.repository,
      head: at.commit,
      base,
      steadyOn: at.isBase ? undefined : madeUnsteady(context, base),
      red: tolerated.filter((label) => red.includes(label) || redAtStart.includes(label)),
      run: (commit, repeat) =>
        host.check({ ...order, commit, tolerated: [...wanted.keys()], repeat, serial: --serial }, handle),
    },
  );
  driver.db.jot(() => {
    for (const result of results) recordRun(context, result, at);
  });
  const isTolerated = ({ label, isExcused }: CheckVerdict) =>
    isExcused ?? (tolerated.includes(label) && !red.includes(label) && !redAtStart.includes(label));
  const kept = rest ? known.filter(({ label }) => !results.some((result) => result.label === label)) : [];
  return {
    results: [...kept, ...results],
    failures: results.filter((result) => !result.passed && !isTolerated(result)),
  };
}

/** The checks that this step, or the task as a whole, was found to make unsteady, each with the commit before that. */
function madeUnsteady({ driver, job }: JobContext, base: string): Map<string, string> {
  const runs = listCheckRuns(driver.db, job.taskId).filter(isUnsteady);
  const blamed = (step: string | null, steadyOn: string) =>
    runs.filter((run) => run.step === step).map(({ label }) => [label, steadyOn] as const);
  return new Map([...blamed(job.step, base), ...blamed(null, driver.task.base)]);
}

/**
 * Runs an order without what has `passed` on its tree, but for builds. Null if that saves nothing, or if something
 * fails, as it may for want of what was left out.
 */
async function runTheRest(
  { driver, host, handle, repository }: JobContext,
  order: CheckOrder,
  tree: string,
  passed: string[],
): Promise<CheckResult[] | null> {
  const known = new KnownRuns(repository.commonDir);
  const commands = order.commands.filter(
    (command) => !passed.includes(labelOf(command)) || mayBuild(command, known.find(tree, labelOf(command))),
  );
  if (commands.length === order.commands.length) return null;
  const results = await host.check({ ...order, commands, tolerated: commands.map(labelOf) }, handle);
  const { red } = driver.task.record;
  return failedLabels(results).every((label) => red.includes(label) && order.tolerated.includes(label))
    ? results
    : null;
}

function recordRun(
  { driver, job }: JobContext,
  result: CheckResult,
  { tree, isBase }: { tree: string; isBase?: boolean },
): void {
  const { label, passed, flaky, ending, durationMs, output } = result;
  const pass = flaky ? "failed, then passed when run again alone" : "passed";
  const message = `${label} ${passed ? pass : `failed (${ending})`} in ${duration(durationMs)}`;
  // A pass that was refused a folder must not stand for the next run, which may have that folder.
  if (!(isBase && passed && result.hindrance?.refused.length))
    addCheckRun(driver.db, job.taskId, { ...result, jobId: job.id, step: job.step, tree });
  const data = { label, passed, flaky, tree, ...((flaky || !passed) && { output: output.slice(-4000) }) };
  driver.log({ type: "check", step: job.step, jobId: job.id, message, data });
  if (isBase && result.rewrote) driver.log({ type: "warning", jobId: job.id, message: describeRewrite(result) });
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

/** Judges a step's commit: conflicts first, then the checks, and then the proof. */
export async function check(context: JobContext, step: StoredStep): Promise<Report> {
  const { work, disputes } = step.record;
  invariant(work, "a step that is checked has work");
  const conflict = await conflictWithTip(context, step);
  if (conflict) return ended(context, { type: "CHECKED", setback: conflict, disputed: [] });
  const mayHoldMarkers = !step.record.conflicted && speaksOfConflicts(step.spec.body);
  const marked = mayHoldMarkers ? [] : await filesWithMarkers(context.repository.git, work.base, work.commit);
  if (marked.length > 0) {
    const summary = `conflict markers are left in ${some(marked)}`;
    return ended(context, {
      type: "CHECKED",
      setback: { kind: "conflict", summary, evidence: MARKERS_FIX },
      disputed: [],
    });
  }
  // On an older base, a check that has since turned green may still be red. Landing holds it to the tip's standard.
  const { tip, red, redAtStart } = context.driver.task.record;
  const own = await ownCommands(context, step);
  const [commands, tolerated] = checksFor(context, own, work.base === tip ? red : redAtStart);
  const contested = disputes.map(({ command }) => command);
  const fresh = traitsOf(step.spec).needsNewWorktree;
  const run = (unsteady?: string[]) =>
    runChecks(context, { ...work, unsteady }, commands, [...tolerated, ...contested], fresh);
  const { results, failures } = await run();
  const disputed = failedLabels(results).filter((label) => contested.includes(label));
  const passed = own.filter((command) => passedLabels(results).includes(labelOf(command)));
  const proof = await proveStep(context, step, work, failures.length === 0 ? passed : null);
  const failed = proof.unsteady ? (await run(proof.unsteady)).failures : failures;
  const setback = setbackOf(failed, proof, isVetted(context, step)) ?? (await undoneCodeIn(context, step, work));
  return ended(context, { type: "CHECKED", setback, disputed, proof });
}

/** `mayAllow` says that a line in the step could allow what weakens the checks. */
function setbackOf(failures: CheckResult[], proof: Proof, mayAllow: boolean): Setback | null {
  const blocking = proof.findings.filter(blocks);
  const found = `the change ${some(messagesOf(blocking), 3)}`;
  const weakening = blocking.filter(({ kind }) => kind !== "secret");
  const toUndo = [
    secretsToRemove(blocking.filter(({ kind }) => kind === "secret")),
    weakening.length > 0 && `Put these right, which weaken the checks:\n\n${bullets(messagesOf(weakening))}`,
  ]
    .filter(Boolean)
    .join("\n\n");
  if (failures.length > 0) {
    const summary = `check failed: ${some(failedLabels(failures))}${toUndo && `; and ${found}`}`;
    return { kind: "checks", summary, evidence: `${evidenceOf(failures)}\n\n${toUndo}`.trim() };
  }
  const advice =
    mayAllow && weakening.length > 0 ? `If that is meant, add this line to the step: ${lineToAllow(weakening)}` : "";
  return toUndo ? { kind: "guard", summary: found, evidence: toUndo, advice } : null;
}

/** `own` are the step's commands that passed, or null if a check failed. What a merge brings in is not run crosswise. */
async function proveStep(context: JobContext, step: StoredStep, work: Work, own: Command[] | null): Promise<Proof> {
  if (work.commit === work.base) return NO_PROOF;
  const asked = isVetted(context, step) ? [step.spec] : [];
  const config = !traitsOf(step.spec).isPlanned ? await withTargetChecks(context) : context.config;
  const comparison = comparisonOf({ ...context, config }, await originOf(context, step, work), work.commit, asked);
  const merge = traitsOf(step.spec).merge;
  const secrets = await secretsInCommit(context, work.commit, merge ? [work.base, merge] : [work.base]);
  const proof = await proveChange(comparison, own && !merge ? runningIn(context, own) : null);
  return { ...proof, findings: [...secrets, ...proof.findings] };
}

/** A repair may be of a check that only the target has, whose scripts are guarded like those of the task's own. */
async function withTargetChecks({ repository, driver, config }: JobServices): Promise<Config> {
  const { checks } = await checksOfTarget(repository, driver.task.target, config);
  return { ...config, final_checks: checks.filter((check) => !config.checks.includes(check)) };
}

/** What a step's change is measured from. For a merge, that is what git would have made of it alone. */
export async function originOf(
  { repository }: Pick<JobServices, "repository">,
  { spec }: StoredStep,
  work: Pick<Work, "base">,
): Promise<string> {
  const { merge } = traitsOf(spec);
  return merge ? (await mergeTrees(repository.git, work.base, merge)).tree : work.base;
}
