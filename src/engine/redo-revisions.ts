import type { StoredStep } from "../store/steps.ts";

/**
 * The revisions that are to be made again, in order, once the steps that come `back` are rebuilt: those that changed
 * their files and that the undo left empty or in conflict, and later ones that wait to land on the same files.
 */
export function revisionsToRedo(back: StoredStep[], revisions: StoredStep[]): StoredStep[] {
  const redone: StoredStep[] = [];
  for (const [index, revision] of revisions.entries()) {
    if (!revision.record.isReplayed) continue;
    const later = revisions.slice(index + 1);
    const rebuilt = back.filter(
      ({ state, anchor }) => state === "pending" && !later.some((each) => each.anchor === anchor),
    );
    // Making it again would take back what a later one did.
    const isOverridden = sharesFile(
      revision,
      later.filter(({ record }) => record.completion?.commit),
    );
    const mustFollow = revision.state !== "completed" && sharesFile(revision, redone);
    if (mustFollow || (isAdrift(revision) && sharesFile(revision, rebuilt) && !isOverridden)) redone.push(revision);
  }
  return redone;
}

function isAdrift({ state, record }: StoredStep): boolean {
  return state === "completed" ? !record.completion?.commit : record.conflicted || record.setback !== null;
}

function sharesFile(step: StoredStep, others: StoredStep[]): boolean {
  const filesOf = ({ record }: StoredStep) => (record.undone?.was ?? record).work?.files ?? [];
  return others.flatMap(filesOf).some((file) => filesOf(step).includes(file));
}
