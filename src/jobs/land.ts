import { evidenceOf, failedLabels, passedLabels } from "../checks/result.ts";
import { advance } from "../engine/branch.ts";
import type { Report } from "../engine/executor.ts";
import { ownCommands } from "../engine/own-commands.ts";
import { tickInPlace, tickOf } from "../engine/plan-ticks.ts";
import { invariant } from "../errors.ts";
import type { Git } from "../git/git.ts";
import { commitTree, isAncestor, readCommit, treeOf } from "../git/objects.ts";
import { mergeWithTicks } from "../hosts/merge-ticks.ts";
import { traitsOf } from "../machines/added-steps.ts";
import type { Setback } from "../machines/setback.ts";
import { upheldCommands, type Work } from "../machines/step-context.ts";
import { type Command, labelOf } from "../plan/plan.ts";
import type { Tick } from "../plan/read.ts";
import type { Job } from "../store/jobs.ts";
import type { Outcome } from "../store/tasks.ts";
import { some } from "../text/phrases.ts";
import { tickedPlan } from "./briefing.ts";
import { checksFor, runChecks } from "./check.ts";
import { conflictSetback } from "./conflicts.ts";
import { type JobContext, type JobServices, NOTHING } from "./context.ts";
import { runFinalChecks } from "./final-checks.ts";

/** A commit that waits to land: a step's, or the gardener's. */
interface Waiting {
  job: Job;
  work: Work;
  merge: string | null;
  /** What must pass when it lands, beside the configured checks. */
  commands: Command[];
  ticks: Tick[];
  /** A revision gets no commit if it has nothing left to change, as after an undo. */
  isRevision?: boolean;
}

type Top = Pick<Work, "commit" | "tree">;

/** Lands all that waits: together if the top of them all is green, and otherwise one by one. */
export async function land(context: JobContext, jobs: readonly Job[]): Promise<Report> {
  const queue = await Promise.all(jobs.map((job) => waitingFor(context, job)));
  if ((await tryLanding(context, queue)) !== "red") return NOTHING;
  for (const waiting of queue) {
    if ((await tryLanding({ ...context, job: waiting.job }, [waiting])) === "overtaken") break;
  }
  return NOTHING;
}

async function waitingFor(services: JobServices, job: Job): Promise<Waiting> {
  const { driver } = services;
  if (job.step === null) {
    const work = driver.task.record.garden?.work;
    invariant(work, "the gardener's commit exists");
    return { job, work, merge: null, commands: [], ticks: [] };
  }
  const { spec, record } = driver.step(job.step);
  invariant(record.work, "a step that lands has work");
  const waived = upheldCommands(record);
  const commands = (await ownCommands(services, { spec, record })).filter(
    (command) => !waived.includes(labelOf(command)),
  );
  const { merge, kind } = traitsOf(spec);
  return { job, work: record.work, merge, commands, ticks: [tickOf(spec)], isRevision: kind === "revise" };
}

function bounce({ job }: Waiting, setback: Setback): Outcome {
  return { job: job.id, event: { type: "BOUNCED", setback } };
}

/** Replays each commit onto the one before. One that conflicts is sent back. */
async function replayAll(context: JobContext, queue: Waiting[], tip: string) {
  const replayed: (Waiting & { commit: string | null })[] = [];
  const bounced: Outcome[] = [];
  let last: Top | null = null;
  for (const waiting of queue) {
    const next: Top | { conflicts: string[] } | null = await replay(context, waiting, last?.commit ?? tip);
    if (next && "conflicts" in next) {
      bounced.push(bounce(waiting, conflictSetback(next.conflicts)));
      continue;
    }
    replayed.push({ ...waiting, commit: next?.commit ?? null });
    last = next ?? last;
  }
  return { replayed, bounced, last };
}

/** Replays the commits onto the tip, checks the top, and moves the branch once. `red` leaves several unjudged. */
async function tryLanding(context: JobContext, queue: Waiting[]): Promise<"settled" | "red" | "overtaken"> {
  const { driver, repository } = context;
  const { tip } = driver.task.record;
  const { replayed, bounced, last } = await replayAll(context, queue, tip);
  const [first] = replayed;
  if (!first) return driver.finish(bounced) ? "settled" : "overtaken";

  const top = last ?? { commit: tip, tree: await treeOf(repository.git, tip) };
  // The gardener's commit is the last, so its run is the task's final one.
  const { failed, evidence, passed, final } = await (first.job.step === null
    ? runFinalChecks(context, top).then((result) => ({ ...result, passed: result.final.passed }))
    : checkLanding(context, top, replayed));
  if (failed.length > 0) {
    if (queue.length > 1) return "red";
    const summary = `together with what has landed, check failed: ${some(failed)}`;
    return driver.finish([...bounced, bounce(first, { kind: "red-merge", summary, evidence })])
      ? "settled"
      : "overtaken";
  }
  const landed = replayed.map(({ job, commit, commands }): Outcome => {
    const binding = new Set([...context.config.checks, ...commands.map(labelOf)]);
    return { job: job.id, event: { type: "LANDED", commit, passed: passed.filter((label) => binding.has(label)) } };
  });
  const advanced: Outcome = { job: null, event: { type: "ADVANCED", tip: top.commit, passed, final } };
  if (!(await advance(repository, driver, tip, top.commit, [advanced, ...landed, ...bounced]))) return "overtaken";
  await tickInPlace(
    repository,
    driver,
    replayed.flatMap(({ ticks }) => ticks),
  );
  return "settled";
}

async function checkLanding(context: JobContext, top: Top, queue: Waiting[]) {
  const own = queue.flatMap(({ commands }) => commands);
  const { results, failures } = await runChecks(
    context,
    { ...top, base: context.driver.task.record.tip },
    ...checksFor(context, own, context.driver.task.record.red),
  );
  return {
    failed: failedLabels(failures),
    evidence: evidenceOf(failures),
    passed: passedLabels(results),
    final: undefined,
  };
}

/** One commit, made again on `onto`. Null if it has nothing to commit. */
async function replay(
  services: JobServices,
  { work, merge, ticks, isRevision }: Waiting,
  onto: string,
): Promise<Top | { conflicts: string[] } | null> {
  const {
    repository: { git },
    habits: { sign },
  } = services;
  if (work.commit === work.base) return null;
  if (work.base === onto && !sign) return work;
  const { tree, conflicts } =
    work.base === onto
      ? { tree: work.tree, conflicts: [] }
      : await mergeWithTicks(git, merge ? onto : await following(git, onto, work.base), work.commit, {
          path: tickedPlan(services)[0],
          ticks,
        });
  if (conflicts.length > 0) return { conflicts };
  if (isRevision && tree === (await treeOf(git, onto))) return null;
  const parents = merge ? [onto, merge] : [onto];
  return { tree, commit: await commitTree(git, { ...(await readCommit(git, work.commit)), tree, parents, sign }) };
}

/** A commit with `onto`'s files that follows from `base`, so that a merge with it takes only what changed since `base`. */
async function following(git: Git, onto: string, base: string): Promise<string> {
  if (await isAncestor(git, base, onto)) return onto;
  return commitTree(git, { tree: await treeOf(git, onto), parents: [base], message: "Replay\n" });
}
