import type { Workspace } from "../../engine/workspace.ts";
import { PawlError } from "../../errors.ts";
import { listRefs } from "../../git/refs.ts";
import { tryLock } from "../../store/lock.ts";
import { preflight } from "../preflight.ts";
import { openLink } from "./temporal.ts";
import { type Say, UNSENT, WorkerJobs } from "./worker-jobs.ts";
import { WorkerWorktrees } from "./worker-worktrees.ts";

export interface WorkerOptions {
  name: string;
  address?: string;
  jobs?: number;
  /** Aborting hands the running jobs to other workers. */
  signal: AbortSignal;
  say: Say;
}

/** Does coordinators' jobs in this clone until `signal` is aborted. Gives how many it finished. */
export async function runWorker(workspace: Workspace, options: WorkerOptions): Promise<number> {
  const { name, address, signal, say } = options;
  const { config, habits } = await preflight(workspace, { agentless: true, amendment: { temporal: address } });
  const slots = { steps: options.jobs ?? config.jobs, landing: 1 };
  const unlock = tryLock(workspace.db, "worker");
  if (!unlock) {
    const fix = "To do more jobs at once, start that one with --jobs. Any other worker needs a clone of its own.";
    throw new PawlError("WORKER_RUNNING", `A worker is already running in ${workspace.repository.root}. ${fix}`);
  }
  try {
    const onNotice = (message: string) => say("warning", message);
    const worktrees = new WorkerWorktrees({ workspace, habits, most: 2 * slots.steps + slots.landing, onNotice });
    await worktrees.takeOver();
    for (const ref of await listRefs(workspace.repository.git, UNSENT))
      say("warning", `work that was never sent is kept on ${ref}`);

    const link = await openLink(workspace, config);
    const jobs = new WorkerJobs({ workspace, link, worktrees, name, say });
    const { address: at, taskQueue } = link.server;
    await link.temporal
      .serve(link.server, {
        name,
        slots,
        signal,
        handle: (attempt) => jobs.handle(attempt),
        onReady: () => say("note", `${name} is ready: ${slots.steps} at a time, from "${taskQueue}" at ${at}`),
        onWarning: (message) => say("warning", message),
      })
      .finally(() => link.queue.close());
    await worktrees.clear();
    return jobs.finished;
  } finally {
    unlock();
  }
}
