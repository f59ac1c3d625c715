import * as z from "zod";
import {
  awaitBackground,
  resumeInBackground,
  startInBackground,
  startRoadmapInBackground,
} from "../../api/background.ts";
import { decide } from "../../api/decisions.ts";
import { abandon } from "../../api/restore.ts";
import { noticeMerges, progressOfTask, taskData, tasks } from "../../api/status.ts";
import type { Workspace } from "../../engine/workspace.ts";
import type { Progress } from "../../store/progress.ts";
import { plural } from "../../text/phrases.ts";
import { cursor } from "../arguments.ts";
import { ASK_THE_USER, decisionsData, describeDecisions } from "../decisions.ts";
import { type Answer, pageOf, tool } from "../tool.ts";
import { answerTo } from "./work.ts";

export const startRun = tool({
  name: "start_run",
  description:
    "Start or carry on a run in the background, with Pawl's own agents. It outlives this session. Follow it with get_status.",
  input: z.object({
    task: z.string().optional().describe("A plan file, a task or a roadmap item. Without it, the whole roadmap"),
    merge: z.boolean().optional().describe("Merge it once it is complete. Roadmap items always are"),
    yes: z.boolean().optional().describe("Skip questions and the approval of plans, and prepare pending items"),
    by_caller: z.boolean().default(false).describe("Start no agent: you take the task's jobs with next_work"),
  }),
  async run({ task, merge, yes, by_caller: pulled }, call) {
    const wishes = { pulled, yes, delivery: merge ? ("merge" as const) : undefined };
    if (task === undefined) {
      const isNew = await startRoadmapInBackground(call, wishes);
      const message = `Pawl is ${isNew ? "now" : "already"} working through the roadmap.`;
      return { status: "OK", message, next: "Call get_status.", data: { task: null } };
    }
    const name = await startInBackground(call, task, wishes);
    if (typeof name !== "string") return answerTo(name);
    const next = pulled ? `Call next_work with slug "${name}".` : `Call get_status with task "${name}".`;
    return { status: "OK", message: `${name} is running.`, next, data: { task: name } };
  },
});

export const getStatus = tool({
  name: "get_status",
  description: "See where a task stands: its steps, its cost, and the decisions that wait for a person.",
  input: z.object({
    task: z.string().optional().describe("Without it, every task in brief"),
    wait_seconds: z.number().min(0).max(15).default(0).describe("Wait this long for a run to stop"),
    cursor,
  }),
  readOnly: true,
  async run({ task, wait_seconds, cursor }, call) {
    const { workspace } = call.caller();
    if (task === undefined && !workspace.hasStore)
      return { status: "OK", message: "No task has been run here.", data: { tasks: [] } };
    await noticeMerges(workspace, task);
    const running = await awaitBackground(call, task, wait_seconds * 1000);
    return task === undefined
      ? everyTask(workspace, running, cursor)
      : oneTask(workspace, progressOfTask(workspace, task), running, cursor);
  },
});

function oneTask(workspace: Workspace, now: Progress, running: boolean, cursor?: number): Answer {
  const { task, counts } = now;
  const { steps, criteria, remote_jobs: _, ...data } = taskData(workspace, now);
  const { page, total, next_cursor } = pageOf(steps, cursor);
  const onPage = criteria.filter(({ step }) => step === null || page.some(({ anchor }) => anchor === step));
  const decisions = decisionsData(now.decisions.map((decision) => ({ ...decision, task: task.name })));
  const headline = `${describeTask(now)}, with ${counts.completed} of ${plural(total - counts.skipped, "step")} done.`;
  const idle = now.hasEnded ? undefined : "Nothing is running it. Call start_run, or next_work.";
  return {
    status: task.state === "complete" && !running ? "COMPLETE" : "OK",
    message: [headline, ...describeDecisions(decisions)].join("\n"),
    next: decisions.length > 0 ? ASK_THE_USER : running ? "Call get_status again, with wait_seconds 15." : idle,
    data: { ...data, steps: page, criteria: onPage, decisions, running, total, next_cursor },
  };
}

function everyTask(workspace: Workspace, running: boolean, cursor?: number): Answer {
  const { page, ...paging } = pageOf(tasks(workspace).reverse(), cursor);
  const shown = page.map(({ id }) => progressOfTask(workspace, id));
  const brief = shown.map(({ task, phase, decisions }) => ({
    name: task.name,
    state: phase,
    merged: task.record.merged,
    open_decisions: decisions.length,
  }));
  const lines = shown.map((each) => `${describeTask(each)}${each.decisions.length > 0 ? ", and needs a person" : ""}.`);
  return {
    status: "OK",
    message: [running ? "A run is going on." : "Nothing is running.", ...lines].join("\n"),
    next: running ? "Call get_status again, with wait_seconds 15." : "For more, call get_status with a task.",
    data: { tasks: brief, running, ...paging },
  };
}

function describeTask({ task: { name, record, target }, phase }: Progress): string {
  return `${name} is ${record.merged ? `merged into ${target}` : phase}`;
}

export const decideTool = tool({
  name: "decide",
  description:
    "Pass on what the user has decided about a task that waits for them. Never decide for them. Approval cannot override a red check.",
  input: z.object({
    task: z.string(),
    option: z.enum(["approve", "retry", "answer", "abandon"]),
    text: z.string().optional().describe("The user's answer, or guidance for the next try"),
    decision: z.int().optional().describe("The decision's id, so that a repeated call settles no other"),
  }),
  async run({ task, option, text, decision: id }, call) {
    const { workspace } = call.caller();
    if (option === "abandon") {
      const { name, branch } = await abandon(workspace, task, text);
      return { status: "OK", message: `${name} is abandoned. What had landed is on ${branch}.` };
    }
    const {
      decision: settled,
      data: { name },
    } = decide(workspace, task, { option, text, id });
    const isInBackground = resumeInBackground(call, name);
    return {
      status: "OK",
      message: `Decision ${settled?.id} of ${name} is settled.`,
      next: isInBackground ? `Call get_status with task "${name}".` : "Call next_work, or start_run.",
      data: { task: name, decision: settled?.id },
    };
  },
});
