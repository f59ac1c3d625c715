import { commitMessage, partsOf } from "../git/message.ts";
import { commitTree, diff, readCommit, treeOf } from "../git/objects.ts";
import { deleteRefs, workRef } from "../git/refs.ts";
import { installedHooks } from "../git/repository.ts";
import type { Edit, Refusal } from "../hosts/job-host.ts";
import { listSteps } from "../store/steps.ts";
import { workWithoutAgent } from "./agent-job.ts";
import type { JobContext, JobServices } from "./context.ts";
import { taskMessage } from "./task-message.ts";

export function isSquashed({ driver, config }: JobServices): boolean {
  return driver.task.record.intent.squash ?? config.squash;
}

/**
 * One commit on `onto` with the very tree of the task's tip, which holds `onto` and has passed the checks. The steps'
 * own commits stay on the task's branch. Gives the commit, or the refusal of a hook.
 */
export async function squash(context: JobContext, onto: string): Promise<string | Refusal> {
  const { driver, repository, habits } = context;
  const { git } = repository;
  const { name, plan, record } = driver.task;
  const files = (await diff(git, onto, record.tip, [plan.path], ["--name-only", "-z"])).split("\0").filter(Boolean);
  // Only by what it changes can a squash later be told to hold the task.
  if (files.length === 0) return record.tip;
  const tree = await treeOf(git, record.tip);
  const judge = (message: string) => passHooks(context, { base: onto, commit: record.tip, tree, files }, message);
  const titled = await taskMessage(context, { onto });
  let judged = await judge(titled);
  if (typeof judged !== "string") {
    // Nobody can reword a title here, but the hooks have accepted each step's subject.
    const ledByStep = await taskMessage(context, { onto, isLedByStep: true });
    if (ledByStep !== titled) judged = await judge(ledByStep);
    const message = `a hook refused the title "${partsOf(titled).subject}", so the squash has a step's subject`;
    if (typeof judged === "string") driver.log({ type: "warning", jobId: context.job.id, message });
  }
  if (typeof judged !== "string") return judged;
  const anchors = listSteps(driver.db, driver.taskId, "completed").flatMap(({ anchor, record: step }) =>
    step.completion?.commit ? anchor : [],
  );
  return commitTree(git, { tree, parents: [onto], message: commitMessage(judged, name, anchors), sign: habits.sign });
}

/** Gives the message as the user's hooks leave it. What they do to files is dropped, since no check has seen that. */
async function passHooks(context: JobContext, previous: NonNullable<Edit["previous"]>, message: string) {
  const { driver, repository, job } = context;
  if ((await installedHooks(repository)).length === 0) return message;
  const { name, branch } = driver.task;
  const ref = workRef(name, `squash-${job.id}`);
  const edit = { previous, merge: null, message, mayReword: false, plan: null, docsOnly: false, branch, ref };
  const { work, refusal } = await workWithoutAgent(context, previous.base, edit);
  await deleteRefs(repository.git, [ref]);
  return refusal ?? (work.commit === work.base ? message : (await readCommit(repository.git, work.commit)).message);
}
