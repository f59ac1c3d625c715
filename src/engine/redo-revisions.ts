import type { StoredStep } from "../store/steps.ts";
import { filesOfStep } from "../store/undone.ts";

/**
 * The revisions that are to be made again, in order, once the steps that come `back` are rebuilt: those that changed
 * their files and that the undo left empty or in conflict, and later ones that wait to land on the same files.
 */
export function revisionsToRedo(back: StoredStep[], revisions: StoredStep[]): StoredStep[] {
  const redone: StoredStep[] = [];
  for (const [index, revision] of revisions.entries()) {
    if (!revision.record.isReplayed || revision.state === "skipped") continue;
    const later = revisions.slice(index + 1).map(({ anchor }) => anchor);
    const rebuilt = back.filter(
      ({ state, record, anchor }) => state === "pending" && record.undone && !later.includes(anchor),
    );
    const mustFollow = revision.state !== "completed" && mayShareFile(revision, redone);
    if (mustFollow || (isAdrift(revision) && mayShareFile(revision, rebuilt))) redone.push(revision);
  }
  return redone;
}

function isAdrift({ state, record }: StoredStep): boolean {
  return state === "completed" ? !record.completion?.commit : record.conflicted || record.setback !== null;
}

/** A step's files are no longer known once its work is dropped, as after a conflict. */
function mayShareFile(step: StoredStep, others: StoredStep[]): boolean {
  const own = filesOfStep(step);
  return others
    .map(filesOfStep)
    .some((files) => own.length === 0 || files.length === 0 || files.some((file) => own.includes(file)));
}
