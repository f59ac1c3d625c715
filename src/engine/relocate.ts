import { existsSync } from "node:fs";
import { join } from "node:path";
import { findRepository, type Location, mainCheckoutOf } from "../git/locate.ts";
import type { Database } from "../store/database.ts";
import { getTask, listTasks, type PlanFile, savePosition, setOnTask } from "../store/tasks.ts";
import { pathWithin } from "../system/files.ts";

/** The git directory, in the path of a draft. */
const AROUND_DRAFT = /^.*\.git(?:\/.*)?(?=\/pawl\/plans\/)/;

/**
 * A task names its plan and its images by absolute paths. In a repository that was moved or copied, this points them
 * at the files here, so that the task carries on, and a copy writes nothing to the original.
 */
export function relocateTasks(db: Database, location: Location): void {
  const here = { ...location, root: mainCheckoutOf(location.commonDir) ?? location.root };
  for (const { id, plan } of listTasks(db)) {
    const before = placeAround(plan);
    if (before && !isSameRepository(before, here)) db.write(() => relocate(db, id, before, here));
  }
}

/** Where the repository was when the plan's path was stored. */
function placeAround({ file, path, isOutside }: PlanFile): Location | null {
  if (isOutside) return null;
  const commonDir = AROUND_DRAFT.exec(file)?.[0];
  if (commonDir) return { commonDir, root: mainCheckoutOf(commonDir) ?? commonDir };
  const root = file.slice(0, -path.length - 1);
  return file === `${root}/${path}` ? { root, commonDir: join(root, ".git") } : null;
}

function isSameRepository({ root, commonDir }: Location, here: Location): boolean {
  if (commonDir === here.commonDir) return true;
  const found = existsSync(root) ? findRepository(root) : null;
  return found?.root === root && found.commonDir === here.commonDir;
}

function relocate(db: Database, id: number, before: Location, here: Location): void {
  const moved = (file: string): string => {
    for (const folder of ["commonDir", "root"] as const) {
      const path = pathWithin(before[folder], file);
      if (path !== null) return join(here[folder], path);
    }
    return file;
  };
  const { plan, state, record, updatedAt } = getTask(db, id);
  setOnTask(db, id, "plan", { ...plan, file: moved(plan.file), draft: plan.draft && moved(plan.draft) });
  const planning = record.planning && { ...record.planning, images: record.planning.images.map(moved) };
  savePosition(db, id, state, { ...record, planning }, updatedAt);
}
