import { commitMessage, defaultSubject } from "../git/message.ts";
import { commitTree, isAncestor, treeOf } from "../git/objects.ts";
import { rescueRef, setRef, workRef } from "../git/refs.ts";
import { type Repository, readHabits } from "../git/repository.ts";
import { revertStep } from "../machines/added-steps.ts";
import type { Work } from "../machines/step-context.ts";
import { listEvents } from "../store/events.ts";
import { dropRestorePointsAfter, listRestorePoints, type RestorePoint } from "../store/restore-points.ts";
import { linkSteps, listSteps, removeStep, type StoredStep, withDependants } from "../store/steps.ts";
import { setOnTask } from "../store/tasks.ts";
import { noteRescue, rewindBranch } from "./branch.ts";
import type { Driver } from "./driver.ts";
import { untickInPlace } from "./plan-ticks.ts";

/** A step with the commit that it has on the branch. */
type Landed = StoredStep & { commit: string };

/** Where the branch goes back to, and the steps that then land again. */
interface Rewrite {
  point: RestorePoint;
  replayed: Landed[];
}

/**
 * Takes a step and those that depend on it off the branch, and ends the request for that. It only ever moves the branch
 * back, to a tree that was checked. What is to go forward again is left in the landing queue, which checks it.
 */
export async function undoStep(repository: Repository, driver: Driver, anchor: string): Promise<void> {
  const { db, taskId } = driver;
  const steps = listSteps(db, taskId);
  const undone = withDependants(steps, [anchor]).filter(({ state }) => state !== "skipped");
  const landings = new Map(listEvents(db, taskId, { types: ["LANDED"] }).map(({ step, id }) => [step, id]));
  const landedAt = (step: StoredStep) => landings.get(step.anchor) ?? 0;
  const landed = withCommits(undone).sort((a, b) => landedAt(b) - landedAt(a));
  const oldest = landed.at(-1);
  const rewrite = oldest && (await planRewrite(repository, driver, withCommits(steps), landed, landedAt(oldest)));
  const apply = rewrite ? await rewind(repository, driver, rewrite) : await revert(repository, driver, landed);

  untickInPlace(driver, new Set([...undone, ...(rewrite?.replayed ?? [])].map((step) => step.anchor)));
  driver.together(() => {
    for (const { anchor: each, record } of undone)
      driver.toStep(each, { type: "UNDO", commit: record.completion?.commit ?? null });
    apply();
    linkSteps(db, taskId);
    setOnTask(db, taskId, "request", null);
  });
}

function withCommits(steps: StoredStep[]): Landed[] {
  return steps.flatMap((step) =>
    step.record.completion?.commit ? { ...step, commit: step.record.completion.commit } : [],
  );
}

/** Null if the history must stay: it was pushed, or holds a commit that Pawl could not make again, such as a person's. */
async function planRewrite(
  { git }: Repository,
  { db, taskId, task: { record } }: Driver,
  all: Landed[],
  undone: Landed[],
  firstLanding: number,
): Promise<Rewrite | null> {
  const point = listRestorePoints(db, taskId).findLast(({ eventId }) => eventId < firstLanding);
  if (!point || record.pullRequest || !(await isAncestor(git, point.record.tip, record.tip))) return null;
  const later = (await git.text(["rev-list", "--reverse", `${point.record.tip}..${record.tip}`])).split("\n");
  const own = all.filter(({ spec, record }) => record.completion?.how === "landed" && !spec.added?.merge);
  const stepOf = new Map(own.map((step) => [step.commit, step]));
  // The gardener's commits are dropped, since they describe the undone work too. It writes them anew at the end.
  const gardened = listEvents(db, taskId, { types: ["LANDED"] }).flatMap(({ step, data }) => (step ? [] : data.commit));
  const isKnown = later.every((commit) => stepOf.has(commit) || gardened.includes(commit));
  if (!isKnown || !undone.every(({ commit }) => later.includes(commit))) return null;
  if (await git.text(["for-each-ref", "--count=1", `--contains=${later[0]}`, "refs/remotes"])) return null;
  const kept = later.filter((commit) => !undone.some((step) => step.commit === commit));
  return { point, replayed: kept.flatMap((commit) => stepOf.get(commit) ?? []) };
}

/** Moves the branch back. Gives what the store must then be told. */
async function rewind(repository: Repository, driver: Driver, { point, replayed }: Rewrite): Promise<() => void> {
  const { db, taskId } = driver;
  const { git } = repository;
  const works = new Map<string, Work>();
  for (const { anchor, commit, record } of replayed) {
    const base = await git.text(["rev-parse", `${commit}^`]);
    works.set(anchor, { base, commit, tree: await treeOf(git, commit), files: record.work?.files ?? [] });
  }
  const { tip, checkedTip, red, baselined } = point.record;
  await rewindBranch(repository, driver, tip);
  return () => {
    for (const [anchor, work] of works) driver.toStep(anchor, { type: "REPLAY", work });
    // A merge of the target that is under way has the old tip as a parent. Delivery asks for it again.
    for (const { anchor, spec, state } of listSteps(db, taskId)) {
      if (!spec.added?.merge || state === "completed") continue;
      driver.toStep(anchor, { type: "RESET" });
      removeStep(db, taskId, anchor);
    }
    const record = { ...driver.task.record, tip, checkedTip, red, baselined, review: null, garden: null };
    driver.toTask({ type: "RESTORE", record });
    dropRestorePointsAfter(db, taskId, point.id);
  };
}

/** Makes the opposite of each commit, newest first. Gives what adds the steps that land them. */
async function revert(repository: Repository, driver: Driver, landed: Landed[]): Promise<() => void> {
  const { git } = repository;
  const { name } = driver.task;
  const { conventional } = await readHabits(repository);
  const reverts: { step: Landed; work: Work }[] = [];
  for (const step of landed) {
    const { anchor, commit: base, spec, record } = step;
    const subject = defaultSubject(`Undo ${spec.title || anchor}`, "revert", conventional);
    const message = commitMessage(`${subject}\n\nThis reverts commit ${base}.`, name, null);
    const tree = await treeOf(git, `${base}^`);
    const commit = await commitTree(git, { tree, parents: [base], message });
    await setRef(git, workRef(name, `revert-${anchor}-0`), commit);
    noteRescue(driver, await setRef(git, rescueRef(name, base), base), anchor, "what was undone");
    const files = record.work?.files ?? (await git.list(["diff", "--name-only", "-z", base, commit]));
    reverts.push({ step, work: { base, commit, tree, files } });
  }
  return () => {
    for (const { step, work } of reverts) {
      driver.toTask({ type: "REVISE", step: revertStep(step.spec, step.commit, work.files) });
      const added = listSteps(driver.db, driver.taskId, "pending").at(-1);
      if (added) driver.toStep(added.anchor, { type: "REPLAY", work });
    }
  };
}
