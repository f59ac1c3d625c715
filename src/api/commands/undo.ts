import type { Driver } from "../../engine/driver.ts";
import { JobLimit } from "../../engine/job-limit.ts";
import { mayStart } from "../../engine/scheduler.ts";
import { requireStep } from "../../engine/steps.ts";
import { stepsToUndo } from "../../engine/undo-step.ts";
import { codeOf, EXIT } from "../../errors.ts";
import { isOneOf } from "../../machines/states.ts";
import { runTask } from "../../run/local.ts";
import { preflight } from "../../run/preflight.ts";
import { ask } from "../../run/request.ts";
import { type Job, openJobs } from "../../store/jobs.ts";
import type { Changed } from "../../store/requests.ts";
import { oneLine } from "../../text/inert.ts";
import { shellWord, some } from "../../text/phrases.ts";
import { about, type Context, command, TASK, taskNamed } from "../command.ts";

export const undo = command({
  name: "undo",
  summary: "take a step, and those that depend on it, off the branch",
  group: "change",
  examples: ["pawl undo feature --step step-3"],
  args: TASK,
  flags: { step: { kind: "text", help: "the step to take out", required: true } },
  carriesOn: true,
  tool: "Take a landed step, and those that depend on it, off an unmerged branch. Only if the user asks.",
  control: {
    label: () => "Undo this step",
    key: { name: "u", does: "undo" },
    confirm({ id }, workspace, step) {
      const anchor = step?.anchor ?? "";
      const others = stepsToUndo(workspace.driverFor(id), anchor).filter((each) => each.anchor !== anchor);
      const named = some(
        others.map((each) => `${each.anchor} (${oneLine(each.spec.title, 40)})`),
        10,
      );
      return `Undo ${anchor}? ${named ? `These depend on it, and go too: ${named}.` : "No other step goes with it."}`;
    },
    isOffered: ({ merged, phase }) => !merged && phase !== "abandoned",
    isOfferedOn: ({ status, commit }) => status === "completed" && commit !== null,
  },
  async handle({ task, step }, context) {
    const driver = await taskNamed(context, task);
    const request = { type: "undo", step: requireStep(driver, step) } as const;
    const changed = await ask(context.workspace, driver, request, context.signal);
    const { undone, replayed, added, refs } = changed;
    if (added.length + replayed.length > 0) context.onProgress?.("Checking the branch without it");
    if (!context.caller) await landWithoutAgents(context, driver);
    const reverted = added.length > 0;
    const result = about(context, driver, describe(driver, changed), { undone, replayed, reverted, refs });
    if (context.signal.aborted) return { ...result, exit: EXIT.interrupted };
    // The code is still there, and only a run that pays a coder can take it out.
    const isStuck =
      !context.caller && !result.view.running && undone.some((each) => driver.step(each).state === "completed");
    return { ...result, exit: isStuck ? EXIT.decision : EXIT.done };
  },
});

/** Runs a task for as long as it needs no agent, and never as far as a merge or a push. A task that has a runner is left to it. */
async function landWithoutAgents({ workspace, signal }: Context, driver: Driver): Promise<void> {
  const settings = await preflight(workspace, { task: driver.task, startsNoAgent: true });
  const isWanted = ({ kind }: Job) =>
    isOneOf(kind, "land", "baseline", "verify") ||
    (kind === "deliver" && driver.task.record.intent.delivery === "keep");
  const until = () => !openJobs(driver.db, driver.taskId).some((job) => mayStart(job, driver) && isWanted(job));
  await runTask(workspace, driver, settings, { signal, until, jobLimit: new JobLimit(0), planFile: null }).catch(
    (error: unknown) => {
      if (codeOf(error) !== "TASK_RUNNING") throw error;
    },
  );
}

function describe(driver: Driver, { undone, replayed, added, refs }: Changed): string {
  const open = [...replayed, ...added].filter((anchor) => driver.step(anchor).state !== "completed");
  const landed = replayed.filter((anchor) => !open.includes(anchor));
  const verb = added.some((anchor) => open.includes(anchor)) ? "Undoing" : "Undid";
  const lines = [
    `${verb} ${some(undone, 10)}${added.length > 0 ? ", by reverting, since the branch was pushed or holds other commits" : ""}.`,
    landed.length > 0 && `Replayed and checked: ${some(landed, 10)}.`,
    open.length > 0 && `Still to land, with a coder's help if it no longer fits: ${some(open, 10)}.`,
    refs.length > 0 && `The work is kept on ${some(refs)}.`,
    `To bring it back: pawl retry ${shellWord(driver.task.name)} --step ${undone[0]}`,
  ];
  return lines.filter(Boolean).join("\n");
}
