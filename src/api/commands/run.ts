import type { Config } from "../../config/config.ts";
import type { Driver } from "../../engine/driver.ts";
import { changedSinceSeen } from "../../engine/intent.ts";
import { PawlError } from "../../errors.ts";
import { isOneOf, phaseOf } from "../../machines/states.ts";
import { isSettled } from "../../run/reconcile.ts";
import { hasOpenSteps, listSteps } from "../../store/steps.ts";
import { carryOnCommand } from "../../text/commands.ts";
import { carryOn, settingsFor } from "../carry-on.ts";
import { command, TASK, taskNamed } from "../command.ts";
import { doAny } from "../do-issue.ts";
import { follow as followAny } from "../follow.ts";
import { run as runOne } from "../run.ts";
import { runAll } from "../run-all.ts";
import { viewOf } from "../view.ts";

/** The task keeps these, and `--jobs`, `--merge`, `--pr` and `--follow`, for its later runs. */
const agent = { kind: "text", value: "name", help: "use this agent for every role" } as const;
const temporal = {
  kind: "text",
  value: "address",
  help: "have workers do the jobs, through this Temporal server (host:port)",
} as const;
const squash = { kind: "flag", help: "when it is merged, make one commit of the whole task" } as const;
const once = { kind: "flag", help: "act once on the pull request's CI and comments, without waiting" } as const;

const RUN_FLAGS = {
  jobs: { kind: "count", value: "n", short: "j", help: "steps to work on at once" },
  merge: { kind: "flag", help: "merge the task once it is complete; with --follow, once GitHub allows it" },
  squash,
  pr: { kind: "flag", help: "open a pull request through gh once it is complete" },
  follow: { kind: "flag", help: "with --pr: see the pull request through CI and review" },
  once,
  agent,
  temporal,
  resetFlags: { kind: "flag", help: "forget what the task's earlier runs were given of the flags above" },
  skip: { kind: "list", value: "step", help: "do not build this step" },
  yes: { kind: "flag", short: "y", help: "skip clarifying questions and the approval of a plan" },
  dryRun: { kind: "flag", help: "list the steps, agents and commands, and change nothing" },
  pulled: { kind: "flag", internal: true },
} as const;

export const run = command({
  name: "run",
  summary: "start a plan, or carry on with a task",
  group: "daily",
  examples: ["pawl run feature.md --dry-run", "pawl run feature.md --merge", "pawl run feature --jobs 2 --skip step-4"],
  args: { task: { kind: "text", value: "plan-or-task" } },
  flags: {
    ...RUN_FLAGS,
    name: { kind: "text", help: "the task's name, in place of the plan's file name" },
    tag: { kind: "text", help: "which list of a Task Master file (default: its current tag)" },
    all: { kind: "flag", help: "work through the roadmap, merging each task" },
    asRead: {
      kind: "flag",
      help: "run the plan as `plan show` reads it, even if that is not certain",
      forPeople: true,
    },
    fresh: { kind: "flag", help: "start the plan again, although a task of its name has ended" },
  },
  control: { label: () => "Carry on", isOffered: ({ hasEnded, running }) => !hasEnded && !running },
  handle: async ({ task, ...flags }, { workspace, ...observer }) =>
    flags.all && !task
      ? runAll(workspace, { ...flags, ...observer })
      : runOne(workspace, task, { ...flags, ...observer }),
});

export const doGoal = command({
  name: "do",
  summary: "turn a goal into a plan, and run the plan",
  group: "daily",
  examples: [
    'pawl do --quick "fix the typo in the login error"',
    'pawl do "add rate limiting to the API"',
    'pawl do "match this design" --image mock-up.png --name header --plan-only',
    "pawl do --issue 123 --yes --pr --follow",
  ],
  args: { text: { kind: "words", value: "goal" } },
  flags: {
    ...RUN_FLAGS,
    name: { kind: "text", help: "the task's name, in place of the goal's first words" },
    quick: { kind: "flag", short: "q", help: "no planner: the goal is one step, for a coder and a reviewer" },
    image: { kind: "list", value: "file", help: "attach a mock-up or a screenshot" },
    issue: { kind: "text", value: "number or url", help: "take the goal from a GitHub issue" },
    label: { kind: "text", value: "name", help: "do each open GitHub issue with this label, once" },
    planOnly: { kind: "flag", help: "stop once there is a plan" },
  },
  handle: ({ text, ...flags }, { workspace, ...observer }) => doAny(workspace, text, { ...flags, ...observer }),
});

export const follow = command({
  name: "follow",
  summary: "see a task's pull request through CI and review",
  group: "forge",
  examples: ["pawl follow feature --merge", "pawl follow --all --once"],
  args: { task: { kind: "text" } },
  flags: {
    merge: { kind: "flag", help: "merge it once GitHub allows that" },
    squash,
    once,
    all: { kind: "flag", help: "follow every task that has an open pull request" },
    agent,
    temporal,
    resetFlags: RUN_FLAGS.resetFlags,
  },
  handle: ({ task, ...flags }, { workspace, ...observer }) => followAny(workspace, task, { ...flags, ...observer }),
});

export const merge = command({
  name: "merge",
  summary: "merge a complete task, if the checks pass on the result",
  group: "daily",
  examples: ["pawl merge feature", "pawl merge feature --pr"],
  args: TASK,
  flags: {
    pr: { kind: "flag", help: "open a pull request through gh instead" },
    squash,
    temporal,
    resetFlags: RUN_FLAGS.resetFlags,
    // The branch's tip as a face showed it.
    tip: { kind: "text", internal: true },
  },
  control: {
    label: ({ target }) => `Merge into ${target}`,
    confirm: ({ branch, target }) => `Merge ${branch} into ${target}?`,
    isOffered: ({ standing, pullRequest }) => standing === "complete" && !pullRequest.url,
  },
  async handle({ task, tip, ...given }, context) {
    const { workspace, ...observer } = context;
    const driver = await taskNamed(context, task);
    const { name, state, record } = driver.task;
    const phase = phaseOf(state);
    const declared = isWhollyDeclared(driver);
    const isDone =
      isOneOf(phase, "complete", "finalizing", "following") || (phase === "executing" && isSettled(driver));
    if (!isDone && !declared) {
      const finish = carryOnCommand(driver.task, given.pr ? "pr" : "merge");
      const fix = phase === "abandoned" ? "" : ` Finish it with \`${finish}\`.`;
      throw new PawlError("NOT_COMPLETE", `Nothing was merged: ${viewOf(workspace, driver.taskId).headline}${fix}`);
    }
    if (tip !== undefined && tip !== record.tip) throw changedSinceSeen(name);
    const flags = { ...given, ...observer, merge: !given.pr, seenTip: record.tip };
    const options = { task: driver.task, agentless: true, ...(declared && { adjust: withoutClosingRoles }) };
    return carryOn(workspace, driver, await settingsFor(workspace, flags, options), flags, { planFile: null });
  },
});

/** Agents that drive themselves have finished every step. They had reviews of their own, so Pawl only checks the tip. */
function isWhollyDeclared({ db, taskId, task }: Driver): boolean {
  if (!isOneOf(phaseOf(task.state), "executing", "finalReviewing", "gardening") || hasOpenSteps(db, taskId))
    return false;
  return listSteps(db, taskId, "completed").every(({ record }) => record.completion?.how === "declared");
}

function withoutClosingRoles(config: Config): Config {
  return { ...config, roles: { ...config.roles, "final-reviewer": [], gardener: [] } };
}
