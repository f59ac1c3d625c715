import * as z from "zod";
import { resumeInBackground } from "../../api/background.ts";
import { clean } from "../../api/clean.ts";
import type { Call } from "../../api/connection.ts";
import { diffOfTask } from "../../api/diff.ts";
import { revise, undo } from "../../api/revise.ts";
import { fileSize, plural, some } from "../../text/phrases.ts";
import { cursor } from "../arguments.ts";
import { pageOf, tool } from "../tool.ts";

const PATCH_CHARS = 40_000;

function nextFor(call: Call, task: string): string {
  return `Call ${resumeInBackground(call, task) ? "get_status" : "start_run"} with task "${task}".`;
}

export const reviseTool = tool({
  name: "revise",
  description: "Add a step that makes a change which the user asks for. A merged task gets a follow-up task.",
  input: z.object({ task: z.string(), text: z.string().describe("The user's own words") }),
  async run({ task, text }, call) {
    const { name, steps } = await revise(call.caller().workspace, task, text);
    const step = steps.at(-1)?.anchor;
    return {
      status: "OK",
      message: `Added ${step} to ${name}.`,
      next: nextFor(call, name),
      data: { task: name, step },
    };
  },
});

export const undoTool = tool({
  name: "undo",
  description: "Take a landed step, and those that depend on it, off an unmerged branch. Only if the user asks.",
  input: z.object({ task: z.string(), step: z.string() }),
  async run({ task, step }, call) {
    const { name, undone, replayed, reverted, refs } = await undo(call.caller().workspace, task, step);
    const message = `Undid ${some(undone)}. The next run ${reverted ? "lands the revert" : "replays and checks the rest"}.`;
    return { status: "OK", message, next: nextFor(call, name), data: { task: name, undone, replayed, reverted, refs } };
  },
});

export const getDiff = tool({
  name: "get_diff",
  description: "Read a task's change, or one step's, as a patch.",
  input: z.object({ task: z.string(), step: z.string().optional(), cursor }),
  readOnly: true,
  async run({ task, step, cursor = 0 }, call) {
    const { patch: whole, files, ...range } = await diffOfTask(call.caller().workspace, task, step);
    const end = cursor + PATCH_CHARS;
    const [patch, next_cursor] = [whole.slice(cursor, end), end < whole.length ? end : null];
    return {
      status: "OK",
      message: `${plural(files.length, "file")} changed.`,
      next: next_cursor ? `For the rest, call get_diff with cursor ${next_cursor}.` : undefined,
      data: { ...range, files, patch, next_cursor },
      attachment: patch,
    };
  },
});

export const cleanTool = tool({
  name: "clean",
  description: "Remove the worktrees, merged branches and refs of ended tasks. Work that never landed is kept.",
  input: z.object({ dry_run: z.boolean().optional() }),
  async run({ dry_run: dryRun }, call) {
    const { removed, kept, bytes } = await clean(call.caller().workspace, undefined, { dryRun });
    const what = `${plural(removed.length, "item")} (${fileSize(bytes)})`;
    return {
      status: "OK",
      message: `${dryRun ? "Would remove" : "Removed"} ${what}, and keep ${kept.length}.`,
      data: { removed: pageOf(removed).page, kept: pageOf(kept).page, bytes },
    };
  },
});
