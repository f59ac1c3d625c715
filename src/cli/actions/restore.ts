import { taskData } from "../../api/task-data.ts";
import type { Driver } from "../../engine/driver.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { EXIT, PawlError } from "../../errors.ts";
import { progressOf } from "../../store/progress.ts";
import { listRestorePoints } from "../../store/restore-points.ts";
import { ask } from "../../tasks/request.ts";
import { unlandedRefs } from "../../tasks/worktrees.ts";
import { carryOnCommand } from "../../text/commands.ts";
import { shellWord, short } from "../../text/phrases.ts";
import { headline } from "../../text/progress.ts";
import { here } from "../here.ts";
import { indent, paint, table } from "../paint.ts";
import type { Reply } from "../reply.ts";

export async function abandon(task: string, words: string[]): Promise<Reply> {
  const workspace = here();
  const driver = workspace.driverFor(task);
  await ask(workspace, driver, { type: "abandon", text: words.join(" ") });
  return replyWithRefs(workspace, driver, "");
}

export function checkpoints(task: string): Reply {
  const {
    db,
    taskId,
    task: { name },
  } = here().driverFor(task);
  const list = listRestorePoints(db, taskId).map(({ id, at, label, record }) => ({
    id,
    at: new Date(at).toISOString(),
    label,
    commit: record.tip,
  }));
  const rows = list.map(({ id, at, label, commit }) => [
    String(id),
    paint("dim", at.slice(0, 19).replace("T", " ")),
    short(commit),
    label,
  ]);
  const text = () =>
    list.length > 0
      ? `${table(rows)}\n\nTo go back to one: pawl restore ${shellWord(name)} <id>`
      : `${name} has no checkpoint until it has a plan.`;
  return { data: { checkpoints: list }, text };
}

export async function restore(task: string, id: string): Promise<Reply> {
  const workspace = here();
  const driver = workspace.driverFor(task);
  const name = shellWord(driver.task.name);
  const all = listRestorePoints(driver.db, driver.taskId);
  const checkpoint =
    all.find((each) => String(each.id) === id) ??
    all.findLast(({ record }) => id.length >= 7 && record.tip.startsWith(id));
  if (!checkpoint)
    throw new PawlError("CHECKPOINT_NOT_FOUND", `There is no checkpoint ${id}. See \`pawl checkpoints ${name}\`.`, {
      exit: EXIT.usage,
    });
  await ask(workspace, driver, { type: "restore", checkpoint: checkpoint.id });
  return replyWithRefs(
    workspace,
    driver,
    `Restored to ${short(checkpoint.record.tip)} (${checkpoint.label}). To carry on: ${paint("cyan", carryOnCommand(driver.task))}`,
  );
}

async function replyWithRefs(workspace: Workspace, driver: Driver, closing: string): Promise<Reply> {
  const progress = progressOf(driver.db, driver.taskId);
  const refs = await unlandedRefs(workspace, driver);
  const kept = refs.length > 0 && `Work that is not on the branch is kept on:\n${indent(refs.join("\n"))}`;
  return {
    data: { ...taskData(progress), refs },
    text: () => [headline(progress), kept, closing].filter(Boolean).join("\n\n"),
  };
}
