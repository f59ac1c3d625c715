import { PawlError } from "../../errors.ts";
import { findBackgroundRun } from "../../store/background-runs.ts";
import { isRunning } from "../../store/lock.ts";
import { identify, isAlive } from "../../system/processes.ts";
import { about, command, TASK } from "../command.ts";

export const stop = command({
  name: "stop",
  summary: "interrupt a task's run as Ctrl-C would",
  group: "internal",
  examples: [],
  args: TASK,
  flags: {},
  control: { label: () => "Stop", isOffered: ({ running }) => running },
  handle({ task }, context) {
    const driver = context.workspace.driverFor(task);
    const { id, name, runner } = driver.task;
    const isHere = runner && isRunning(driver.db, id) && identify(runner.pid)?.started === runner.started;
    if (isHere && !runner.isCommand)
      throw new PawlError(
        "CANNOT_STOP",
        `${name} is being run by another program, process ${runner.pid}. Stop it there.`,
      );
    // A run in the background has a process before it has the task's lock.
    const starting = findBackgroundRun(driver.db, name)?.process ?? null;
    const pid = isHere ? runner.pid : isAlive(starting) && Number.parseInt(starting ?? "", 10);
    if (!pid) throw new PawlError("CANNOT_STOP", `Nothing is running ${name} on this machine at the moment.`);
    process.kill(pid, "SIGTERM");
    return about(context, driver, "Stopping. No work is lost.");
  },
});
