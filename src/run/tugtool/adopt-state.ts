import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { Driver } from "../../engine/driver.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { PawlError } from "../../errors.ts";
import { checklistOf, saveMark } from "../../store/checklist.ts";
import {
  LEGACY_FOLDER,
  LEGACY_STORE,
  type LegacyPlan,
  type LegacyStep,
  noteImport,
  readLegacyStore,
  wasImported,
} from "../../store/legacy.ts";
import { hashOf, rememberHash } from "../../store/plan-hashes.ts";
import { findStep, listSteps, type StoredStep } from "../../store/steps.ts";
import { pathWithin, readIfPresent } from "../../system/files.ts";
import { plural, some } from "../../text/phrases.ts";
import { logArtifact } from "../artifacts.ts";
import { declareWork, headsOf } from "../declare-work.ts";
import { familiesOf, survivorsOf } from "./plan-from-rows.ts";

const YEAR_MS = 365 * 24 * 3_600_000;

/** The state that tugtool keeps in this repository for a plan, unless it has been taken over already. */
export function legacyStateOf(workspace: Workspace, planFile: string): LegacyPlan | undefined {
  const { root } = workspace.repository;
  const path = pathWithin(root, planFile) ?? planFile;
  const file = join(root, LEGACY_STORE);
  if (!existsSync(file) || (workspace.hasStore && wasImported(workspace.db, path))) return undefined;
  try {
    return readLegacyStore(file).find(({ plan_path }) => posix.normalize(plan_path) === path);
  } catch (error) {
    // A database that cannot be read holds up only the plans that are likely to be in it.
    if (path.startsWith(`${LEGACY_FOLDER}/`)) throw error;
    return undefined;
  }
}

/** Gives a task's steps the state that tugtool had for them, in one transaction. It does nothing a second time. */
export function adoptLegacyState(workspace: Workspace, driver: Driver, legacy: LegacyPlan): void {
  const { db, taskId } = driver;
  const path = posix.normalize(legacy.plan_path);
  const bytes = readIfPresent(driver.task.plan.file);
  const isSameText = bytes !== null && hashOf(bytes) === legacy.plan_hash;
  const skews = new Map(legacy.steps.map((step) => [step.anchor, skewOf(step)]));
  const timeOf = (text: string | null, skewMs = 0) => Date.parse(text ?? "") + skewMs || driver.clock.now();
  const asOf = (ms: number) =>
    new Driver({ db, redact: workspace.redact, clock: { ...driver.clock, now: () => ms } }, taskId);
  /** Gives the steps whose state the plan no longer has a place for. */
  const adoptSteps = (): string[] => {
    const left: string[] = [];
    for (const row of survivorsOf(legacy)) {
      const step = findStep(db, taskId, row.anchor);
      if (step && (isSameText || step.spec.title === row.title))
        adoptStep(step, row, (text) => asOf(timeOf(text, skews.get(row.anchor))));
      else if (row.status !== "pending") left.push(row.anchor);
    }
    return left;
  };
  const adoptArtifacts = (): void => {
    const families = familiesOf(legacy);
    for (const { step_anchor: anchor, recorded_at, ...artifact } of legacy.artifacts) {
      const heir = findStep(db, taskId, anchor) ? anchor : (families.get(anchor)?.at(-1) ?? anchor);
      logArtifact(asOf(timeOf(recorded_at, skews.get(anchor) ?? skews.get(heir))), heir, artifact);
    }
  };
  driver.together(() => {
    if (wasImported(db, path)) return;
    noteImport(db, taskId, path, timeOf(legacy.created_at, [...skews.values()].includes(YEAR_MS) ? YEAR_MS : 0));
    if (!bytes) rememberHash(db, driver.task, legacy.plan_hash);
    const left = adoptSteps();
    adoptArtifacts();
    driver.log({ type: "note", message: `took over tugtool's state of ${plural(legacy.steps.length, "step")}` });
    if (left.length > 0)
      driver.log({
        type: "warning",
        message: `the plan has changed, so the state of ${some(left, 10)} was not taken over`,
      });
  });
}

/** Some versions of tugtool wrote every time but a lease's end 365 days early, which shows as a lease of a year. */
function skewOf({ lease_expires_at, heartbeat_at, claimed_at }: LegacyStep): number {
  const leaseMs = Date.parse(lease_expires_at ?? "") - Date.parse(heartbeat_at ?? claimed_at ?? "");
  return leaseMs >= YEAR_MS && leaseMs < YEAR_MS * 1.1 ? YEAR_MS : 0;
}

/** `asOf` gives a driver whose clock stands at a row's time. A step that has moved on under Pawl is left alone. */
function adoptStep(step: StoredStep, row: LegacyStep, asOf: (time: string | null) => Driver): void {
  const { anchor, state, record } = step;
  const isOnlyTicked = record.completion?.how === "declared" && !record.claim && !record.completion.commit;
  if (state !== "pending" && !isOnlyTicked) return;
  const claimer = asOf(row.claimed_at);
  adoptMarks(claimer, step, row);
  if (row.claimed_by && row.status !== "pending") {
    const times = { claimedAt: claimer.clock.now(), expiresAt: Date.parse(row.lease_expires_at ?? "") || 0 };
    claimer.toStep(anchor, { type: "CLAIM", claim: { owner: row.claimed_by, token: randomUUID(), ...times } });
    if (row.status === "in_progress") claimer.toStep(anchor, { type: "BEGIN" });
  }
  if (row.status === "completed")
    asOf(row.completed_at).toStep(anchor, { type: "DECLARE", commit: row.commit_hash, reason: row.complete_reason });
}

/** tugtool skipped indented boxes and read one line of each item, so its ordinals may not be Pawl's. The text decides. */
function adoptMarks({ db, taskId }: Driver, step: StoredStep, row: LegacyStep): void {
  const unmatched = new Set(checklistOf(db, taskId, step));
  for (const { kind, text, status, reason } of row.items) {
    const ofKind = [...unmatched].filter((item) => item.kind === kind);
    const item = ofKind.find((other) => other.text === text) ?? ofKind.find((other) => other.text.startsWith(text));
    if (!item) continue;
    unmatched.delete(item);
    if (status === "completed" || status === "deferred") saveMark(db, taskId, step.anchor, { ...item, status, reason });
  }
}

/** Gets what tugtool's worktrees have committed onto the task's branch, so that nothing is built without it. */
export async function adoptLegacyWork(workspace: Workspace, driver: Driver): Promise<void> {
  const owners = listSteps(driver.db, driver.taskId, "completed").flatMap(({ record }) => record.claim?.owner ?? []);
  const commits = await headsOf(workspace, owners);
  try {
    await declareWork(workspace.repository, driver, { commits, conclude: () => {} });
  } catch (error) {
    if (!(error instanceof PawlError)) throw error;
    driver.log({ type: "warning", message: `${error.message} \`pawl state reconcile\` tries again.` });
  }
}
