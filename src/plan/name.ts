const GENERIC = /^(?:tasks|plan|implementation-plan|prd|issues)$/i;

/** The name of the task that carries out the plan at `path`, which is relative to the repository's root. */
export function taskNameOf(path: string): string {
  const folders = path.split(/[\\/]/);
  const stem = (folders.pop() ?? "").replace(/\.[^.]+$/, "").replace(/^tugplan-/, "");
  const folder = folders.findLast((name) => !/^\.*$/.test(name) && !GENERIC.test(name));
  return asTaskName(GENERIC.test(stem) && folder ? folder : stem) || "plan";
}

/** The nearest name that is safe in a git ref and as a file name. It may be empty. */
export function asTaskName(text: string): string {
  return text
    .normalize("NFC")
    .replace(/[^\p{L}\p{N}_.-]+|\.{2,}/gu, "-")
    .slice(0, 80)
    .replace(/^[.-]+|[.-]+$/g, "")
    .replace(/\.lock$/, "-lock");
}

const FILLER = /^(?:a|an|the|to|of|for|in|on|and|with|please)$/;

/** A name for the task that sets out from a goal: its first few words. */
export function taskNameFor(goal: string): string {
  const words = goal.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return (
    asTaskName(
      words
        .filter((word) => !FILLER.test(word))
        .slice(0, 5)
        .join("-")
        .slice(0, 48),
    ) || "task"
  );
}

/** Whether an anchor can be part of a git ref and of a file name as it is. */
export function isSafeAnchor(anchor: string): boolean {
  return /^[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,119}$/u.test(anchor) && !/\.\.|\.$|\.lock$/.test(anchor);
}

/** Another tool's id as an anchor. Spaces and colons become hyphens. A path stays as it is, to be refused. */
export function asAnchor(id: string): string {
  return id.replace(/^#/, "").replace(/[ :]+/g, "-");
}

/** Where a plan that is not in the checkout appears in a worktree. Tasks of release 0.2 have their drafts there too. */
export const PLANS_FOLDER = ".pawl/plans";
