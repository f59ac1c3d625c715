import { join, resolve } from "node:path";
import type { Driver } from "../../engine/driver.ts";
import type { Issue } from "../../errors.ts";
import { createTask } from "../../modes/self-driven/create-task.ts";
import { importLegacyStore } from "../../modes/self-driven/legacy-import.ts";
import { compare, type OpenTask, refresh } from "../../modes/self-driven/open.ts";
import { reconcile } from "../../modes/self-driven/reconcile.ts";
import { LEGACY_STORE } from "../../store/legacy.ts";
import { listSteps } from "../../store/steps.ts";
import { listArtifacts } from "../../tasks/artifacts.ts";
import { plural, short, some } from "../../text/phrases.ts";
import { here } from "../here.ts";
import type { Reply } from "../reply.ts";
import { importWarnings, openHere, replyAbout } from "../state-reply.ts";

function countsOf({ db, taskId }: Driver) {
  const specs = listSteps(db, taskId).map(({ spec }) => spec);
  return {
    step_count: specs.length,
    dep_count: specs.flatMap(({ dependsOn }) => dependsOn).length,
    checklist_count: specs.flatMap(({ tasks, tests, checkpoints }) => [...tasks, ...tests, ...checkpoints]).length,
  };
}

/** The counts are of what this call read in, so they are 0 when it had nothing to do. */
export async function init(plan: string, { fresh = false }): Promise<Reply> {
  const found = await openHere(plan);
  const { open, changes } = await refresh(fresh && !found.isNew ? await startAgain(found) : found);
  const counts = countsOf(open.driver);
  const hasRead = open.isNew || found.hasDrifted || changes.length > 0;
  const data = {
    name: open.driver.task.name,
    plan_hash: open.hash,
    already_initialized: !open.isNew,
    ...(hasRead ? counts : { step_count: 0, dep_count: 0, checklist_count: 0 }),
    total_steps: counts.step_count,
    changes,
  };
  const news = open.isNew
    ? ""
    : hasRead
      ? ` The plan was edited (${changes.join("; ") || "no step changed"}).`
      : " Nothing has changed.";
  return replyAbout(open, data, `${data.name} has ${plural(counts.step_count, "step")}.${news}`);
}

async function startAgain({ workspace, driver: { task }, file }: OpenTask): Promise<OpenTask> {
  const { driver, isNew } = await createTask(workspace, file, { name: task.name, fresh: true });
  return { ...(await compare(workspace, driver.task, file)), isNew };
}

export async function reconcileSteps(plan: string, flags: { force?: boolean; worktree?: string }): Promise<Reply> {
  const open = await openHere(plan);
  const { anchors, mismatches } = await reconcile(open, flags);
  const data = {
    reconciled_count: anchors.length,
    reconciled: anchors,
    skipped_count: mismatches.length,
    skipped_mismatches: mismatches.map(({ anchor, stored, found }) => ({
      step_anchor: anchor,
      db_hash: stored,
      git_hash: found,
    })),
  };
  const issues = mismatches.map(({ anchor, stored, found }): Issue => {
    const fix = flags.force ? "Pawl landed the first itself, so it stays." : "Use --force to store the second.";
    const message = `${anchor} is stored as ${short(stored)}, but the history has it as ${short(found)}. ${fix}`;
    return { code: "COMMIT_DIFFERS", severity: "warning", message };
  });
  const said =
    anchors.length > 0 ? `Found the commits of ${some(anchors, 20)}.` : "The history completes no further step.";
  return replyAbout(open, data, said, issues);
}

export async function importStore(file: string | undefined): Promise<Reply> {
  const workspace = here();
  const source = file === undefined ? join(workspace.repository.root, LEGACY_STORE) : resolve(file);
  const imported = await importLegacyStore(workspace, source);
  const plans = imported.map(({ path, driver }) => ({
    plan_path: path,
    imported: driver !== null,
    ...(driver && { name: driver.task.name, ...countsOf(driver), artifact_count: listArtifacts(driver).length }),
  }));
  const lines = plans.map(({ plan_path, name, step_count = 0 }) =>
    name
      ? `Imported ${plan_path} as ${name}, with ${plural(step_count, "step")}.`
      : `${plan_path} was imported before.`,
  );
  const issues = imported.flatMap(({ driver }) => (driver ? importWarnings({ driver }) : []));
  return { data: { source, plans }, text: () => lines.join("\n") || `${source} holds no plan.`, issues };
}
