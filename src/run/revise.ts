import { join } from "node:path";
import { addedStepSpec } from "../engine/added-step.ts";
import type { Driver } from "../engine/driver.ts";
import type { Workspace } from "../engine/workspace.ts";
import { codeOf, usageError } from "../errors.ts";
import { describeUndone } from "../jobs/undone.ts";
import { type Revision, revisionStep } from "../machines/added-steps.ts";
import { isFinished } from "../machines/states.ts";
import { goalOf } from "../plan/context.ts";
import { readPlan } from "../plan/read.ts";
import { placeOfDraft } from "../plan-files/place.ts";
import { draftsFolder } from "../plan-files/read.ts";
import { addInstruction } from "../store/instructions.ts";
import { listAddedSteps, listSteps, type StoredStep } from "../store/steps.ts";
import { findTask, isOver, planTextOf, savePlanText } from "../store/tasks.ts";
import { clip } from "../text/clip.ts";
import { oneLine } from "../text/inert.ts";
import { bullets, fenced } from "../text/markdown.ts";
import { shellWord, some } from "../text/phrases.ts";
import { create } from "./create.ts";
import { ask } from "./request.ts";

const MOST_CHARS = 100_000;
const BUILT_CHARS = 4000;
const FOLLOW_UP = "# Follow-up to ";

interface Revised {
  /** The task that has the step: for a merged one, its follow-up. */
  driver: Driver;
  anchor: string;
}

/** Adds a step that does what a person asks. If the call may be a repeat, an open step with the same words is that step. */
export async function addRevision(
  workspace: Workspace,
  driver: Driver,
  given: Revision,
  mayRepeat: boolean,
): Promise<Revised> {
  const text = given.text.replace(/\r\n?/g, "\n").trim();
  if (!text) throw usageError(`Say what to change: pawl revise ${shellWord(driver.task.name)} "…"`, "NO_TEXT");
  if (text.length > MOST_CHARS)
    throw usageError(`That is more than ${MOST_CHARS} characters. Write it as a plan, and give it to \`pawl run\`.`);
  const { body } = addedStepSpec(revisionStep({ ...given, text }), "");
  const isSame = ({ spec, state }: StoredStep) => !isFinished(state) && spec.body === body;
  const same = mayRepeat && !isOver(driver.task) && listAddedSteps(driver.db, driver.taskId, "revise").find(isSame);
  if (same) return { driver, anchor: same.anchor };
  try {
    const { added } = await ask(workspace, driver, { type: "revise", ...given, text });
    return { driver, anchor: added[0] ?? "" };
  } catch (error) {
    if (codeOf(error) !== "TASK_MERGED") throw error;
    return followUp(workspace, driver, { ...given, text }, mayRepeat);
  }
}

/** The follow-ups of `feature` are `feature-2`, `feature-3` and so on. One that is still open takes the step. */
async function followUp(
  workspace: Workspace,
  merged: Driver,
  revision: Revision,
  mayRepeat: boolean,
): Promise<Revised> {
  const { name: first, target, rules } = merged.task;
  const stem = isFollowUp(merged) ? first.replace(/(?<=.)-\d+$/, "") : first;
  for (let number = 2; ; number++) {
    const name = `${stem}-${number}`;
    const step = revisionStep(revision);
    let anchor = "";
    const begin = (driver: Driver) =>
      driver.together(() => {
        savePlanText(driver.db, driver.taskId, step.title, describeWhatWasBuilt(merged));
        for (const text of describeUndone({ driver: merged })) addInstruction(driver.db, driver.taskId, null, text);
        driver.toTask({ type: "PLAN_GIVEN" });
        driver.addRestorePoint("the start");
        anchor = driver.addStep(step);
      });
    // It has no plan's file: its steps are a person's words, which are never read as one.
    const place = placeOfDraft(
      workspace.repository,
      join(draftsFolder(workspace.repository), "follow-ups", `${name}.md`),
    );
    if (!findTask(workspace.db, name))
      await create(workspace, name, null, { target, rules }, async () => ({ place, begin }));
    const driver = workspace.driverFor(name);
    if (anchor) return { driver, anchor };
    if (!isOver(driver.task) && isFollowUp(driver)) return addRevision(workspace, driver, revision, mayRepeat);
  }
}

function isFollowUp({ db, taskId }: Driver): boolean {
  return planTextOf(db, taskId).startsWith(FOLLOW_UP);
}

/** What a follow-up's agents are told in place of a plan. */
function describeWhatWasBuilt({ db, taskId, task }: Driver): string {
  const built = listSteps(db, taskId, "completed").map(({ spec, record: { coder, work } }) =>
    oneLine(`${spec.title}${work?.files.length ? ` (${some(work.files, 8)})` : ""}. ${coder?.summary ?? ""}`, 500),
  );
  const goal = task.record.planning?.goal ?? goalOf(readPlan(planTextOf(db, taskId)), BUILT_CHARS);
  return [
    `${FOLLOW_UP}${task.name}`,
    "## Context",
    `The task ${task.name} is merged into ${task.target}. This is what it was for, and what its steps did.`,
    fenced(`${goal}\n\n${clip(bullets(built), BUILT_CHARS)}`.trim()),
  ].join("\n\n");
}
