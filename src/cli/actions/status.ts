import { taskData } from "../../api/task-data.ts";
import { hasEnded } from "../../machines/states.ts";
import { isRunning } from "../../store/lock.ts";
import { progressOf } from "../../store/progress.ts";
import { here } from "../here.ts";
import { table } from "../paint.ts";
import type { Reply } from "../reply.ts";
import { summaryOf } from "../summary.ts";

export function status(task: string | undefined, { json }: { json?: boolean }): Reply {
  const workspace = here();
  if (task !== undefined) {
    const driver = workspace.driverFor(task);
    return { data: json ? taskData(progressOf(driver.db, driver.taskId)) : {}, text: () => summaryOf(driver) };
  }
  const all = workspace.tasks().map(({ id }) => progressOf(workspace.db, id));
  const rows = () =>
    all.map(({ task: { id, name, state, record }, phase, counts, decisions }) => {
      const activity = hasEnded(state) ? "" : isRunning(workspace.db, id) ? "running" : "stopped";
      const steps = `${counts.completed}/${counts.total - counts.skipped} steps`;
      return [
        name,
        record.merged ? "merged" : phase,
        steps,
        activity,
        decisions.length > 0 ? `needs you: pawl status ${name}` : "",
      ];
    });
  return {
    data: { tasks: all.map(taskData) },
    text: () => table(rows()) || "No task has been run here. Start one with `pawl run <plan file>`.",
  };
}
