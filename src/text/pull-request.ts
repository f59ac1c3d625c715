import type { TaskRecord } from "../machines/task-context.ts";
import { plural } from "./phrases.ts";

/** Where a pull request stood when Pawl last looked, and what it waits for. Empty if Pawl has never followed it. */
export function describePullRequest({ following, merged }: Pick<TaskRecord, "following" | "merged">): string {
  if (!following) return "";
  const { state, waitingFor, rounds } = following;
  if (state === "merged" || state === "closed") return state;
  if (merged) return `last seen ${state}`;
  return [state, waitingFor && `waits for ${waitingFor}`, rounds > 0 && `after ${plural(rounds, "round")}`]
    .filter(Boolean)
    .join(", ");
}
