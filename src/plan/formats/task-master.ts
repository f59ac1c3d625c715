// Task Master's tasks.json: `{"<tag>": {"tasks": […]}}`, or `{"tasks": […]}` from before it had tags.
import type { Issue } from "../../errors.ts";
import { oneLine } from "../../text/inert.ts";
import { some } from "../../text/phrases.ts";
import { taskItem, verificationItem } from "../commands/item.ts";
import { type Draft, type DraftStep, draftStep, limitSteps, type Need, problem, refusal } from "../draft.ts";
import { onlyVerifies } from "../verify-only.ts";
import { anchorOfId, describe, type Json, requireRecords } from "./json.ts";

const FIELDS = { description: "", details: "Details", testStrategy: "Test strategy" };
const isDone = (task: Json) => /^(?:done|completed)$/i.test(task.textOf("status"));
const isDropped = (task: Json) => /^(?:deferred|cancell?ed)$/i.test(task.textOf("status"));

export function readTaskMaster(root: Json, wanted: string | undefined): Draft | null {
  const tags = root.keys.slice(0, 1000).filter((key) => root.get(key)?.get("tasks")?.items.length);
  const hasWork = (tag: string) =>
    root
      .get(tag)
      ?.listOf("tasks")
      .some((task) => !isDone(task) && !isDropped(task));
  if (wanted !== undefined && tags.length > 0 && !tags.includes(wanted))
    throw refusal(
      "E001",
      1,
      `There are no tasks under the tag "${oneLine(wanted, 80)}".`,
      `Pick one with --tag: ${some(tags, 20)}.`,
    );
  const tag = tags.find((each) => each === (wanted ?? "master")) ?? tags[0];
  const holder = tag === undefined ? root : root.get(tag);
  if (!holder?.get("tasks")) return null;
  const tasks = requireRecords(holder.listOf("tasks"), "task");
  limitSteps(tasks.length);
  const others = tags.filter((other) => other !== tag && hasWork(other));
  const message = `Only the tag "${tag}" is read. There are open tasks under ${some(others)} too.`;
  const issues =
    others.length > 0 ? [problem("W025", holder.line, message, "To run another, name it with --tag.")] : [];
  const steps = tasks.map((task, index) => ({ ...readTask(task, index), tag }));
  addSubtaskNeeds(tasks, steps, issues);
  const about = holder.get("metadata");
  const description = about?.textOf("description");
  return {
    format: "taskmaster",
    title: about?.textOf("projectName") || null,
    steps,
    sections: description ? [{ title: "Overview", anchor: null, level: 1, text: description, about: [] }] : [],
    siblings: ["../docs/prd.txt", "../docs/prd.md"],
    issues,
  };
}

function readTask(task: Json, index: number): DraftStep {
  const id = task.textOf("id") || String(index + 1);
  const title = task.textOf("title") || `Task ${id}`;
  const subtasks = task.listOf("subtasks").filter((subtask) => subtask.keys.length > 0);
  const strategy = task.get("testStrategy");
  const needs = task
    .listOf("dependencies")
    .flatMap((dependency) => (taskOf(dependency) === id && dependency.text !== id ? [] : needOf(dependency)));
  const tasks = subtasks.map((subtask) => ({
    ...taskItem(subtask.textOf("title"), subtask.line),
    done: isDone(subtask),
    ...(isDropped(subtask) && { optional: true }),
  }));
  const parts = subtasks.flatMap((subtask) => [
    `### ${id}.${subtask.textOf("id")} ${subtask.textOf("title")}`,
    ...(isDropped(subtask) ? ["This is not to be built."] : describe(subtask, FIELDS)),
  ]);
  return draftStep({
    anchor: anchorOfId(id),
    title,
    line: task.line,
    done: isDone(task),
    optional: isDropped(task),
    verifyOnly: onlyVerifies({ title, commit: null, tasks }),
    needs: needs.length > 0 ? needs : null,
    tasks,
    tests: strategy?.text ? [{ ...verificationItem(strategy.text, strategy.line), done: isDone(task) }] : [],
    body: [`## Task ${id}: ${title}`, ...describe(task, FIELDS), ...parts].join("\n\n"),
    ticks: [task, ...subtasks.filter((subtask) => !isDropped(subtask))]
      .filter((record) => !isDone(record))
      .map((record) => record.set("status", "done")),
    unticks: [task, ...subtasks].filter(isDone).map((record) => record.set("status", "pending")),
  });
}

/** "3.2" is a subtask of task 3. */
function taskOf({ text }: Json): string {
  return /^(\d+)\.\d+$/.exec(text)?.[1] ?? text;
}

function needOf(dependency: Json): Need {
  return { name: anchorOfId(taskOf(dependency)), line: dependency.line };
}

/** A task waits for the tasks that its subtasks wait for. A subtask's plain number is its sibling, if it has that one. */
function addSubtaskNeeds(tasks: Json[], steps: DraftStep[], issues: Issue[]): void {
  const byAnchor = new Map(steps.map((step) => [step.anchor, step]));
  const waitsFor = (from: string, to: string) => {
    const reached = new Set([from]);
    for (const anchor of reached) for (const { name } of byAnchor.get(anchor)?.needs ?? []) reached.add(name);
    return reached.has(to);
  };
  const ignore = (line: number, what: string) =>
    issues.push(problem("W021", line, `${what}, so that is not waited for.`, "Correct it, or remove it."));
  const addNeed = (step: DraftStep, dependency: Json) => {
    const need = needOf(dependency);
    if (need.name === step.anchor || step.needs?.some(({ name }) => name === need.name)) return;
    if (!byAnchor.has(need.name))
      ignore(need.line, `A subtask of ${step.anchor} depends on ${oneLine(dependency.text, 40)}, which is no task`);
    else if (waitsFor(need.name, step.anchor))
      ignore(need.line, `A subtask of ${step.anchor} depends on ${need.name}, which itself waits for ${step.anchor}`);
    else step.needs = [...(step.needs ?? []), need];
  };
  for (const [index, step] of steps.entries()) {
    const task = tasks[index];
    const subtasks = task?.listOf("subtasks") ?? [];
    const siblings = new Set(subtasks.map((subtask) => subtask.textOf("id")));
    const empty = [task, ...subtasks]
      .flatMap((each) => each?.get("dependencies")?.items ?? [])
      .find(({ text }) => !text);
    if (empty) ignore(empty.line, `${step.anchor} has a dependency that is null or empty`);
    const outer = subtasks
      .flatMap((subtask) => subtask.listOf("dependencies"))
      .filter(({ text }) => !siblings.has(text));
    for (const dependency of outer) addNeed(step, dependency);
  }
}
