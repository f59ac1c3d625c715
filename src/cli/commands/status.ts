import { hasRunner, noticeMerges, progressOfTask, status, statusOfAll, tasks } from "../../api/status.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { here } from "../here.ts";
import { table } from "../paint.ts";
import type { Program, Reply } from "../reply.ts";
import { examples, replying } from "../reply.ts";
import { summaryOf } from "../summary.ts";

export function defineStatus(program: Program): void {
  program
    .command("status")
    .description("where a task stands, or all of them")
    .argument("[task]")
    .addHelpText("after", examples("pawl status", "pawl status feature --json"))
    .action(replying((task) => statusReply(here(), task)));
}

export async function statusReply(workspace: Workspace, task: string | undefined): Promise<Reply> {
  await noticeMerges(workspace, task);
  if (task !== undefined) return { data: status(workspace, task), text: () => summaryOf(workspace, task) };
  const rowOf = ({ id, name }: { id: number; name: string }) => {
    const { task, phase, hasEnded, counts, decisions } = progressOfTask(workspace, id);
    return [
      name,
      task.record.merged ? "merged" : phase,
      `${counts.completed}/${counts.total - counts.skipped} steps`,
      hasEnded ? "" : hasRunner(workspace, id) ? "running" : "stopped",
      decisions.length > 0 ? `needs you: pawl status ${name}` : "",
    ];
  };
  return {
    data: statusOfAll(workspace),
    text: () =>
      table(tasks(workspace).map(rowOf)) || "No task has been run here. Start one with `pawl run <plan file>`.",
  };
}
