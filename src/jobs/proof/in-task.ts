import { failedLabels } from "../../checks/result.ts";
import { traitsOf } from "../../machines/added-steps.ts";
import { type Command, labelOf, plainCommand } from "../../plan/plan.ts";
import { type Finding, lineToAllow } from "../../proof/finding.ts";
import { blocks } from "../../proof/proof.ts";
import type { StepText } from "../../proof/request-lines.ts";
import { addCheckRun } from "../../store/check-runs.ts";
import { listEvents } from "../../store/events.ts";
import { listSteps, type StoredStep } from "../../store/steps.ts";
import { duration } from "../../text/phrases.ts";
import { forkPoint, tickedPlan } from "../briefing.ts";
import type { JobContext, JobServices } from "../context.ts";
import { type Comparison, watchOptions } from "./change.ts";
import { proveChange } from "./prove-change.ts";
import type { Running } from "./runs.ts";

export function comparisonOf(services: JobServices, base: string, head: string, asked: StepText[] = []): Comparison {
  return {
    repository: services.repository,
    config: services.config,
    base,
    head,
    except: tickedPlan(services),
    asked,
    guardsHooks: true,
  };
}

/** Whether a person handed this step over or approved it. Only such a step can allow a removal. */
export function isVetted({ driver }: JobServices, { spec }: StoredStep): boolean {
  const { isAskedFor, isPlanned } = traitsOf(spec);
  return isAskedFor || (driver.task.record.vetted && isPlanned);
}

/** Has the job's host make the proof's runs. They are expected to fail, so they are logged apart from the checks. */
export function runningIn(context: JobContext, own: Command[] = []): Running {
  const { driver, host, job, handle, config } = context;
  let count = 0;
  return {
    checks: config.checks.map(plainCommand),
    own,
    async run(commit, commands, purpose, limitMs) {
      const watch = watchOptions(config, { crosswise: true });
      const order = {
        step: job.step,
        commit,
        commands,
        tolerated: commands.map(labelOf),
        watch,
        limitMs,
        serial: ++count,
      };
      const results = await host.check(order, handle);
      const took = duration(results.reduce((sum, { durationMs }) => sum + durationMs, 0));
      const message = `ran ${purpose} in ${took}: ${failedLabels(results).length > 0 ? "they fail there" : "they pass there"}`;
      driver.log({ type: "proof", step: job.step, jobId: job.id, message });
      return results;
    },
  };
}

/**
 * Compares a whole task with its base, and gives what blocks. A test that one step loosens and the next breaks passes
 * both steps. And what an agent that drives itself has committed has met no guard at all.
 */
export async function proveTask(context: JobContext): Promise<{ findings: Finding[]; isAllLanded: boolean }> {
  const { driver, config } = context;
  const { db, taskId } = driver;
  const { tip, intent, accepted = [] } = driver.task.record;
  const happened = (type: "DECLARED" | "STRAYED") => listEvents(db, taskId, { types: [type], last: 1 }).length > 0;
  const isDeclared = happened("DECLARED");
  const isAllLanded = !isDeclared && !happened("STRAYED");
  const steps = listSteps(db, taskId, "completed");
  const isOneChange =
    isAllLanded &&
    config.final_checks.length === 0 &&
    steps.filter(({ record }) => record.completion?.commit).length < 2;
  const wasProven = listEvents(db, taskId, { types: ["proof"], last: 1 })[0]?.data.tip === tip;
  if (wasProven || isOneChange || (isDeclared ? intent.delivery === "keep" : !config.proof))
    return { findings: [], isAllLanded };

  const approved = steps.flatMap(
    ({ record }) => (record.overridden.length > 0 && record.proof?.findings.filter(blocks)) || [],
  );
  const asked = [
    ...steps.flatMap((step) => (isVetted(context, step) ? step.spec : [])),
    { title: "", body: lineToAllow(approved) },
  ];
  const running = { ...runningIn(context), finalChecks: config.final_checks.map(plainCommand) };
  const proof = await proveChange(comparisonOf(context, await forkPoint(context), tip, asked), running);
  for (const label of proof.unsteady ?? []) {
    const run = { label, passed: true, flaky: true, ending: "", output: "", durationMs: 0 };
    addCheckRun(db, taskId, { ...run, jobId: context.job.id, step: null, tree: "" });
  }
  // The guard has followed each test from step to step, which it cannot do as well across them all.
  const findings = proof.findings.filter(
    (finding) => blocks(finding) && (isDeclared || finding.kind !== "weakened") && !accepted.includes(finding.message),
  );
  if (findings.length === 0)
    driver.log({
      type: "proof",
      jobId: context.job.id,
      message: "compared the whole task with its base",
      data: { tip },
    });
  return { findings, isAllLanded };
}
