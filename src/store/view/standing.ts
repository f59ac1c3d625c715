import type { Phase } from "../../machines/states.ts";
import { carryOnCommand } from "../../text/commands.ts";
import { describeDone } from "../../text/looks.ts";
import { shellWord, some } from "../../text/phrases.ts";
import type { Absence } from "../availability.ts";
import type { Job } from "../jobs.ts";
import type { Progress } from "../progress.ts";

/** Where a task stands, whatever its phase. One that is `waiting` has a runner, and no agent that it can use yet. */
export type Standing =
  "merged" | "complete" | "abandoned" | "needs-you" | "running" | "waiting" | "in-review" | "claimed" | "stopped";

/** A command to type, and the words that lead up to it. */
export interface Next {
  lead: string;
  command: string;
}

/** What goes on around a task. `jobs` are those that are queued or running. */
export interface Activity {
  running: boolean;
  jobs: Job[];
  unavailable: Absence[];
}

const DOING: Partial<Record<Phase, string>> = {
  finalReviewing: "in its final review",
  following: "following its pull request",
};

export function standingOf(progress: Progress, { running, jobs }: Activity): Standing {
  const { task, phase, decisions } = progress;
  if (task.record.merged) return "merged";
  if (phase === "complete" || phase === "abandoned") return phase;
  if (decisions.length > 0) return "needs-you";
  const isHeldUp =
    jobs.some(({ waitingSince }) => waitingSince !== null) && jobs.every(({ status }) => status === "queued");
  if (running) return isHeldUp ? "waiting" : "running";
  if (task.state === "following.resting") return "in-review";
  return claimedSteps(progress).length > 0 ? "claimed" : "stopped";
}

export function headlineOf({ task, phase, counts }: Progress, standing: Standing, activity: Activity): string {
  const { name, branch, target, record } = task;
  const doing = DOING[phase] ?? phase;
  const done = counts.total > 0 ? `, with ${describeDone(counts)}` : "";
  const missed = some(record.following?.missed ?? []);
  const empty = counts.undone > 0 && counts.completed === 0 ? ", with all that it built undone" : "";
  const [first] = activity.unavailable;
  const sentences: Record<Standing, string> = {
    merged: missed
      ? `was merged into ${target} without ${missed}, which only ${branch} has`
      : `is complete and merged into ${target}${empty}`,
    complete: `is complete on ${branch}${empty}${record.pullRequest ? `, with the pull request ${record.pullRequest}` : ""}`,
    abandoned: `was abandoned${record.following?.state === "closed" ? ", as its pull request was closed" : ""}. What had landed was left on ${branch}`,
    "needs-you": activity.running ? `is ${doing}${done}, and needs you` : `needs you${done}`,
    running: `is ${doing}${done}`,
    waiting: `waits${first ? ` until ${new Date(first.until).toISOString()}` : ""} for an agent to be available${done}`,
    "in-review": "has a pull request that waits for others, and nothing is following it",
    claimed: `is being built by other agents${done}`,
    stopped: `is stopped${done}`,
  };
  return `${name} ${sentences[standing]}.`;
}

export function nextOf(progress: Progress, standing: Standing, { running }: Activity): Next[] {
  const { task } = progress;
  const name = shellWord(task.name);
  const next = (lead: string, command: string) => ({ lead, command: `pawl ${command}` });
  const carryOn = (lead: string) => ({ lead, command: carryOnCommand(task) });
  if (standing === "merged") return [];
  if (standing === "abandoned") return [next("To start again", `run ${shellWord(task.plan.path)} --fresh`)];
  if (standing === "complete" && task.record.pullRequest)
    return [next("To see it through CI and review", `follow ${name}`)];
  if (standing === "complete")
    return [
      next("To read it", `diff ${name}`),
      next("To change it", `revise ${name} "…"`),
      next(`To merge it into ${task.target}`, `merge ${name}`),
    ];
  if (running)
    return [
      next(`It is running${task.runner ? `, as process ${task.runner.pid}` : ""}. To follow it`, `watch ${name}`),
    ];
  if (standing === "needs-you")
    return [next("To give up", `abandon ${name}`), carryOn("Once you have decided, to carry on")];
  const claimed = claimedSteps(progress);
  const release = `state release ${shellWord(task.plan.path)} ${claimed[0]} --force`;
  const free = claimed.length > 0 ? [next(`Other agents have claimed ${some(claimed)}. To free one`, release)] : [];
  return [...free, carryOn("To carry on")];
}

function claimedSteps({ steps }: Progress): string[] {
  return steps
    .filter(({ state }) => state === "claimed.idle" || state === "claimed.working")
    .map(({ anchor }) => anchor);
}
