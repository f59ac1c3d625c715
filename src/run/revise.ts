import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Driver } from "../engine/driver.ts";
import { asRunner } from "../engine/runner-lock.ts";
import type { Workspace } from "../engine/workspace.ts";
import { codeOf, PawlError, usageError } from "../errors.ts";
import { revisionStep } from "../machines/added-steps.ts";
import { isPlanning } from "../machines/states.ts";
import { goalOf } from "../plan/context.ts";
import { readPlan } from "../plan/read.ts";
import { draftsFolder, readRunnablePlan } from "../plan-files/read.ts";
import { listSteps } from "../store/steps.ts";
import { findTask, planTextOf, unfinished } from "../store/tasks.ts";
import { writeAtomically } from "../system/files.ts";
import { clip } from "../text/clip.ts";
import { oneLine } from "../text/inert.ts";
import { bullets, fenced } from "../text/markdown.ts";
import { shellWord, some } from "../text/phrases.ts";
import { taskForPlan } from "./create.ts";
import { noticeMerge } from "./notice-merge.ts";

const MOST_CHARS = 100_000;
const BUILT_CHARS = 4000;

/** Adds a step that does what a person asks. Gives the task that has it: for a merged one, that is its follow-up. */
export async function addRevision(workspace: Workspace, driver: Driver, text: string): Promise<Driver> {
  const words = text.replace(/\r\n?/g, "\n").trim();
  const name = shellWord(driver.task.name);
  if (!words) throw usageError(`Say what to change: pawl revise ${name} "…"`, "NO_TEXT");
  if (words.length > MOST_CHARS)
    throw usageError(`That is more than ${MOST_CHARS} characters. Write it as a plan, and give it to \`pawl run\`.`);
  await noticeMerge(workspace, driver);
  // An event now would cancel the job that is moving a branch, and the move would then count for nothing.
  while (!driver.db.write(() => !driver.task.move && revise(driver, words))) {
    await asRunner(workspace, driver, async () => {}).catch((error: unknown) => {
      if (codeOf(error) !== "TASK_RUNNING") throw error;
      return sleep(100);
    });
  }
  return driver.task.record.merged ? followUp(workspace, driver, words) : driver;
}

function revise(driver: Driver, words: string): true {
  const { name, state, plan } = driver.task;
  if (state === "abandoned") {
    const fix = `To start again: pawl run ${shellWord(plan.path)} --fresh`;
    throw new PawlError("TASK_ENDED", `${name} was abandoned, so it takes no more steps. ${fix}`);
  }
  if (isPlanning(state)) {
    const fix = state === "approving.waiting" ? "retry" : "tell";
    throw new PawlError("NO_STEPS", `${name} has no steps yet. To change its plan: pawl ${fix} ${shellWord(name)} "…"`);
  }
  driver.toTask({ type: "REVISE", step: revisionStep(words) });
  return true;
}

/** The follow-ups of `feature` are `feature-2`, `feature-3` and so on. One that is still open takes the step. */
async function followUp(workspace: Workspace, merged: Driver, words: string): Promise<Driver> {
  const { name: first, target, rules } = merged.task;
  const stem = first.replace(/(?<=.)-\d+$/, (suffix) => (isFollowUp(merged) ? "" : suffix));
  for (let number = 2; ; number++) {
    const name = `${stem}-${number}`;
    const file = join(draftsFolder(workspace.repository), `${name}.md`);
    const task = findTask(workspace.db, name);
    const open = unfinished(task) && workspace.driverFor(name);
    if (open && isFollowUp(open)) return addRevision(workspace, open, words);
    if (task || existsSync(file)) continue;
    writeAtomically(file, followUpPlan(merged, words));
    return (await taskForPlan(workspace, file, readRunnablePlan(file), { name, target, rules })).driver;
  }
}

const FOLLOW_UP = "# Follow-up to ";

function isFollowUp({ db, taskId }: Driver): boolean {
  return planTextOf(db, taskId).startsWith(FOLLOW_UP);
}

function followUpPlan({ db, taskId, task }: Driver, words: string): string {
  const built = listSteps(db, taskId, "completed").map(({ spec, record: { coder, work } }) =>
    oneLine(`${spec.title}${work?.files.length ? ` (${some(work.files, 8)})` : ""}. ${coder?.summary ?? ""}`, 500),
  );
  const goal = task.record.planning?.goal ?? goalOf(readPlan(planTextOf(db, taskId)), BUILT_CHARS);
  const { title, brief } = revisionStep(words);
  // In a code block nothing is a step or a command. Outside one, a heading in the person's words would end the step.
  const asked = brief.replace(/^(`{3,})[\s\S]*?^\1|^#/gm, (found) => (found === "#" ? "\\#" : found));
  return `${[
    `${FOLLOW_UP}${task.name}`,
    "## Context",
    `The task ${task.name} is merged into ${task.target}. This is what it was for, and what its steps did.`,
    fenced(`${goal}\n\n${clip(bullets(built), BUILT_CHARS)}`.trim()),
    `## Step 1: ${title}`,
    asked,
    "**Tasks:**\n- [ ] Make that change",
  ].join("\n\n")}\n`;
}
