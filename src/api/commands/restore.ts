import { requireRestorePoint } from "../../engine/restore.ts";
import { ask } from "../../run/request.ts";
import { listRestorePoints } from "../../store/restore-points.ts";
import { listAddedSteps } from "../../store/steps.ts";
import { short, some } from "../../text/phrases.ts";
import { command, TASK, taskNamed } from "../command.ts";
import { withRefs } from "./abandon.ts";

export const checkpoints = command({
  name: "checkpoints",
  summary: "list the points that a task can go back to",
  group: "change",
  examples: ["pawl checkpoints feature"],
  args: TASK,
  flags: {},
  handle({ task }, { workspace }) {
    const { db, taskId } = workspace.driverFor(task);
    const points = listRestorePoints(db, taskId).map(({ id, at, label, record }) => ({
      id,
      at: new Date(at).toISOString(),
      label,
      commit: record.tip,
    }));
    return { data: { checkpoints: points } };
  },
});

export const restore = command({
  name: "restore",
  summary: "go back to a checkpoint, keeping later work on a ref",
  group: "change",
  examples: ["pawl restore feature 3"],
  args: { ...TASK, id: { kind: "text", required: true, help: "from `pawl checkpoints`: its number, or its commit" } },
  flags: {},
  carriesOn: true,
  async handle({ task, id }, context) {
    const driver = await taskNamed(context, task);
    const point = requireRestorePoint(driver, id);
    const revisions = () => listAddedSteps(driver.db, driver.taskId, "revise").map(({ anchor }) => anchor);
    const before = revisions();
    await ask(context.workspace, driver, { type: "restore", checkpoint: point.id }, context.signal);
    const dropped = before.filter((anchor) => !revisions().includes(anchor));
    const also = dropped.length > 0 ? ` That drops ${some(dropped, 10)}, which you asked for.` : "";
    return withRefs(context, driver, `Restored to ${short(point.record.tip)} (${point.label}).${also}`);
  },
});
