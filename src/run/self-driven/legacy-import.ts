import { existsSync } from "node:fs";
import { posix, resolve } from "node:path";
import type { Driver } from "../../engine/driver.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { PawlError } from "../../errors.ts";
import { asTaskName } from "../../plan/name.ts";
import { errorsOf, readPlanFile } from "../../plan-files/read.ts";
import { type LegacyPlan, readLegacyStore, wasImported } from "../../store/legacy.ts";
import { adoptLegacyState, adoptLegacyWork } from "../tugtool/adopt-state.ts";
import { planFromRows } from "../tugtool/plan-from-rows.ts";
import { createTask } from "./create-task.ts";

export interface Imported {
  path: string;
  /** Null if the plan had been taken over before. */
  driver: Driver | null;
}

/** Takes over every plan of a tugtool database, each in one transaction. The file itself is never opened. */
export async function importLegacyStore(workspace: Workspace, file: string): Promise<Imported[]> {
  const plans = readLegacyStore(file);
  const unsafe = plans.flatMap(({ steps }) => steps).find(({ anchor }) => asTaskName(anchor) !== anchor);
  if (unsafe)
    throw new PawlError(
      "E046",
      `${file} holds the anchor "${unsafe.anchor}", which cannot be part of a git ref. Nothing was imported.`,
    );
  const imported: Imported[] = [];
  for (const legacy of plans) {
    const path = posix.normalize(legacy.plan_path);
    const isDone = workspace.hasStore && wasImported(workspace.db, path);
    imported.push({ path, driver: isDone ? null : await importPlan(workspace, legacy) });
  }
  return imported;
}

async function importPlan(workspace: Workspace, legacy: LegacyPlan): Promise<Driver> {
  const file = resolve(workspace.repository.root, legacy.plan_path);
  const read = existsSync(file) ? readPlanFile(file) : null;
  const loaded = read && errorsOf(read.plan).length === 0 ? read : planFromRows(legacy);
  const known = workspace.tasks().find(({ plan }) => plan.file === file);
  const driver = known ? workspace.driverFor(known.id) : (await createTask(workspace, file, { legacy }, loaded)).driver;
  adoptLegacyState(workspace, driver, legacy);
  await adoptLegacyWork(workspace, driver);
  return driver;
}
