import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { taskData } from "../../api/task-data.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { hasEnded, phaseOf } from "../../machines/states.ts";
import { WHOLE_ROADMAP } from "../../modes/pull/background-run.ts";
import { carryOn, isUnderWay, startRoadmap, startTask } from "../../modes/pull/start.ts";
import { findBackgroundRun } from "../../store/background-runs.ts";
import { openDecisions } from "../../store/decisions.ts";
import { progressOf } from "../../store/progress.ts";
import type { Task } from "../../store/tasks.ts";
import { ask } from "../../tasks/request.ts";
import { settle } from "../../tasks/settle.ts";
import { plural } from "../../text/phrases.ts";
import { cursor } from "../arguments.ts";
import { ASK_THE_USER, decisionsOf, describeDecisions } from "../decisions.ts";
import { type Answer, pageOf, tool } from "../tool.ts";
import { completed } from "./work.ts";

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
  async run({ task, merge, yes, by_caller: pulled }, { roadmap, caller }) {
    const wishes = { pulled, yes, delivery: merge ? ("merge" as const) : undefined };
    if (task === undefined) {
      const isNew = await startRoadmap(caller(), roadmap, wishes);
      const message = `Pawl is ${isNew ? "now" : "already"} working through the roadmap.`;
      return { status: "OK", message, next: "Call get_status.", data: { task: null } };
    }
    const driver = await startTask(caller(), roadmap, task, wishes);
    if (!driver) return completed(roadmap, await roadmap.read(), task);
    const { name } = driver.task;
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
  async run({ task, wait_seconds, cursor }, { roadmap, caller, signal }) {
    const { workspace } = caller();
    const named = task === undefined ? null : workspace.driverFor(task).task;
    if (!workspace.hasStore) return { status: "OK", message: "No task has been run here.", data: { tasks: [] } };
    const isRunning = () =>
      (named ? [named] : workspace.tasks()).some(({ name, id }) => isUnderWay(workspace, name, id)) ||
      (!named && isUnderWay(workspace, WHOLE_ROADMAP));
    const until = workspace.clock.now() + wait_seconds * 1000;
    while (isRunning() && workspace.clock.now() < until) await sleep(100, undefined, { signal });
    const running = isRunning();
    const failure = findBackgroundRun(workspace.db, named?.name ?? WHOLE_ROADMAP)?.failure;
    if (failure) roadmap.warn(failure.code, `The last run stopped: ${failure.message}`);
    return named ? oneTask(workspace, named, running, cursor) : everyTask(workspace, running, cursor);
  },
});

function oneTask({ db }: Workspace, { id }: Task, running: boolean, cursor?: number): Answer {
  const progress = progressOf(db, id);
  const { task, counts } = progress;
  const { steps, remote_jobs: _, ...data } = taskData(progress);
  const { page, total, next_cursor } = pageOf(steps, cursor);
  const decisions = decisionsOf(db, task);
  const headline = `${describeTask(task)}, with ${counts.completed} of ${plural(total - counts.skipped, "step")} done.`;
  const idle = hasEnded(task.state) ? undefined : "Nothing is running it. Call start_run, or next_work.";
  return {
    status: task.state === "complete" && !running ? "COMPLETE" : "OK",
    message: [headline, ...describeDecisions(decisions)].join("\n"),
    next: decisions.length > 0 ? ASK_THE_USER : running ? "Call get_status again, with wait_seconds 15." : idle,
    data: { ...data, steps: page, decisions, running, total, next_cursor },
  };
}

function everyTask(workspace: Workspace, running: boolean, cursor?: number): Answer {
  const { page, ...paging } = pageOf(workspace.tasks().reverse(), cursor);
  const waits = (task: Task) => openDecisions(workspace.db, task.id).length;
  const tasks = page.map((task) => {
    const { name, state, record } = task;
    return { name, state: phaseOf(state), merged: record.merged, open_decisions: waits(task) };
  });
  const lines = page.map((task) => `${describeTask(task)}${waits(task) > 0 ? ", and needs a person" : ""}.`);
  return {
    status: "OK",
    message: [running ? "A run is going on." : "Nothing is running.", ...lines].join("\n"),
    next: running ? "Call get_status again, with wait_seconds 15." : "For more, call get_status with a task.",
    data: { tasks, running, ...paging },
  };
}

function describeTask({ name, state, record, target }: Task): string {
  return `${name} is ${record.merged ? `merged into ${target}` : phaseOf(state)}`;
}

export const decide = tool({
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
    const caller = call.caller();
    const driver = caller.workspace.driverFor(task);
    const { name } = driver.task;
    if (option === "abandon") {
      await ask(caller.workspace, driver, { type: "abandon", text });
      return { status: "OK", message: `${name} is abandoned. What had landed is on ${driver.task.branch}.` };
    }
    const settled = settle(driver, { option, text, id });
    const isInBackground = carryOn(caller, driver)?.pulled === false;
    return {
      status: "OK",
      message: `Decision ${settled.id} of ${name} is settled.`,
      next: isInBackground ? `Call get_status with task "${name}".` : "Call next_work, or start_run.",
      data: { task: name, decision: settled.id },
    };
  },
});
