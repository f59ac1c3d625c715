import type { Git } from "../git/git.ts";
import { diff } from "../git/objects.ts";

/** The files to which a change adds conflict markers. */
export async function filesWithMarkers(git: Git, from: string, to: string): Promise<string[]> {
  return (await diff(git, from, to, [], ["--text", "-G^(<<<<<<<|>>>>>>>)"]))
    .split(/^diff --git /m)
    .filter((part) => /^\+(?:<{7}|>{7})(?: |\r?$)/m.test(part))
    .map((part) => /^\+\+\+ "?b\/(.+?)"?\t?$/m.exec(part)?.[1] ?? "");
}

/** Whether a step may write markers on purpose, as one does that adds a sample of a conflict. */
export function speaksOfConflicts(stepText: string): boolean {
  return /conflict|<{7}/i.test(stepText);
}

export const MARKERS_FIX =
  "Resolve each conflict, and remove its markers. They may stay only in a step whose text speaks of conflicts.";
