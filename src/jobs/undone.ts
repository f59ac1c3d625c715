import { diff, fileAt } from "../git/objects.ts";
import type { Setback } from "../machines/setback.ts";
import type { Work } from "../machines/step-context.ts";
import type { StoredStep } from "../store/steps.ts";
import { type Undone, undoneSteps } from "../store/undone.ts";
import { bullets } from "../text/markdown.ts";
import { some } from "../text/phrases.ts";
import type { JobServices } from "./context.ts";

/** Of a larger commit, only this many files are compared. */
const MOST_FILES = 200;

/** What every agent is told of the steps that a person has undone. */
export function describeUndone({ driver }: Pick<JobServices, "driver">): string[] {
  return undoneSteps(driver.db, driver.taskId).map(({ step: { anchor, spec, record } }) => {
    const files = (record.undone?.was ?? record).work?.files ?? [];
    const where = files.length > 0 ? `, which changed ${some(files, 8)}` : "";
    return `I undid ${anchor}, "${spec.title}"${where}. Its code is to stay out, whatever the plan or a conflict has of it.`;
  });
}

/** Holds a change that does again most of what an undone step did, or a revert that leaves it. */
export async function undoneCodeIn(services: JobServices, step: StoredStep, work: Work): Promise<Setback | null> {
  const { db, taskId } = services.driver;
  const found: Undone[] = [];
  for (const undone of undoneSteps(db, taskId)) {
    const holdsMost = undone.commit && (await lineTest(services, undone.commit));
    if (!holdsMost || !(await holdsMost(work.commit))) continue;
    if (undone.revert?.anchor === step.anchor || !(await holdsMost(work.base))) found.push(undone);
  }
  if (found.length === 0) return null;
  const anchors = found.map((undone) => undone.step.anchor);
  return {
    kind: "guard",
    summary: `the change has the code of ${some(anchors)}, which a person undid`,
    evidence: `Take back what these commits did, and make the rest work without it:\n\n${bullets(found.map(({ commit }) => `\`git show ${commit}\``))}`,
  };
}

/** Gives a test of whether another commit has most of the lines that this one added or, if it added none, lacks those that it removed. */
async function lineTest({ repository: { git }, driver }: JobServices, commit: string) {
  const linesAt = async (revision: string, path: string) =>
    new Set((await fileAt(git, revision, path))?.toString().match(/\w.*\S|\w/g));
  // `pawl clean --all` may have let the commit go.
  const names = await diff(git, `${commit}^`, commit, [driver.task.plan.path], ["--name-only", "-z"]).catch(() => "");
  const [added, removed] = [new Map<string, string[]>(), new Map<string, string[]>()];
  const onlyIn = (some: Set<string>, others: Set<string>) => [...some].filter((line) => !others.has(line));
  for (const path of names.split("\0").filter(Boolean).slice(0, MOST_FILES)) {
    const [before, after] = [await linesAt(`${commit}^`, path), await linesAt(commit, path)];
    added.set(path, onlyIn(after, before));
    removed.set(path, onlyIn(before, after));
  }
  const adds = [...added.values()].some((lines) => lines.length > 0);
  return async (other: string): Promise<boolean> => {
    let balance = 0;
    for (const [path, lines] of adds ? added : removed) {
      const there = await linesAt(other, path);
      for (const line of lines) balance += there.has(line) === adds ? 1 : -1;
    }
    return balance > 0;
  };
}
