import { text as readAll } from "node:stream/consumers";
import { InvalidArgumentError, Option } from "@commander-js/extra-typings";
import type { Completed } from "../../api/self-driven/steps.ts";
import {
  addArtifact,
  claimStep,
  completeStep,
  releaseStep,
  renewLease,
  startStep,
  updateItems,
} from "../../api/self-driven/steps.ts";
import { usageError } from "../../errors.ts";
import { oneLine } from "../../text/inert.ts";
import { itemName, plural, shellWord, short } from "../../text/phrases.ts";
import { repeated } from "../arguments.ts";
import { here } from "../here.ts";
import { replying } from "../reply.ts";
import { OWNER, PLAN, saying, TOKEN, verb } from "./verb.ts";

const DEFAULT_LEASE_SECONDS = 7200;
const ALLOW_DRIFT = ["--allow-drift", "go on although the plan has been edited"] as const;
const ITEM_FLAGS = ["task", "test", "checkpoint", "allTasks", "allTests", "allCheckpoints", "all"];

/** The `state` verbs of a step's owner. */
export function defineStepVerbs(state: Parameters<typeof verb>[0]): void {
  const owned = (name: string, description: string, ...lines: string[]) =>
    verb(state, name, description, ...lines)
      .argument(...PLAN)
      .argument("<step>")
      .requiredOption(...OWNER)
      .option(...TOKEN);
  verb(state, "claim", "take the first step that is ready", "pawl state claim feature.md --worktree agent-1 --json")
    .argument(...PLAN)
    .requiredOption(...OWNER)
    .addOption(leaseOption())
    .option("--force", "take a step although another agent's lease on it is live")
    .action(replying((plan, flags) => saying(claimStep(here(), { plan, ...flags }), describeClaim)));
  owned(
    "start",
    "say that work on a claimed step has begun",
    "pawl state start feature step-1 --worktree agent-1",
  ).action(
    replying((plan, step, flags) =>
      saying(startStep(here(), { plan, step, ...flags }), ({ data }) => `Started ${data.anchor}.`),
    ),
  );
  owned(
    "heartbeat",
    "renew a lease from now",
    "pawl state heartbeat feature step-1 --worktree agent-1 --lease-duration 600",
  )
    .addOption(leaseOption())
    .action(
      replying((plan, step, flags) =>
        saying(
          renewLease(here(), { plan, step, ...flags }),
          ({ data }) => `The lease on ${data.anchor} ends at ${data.lease_expires}.`,
        ),
      ),
    );
  owned(
    "update",
    "mark a step's checklist items",
    "pawl state update feature step-1 --worktree agent-1 --task 1:completed --all-tests completed",
    "echo '[]' | pawl state update feature step-1 --worktree agent-1 --batch --complete-remaining",
  )
    .option("--task <N:STATUS>", "mark task N, counting from 1 (repeatable)", repeated)
    .option("--test <N:STATUS>", "mark test N (repeatable)", repeated)
    .option("--checkpoint <N:STATUS>", "mark checkpoint N (repeatable)", repeated)
    .option("--all-tasks <status>", "mark every task")
    .option("--all-tests <status>", "mark every test")
    .option("--all-checkpoints <status>", "mark every checkpoint")
    .option("--all <status>", "mark every item: completed, or open")
    .option("--allow-reopen", "let a flag give the status open")
    .addOption(
      new Option("--batch", "apply [{kind, ordinal, status, reason}] from stdin; ordinals count from 0").conflicts(
        ITEM_FLAGS,
      ),
    )
    .option("--complete-remaining", "then complete every item that is still open")
    .option(...ALLOW_DRIFT)
    .action(
      replying(async (plan, step, flags) => {
        if (flags.batch && process.stdin.isTTY) throw usageError("--batch reads JSON from stdin. Pipe it in.");
        const batch = flags.batch && (await readAll(process.stdin));
        return saying(updateItems(here(), { plan, step, ...flags, batch }), ({ data: { anchor, items } }) => {
          const lines = items.map((item) => `\n  ${itemName(item)} is ${item.status}: ${oneLine(item.text, 80)}`);
          return `Updated ${plural(items.length, "item")} of ${anchor}.${lines.join("")}`;
        });
      }),
    );
  owned(
    "artifact",
    "keep a note with a step, such as a strategy or a verdict",
    "pawl state artifact feature step-1 --worktree agent-1 --kind reviewer_verdict --summary APPROVE",
  )
    .requiredOption("--kind <kind>", "any word")
    .requiredOption("--summary <text>", "the note, which is kept whole")
    .action(
      replying((plan, step, flags) =>
        saying(
          addArtifact(here(), { plan, step, ...flags }),
          ({ data }) => `Recorded ${data.kind} number ${data.count} of ${data.anchor}.`,
        ),
      ),
    );
  owned(
    "complete",
    "declare a step done, with whatever is committed in its worktree",
    "pawl state complete feature step-1 --worktree agent-1",
  )
    .option("--force", "complete it although items are open")
    .option("--reason <text>", "why")
    .option(...ALLOW_DRIFT)
    .action(
      replying((plan, step, flags) => saying(completeStep(here(), { plan, step, ...flags }), describeCompletion)),
    );
  verb(state, "release", "give a claimed step back", "pawl state release feature step-1 --worktree agent-1")
    .argument(...PLAN)
    .argument("<step>")
    .option(...OWNER)
    .option(...TOKEN)
    .option("--force", "release it whoever holds it")
    .action(
      replying((plan, step, flags) =>
        saying(releaseStep(here(), { plan, step, ...flags }), ({ data }) => `Released ${data.anchor}.`),
      ),
    );
}

function leaseOption() {
  return new Option("--lease-duration <seconds>", "how long the claim holds without a heartbeat")
    .default(DEFAULT_LEASE_SECONDS)
    .argParser((text) => {
      if (/^\d{1,9}(?:\.\d+)?$/.test(text) && Number(text) > 0) return Number(text);
      throw new InvalidArgumentError("It must be a number of seconds, more than 0.");
    });
}

function describeClaim({ data }: Awaited<ReturnType<typeof claimStep>>): string {
  if (data.claimed)
    return `${data.reclaimed ? "Reclaimed" : "Claimed"} ${data.anchor}: ${oneLine(data.title)}\nThe lease ends at ${data.lease_expires}. Token: ${data.token}`;
  return data.all_completed
    ? "Every step is finished."
    : `No step is free now; ${plural(data.total_remaining, "step")} still to finish.`;
}

export function describeCompletion({ task, completed }: { task: string; completed: Completed | null }): string {
  if (!completed) return "";
  const { anchor, commit, allStepsCompleted } = completed;
  const next = ` That was the last step. To check the branch and merge it: pawl merge ${shellWord(task)}`;
  return `${anchor} is declared done${commit ? `, as ${short(commit)}` : ""}.${allStepsCompleted ? next : ""}`;
}
