import type { Workspace } from "../../engine/workspace.ts";
import { invariant, messageOf, PawlError } from "../../errors.ts";
import { isOneOf, phaseOf } from "../../machines/states.ts";
import { requireEntry } from "../../roadmap/board.ts";
import { endRound, findBackgroundRun, type Purpose, setFailure } from "../../store/background-runs.ts";
import { openJobs } from "../../store/jobs.ts";
import { findPulledJob, withdraw } from "../../store/pulled-jobs.ts";
import { findTask, unfinished } from "../../store/tasks.ts";
import { isAlive } from "../../system/processes.ts";
import { type RunOptions, runTask } from "../local.ts";
import { preflight } from "../preflight.ts";
import { itemUnderWay } from "../roadmap/item-task.ts";
import { prepareItem } from "../roadmap/prepare.ts";
import { Roadmap } from "../roadmap/roadmap.ts";
import { RoadmapRun } from "../roadmap/run-all.ts";
import { PullJobHost } from "./job-host.ts";

/** The name of the background run that works through the whole roadmap. No task can have it. */
export const WHOLE_ROADMAP = "*";
/** How long jobs stay on offer after a caller last asked for one. */
const PATIENCE_MS = 15_000;

/** The whole life of a detached runner. It has no output, so what stops it is stored for a caller to be told. */
export async function runInBackground(workspace: Workspace, name: string, signal: AbortSignal): Promise<void> {
  const { db } = workspace;
  // Whoever starts this process stores the background run in a transaction that may still be open.
  const backgroundRun = db.write(() => findBackgroundRun(db, name));
  invariant(backgroundRun, `the background run ${name} is stored`);
  do {
    try {
      await carryOut(workspace, name, backgroundRun.purpose, signal);
    } catch (error) {
      const code = error instanceof PawlError ? error.code : "INTERNAL";
      if (code !== "TASK_RUNNING") return setFailure(db, name, { code, message: workspace.redact(messageOf(error)) });
    }
  } while (!signal.aborted && endRound(db, name));
}

async function carryOut(workspace: Workspace, name: string, purpose: Purpose, signal: AbortSignal): Promise<void> {
  const { pulled, yes } = purpose;
  const task = purpose.do === "run" ? workspace.findTask(name) : itemUnderWay(workspace);
  const agentless = purpose.do === "run" && isOneOf(phaseOf(task?.state ?? "complete"), "finalizing", "complete");
  const settings = await preflight(workspace, { task: unfinished(task), amendment: { pulled }, agentless });
  const options: RunOptions = { signal, yes, ...(pulled && pulling(workspace, name)) };
  if (purpose.do === "run") return runTask(workspace, workspace.driverFor(name), settings, options);
  const roadmap = await Roadmap.open(workspace);
  if (purpose.do === "prepare")
    return void (await prepareItem(roadmap, requireEntry(await roadmap.read(), name), settings, options));
  const run = new RoadmapRun(roadmap, settings, options);
  await run.run();
  const failures = [...run.failures].map(([slug, { message }]) => `${slug}: ${message}`);
  if (failures.length > 0) throw new PawlError("ITEM_FAILED", failures.join("\n"));
}

/** A runner of pulled work stays only while it has work of its own, or a caller is at hand. */
function pulling(workspace: Workspace, name: string): Pick<RunOptions, "host" | "until" | "leaves"> {
  const { db, clock } = workspace;
  const waitsForNobody = (id: number) => {
    const pulled = findPulledJob(db, id);
    return pulled?.state === "offered" || (pulled?.state === "taken" && !isAlive(pulled.caller));
  };
  let last: string | null = null;
  return {
    host: (local) => new PullJobHost(workspace, local),
    leaves: ({ id }) => !withdraw(db, id) && findPulledJob(db, id) !== undefined,
    until() {
      const { wantedBy = null, wantedAt = 0 } = findBackgroundRun(db, name) ?? {};
      const jobs = openJobs(db, findTask(db, name)?.id ?? 0);
      const isWanted = clock.now() - wantedAt < PATIENCE_MS && isAlive(wantedBy);
      const isQuiet = !isWanted && jobs.every(({ id, status }) => status === "queued" || waitsForNobody(id));
      // Only a second look, with the scheduler's turn in between, shows that nothing was about to start.
      const [before, now] = [last, isQuiet ? JSON.stringify(jobs) : null];
      last = now;
      return now !== null && now === before;
    },
  };
}
