import * as z from "zod";
import { awaitBackground, claimItem, startRoadmapInBackground } from "../../api/background.ts";
import { commandNamed } from "../../api/commands.ts";
import { currentView, currentViews, type TaskView, taskData } from "../../api/view.ts";
import { invalidArgument } from "../../errors.ts";
import { describeCaveats } from "../../text/caveats.ts";
import { cursor } from "../arguments.ts";
import { ASK_THE_USER, decisionsData, describeDecisions } from "../decisions.ts";
import { type Answer, pageOf, tool } from "../tool.ts";
import { answerWith, performFor } from "./changes.ts";
import { answerTo } from "./work.ts";

const ASK_AGAIN = "Call get_status again, with wait_seconds 15.";

export const startRun = tool({
  name: "start_run",
  description:
    "Start or carry on a run in the background, with Pawl's own agents. It outlives this session. Follow it with get_status.",
  input: z.object({
    task: z
      .string()
      .optional()
      .describe("A plan file, a task or a roadmap item. Without it or goal, the whole roadmap"),
    goal: z.string().optional().describe("In place of task: what the user wants, in a sentence"),
    quick: z.boolean().optional().describe("With goal: it is a small change, for a coder and a reviewer alone"),
    merge: z.boolean().optional().describe("Merge it once it is complete. Roadmap items always are"),
    yes: z.boolean().optional().describe("Skip questions and the approval of plans, and prepare pending items"),
    by_caller: z.boolean().default(false).describe("Start no agent: you take the task's jobs with next_work"),
  }),
  async run({ task, goal, quick, merge, yes, by_caller: pulled }, call) {
    if (goal === undefined ? quick : task !== undefined)
      throw invalidArgument("Give either `task`, or `goal` with or without `quick`.");
    if (task === undefined && goal === undefined) {
      const isNew = await startRoadmapInBackground(call, { pulled, yes });
      const message = `Pawl is ${isNew ? "now" : "already"} working through the roadmap.`;
      return { status: "OK", message, next: "Call get_status.", data: { task: null } };
    }
    const finished = task !== undefined && (await claimItem(call, task, pulled));
    if (finished) return answerTo(finished);
    const [name, subject] = goal === undefined ? ["run", { task }] : ["do", { text: goal, quick }];
    const { view, said = "" } = await performFor(call, commandNamed(name), { ...subject, merge, yes, pulled });
    const next = pulled ? `Call next_work with slug "${view?.name}".` : `Call get_status with task "${view?.name}".`;
    return { status: "OK", message: said, next, data: { task: view?.name } };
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
    const running = await awaitBackground(call, task, wait_seconds * 1000);
    return task === undefined
      ? everyTask(await currentViews(workspace), running, cursor)
      : oneTask(await currentView(workspace, task), running, cursor);
  },
});

function oneTask(view: TaskView, running: boolean, cursor?: number): Answer {
  const { steps, criteria, caveats, remote_jobs: _, ...data } = taskData(view);
  const { page, total, next_cursor } = pageOf(steps, cursor);
  const isOnPage = ({ step }: { step: string | null }) => step === null || page.some(({ anchor }) => anchor === step);
  const decisions = decisionsData(view.decisions.map((decision) => ({ ...decision, task: view.name })));
  const idle = view.hasEnded ? undefined : "Nothing is running it. Call start_run, or next_work.";
  const next = running ? ASK_AGAIN : idle;
  return {
    status: view.phase === "complete" && !running ? "COMPLETE" : "OK",
    message: [
      view.headline,
      ...describeCaveats(view.caveats).map((row) => row.join(": ")),
      ...describeDecisions(decisions),
    ].join("\n"),
    next: decisions.length > 0 ? ASK_THE_USER : next,
    data: {
      ...data,
      steps: page,
      criteria: criteria.filter(isOnPage),
      caveats: caveats.filter(isOnPage),
      decisions,
      running,
      total,
      next_cursor,
    },
  };
}

function everyTask(views: TaskView[], running: boolean, cursor?: number): Answer {
  const { page, ...paging } = pageOf(views.toReversed(), cursor);
  const tasks = page.map(({ name, phase, merged, decisions }) => ({
    name,
    state: phase,
    merged,
    open_decisions: decisions.length,
  }));
  return {
    status: "OK",
    message: [running ? "A run is going on." : "Nothing is running.", ...page.map(({ headline }) => headline)].join(
      "\n",
    ),
    next: running ? ASK_AGAIN : "For more, call get_status with a task.",
    data: { tasks, running, ...paging },
  };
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
  async run({ option, decision, ...input }, call) {
    const command = commandNamed(option);
    const done = await performFor(call, command, { ...input, ...("decision" in command.flags && { decision }) });
    const answer = await answerWith(call, command, done);
    return { ...answer, data: { ...answer.data, ...("decision" in done && { decision: done.decision }) } };
  },
});
