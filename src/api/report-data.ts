import type { TaskRef, Workspace } from "../engine/workspace.ts";
import { traitsOf } from "../machines/added-steps.ts";
import type { EventType } from "../machines/effects.ts";
import { inDependencyOrder } from "../plan/graph.ts";
import { isRole, ROLE_TABLE, type RoleWork } from "../roles/roles.ts";
import { reconcile } from "../run/reconcile.ts";
import { learnSecrets } from "../run/secrets.ts";
import { type CheckRun, latestRuns, listCheckRuns } from "../store/check-runs.ts";
import { type LoggedEvent, listEvents } from "../store/events.ts";
import { type Job, listJobs } from "../store/jobs.ts";
import { listSteps, type StoredStep } from "../store/steps.ts";
import type { Task } from "../store/tasks.ts";
import { readIfPresent } from "../system/files.ts";
import { mapStrings } from "../text/redact.ts";
import { filesOf } from "../text/shown-patch.ts";
import type { Diff } from "./change.ts";
import { type Change, changeOf, gardenerChange, patchesOf } from "./patches.ts";
import { planText } from "./plans.ts";
import { type StepView, type TaskView, viewOf } from "./view.ts";

export interface StepReport extends StepView {
  dependsOn: string[];
  jobs: Job[];
  history: LoggedEvent[];
  /** The checks that let it land, on the tree that the branch moved to. Steps that land together share that tree. */
  proof: CheckRun[];
  /** Its other checks, oldest first. */
  runs: CheckRun[];
  diff: Diff | null;
}

/** `does` is null for a job that needs no agent. */
export type ReportedJob = Job & { does: RoleWork | null };

/** All that a report shows, redacted. */
export interface ReportData extends TaskView {
  steps: StepReport[];
  /** The anchors, each after those that it depends on. */
  order: string[];
  jobs: ReportedJob[];
  /** The task's own events. */
  history: LoggedEvent[];
  /** The latest run of each check on the branch's tip. */
  tipRuns: CheckRun[];
  /** Each of its commits that is on the branch, oldest first, and then its work that is not. */
  gardenerDiffs: Diff[];
  /** The demonstrations' pictures as data URLs, by their files. */
  pictures: Record<string, string>;
  /** The plan, while it waits for approval. */
  draft: string;
  lastEventAt: number;
  writtenAt: number;
}

/** Tool calls and agents' chatter are for `pawl log`. */
const HISTORY: EventType[] = [
  "GOAL_GIVEN",
  "PLAN_GIVEN",
  "REFINED",
  "DRAFTED",
  "BASELINED",
  "CODED",
  "CHECKED",
  "REVIEWED",
  "LANDED",
  "BOUNCED",
  "VERIFIED",
  "GARDENED",
  "DELIVERED",
  "STRAYED",
  "UNDONE",
  "RESTORE",
  "ABANDON",
  "APPROVE",
  "RETRY",
  "ANSWER",
  "CLAIM",
  "RELEASE",
  "DECLARE",
  "SKIP",
  "UNDO",
  "REWRITTEN",
  "REPLAY",
  "REVISE",
  "RESET",
  "prompt",
  "decision",
  "note",
  "warning",
  "rescue",
];
/** How many characters of diffs a page holds, so that it stays quick. The steps share them equally. */
const DIFF_CHARS = { all: 12_000_000, most: 600_000 };

/** Diffs by their commit, for a caller that reads one task again and again. */
export type KnownDiffs = Map<string, Diff>;

export async function reportDataOf(
  workspace: Workspace,
  ref: TaskRef,
  known: KnownDiffs = new Map(),
): Promise<ReportData> {
  const driver = workspace.driverFor(ref);
  const { taskId } = driver;
  await Promise.all([learnSecrets(workspace), reconcile(workspace, driver)]);
  const { db, clock, redact } = workspace;
  const { task, view, stored, jobs, runs, events } = db.read(() => ({
    task: driver.task,
    view: viewOf(workspace, taskId),
    stored: new Map(listSteps(db, taskId).map((step) => [step.anchor, step])),
    jobs: listJobs(db, taskId),
    runs: listCheckRuns(db, taskId),
    events: listEvents(db, taskId, { types: [...HISTORY, "ADVANCED"] }),
  }));
  const landedAt = landingTips(events);
  const trees = await treesOf(workspace, [...new Set([task.record.tip, ...landedAt.values()])]);
  const gardened = await gardenerChanges(workspace, task, events);
  const changes = new Map([...stored].map(([anchor, step]) => [anchor, changeOf(step)]));
  await readDiffs(
    workspace,
    task,
    [...changes.values(), ...gardened].filter((change) => change !== null),
    known,
  );
  const history = events.filter(({ type }) => type !== "ADVANCED").map(withoutPrompt);
  const [jobsOf, runsOf, historyOf] = [byKey(jobs, "step"), byKey(runs, "step"), byKey(history, "step")];
  const runsOn = byKey(runs, "tree");
  const runsAt = (commit = "") => runsOn(trees.get(commit) ?? "");
  const steps = view.steps.map((step): StepReport => {
    const { anchor } = step;
    const own = stored.get(anchor);
    // The first pass is what let it land. The same tree may be checked again later, as the task's final one.
    const passes = runsAt(landedAt.get(anchor)).filter(({ label, passed }) => passed && step.passed.includes(label));
    const proof = passes.filter((run) => run === passes.find(({ label }) => label === run.label));
    return {
      ...step,
      dependsOn: own ? dependenciesOf(own, stored) : [],
      jobs: jobsOf(anchor),
      history: historyOf(anchor),
      proof,
      runs: runsOf(anchor).filter((run) => !proof.includes(run)),
      diff: known.get(changes.get(anchor)?.commit ?? "") ?? null,
    };
  });
  const report: Omit<ReportData, "pictures"> = {
    ...view,
    steps,
    order: inDependencyOrder(steps).map(({ anchor }) => anchor),
    jobs: jobs.map((job) => ({ ...job, does: isRole(job.kind) ? ROLE_TABLE[job.kind].does : null })),
    history: historyOf(null),
    tipRuns: latestRuns(runsAt(task.record.tip)),
    gardenerDiffs: gardened.flatMap(({ commit }) => known.get(commit) ?? []),
    draft: view.phase === "approving" ? planText(workspace, taskId) : "",
    lastEventAt: listEvents(db, taskId, { last: 1 })[0]?.at ?? task.updatedAt,
    writtenAt: clock.now(),
  };
  return { ...mapStrings(report, redact), pictures: picturesOf(view) };
}

function picturesOf({ demos }: TaskView): ReportData["pictures"] {
  const all = demos.flatMap(({ before, after }) => [...before.pictures, ...after.pictures]);
  return Object.fromEntries(
    all.flatMap(({ file, type }) => {
      const bytes = readIfPresent(file);
      return bytes ? [[file, `data:${type};base64,${bytes.toString("base64")}`]] : [];
    }),
  );
}

async function gardenerChanges({ repository }: Workspace, task: Task, events: LoggedEvent[]): Promise<Change[]> {
  const landed = events.flatMap(({ type, step, data }) =>
    type === "LANDED" && !step && data.commit ? String(data.commit) : [],
  );
  const range = `${task.base}..${task.record.tip}`;
  const onBranch = (landed.length > 0 && (await repository.git.ask(["rev-list", range, "--"]))) || "";
  const kept = landed.filter((commit) => onBranch.includes(commit));
  const unlanded = task.record.garden?.outcome === "landed" && kept.length > 0 ? null : gardenerChange(task);
  return [...kept.map((commit) => ({ base: `${commit}^`, commit, step: null })), ...(unlanded ? [unlanded] : [])];
}

async function readDiffs(workspace: Workspace, task: Task, changes: Change[], known: KnownDiffs): Promise<void> {
  const roomChars = Math.min(DIFF_CHARS.most, DIFF_CHARS.all / changes.length);
  const unread = changes.filter(({ commit }) => !known.has(commit));
  for await (const { change, patch } of patchesOf(workspace, task, unread)) {
    const { base, commit } = change;
    known.set(commit, { base, commit, files: patch === null ? null : filesOf(patch, roomChars) });
  }
}

/** A revision names no dependency, and waits for all before it. So it is drawn after those that nothing else follows. */
function dependenciesOf({ spec, position }: StoredStep, steps: Map<string, StoredStep>): string[] {
  if (traitsOf(spec).kind !== "revise") return spec.dependsOn;
  const before = [...steps.values()].filter((step) => step.position < position);
  const previous = before.findLast((step) => traitsOf(step.spec).kind === "revise");
  const needed = new Set(before.flatMap((step) => step.spec.dependsOn));
  return previous ? [previous.anchor] : before.flatMap(({ anchor }) => (needed.has(anchor) ? [] : anchor));
}

/** For each step, where the branch moved to when it last landed. */
function landingTips(events: LoggedEvent[]): Map<string, string> {
  const tips = new Map<string, string>();
  let tip = "";
  for (const { type, step, data } of events) {
    if (type === "ADVANCED") tip = String(data.tip);
    if (type === "LANDED" && step) tips.set(step, tip);
  }
  return tips;
}

async function treesOf({ repository: { git } }: Workspace, commits: string[]): Promise<Map<string, string>> {
  const treeOf = async (commit: string) => (await git.objects.read(`${commit}^{tree}`))?.id ?? "";
  return new Map(await Promise.all(commits.map(async (commit) => [commit, await treeOf(commit)] as const)));
}

function withoutPrompt({ data: { prompt: _, ...data }, ...event }: LoggedEvent): LoggedEvent {
  return { ...event, data };
}

function byKey<Item, Key extends keyof Item>(items: Item[], key: Key): (value: Item[Key]) => Item[] {
  const groups = new Map<Item[Key], Item[]>();
  for (const item of items) if (!groups.get(item[key])?.push(item)) groups.set(item[key], [item]);
  return (value) => groups.get(value) ?? [];
}

export type { RoleWork };
