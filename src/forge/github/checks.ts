import * as z from "zod";
import { type Check, ForgeError, isFault } from "../forge.ts";
import { type Api, type List, page, pageOf } from "./api.ts";

// A commit's checks come from three places: check runs, statuses, and workflows that have made no run.

const STATES: Record<string, Check["state"]> = {
  SUCCESS: "passed",
  NEUTRAL: "neutral",
  SKIPPED: "skipped",
  FAILURE: "failed",
  ERROR: "failed",
  TIMED_OUT: "failed",
  STARTUP_FAILURE: "invalid",
  CANCELLED: "stopped",
  STALE: "stopped",
  ACTION_REQUIRED: "stopped",
};

function stateOf(conclusion: string | null | undefined): Check["state"] {
  return STATES[conclusion?.toUpperCase() ?? ""] ?? "pending";
}

/** `context` is its name in the branch's rules. One that is run again has the same name and `suite`, and a higher `serial`. */
type Run = Check & { context: string; suite: string; serial: number };

/** One run of a workflow, or all that one app reports. */
interface Suite {
  key: string;
  name: string;
  isWorkflow: boolean;
  state: Check["state"];
  awaitsApproval: boolean;
}

const prose = z.string().nullish();
const SOURCE = "app { name } workflowRun { event workflow { databaseId name } }";
const source = z.object({
  app: z.object({ name: z.string() }).nullish(),
  workflowRun: z
    .object({ event: z.string(), workflow: z.object({ databaseId: z.number().nullable(), name: z.string() }) })
    .nullish(),
});

function suiteOf({ app, workflowRun: run }: z.infer<typeof source>, conclusion?: string | null): Suite {
  const name = run?.workflow.name ?? app?.name ?? "a workflow";
  const awaitsApproval = conclusion?.toUpperCase() === "ACTION_REQUIRED";
  // Two workflows may have the same name.
  const key = run ? `${run.workflow.databaseId} ${run.event}` : name;
  return { key, name, isWorkflow: Boolean(run), state: stateOf(conclusion), awaitsApproval };
}

const reported = z.object({ name: z.string(), conclusion: prose, title: prose, summary: prose });

function runOf(suite: Suite, id: number | null, each: z.infer<typeof reported>, isRequired = false): Run {
  return {
    name: suite.isWorkflow ? `${suite.name} / ${each.name}` : each.name,
    state: stateOf(each.conclusion),
    isRequired,
    summary: [each.title, each.summary].filter(Boolean).join("\n"),
    job: suite.isWorkflow ? id : null,
    context: each.name,
    suite: suite.key,
    serial: id ?? 0,
  };
}

const checkRun = reported
  .extend({ databaseId: z.number().nullable(), isRequired: z.boolean().optional(), checkSuite: source })
  .transform((each) => runOf(suiteOf(each.checkSuite), each.databaseId, each, each.isRequired));

const status = z
  .object({ context: z.string(), state: z.string(), description: prose, isRequired: z.boolean().optional() })
  .transform(({ context: name, state: conclusion, description: summary, isRequired }) =>
    runOf(suiteOf({ app: { name: "" } }), null, { name, conclusion, summary }, isRequired),
  );

/** Whether a check is required can only be asked of a pull request. */
function runsIn(pull?: number): List<Run> {
  const required = pull ? `isRequired(pullRequestNumber: ${pull})` : "";
  return {
    on: "StatusCheckRollup",
    field: "contexts",
    fields: `... on CheckRun { name databaseId conclusion title summary ${required} checkSuite { ${SOURCE} } }
      ... on StatusContext { context state description ${required} }`,
    item: z.union([checkRun, status]),
  };
}

export function commitFields(pull?: number): string {
  const suites = `checkSuites(last: 100) { nodes { status conclusion ${SOURCE} } }`;
  return `oid statusCheckRollup { id ${pageOf(runsIn(pull))} } ${suites}`;
}

const suite = source
  .extend({ status: z.string(), conclusion: prose })
  .transform((each) => suiteOf(each, each.status === "COMPLETED" ? (each.conclusion ?? "NEUTRAL") : null));

export const commit = z.object({
  oid: z.string(),
  statusCheckRollup: z.object({ id: z.string(), contexts: page }).nullish(),
  checkSuites: z.object({ nodes: z.array(suite.nullable()).nullable() }).nullish(),
});

/** The names that a branch's protection and its rulesets ask for. */
export const RULE_FIELDS = `refUpdateRule { requiredStatusCheckContexts }
  rules(first: 100) { nodes { parameters { ... on RequiredStatusChecksParameters { requiredStatusChecks { context } } } } }`;

const contexts = z.object({ requiredStatusChecks: z.array(z.object({ context: z.string() })).default([]) });

export const rules = z.object({
  refUpdateRule: z.object({ requiredStatusCheckContexts: z.array(z.string()).nullish() }).nullish(),
  rules: z.object({ nodes: z.array(z.object({ parameters: contexts.nullish() }).nullable()).nullable() }).nullish(),
});

export function requiredBy(branch: z.infer<typeof rules> | null): string[] {
  const ruled = (branch?.rules?.nodes ?? []).flatMap((rule) => rule?.parameters?.requiredStatusChecks ?? []);
  return [...(branch?.refUpdateRule?.requiredStatusCheckContexts ?? []), ...ruled.map(({ context }) => context)];
}

export interface Reported {
  runs: Run[];
  suites: Suite[];
}

export function cannotReadChecks(forbidden: unknown[]): boolean {
  return forbidden.includes("statusCheckRollup") || forbidden.includes("checkSuites");
}

export async function reportedOn(api: Api, at: z.infer<typeof commit> | undefined, pull?: number): Promise<Reported> {
  const rollup = at?.statusCheckRollup;
  const runs = rollup ? await api.all(rollup.id, runsIn(pull), rollup.contexts) : [];
  return { runs, suites: at?.checkSuites?.nodes?.flatMap((each) => each ?? []) ?? [] };
}

const workflowRun = z.object({
  id: z.number(),
  workflow_id: z.number(),
  name: prose,
  event: z.string(),
  conclusion: prose,
});

/** A fine-grained token can read no check run of a private repository. It can read the jobs of Actions, and statuses. */
export async function reportedByRest(api: Api, oid: string): Promise<Reported> {
  try {
    const all = await api.list(`actions/runs?head_sha=${oid}`, "workflow_runs", workflowRun);
    const latest = new Map(all.toSorted((a, b) => a.id - b.id).map((run) => [`${run.workflow_id} ${run.event}`, run]));
    const found: Reported = { runs: await api.list(`commits/${oid}/status`, "statuses", status), suites: [] };
    for (const { id, workflow_id: databaseId, name, event, conclusion } of latest.values()) {
      const workflow = suiteOf(
        { workflowRun: { event, workflow: { databaseId, name: name ?? "a workflow" } } },
        conclusion,
      );
      const jobs = await api.list(`actions/runs/${id}/jobs`, "jobs", reported.extend({ id: z.number() }));
      found.suites.push(workflow);
      found.runs.push(...jobs.map((job) => runOf(workflow, job.id, job)));
    }
    return found;
  } catch (error) {
    if (!isFault(error, "forbidden")) throw error;
    throw new ForgeError("forbidden", "gh's token cannot read CI. Let it read Actions and Commit statuses");
  }
}

/**
 * The latest run of each check, and each workflow that has none. Where the branch requires no check, all are required.
 * `expected` are names that GitHub waits for, whether or not they have reported.
 */
export function checksFrom({ runs, suites }: Reported, required: string[] = [], expected: string[] = []) {
  const latest = new Map(runs.toSorted((a, b) => a.serial - b.serial).map((run) => [`${run.suite} ${run.name}`, run]));
  const hasRequired = required.length > 0 || runs.some(({ isRequired }) => isRequired);
  const isNamed = (run: Run) => !hasRequired || run.isRequired || required.includes(run.context);
  // GitHub skips a job when one that it needs does not pass, counts that as a pass, and does not say which it needs.
  const skipped = [...latest.values()].filter((run) => run.job !== null && run.state === "skipped" && isNamed(run));
  const mayBeNeeded = ({ state, suite }: Run) =>
    (state === "failed" || state === "stopped") && skipped.some((run) => run.suite === suite);
  const checks = [...latest.values()].map((run): Check => {
    const { name, state, summary, job } = run;
    return { name, state, summary, job, isRequired: isNamed(run) || mayBeNeeded(run) };
  });
  const workflows = [...new Map(suites.map((each) => [each.key, each])).values()].flatMap((each) => {
    const state = stateOfSuite(each, runs);
    // Nobody can tell which checks it would have run, so one that was kept from starting is never optional.
    const isRequired = !hasRequired || state === "invalid" || each.awaitsApproval;
    return state ? { name: each.name, state, isRequired } : [];
  });
  const absent = expected
    .filter((name) => !runs.some(({ context }) => context === name))
    .map((name) => ({ name, state: "pending" as const, isRequired: true }));
  checks.push(...[...workflows, ...absent].map((each) => ({ ...each, summary: "", job: null })));
  return { checks, hasRequired };
}

/** Null if its runs say all that there is to say. An app's suite stays queued for good if the app has nothing to report. */
function stateOfSuite({ key, isWorkflow, state, awaitsApproval }: Suite, runs: Run[]): Check["state"] | null {
  if (state === "pending") return isWorkflow ? state : null;
  if (runs.some((run) => run.suite === key)) return null;
  if (state === "failed" || state === "invalid") return "invalid";
  return awaitsApproval || (state === "stopped" && isWorkflow) ? "stopped" : null;
}
