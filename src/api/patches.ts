import type { Workspace } from "../engine/workspace.ts";
import { codeOf } from "../errors.ts";
import { patchesOfCommits, readPatch } from "../git/patches.ts";
import { originOf } from "../jobs/check.ts";
import { traitsOf } from "../machines/added-steps.ts";
import { learnSecretsIn } from "../run/secrets.ts";
import type { StoredStep } from "../store/steps.ts";
import type { Task } from "../store/tasks.ts";
import { inert } from "../text/inert.ts";

const BATCH = 100;

/** One commit to show. `step` is null for the gardener's. */
export interface Change {
  base: string;
  commit: string;
  step: StoredStep | null;
}

/** What a step landed as, or else its latest work. Null if it has changed nothing. */
export function changeOf(step: StoredStep): Change | null {
  const { completion, work } = step.record;
  if (completion) return completion.commit ? { base: `${completion.commit}^`, commit: completion.commit, step } : null;
  return work?.files.length ? { base: work.base, commit: work.commit, step } : null;
}

export function gardenerChange({ record: { garden } }: Task): Change | null {
  return garden?.work?.files.length ? { base: garden.work.base, commit: garden.work.commit, step: null } : null;
}

/** A change as a patch that is inert and redacted, without the plan's ticks. Null if git no longer has the commit. */
export async function patchOf(workspace: Workspace, task: Task, change: Change): Promise<string | null> {
  try {
    const from = change.step ? await originOf(workspace, change.step, change) : change.base;
    const { patch, leftOut } = await readPatch(workspace.repository.git, from, change.commit, ticksOf(task));
    await learnSecretsIn(workspace, [patch], task.base);
    const stubs = leftOut.map((path) => `diff --git a/${path} b/${path}\n@@ This change is too large to show @@`);
    return cleaned(workspace, [patch, ...stubs].filter(Boolean).join("\n"));
  } catch (error) {
    if (codeOf(error) === "GIT_FAILED") return null;
    throw error;
  }
}

/** The patch of a step's latest work, or with null the gardener's, and the commit that names it. Null if there is none. */
export function patchFor(workspace: Workspace, taskId: number, anchor: string | null) {
  const driver = workspace.driverFor(taskId);
  const change = anchor === null ? gardenerChange(driver.task) : changeOf(driver.step(anchor));
  return change && { commit: change.commit, read: () => patchOf(workspace, driver.task, change) };
}

/** Like `patchOf`, in the order given, and with one git process for many changes. */
export async function* patchesOf(workspace: Workspace, task: Task, changes: Change[]) {
  for (let start = 0; start < changes.length; start += BATCH) {
    const batch = changes.slice(start, start + BATCH);
    const ordinary = batch.filter(({ step }) => !(step && traitsOf(step.spec).merge)).map(({ commit }) => commit);
    const known = await patchesOfCommits(workspace.repository.git, ordinary, ticksOf(task));
    await learnSecretsIn(workspace, [...known.values()], task.base);
    for (const change of batch) {
      const patch = known.get(change.commit);
      yield { change, patch: patch === undefined ? await patchOf(workspace, task, change) : cleaned(workspace, patch) };
    }
  }
}

export function ticksOf({ plan }: Task): string[] {
  return plan.ticks === "branch" ? [plan.path] : [];
}

/** A carriage return must not start a line of its own, where it could pass for a part of the patch. */
function cleaned({ redact }: Workspace, patch: string): string {
  return redact(inert(patch.replaceAll("\r", "")));
}
