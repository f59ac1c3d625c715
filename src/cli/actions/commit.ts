import { EXIT, PawlError } from "../../errors.ts";
import { type Committed, type Committing, commitStep } from "../../modes/self-driven/commit.ts";
import { failure, type Reply } from "../reply.ts";
import { describeCompletion, type OwnerFlags, openAs } from "../state-reply.ts";

/** Why the step's state refused. Any other failure is git's, or the caller's own. */
function stateFailureOf({ code }: PawlError): string | null {
  if (code.startsWith("STORE_")) return "db_error";
  return { E048: "drift", E049: "ownership", E050: "ownership", E051: "open_items" }[code] ?? null;
}

export async function commit(flags: OwnerFlags & Committing & { plan: string }): Promise<Reply> {
  try {
    const { open, caller } = await openAs(flags.plan, flags);
    const committed = await commitStep(open, caller, flags);
    const { completed } = committed;
    return replyTo(committed, completed ? describeCompletion(open, completed) : "");
  } catch (error) {
    if (!(error instanceof PawlError)) throw error;
    return replyTo({ commit: null, files: [], completed: null, failure: error }, "");
  }
}

function replyTo({ commit, files, completed, failure: error }: Committed, said: string): Reply {
  const reason = error && stateFailureOf(error);
  const { issues = [], exit = EXIT.done } = error ? failure(error) : {};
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
  return { data, text: () => said, exit, issues };
}
