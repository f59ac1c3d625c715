import type { Workspace } from "../../engine/workspace.ts";
import { EXIT, PawlError } from "../../errors.ts";
import { type Committed, type Committing, commitStep } from "../../run/self-driven/commit.ts";
import { type Owned, openAs } from "./open.ts";

/** Commits a claimed step's work, and completes the step. A failure has the same `data` as a success. */
export async function commitClaimedStep(workspace: Workspace, flags: Owned & Committing) {
  try {
    const { open, caller } = await openAs(workspace, flags);
    return { task: open.driver.task.name, ...resultOf(await commitStep(open, caller, flags)) };
  } catch (error) {
    if (!(error instanceof PawlError)) throw error;
    return { task: flags.plan, ...resultOf({ commit: null, files: [], completed: null, failure: error }) };
  }
}

function resultOf({ commit, files, completed, failure: error }: Committed) {
  const reason = error && stateFailureOf(error);
  const { issues = [], exit = EXIT.done } = error ?? {};
  const data = {
    committed: commit !== null,
    commit_hash: commit,
    files_staged: files,
    log_updated: completed !== null,
    log_rotated: false,
    state_update_failed: reason !== null,
    ...(reason && { state_failure_reason: reason }),
    all_steps_completed: completed?.allStepsCompleted ?? false,
    warnings: issues.map(({ message }) => message),
  };
  return { data, completed, exit, issues };
}

/** Why the step's state refused. Any other failure is git's, or the caller's own. */
function stateFailureOf({ code }: PawlError): string | null {
  if (code.startsWith("STORE_")) return "db_error";
  const reasons: Record<string, string> = { E048: "drift", E049: "ownership", E050: "ownership", E051: "open_items" };
  return reasons[code] ?? null;
}
