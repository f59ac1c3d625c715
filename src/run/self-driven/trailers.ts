import { posix } from "node:path";
import type { Git } from "../../git/git.ts";
import type { Task } from "../../store/tasks.ts";

/** A squash quotes its commits' messages, indented or not, so a trailer counts anywhere in a message. */
const TRAILER = /^[ \t]*(?:Pawl|Tug)-(Task|Plan|Step):[ \t]*(\S.*?)[ \t]*$/gm;

/** The task's steps that a commit message names. Each `Step` trailer pairs with the `Task` or `Plan` next to it. */
function stepsNamedIn(message: string, { name, plan }: Task): string[] {
  return message.split(/\n[ \t]*\n/).flatMap((paragraph) => {
    const trailers = [...paragraph.matchAll(TRAILER)].map(([, key, value = ""]) => ({ key, value }));
    const owners = trailers.filter(({ key }) => key !== "Step");
    return trailers
      .filter(({ key }) => key === "Step")
      .filter((_, index) => {
        const { key, value = "" } = owners[Math.min(index, owners.length - 1)] ?? {};
        return key === "Task" ? value === name : posix.normalize(value) === plan.path;
      })
      .map(({ value }) => value.replace(/^#/, ""));
  });
}

/** The commits of a history whose trailers name a step of the task, newest first. */
export async function commitsOfSteps(git: Git, task: Task, revisions: string[]) {
  const options = ["-z", "--no-show-signature", "--topo-order", "--format=%H%n%B", "--fixed-strings", "--grep=-Step:"];
  return (await git.list(["log", ...options, ...revisions, "--"])).flatMap((entry) => {
    const commit = entry.slice(0, entry.indexOf("\n"));
    return stepsNamedIn(entry.slice(commit.length + 1), task).map((anchor) => ({ anchor, commit }));
  });
}
