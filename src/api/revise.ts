import type { Driver } from "../engine/driver.ts";
import { JobLimit } from "../engine/job-limit.ts";
import { mayStart } from "../engine/scheduler.ts";
import { requireStep } from "../engine/steps.ts";
import type { TaskRef, Workspace } from "../engine/workspace.ts";
import { codeOf, PawlError } from "../errors.ts";
import { tipOf } from "../git/branches.ts";
import { isOneOf } from "../machines/states.ts";
import { runTask } from "../run/local.ts";
import { noticeMerge } from "../run/notice-merge.ts";
import { preflight } from "../run/preflight.ts";
import { ask } from "../run/request.ts";
import { addRevision } from "../run/revise.ts";
import { lastEventId, listEvents } from "../store/events.ts";
import { openJobs } from "../store/jobs.ts";
import { carryOnCommand } from "../text/commands.ts";
import { shellWord } from "../text/phrases.ts";
import type { TaskData, UndoData } from "./shapes.ts";
import { status } from "./status.ts";

/** Adds a step that does what a person asks. For a merged task, the data is that of its follow-up. */
export async function revise(workspace: Workspace, task: TaskRef, text: string): Promise<TaskData> {
  const driver = await addRevision(workspace, workspace.driverFor(task), text);
  return status(workspace, driver.taskId);
}

/**
 * Takes a step, and those that depend on it, off a task's branch. What must then land is left to the task's runner, or
 * to `landWithoutAgents`.
 */
export async function undo(workspace: Workspace, task: TaskRef, step: string): Promise<UndoData> {
  const driver = workspace.driverFor(task);
  const anchor = requireStep(driver, step);
  await noticeMerge(workspace, driver);
  await requireUndoable(workspace, driver, anchor);
  const after = lastEventId(driver.db);
  await ask(workspace, driver, { type: "undo", step: anchor });
  const events = listEvents(driver.db, driver.taskId, { after });
  const stepsOf = (wanted: string) => events.flatMap(({ type, step }) => (type === wanted && step) || []);
  const reverted = events.some(({ type }) => type === "REVISE");
  return {
    ...status(workspace, driver.taskId),
    undone: stepsOf("UNDO"),
    replayed: reverted ? [] : stepsOf("REPLAY"),
    reverted,
    refs: events.flatMap(({ type, data }) => (type === "rescue" ? String(data.ref) : [])),
  };
}

async function requireUndoable({ repository }: Workspace, driver: Driver, anchor: string): Promise<void> {
  const { task } = driver;
  const { state, spec, record } = driver.step(anchor);
  const name = shellWord(task.name);
  const refuse = (why: string) => new PawlError("CANNOT_UNDO", why);
  if (task.record.merged) return;
  if (task.state === "abandoned") throw refuse(`${task.name} was abandoned, so nothing on its branch will be merged.`);
  if (state === "skipped")
    throw refuse(`${anchor} is skipped already. To build it: pawl retry ${name} --step ${anchor}`);
  if (state !== "completed")
    throw refuse(`${anchor} has not landed. To leave it out: pawl run ${name} --skip ${anchor}`);
  if (spec.added?.merge || (record.completion?.how === "declared" && !record.completion.commit))
    throw refuse(`${anchor} has no commit of its own. To have its work taken out: pawl revise ${name} "…"`);
  if (((await tipOf(repository.git, task.branch)) ?? task.record.tip) !== task.record.tip && !task.runner)
    throw refuse(`${task.branch} has a commit that Pawl did not put there. Settle that first: ${carryOnCommand(task)}`);
}

/** Runs a task for as long as it needs no agent, and never as far as a merge or a push. A task that has a runner is left to it. */
export async function landWithoutAgents(workspace: Workspace, task: TaskRef, signal: AbortSignal): Promise<void> {
  const driver = workspace.driverFor(task);
  const { temporal } = driver.task.rules;
  const settings = await preflight(workspace, { task: driver.task, temporal, whyNot: () => null });
  const until = () =>
    !openJobs(driver.db, driver.taskId).some(
      (job) =>
        mayStart(job, driver) &&
        (isOneOf(job.kind, "land", "baseline", "verify") ||
          (job.kind === "deliver" && driver.task.record.delivery === "keep")),
    );
  await runTask(workspace, driver, settings, { signal, until, jobLimit: new JobLimit(0), planFile: null }).catch(
    (error: unknown) => {
      if (codeOf(error) !== "TASK_RUNNING") throw error;
    },
  );
}
