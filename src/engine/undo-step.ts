import { PawlError } from "../errors.ts";
import { revertStep, traitsOf } from "../machines/added-steps.ts";
import { eventsOfType, lastEventId } from "../store/events.ts";
import type { Changed } from "../store/requests.ts";
import { dropRestorePointsAfter, listRestorePoints, type RestorePoint } from "../store/restore-points.ts";
import { findStep, linkSteps, listSteps, removeStep, type StoredStep, withDependants } from "../store/steps.ts";
import { undoneSteps } from "../store/undone.ts";
import { carryOnCommand } from "../text/commands.ts";
import { shellWord } from "../text/phrases.ts";
import type { Driver } from "./driver.ts";
import { type History, type Landed, withCommits } from "./history.ts";
import { untickInPlace } from "./plan-ticks.ts";
import { isStepOnTarget } from "./reconcile-steps.ts";
import { requireStep } from "./steps.ts";

/** Where the branch goes back to, and the steps that then land again. */
interface Rewrite {
  point: RestorePoint;
  replayed: Landed[];
}

export async function requireUndoable(driver: Driver, history: History, given: string): Promise<void> {
  const { db, taskId, task } = driver;
  const { anchor, state, spec, record } = driver.step(requireStep(driver, given));
  const [name, { merge, reverts }] = [shellWord(task.name), traitsOf(spec)];
  const refuse = (why: string) => new PawlError("CANNOT_UNDO", why);
  const byRevising = `To have its work taken out: pawl revise ${name} "…"`;
  if (task.state === "abandoned") throw refuse(`${task.name} was abandoned, so nothing on its branch will be merged.`);
  if (state === "skipped")
    throw refuse(`${anchor} is skipped already. To build it: pawl retry ${name} --step ${anchor}`);
  if (reverts)
    throw refuse(`${anchor} is itself an undo. To take it back: pawl retry ${name} --step ${reverts.anchor}`);
  if (state !== "completed" && !record.isReplayed)
    throw refuse(`${anchor} has not landed. To leave it out, once no run is going: pawl run ${name} --skip ${anchor}`);
  if (merge || (record.completion?.how === "declared" && !record.completion.commit))
    throw refuse(`${anchor} has no commit of its own. ${byRevising}`);
  if (undoneSteps(db, taskId).some(({ step }) => step.anchor === anchor))
    throw refuse(`${anchor} is being undone already. To carry on: ${carryOnCommand(task)}`);
  await requireOffTarget(driver, history, anchor);
  if (await history.hasStrayed())
    throw refuse(`${task.branch} has a commit that Pawl did not put there. Settle that first: ${carryOnCommand(task)}`);
}

/** A step, and those that depend on it and are still a part of the task. */
export function stepsToUndo(driver: Driver, anchor: string, steps = listSteps(driver.db, driver.taskId)): StoredStep[] {
  const already = new Set(undoneSteps(driver.db, driver.taskId).map(({ step }) => step.anchor));
  return withDependants(steps, [requireStep(driver, anchor)]).filter(
    (step) => step.state !== "skipped" && !already.has(step.anchor),
  );
}

/** What the target has cannot be taken back on the task's branch. */
export async function requireOffTarget(driver: Driver, history: History, anchor: string): Promise<void> {
  const { name, target } = driver.task;
  const step = findStep(driver.db, driver.taskId, anchor);
  if (!step?.record.completion || !(await isStepOnTarget(driver, history, step))) return;
  const fix = `Use \`git revert\` there. To have its work taken out: pawl revise ${shellWord(name)} "…"`;
  throw new PawlError("CANNOT_UNDO", `${anchor} is on ${target} already. ${fix}`);
}

/**
 * Takes a step and those that depend on it off the branch. Gives what then tells the store. It only ever moves the
 * branch back, to a tree that was checked. What is to go forward again is left in the landing queue, which checks it.
 */
export async function planUndo(driver: Driver, history: History, anchor: string): Promise<() => Partial<Changed>> {
  const { db, taskId } = driver;
  const steps = listSteps(db, taskId);
  const undone = stepsToUndo(driver, anchor, steps);
  const landings = new Map(eventsOfType(db, taskId, "LANDED").map(({ step, id }) => [step, id]));
  const landedAt = (step: StoredStep) => landings.get(step.anchor) ?? 0;
  const landed = withCommits(undone).sort((a, b) => landedAt(b) - landedAt(a));
  const oldest = landed.at(-1);
  const rewrite = oldest && (await planRewrite(driver, history, withCommits(steps), landed, landedAt(oldest)));
  const apply = rewrite ? await rewind(driver, history, rewrite, landedAt) : await revert(driver, history, landed);
  // A step that is to be reverted stays completed until its revert lands.
  const gone = undone.filter(({ record }) => rewrite || !record.completion?.commit);
  untickInPlace(driver, new Set([...gone, ...(rewrite?.replayed ?? [])].map((step) => step.anchor)));
  return () => {
    for (const { anchor: each, record } of gone) {
      const commit = record.completion?.commit ?? (record.isReplayed ? record.work?.commit : null);
      driver.toStep(each, { type: "UNDO", commit: commit ?? null });
    }
    const changed = apply();
    linkSteps(db, taskId);
    return { ...changed, undone: undone.map((step) => step.anchor) };
  };
}

/** Null if the history must stay: others have it, or it holds a commit that Pawl could not make again, such as a person's. */
async function planRewrite(
  { db, taskId }: Driver,
  history: History,
  all: Landed[],
  undone: Landed[],
  firstLanding: number,
): Promise<Rewrite | null> {
  const point = listRestorePoints(db, taskId).findLast(({ eventId }) => eventId < firstLanding);
  const later = point && (await history.rewritableSince(point.record.tip));
  if (!later?.[0] || !point || (await history.isOnTarget(later[0]))) return null;
  const own = all.filter(({ spec, record }) => record.completion?.how === "landed" && !traitsOf(spec).merge);
  const stepOf = new Map(own.map((step) => [step.commit, step]));
  // The gardener's commits are dropped, since they describe the undone work too. It writes them anew at the end.
  const gardened = eventsOfType(db, taskId, "LANDED").flatMap(({ step, data }) => (step ? [] : data.commit));
  const isKnown = later.every((commit) => stepOf.has(commit) || gardened.includes(commit));
  if (!isKnown || !undone.every(({ commit }) => later.includes(commit))) return null;
  const kept = later.filter((commit) => !undone.some((step) => step.commit === commit));
  return { point, replayed: kept.flatMap((commit) => stepOf.get(commit) ?? []) };
}

async function rewind(
  driver: Driver,
  history: History,
  { point, replayed }: Rewrite,
  landedAt: (step: StoredStep) => number,
): Promise<() => Partial<Changed>> {
  const { db, taskId } = driver;
  const replays = await Promise.all(replayed.map(async (step) => ({ step, work: await history.workOf(step) })));
  const { tip, checkedTip, red, baselined } = point.record;
  const refs = await history.rewind(tip);
  return () => {
    for (const { step, work } of replays)
      driver.toStep(step.anchor, { type: "REPLAY", work, order: step.record.landingOrder ?? landedAt(step) });
    // A merge of the target that is under way has the old tip as a parent. Delivery asks for it again.
    for (const { anchor, spec, state } of listSteps(db, taskId)) {
      if (!traitsOf(spec).merge || state === "completed") continue;
      driver.toStep(anchor, { type: "RESET" });
      removeStep(db, taskId, anchor);
    }
    const record = { ...driver.task.record, tip, checkedTip, red, baselined, review: null, garden: null };
    driver.toTask({ type: "RESTORE", record });
    dropRestorePointsAfter(db, taskId, point.id);
    return { replayed: replayed.map(({ anchor }) => anchor), refs };
  };
}

/** Makes the opposite of each commit, newest first, for added steps to land. */
async function revert(driver: Driver, history: History, landed: Landed[]): Promise<() => Partial<Changed>> {
  const opposites = await Promise.all(landed.map(async (step) => ({ step, ...(await history.oppositeOf(step)) })));
  return () => {
    const added = opposites.map(({ step, work }) => {
      const anchor = driver.addStep(revertStep(step.spec, step.commit, work.files));
      driver.toStep(anchor, { type: "REPLAY", work, order: lastEventId(driver.db) });
      return anchor;
    });
    return { added, refs: opposites.map(({ ref }) => ref) };
  };
}
